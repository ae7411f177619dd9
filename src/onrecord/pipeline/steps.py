"""A step is a call of a task, named by a digest of its code and arguments, and done only once."""

import inspect
import os
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING, Any, BinaryIO, Concatenate, Generic, ParamSpec, TypeVar, cast

from onrecord.data.script import Script
from onrecord.data.sound import Audio, Sound
from onrecord.errors import UsageError
from onrecord.store.folder import Shelf, Store
from onrecord.system import files
from onrecord.system.worker import watch

if TYPE_CHECKING:
    from onrecord.match import Index

P = ParamSpec("P")
T = TypeVar("T")
R = TypeVar("R")

PATIENCE = 600  # seconds without progress, after which a task counts as hung
MODEL_PATIENCE = 1800  # for one that may have to convert a model first
SLOW_PATIENCE = 6 * 3600  # for one that covers the whole archive in silence
BEAT = 0.5  # seconds between reports of progress


@dataclass(frozen=True, slots=True)
class Ref(Generic[T]):
    """A stored result. As an argument it counts by its key, and its step is done first.

    One without a step names what an earlier build left, and cannot be made again.
    """

    shelf: Shelf[T]
    key: str
    step: "Step | None" = field(default=None, compare=False, repr=False)

    def __reduce__(self) -> tuple[Any, ...]:
        return Ref, (self.shelf, self.key)  # a worker has no use for all the steps behind it


@dataclass(frozen=True, slots=True)
class Step(Generic[R]):
    task: "Task[..., R]"
    args: tuple[Any, ...]
    needs: tuple[Ref, ...]
    key: str
    size: float = 1  # in whatever unit the task reports its progress

    def sized(self, size: float) -> "Step[R]":
        return replace(self, size=size)

    def ref(self, shelf: Shelf[T]) -> Ref[T]:
        """What this step stores on a shelf."""
        return Ref(shelf, self.key, self)


@dataclass(frozen=True, slots=True)
class Done(Generic[R]):
    step: Step[R]
    facts: R

    @property
    def key(self) -> str:
        return self.step.key

    def ref(self, shelf: Shelf[T]) -> Ref[T]:
        return self.step.ref(shelf)


class Context:
    """What a step reads and writes through while it runs."""

    def __init__(self, store: Store, key: str, patience: float, stack: BinaryIO) -> None:
        self.store, self.key, self._stack = store, key, stack
        self.written: list[Path] = []
        self._patience, self._done, self._told = patience, 0.0, time.monotonic()
        watch(patience, stack)

    def load(self, ref: Ref[T]) -> T:
        return self.store.load(ref.shelf, ref.key)

    def audio(self, sound: Ref[Sound]) -> Audio:
        return Audio(self.store.audio(sound.key), self.load(sound), sound.key)

    def script(self, script: Ref[Script]) -> Script:
        """The last few stay in a worker's memory."""
        return _recent_script(self.store, script.shelf, script.key)

    def index(self, index: "Ref[Index]") -> "Index":
        """The last one stays in a worker's memory."""
        return _recent_index(self.store, index.shelf, index.key)

    def save(self, shelf: Shelf[T], value: T) -> None:
        self.store.save(shelf, self.key, value)
        self.written.append(self.store.path(shelf, self.key))

    def progress(self, amount: float) -> None:
        self._done += amount
        if time.monotonic() - self._told > BEAT:
            self._told = time.monotonic()
            watch(self._patience, self._stack)
            with suppress(OSError):
                self.store.beat(self.key).write_text(str(self._done))


_recent_script, _recent_index = lru_cache(8)(Store.load), lru_cache(1)(Store.load)


@dataclass
class Task(Generic[P, R]):
    """A function that runs in a worker, stores its results through a `Context`, and returns a few
    facts about them. Calling a task only describes the step; a `Runner` does it."""

    function: Callable[Concatenate[Context, P], R]
    title: str
    code: tuple[str, ...]
    version: int
    model: bool
    slow: bool

    def __post_init__(self) -> None:
        self.returns = self.function.__annotations__["return"]
        self.__module__ = self.function.__module__
        self._parameters = list(inspect.signature(self.function).parameters)[1:]

    @property
    def patience(self) -> float:
        return SLOW_PATIENCE if self.slow else MODEL_PATIENCE if self.model else PATIENCE

    def __reduce__(self) -> str:
        return self.function.__name__

    def __call__(self, *args: P.args, **named: P.kwargs) -> Step[R]:
        given = [*args, *(named[name] for name in self._parameters[len(args) :])]
        needs: list[Ref] = []
        identity = self.function.__name__, self.version, files.source_digest(*self.code)
        key = files.digest(identity, _identity(given, needs))
        values = tuple(arg.value if isinstance(arg, _Keyed) else arg for arg in given)
        return Step(self, values, tuple(needs), key)


def task(
    title: str,
    *,
    code: tuple[str, ...] = (),
    version: int = 1,
    model: bool = False,
    slow: bool = False,
) -> Callable[[Callable[Concatenate[Context, P], R]], Task[P, R]]:
    """Results are outdated by any change to the packages in `code`, or by a new `version`.

    A `model` task runs where the models are loaded, with every core or a GPU. A task imports its
    stage when it runs, so that describing a step loads no model and no compiler.
    """
    return lambda function: Task(function, title, code, version, model, slow)


def keyed(value: T, *, by: object) -> T:
    """A task's argument that counts in the step's key only as `by`."""
    return cast(T, _Keyed(value, by))


@dataclass(frozen=True, slots=True)
class _Keyed:
    value: Any
    digest: object


def _identity(arg: Any, needs: list[Ref]) -> Any:
    """An argument counts by its `digest` if it has one, else by its value. Collects the refs."""
    if isinstance(arg, Ref):
        needs.append(arg)
        return arg.key
    if isinstance(arg, list | tuple):
        return [_identity(each, needs) for each in arg]
    if isinstance(arg, dict):
        return {name: _identity(each, needs) for name, each in arg.items()}
    return getattr(arg, "digest", arg)


def perform(store: Store, task: Task[..., R], key: str, args: tuple[Any, ...]) -> R:
    """Do a step, in a worker. Its receipt comes last, so a step that was cut short has none."""
    if not store.root.is_dir():
        raise UsageError(f"a worker cannot see {store.root}: every worker must share that folder")
    with store.stack(key).open("wb") as stack:
        context = Context(store, key, task.patience, stack)
        facts = task.function(context, *args)
    sizes = {os.path.relpath(path, store.root): path.stat().st_size for path in context.written}
    store.sign(key, sizes, facts)
    return facts
