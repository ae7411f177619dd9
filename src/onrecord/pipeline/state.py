"""One build in progress: its inputs, what it has learned, and what has gone wrong so far."""

import re
from collections import defaultdict
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, TypeVar

from onrecord import readers
from onrecord.data.recognition import Emissions, Hypothesis
from onrecord.data.script import Script
from onrecord.data.sound import RATE, Sound
from onrecord.pipeline.runner import Runner
from onrecord.pipeline.steps import Done, Ref, Step
from onrecord.settings import Settings
from onrecord.store.catalogue import Catalogue, Failure
from onrecord.store.folder import Store
from onrecord.store.ledger import File, Input, Learned, Ledger
from onrecord.system.files import digest, printable
from onrecord.text import Language, load_language

R = TypeVar("R")

Scripts = dict[str, Ref[Script]]  # by the transcript's name, all in one language

DATE = re.compile(r"(?<!\d)((?:19|20)\d\d)[-_.]?([01]\d)[-_.]?([0-3]\d)(?!\d)")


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
    habits: tuple[tuple[str, str], ...] = ()  # that teaching found


@dataclass(frozen=True, slots=True)
class Offer:
    """A file that a build is to read, and the version of it that the corpus holds."""

    file: File
    companions: tuple[File, ...] = ()
    earlier: Input | None = None
    track: int | None = None  # of audio, from 1, unless it is the default

    @property
    def is_at_hand(self) -> bool:
        """One that was given but cannot be read has no digest, and is tried all the same."""
        return all(each.stamp or not each.digest for each in (self.file, *self.companions))

    def as_input(self, key: str) -> Input:
        companions = tuple((str(each.path), each.digest) for each in self.companions)
        return Input(str(self.file.path), self.file.digest, key, companions, self.track)


@dataclass(frozen=True, slots=True)
class Tape:
    """A recording's inputs: its audio, its recognised words or both, and its row of the table."""

    audio: Offer | None = None
    words: Offer | None = None
    meta: dict[str, Any] = field(default_factory=dict)
    language: str = ""

    @property
    def path(self) -> Path:
        offer = self.audio or self.words
        assert offer
        return offer.file.path

    @property
    def date(self) -> str:
        found = DATE.search(f"{self.meta.get('date', '')} {self.path.name}")
        return "-".join(found.groups()) if found else ""


@dataclass
class Build:
    """The ledger is the one on disk, and `after` the one that is published with the corpus."""

    runner: Runner
    ledger: Ledger
    before: Catalogue
    settings: Settings
    language: str
    relearn: bool = False
    tapes: dict[str, Tape] = field(default_factory=dict)  # all of the corpus, in order of arrival
    records: dict[str, Offer] = field(default_factory=dict)
    given: set[str] = field(default_factory=set)  # the recordings that this call names
    taken: dict[tuple[str, str], Input] = field(default_factory=dict)  # by role and name
    failures: dict[Path, Failure] = field(default_factory=dict)
    listeners: list[str] = field(default_factory=list)
    notes: defaultdict[str, list[str]] = field(default_factory=lambda: defaultdict(list))

    def __post_init__(self) -> None:
        self.mappings = readers.load_mappings(self.settings.mappings)
        own = "recordings", "transcripts", "held", "records", "removed", "shortlists", "indexed"
        self.after = replace(self.ledger, **{n: getattr(self.ledger, n).copy() for n in own})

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

        def fail(name: str, cause: str) -> None:
            path = self.tapes[name].path if kind == "recording" else self.records[name].file.path
            self.fail(path, cause, kind, name)

        return self.runner.all(steps, fail)

    def intake(
        self, role: str, offers: Mapping[str, Offer], step_for: Callable[[str, Offer], Step[R]]
    ) -> dict[str, Step[R]]:
        """The step that reads each file. For one that is gone or gone bad, the last that did."""
        steps = {name: step_for(name, offer) for name, offer in offers.items()}
        kind, changed = "transcript" if role == "transcript" else "recording", {}
        for name, offer in offers.items():
            self.taken[role, name] = offer.as_input(steps[name].key)
            if offer.earlier and offer.earlier.key != steps[name].key:
                changed[name] = offer.earlier

        def fall_back(name: str, cause: str = "") -> None:
            steps[name] = replace(steps[name], key=changed[name].key)
            self.taken[role, name] = changed[name]
            if not self.runner.is_done(steps[name]):
                cause = cause or "it is gone, and so is what was read from it; give it again"
                del steps[name]
            elif cause:
                cause += "; the corpus keeps its earlier version"
            if cause:
                self.fail(offers[name].file.path, cause, kind, name)

        self.runner.all({n: steps[n] for n in changed if offers[n].is_at_hand}, fall_back)
        for name in changed:
            if not (offers[name].is_at_hand or self.runner.is_done(steps[name])):
                fall_back(name)
        return steps

    def recall(self, topic: str, sizes: Mapping[str, float], model: str = "") -> Learned | None:
        """What an earlier build learned, if it still stands for parts of these sizes.

        A topic starts with what is learned, and holds whatever must never be shared.
        """
        known = self.ledger.learned.get(topic)
        if self.relearn or not (known and self.store.receipt(known.key)):
            return None
        if cause := known.outdated(sizes, model):
            self.notes["Relearned"].append(f"{topic.split()[0]}, since {cause}")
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
