"""One build in progress: its inputs, what it has learned, and what has gone wrong so far."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import TypeVar

from onrecord.data.recognition import Emissions, Hypothesis
from onrecord.data.script import Script
from onrecord.data.sound import RATE, Sound
from onrecord.pipeline.runner import Runner
from onrecord.pipeline.steps import Done, Ref, Step
from onrecord.settings import Settings
from onrecord.store.catalogue import Failure
from onrecord.store.folder import Store
from onrecord.store.ledger import File, Learned, Ledger, Register
from onrecord.system.files import digest, printable
from onrecord.text import Language, load_language

R = TypeVar("R")

Scripts = dict[str, Ref[Script]]  # by the transcript's name, all in one language


@dataclass(frozen=True, slots=True)
class Extent:
    length: int  # samples
    damage: tuple[str, ...] = ()

    @property
    def seconds(self) -> float:
        return self.length / RATE


@dataclass(frozen=True, slots=True)
class Heard:
    """What listening stored of one recording, for the stages after it."""

    hypothesis: Ref[Hypothesis]
    emissions: Ref[Emissions] | None
    sound: Ref[Sound] | None
    extent: Extent
    listener: str  # recordings with the same one share a calibration
    second_look: str | None  # the model that takes it


@dataclass
class Build:
    runner: Runner
    ledger: Ledger
    settings: Settings
    language: str
    relearn: bool
    files: dict[Path, File] = field(default_factory=dict)
    companions: dict[Path, list[File]] = field(default_factory=dict)  # read with each transcript
    paths: dict[str, dict[str, Path]] = field(default_factory=dict)  # by kind, then by name
    registers: dict[str, Register] = field(default_factory=dict)  # by kind; binding once published
    failures: dict[Path, Failure] = field(default_factory=dict)
    listeners: list[str] = field(default_factory=list)

    @property
    def store(self) -> Store:
        return self.runner.store

    def load_language(self, code: str) -> Language:
        """The user's own rules apply to the corpus's language alone."""
        file = self.settings.language_file if code == self.language else None
        return load_language(code, Path(file) if file else None)

    def say(self, sentence: str) -> None:
        self.runner.progress.say(sentence)

    def fail(self, path: Path, cause: str, kind: str = "other", name: str = "") -> None:
        """Note the first thing that goes wrong with a file."""
        source, cause = printable(path), printable(cause)
        self.failures.setdefault(path, Failure(name, source, cause, kind))

    def run(self, steps: Mapping[str, Step[R]], kind: str = "recording") -> dict[str, Done[R]]:
        """Do a step for each recording or transcript. Those that fail are noted and left out."""
        return self.runner.all(
            steps, lambda name, cause: self.fail(self.paths[kind][name], cause, kind, name)
        )

    def intake(
        self,
        paths: Mapping[str, Path],
        step_for: Callable[[str, File], Step[R]],
        kind: str = "recording",
    ) -> dict[str, Step[R]]:
        """The step that reads each file. A file that has gone bad keeps its last usable version."""
        found = {name: self.files[path] for name, path in paths.items()}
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

    def recall(self, topic: str, size: float) -> Learned | None:
        """What an earlier build learned, if it still serves a corpus of this size."""
        known = self.ledger.learned.get(topic)
        if self.relearn or not (known and known.serves(size) and self.store.receipt(known.key)):
            return None
        self.runner.used.add(known.key)
        return known

    def remember(self, topic: str, learned: Learned) -> Learned:
        self.ledger.learned[topic] = learned
        self.ledger.save(self.store)
        return learned


def sample(sizes: Mapping[str, float], enough: float) -> list[str]:
    """Some of these names, in a shuffled order that never changes, until their sizes are enough."""
    chosen: list[str] = []
    for name in sorted(sizes, key=digest):
        if sizes[name] and enough > 0:
            chosen.append(name)
            enough -= sizes[name]
    return chosen
