"""A step is a call of a task, named by a digest of its code and arguments, and done only once."""

import os
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Generic, TypeVar

from onrecord.errors import UsageError
from onrecord.store.folder import Shelf, Store
from onrecord.system import files
from onrecord.system.worker import watch

T = TypeVar("T")
R = TypeVar("R")

PATIENCE = 600  # seconds without progress, after which a task counts as hung
MODEL_PATIENCE = 1800  # for one that may have to convert a model first
SLOW_PATIENCE = 6 * 3600  # for one that covers the whole archive in silence
BEAT = 0.5  # seconds between reports of progress


@dataclass(frozen=True, slots=True)
class Keyed:
    """An argument that counts by `digest` alone: a task gets `value`."""

    value: Any
    digest: object = None


@dataclass
class Task(Generic[R]):
    """A function that runs in a worker, stores its results through a `Job`, and returns a few
    facts about them. Calling a task only describes the step; a `Runner` does it."""

    function: Callable[..., R]
    title: str
    code: tuple[str, ...]
    version: int
    model: bool
    slow: bool

    def __post_init__(self) -> None:
        self.returns = self.function.__annotations__["return"]
        self.__module__ = self.function.__module__

    def __reduce__(self) -> str:
        return self.function.__name__

    def __call__(self, *args: Any, size: float = 1, model: bool = False) -> "Step[R]":
        """An argument counts by its `digest` if it has one, else by its value."""
        identity = self.function.__name__, self.version, files.source_digest(*self.code)
        key = files.digest(identity, [getattr(arg, "digest", arg) for arg in args])
        return Step(self, args, key, size, model or self.model)


def task(
    title: str,
    *,
    code: tuple[str, ...] = (),
    version: int = 1,
    model: bool = False,
    slow: bool = False,
) -> Callable[[Callable[..., R]], Task[R]]:
    """Results are outdated by any change to the packages in `code`, or by a new `version`."""
    return lambda function: Task(function, title, code, version, model, slow)


@dataclass(frozen=True, slots=True)
class Step(Generic[R]):
    """As an argument, a step arrives as its key, once all of its results are in the store.

    A task that needs none of a step's prunable results takes `step.key` instead.
    """

    task: Task[R]
    args: tuple[Any, ...]
    key: str
    size: float  # in whatever unit the task reports its progress
    model: bool

    @property
    def digest(self) -> str:
        return self.key

    @property
    def needs(self) -> list["Step"]:
        return [arg for arg in self.args if isinstance(arg, Step)]

    @property
    def values(self) -> list[Any]:
        return [
            arg.key if isinstance(arg, Step) else arg.value if isinstance(arg, Keyed) else arg
            for arg in self.args
        ]


@dataclass(frozen=True, slots=True)
class Done(Generic[R]):
    step: Step[R]
    facts: R

    @property
    def key(self) -> str:
        return self.step.key


class Job:
    """A step while it runs."""

    def __init__(self, store: Store, key: str, patience: float) -> None:
        self.store, self.key = store, key
        self.written: list[Path] = []
        self._patience, self._done, self._told = patience, 0.0, time.monotonic()
        watch(patience)

    def load(self, shelf: Shelf[T], key: str) -> T:
        return self.store.load(shelf, key)

    def save(self, shelf: Shelf[T], value: T) -> None:
        self.store.save(shelf, self.key, value)
        self.written.append(self.store.path(shelf, self.key))

    def progress(self, amount: float) -> None:
        self._done += amount
        if time.monotonic() - self._told > BEAT:
            self._told = time.monotonic()
            watch(self._patience)
            with suppress(OSError):
                self.store.beat(self.key).write_text(str(self._done))


def perform(store: Store, task: Task[R], key: str, values: list[Any], model: bool) -> R:
    """Do a step, in a worker. Its receipt comes last, so a step that was cut short has none."""
    if not store.root.is_dir():
        raise UsageError(f"a worker cannot see {store.root}: every worker must share that folder")
    job = Job(store, key, SLOW_PATIENCE if task.slow else MODEL_PATIENCE if model else PATIENCE)
    facts = task.function(job, *values)
    sizes = {os.path.relpath(path, store.root): path.stat().st_size for path in job.written}
    store.sign(key, sizes, facts)
    return facts
