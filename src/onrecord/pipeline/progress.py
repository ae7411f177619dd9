"""What a build says while it runs: bars on a terminal, and now and then a line in a log."""

import threading
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager

from rich import progress as rich
from rich.console import Console

from onrecord.pipeline.steps import Step
from onrecord.system.wording import spell

LOG_SECONDS = 30
NOTABLE_SECONDS = 1


class Progress:
    def __init__(self, *, quiet: bool = False) -> None:
        self.console = Console(
            stderr=True, quiet=quiet, markup=False, highlight=False, emoji=False, soft_wrap=True
        )
        self._bars = rich.Progress(disable=True)
        self._tasks: dict[str, rich.TaskID] = {}
        self._reached: dict[str, float] = {}
        self._logged = time.monotonic()
        self._lock = threading.Lock()

    def say(self, sentence: str) -> None:
        self.console.print(sentence)

    @contextmanager
    def showing(self, steps: Iterable[Step]) -> Iterator[None]:
        """A bar for each task among these steps."""
        totals: dict[str, float] = {}
        for step in steps:
            totals[step.task.title] = totals.get(step.task.title, 0) + step.size
        live = self.console.is_terminal or self.console.is_jupyter
        self._bars = rich.Progress(
            rich.TextColumn("{task.description:<13}"),
            rich.BarColumn(),
            rich.TaskProgressColumn(),
            rich.TimeRemainingColumn(elapsed_when_finished=True),
            console=self.console,
            disable=self.console.quiet or not live,
            refresh_per_second=4,
            speed_estimate_period=600,
            transient=True,
            redirect_stdout=False,
        )
        self._tasks = {title: self._bars.add_task(title, total=n) for title, n in totals.items()}
        self._reached = {}
        start = time.monotonic()
        with self._bars:
            yield
        if (seconds := time.monotonic() - start) > NOTABLE_SECONDS:
            self.say(f"{', '.join(totals).capitalize()}: {spell(seconds)}")

    def reach(self, step: Step, done: float) -> None:
        with self._lock:
            gain = min(done, step.size) - self._reached.get(step.key, 0)
            if gain > 0 and step.task.title in self._tasks:
                self._reached[step.key] = min(done, step.size)
                self._bars.advance(self._tasks[step.task.title], gain)
            if self._bars.disable and time.monotonic() - self._logged > LOG_SECONDS:
                self._logged = time.monotonic()
                for task in self._bars.tasks:
                    if left := task.time_remaining:
                        self.say(f"{task.description} {task.percentage:.0f}%, {spell(left)} left")
