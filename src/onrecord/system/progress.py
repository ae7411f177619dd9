"""What long work says on standard error: bars on a terminal, and now and then a line in a log."""

import threading
import time
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from contextlib import contextmanager
from typing import TypeVar

from onrecord.system.wording import spell

T = TypeVar("T")
OnProgress = Callable[[int, int], None]  # is told how much is done, and of how much

LOG_SECONDS = 30  # between lines in a log
NOTABLE_SECONDS = 1


class Progress:
    """Bars are known by their titles. Any thread may move them, inside `showing`."""

    def __init__(self, *, quiet: bool = False) -> None:
        from rich import progress as rich
        from rich.console import Console

        self.console = Console(
            stderr=True, quiet=quiet, markup=False, highlight=False, emoji=False, soft_wrap=True
        )
        self.live = not quiet and (self.console.is_terminal or self.console.is_jupyter)
        self._bars = rich.Progress(
            rich.TextColumn("{task.description:<13}", markup=False),
            rich.BarColumn(),
            rich.TaskProgressColumn(),
            rich.TimeRemainingColumn(elapsed_when_finished=True),
            console=self.console,
            disable=not self.live,
            refresh_per_second=4,
            speed_estimate_period=600,
            transient=True,
            redirect_stdout=False,
        )
        self._tasks: dict[str, rich.TaskID] = {}
        self._logged = time.monotonic()
        self._lock = threading.RLock()

    def say(self, sentence: str) -> None:
        self.console.print(sentence)

    @contextmanager
    def showing(
        self, totals: Mapping[str, float] | None = None, *, timed: bool = False
    ) -> Iterator[None]:
        """Show bars, at first one for each total. If `timed`, say at the end how long they took."""
        start = time.monotonic()
        for title, total in (totals or {}).items():
            self.reach(title, 0, total)
        try:
            if self.live:
                self._bars.start()
            yield
        finally:
            if self.live:
                self._bars.stop()
            titles = list(self._tasks)
            for title in titles:
                self.drop(title)
        if timed and titles and (seconds := time.monotonic() - start) > NOTABLE_SECONDS:
            self.say(f"{', '.join(titles).capitalize()}: {spell(seconds)}")

    def advance(self, title: str, amount: float = 1) -> None:
        """Move a bar on, if it is shown."""
        with self._lock:
            if title in self._tasks:
                self._bars.advance(self._tasks[title], amount)
            self.log()

    def reach(self, title: str, done: float, total: float | None = None) -> None:
        """Set a bar, and show it if it is new."""
        with self._lock:
            if title not in self._tasks:
                self._tasks[title] = self._bars.add_task(title, total=total)
            self._bars.update(self._tasks[title], completed=done, total=total)
            self.log()

    def drop(self, title: str) -> None:
        with self._lock:
            if title in self._tasks:
                self._bars.remove_task(self._tasks.pop(title))

    @contextmanager
    def bar(self, title: str) -> Iterator[OnProgress]:
        """One bar, which appears when it is first told of anything."""
        with self.showing():
            yield lambda done, total: self.reach(title, done, total)

    def track(self, items: Iterable[T], title: str, total: int) -> Iterator[T]:
        """The items, counted as each is done with."""
        with self.showing({title: total}):
            for item in items:
                yield item
                self.advance(title)

    def log(self, busy: Collection[str] = ()) -> None:
        """In a log, now and then say how far each bar is. A `busy` one may not have moved yet."""
        with self._lock:
            if self.live or time.monotonic() - self._logged <= LOG_SECONDS:
                return
            self._logged = time.monotonic()
            for task in self._bars.tasks:
                if task.description in busy or (task.completed and not task.finished):
                    left = f", {spell(task.time_remaining)} left" if task.time_remaining else ""
                    self.say(f"{task.description} {task.percentage:.0f}%{left}")
