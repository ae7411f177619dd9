"""One build in progress: its settings, its runner, and what has gone wrong so far."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import TypeVar

from onrecord.pipeline.runner import Runner
from onrecord.pipeline.steps import Done, Step
from onrecord.settings import Settings
from onrecord.store.catalogue import Failure
from onrecord.store.ledger import File, Ledger
from onrecord.system import files

R = TypeVar("R")


@dataclass
class Build:
    runner: Runner
    ledger: Ledger
    settings: Settings
    language: str
    relearn: bool
    sources: dict[str, dict[str, Path]] = field(default_factory=dict)  # by kind, then by name
    failures: dict[Path, Failure] = field(default_factory=dict)
    listeners: list[str] = field(default_factory=list)

    def say(self, sentence: str) -> None:
        self.runner.progress.say(sentence)

    def fail(self, path: Path, cause: str, kind: str = "other", name: str = "") -> None:
        """Note the first thing that goes wrong with a file."""
        source, cause = files.printable(path), files.printable(cause)
        self.failures.setdefault(path, Failure(name, source, cause, kind))

    def run(self, steps: Mapping[str, Step[R]], kind: str = "recording") -> dict[str, Done[R]]:
        """Do a step for each recording or transcript. Those that fail are noted and left out."""
        return self.runner.all(
            steps, lambda name, cause: self.fail(self.sources[kind][name], cause, kind, name)
        )

    def intake(
        self,
        found: Mapping[str, File],
        step_for: Callable[[str, File], Step[R]],
        kind: str = "recording",
    ) -> dict[str, Step[R]]:
        """The step that reads each file. A file that has gone bad keeps its last usable version."""
        steps = {name: step_for(name, file) for name, file in found.items()}
        earlier = {name: self.ledger.earlier(file) for name, file in found.items()}
        changed = {name: steps[name] for name in found if earlier[name] != found[name]}

        def fall_back(name: str, cause: str) -> None:
            steps[name] = step_for(name, earlier[name])
            if self.runner.is_done(steps[name]):
                cause += "; the corpus keeps its earlier version"
            else:
                del steps[name]
            self.fail(found[name].path, cause, kind, name)

        self.runner.all(changed, fall_back)
        for file in found.values():
            if file.path not in self.failures:
                self.ledger.usable[str(file.path)] = file.digest
        return steps
