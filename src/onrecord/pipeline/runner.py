"""Does the steps that are not done yet, several at a time, each after those that it needs."""

import errno
import threading
import traceback
from collections import defaultdict
from collections.abc import Callable, Mapping
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from queue import Empty, SimpleQueue
from typing import Any, TypeVar

from onrecord.errors import BadInput, OnrecordError
from onrecord.pipeline.steps import BEAT, Done, Step, perform
from onrecord.store.folder import Store
from onrecord.system.progress import Progress
from onrecord.system.wording import spell
from onrecord.system.workers import Crashed, Workers

K = TypeVar("K")
R = TypeVar("R")

NO_ROOM = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)


class Runner:
    only_plans = False

    def __init__(self, store: Store, workers: Workers, progress: Progress) -> None:
        self.store, self.workers, self.progress = store, workers, progress
        self.used: set[str] = set()  # the keys of all that this build rests on
        self._followed: set[str] = set()
        self._errors: dict[str, Exception] = {}
        self._locks: defaultdict[str, threading.Lock] = defaultdict(threading.Lock)
        self._running: dict[str, Step] = {}
        self._reached: dict[str, float] = {}  # of each step that a bar counts
        self._reaching = threading.Lock()

    def is_done(self, step: Step, *, caches: bool = False) -> bool:
        return self.store.receipt(step.key, caches=caches) is not None

    def one(self, step: Step[R]) -> Done[R]:
        """Do a step that the build cannot do without."""

        def give_up(_: object, cause: str) -> None:
            raise OnrecordError(f"{step.task.title} failed: {cause}")

        return self.all({None: step}, give_up)[None]

    def all(self, steps: Mapping[K, Step[R]], fail: Callable[[K, str], None]) -> dict[K, Done[R]]:
        """Do these steps. One that fails is left out, and `fail` gets the cause."""
        facts: dict[K, R] = {}
        for name, step in steps.items():
            self._use(step)
            if receipt := self.store.receipt(step.key):
                facts[name] = receipt.read(step.task.returns)
        if missing := {name: step for name, step in steps.items() if name not in facts}:
            facts |= self._run(missing, fail)
        return {name: Done(step, facts[name]) for name, step in steps.items() if name in facts}

    def _use(self, step: Step) -> None:
        if step.key not in self._followed:
            self._followed.add(step.key)
            self.used.add(step.key)
            for need in step.needs:
                self.used.add(need.key)
                if need.step:
                    self._use(need.step)

    def _run(self, steps: dict[K, Step[R]], fail: Callable[[K, str], None]) -> dict[K, R]:
        expected: dict[str, Step] = {}
        for step in steps.values():
            self._expect(step, expected)
        totals: defaultdict[str, float] = defaultdict(float)
        for step in expected.values():
            totals[step.task.title] += step.size
        self._reached = dict.fromkeys(expected, 0)
        facts, causes = {}, {}
        finished: SimpleQueue[Future[R]] = SimpleQueue()
        threads = ThreadPoolExecutor(self.workers.width)
        try:
            with self.progress.showing(totals, timed=True):
                # The largest first, so that no worker ends alone with one of them.
                order = sorted(steps, key=lambda name: -steps[name].size)
                names = {threads.submit(self._ensure, steps[name]): name for name in order}
                for future in names:
                    future.add_done_callback(finished.put)
                for _ in names:
                    future = self._next(finished)
                    try:
                        facts[names[future]] = future.result()
                    except Exception as error:
                        causes[names[future]] = self._cause(error)
        finally:
            # A step in this very process cannot be killed, and must not outlive the build's lock.
            threads.shutdown(wait=type(self.workers) is Workers, cancel_futures=True)
        for name in steps:
            if name in causes:
                fail(name, causes[name])
        return facts

    def _expect(self, step: Step, expected: dict[str, Step], caches: bool = True) -> None:
        if step.key not in expected and not self.is_done(step, caches=caches):
            for need in step.needs:
                if need.step:
                    self._expect(need.step, expected, need.shelf.is_cache)
            expected[step.key] = step

    def _next(self, finished: SimpleQueue[Future[R]]) -> Future[R]:
        while True:
            with suppress(Empty):
                return finished.get(timeout=BEAT)
            for key, step in list(self._running.items()):
                with suppress(OSError, ValueError):
                    self._reach(step, float(self.store.beat(key).read_text()))
            self.progress.log({step.task.title for step in list(self._running.values())})

    def _reach(self, step: Step, done: float) -> None:
        with self._reaching:
            if (gain := min(done, step.size) - self._reached.get(step.key, step.size)) > 0:
                self._reached[step.key] += gain
                self.progress.advance(step.task.title, gain)

    def _ensure(self, step: Step[R], caches: bool = True) -> R:
        """A step whose caches were pruned is done again only for one that needs them."""
        with self._locks[step.key]:  # two files may have the same content
            if step.key in self._errors:
                raise self._errors[step.key]
            if receipt := self.store.receipt(step.key, caches=caches):
                return receipt.read(step.task.returns)
            try:
                for need in step.needs:
                    if need.step:
                        self._ensure(need.step, need.shelf.is_cache)
                return self._perform(step)
            except Exception as error:
                self._errors[step.key] = error
                raise
            finally:
                self._reach(step, step.size)

    def _perform(self, step: Step) -> Any:
        self._running[step.key], stack = step, self.store.stack(step.key)
        try:
            order = self.store, step.task, step.key, step.args
            return self.workers.call(perform, *order, model=step.task.model)
        except Crashed:
            if not stack.is_file() or not (where := stack.read_text("utf-8", "replace")):
                raise
            raise Crashed(
                f"{step.task.title} made no progress for {spell(step.task.patience)} and was "
                f"stopped, also on a second try (details in {self.store.log(where)})"
            ) from None
        finally:
            del self._running[step.key]
            stack.unlink(missing_ok=True)
            self.store.beat(step.key).unlink(missing_ok=True)

    def _cause(self, error: Exception) -> str:
        """Why one file failed. What would fail every other file too ends the build."""
        if isinstance(error, BadInput):
            return error.cause
        if isinstance(error, Crashed):
            return str(error)
        if isinstance(error, OnrecordError) or getattr(error, "errno", None) in NO_ROOM:
            raise error
        log = self.store.log("".join(traceback.format_exception(error)))
        return f"unexpected {type(error).__name__}: {error} (details in {log})"


class Planner(Runner):
    """Finds the steps that are done, and leaves the others out."""

    only_plans = True

    def __init__(self, store: Store) -> None:
        super().__init__(store, Workers(), Progress(quiet=True))

    def _run(self, steps: dict[K, Step[R]], fail: Callable[[K, str], None]) -> dict[K, R]:
        return {}
