"""What one build tells the next: the inputs held, the names given and what has been learned."""

import hashlib
import json
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import msgspec

from onrecord.errors import BadInput, OnrecordError
from onrecord.store.folder import Store
from onrecord.system import files

GROWTH = 10  # what was learned is learned again from this many times as much

Register = dict[str, tuple[str, str]]  # every name ever given, with its file's path and digest


@dataclass(frozen=True, slots=True)
class File:
    """An input at one moment. As a step's argument it counts by content, wherever it lies."""

    path: Path
    digest: str  # empty if it could not be read
    stamp: str

    @classmethod
    def look(cls, path: Path) -> "File":
        seen, digest = stamp(path), ""
        with suppress(OSError), path.open("rb") as file:  # reading it will say what is wrong
            digest = hashlib.file_digest(file, "sha256").hexdigest()[: files.DIGEST_LENGTH]
        return cls(path, digest, seen)

    def check(self) -> None:
        """Call after reading: a result must not be filed under other content than it came from."""
        if not self.digest or stamp(self.path) != self.stamp:
            raise BadInput(self.path, "it changed while it was being read")


@dataclass(frozen=True, slots=True)
class Input:
    """A file as the corpus holds it. What was read from it stands in for it once it is gone."""

    path: str
    digest: str
    key: str  # of the step that read it
    companions: tuple[tuple[str, str], ...] = ()  # paths and digests of what was read with it
    track: int | None = None


@dataclass(frozen=True, slots=True)
class Held:
    """A recording's inputs, and its row of the user's table."""

    audio: Input | None
    words: Input | None
    meta: dict[str, Any] = field(default_factory=dict)

    @property
    def inputs(self) -> list[Input]:
        return [each for each in (self.audio, self.words) if each]


@dataclass(frozen=True, slots=True)
class Shortlist:
    """The transcripts in which a recording is searched for."""

    basis: str  # a digest of all that it was drawn from
    searched: tuple[str, ...]
    preferred: tuple[str, ...]


@dataclass(frozen=True, slots=True)
class Learned:
    """A listener, calibration or other model, and what it was learned from."""

    key: str
    size: float  # of the corpus at the time
    language: str = ""
    model: str = ""  # the revision of the model that it rests on
    sources: tuple[str, ...] = ()  # names of recordings or transcripts

    def outdated(self, sizes: Mapping[str, float], model: str) -> str | None:
        """Why it no longer stands for a corpus whose parts have these sizes."""
        if model and self.model and model != self.model:
            return "its model has changed"
        if 2 * sum(name in sizes for name in self.sources) < len(self.sources):
            return "most of what it was learned from is gone"
        size = sum(sizes.values())
        return (
            "the corpus has grown tenfold"
            if size > self.size and size >= GROWTH * self.size
            else None
        )


@dataclass
class Ledger:
    recordings: Register = field(default_factory=dict)
    transcripts: Register = field(default_factory=dict)
    held: dict[str, Held] = field(default_factory=dict)  # recordings, in order of arrival
    records: dict[str, Input] = field(default_factory=dict)  # transcripts, likewise
    removed: dict[str, list[Input]] = field(default_factory=dict)  # by the name that they had
    people: list[str] = field(default_factory=list)  # removed, in every spelling known
    seen: dict[str, tuple[str, str]] = field(default_factory=dict)  # path: stamp and digest
    shortlists: dict[str, Shortlist] = field(default_factory=dict)
    indexed: dict[str, list[str]] = field(default_factory=dict)  # by language, the scripts' keys
    learned: dict[str, Learned] = field(default_factory=dict)

    @classmethod
    def open(cls, store: Store) -> "Ledger":
        try:
            return msgspec.convert(json.loads(store.ledger.read_bytes()), cls)
        except FileNotFoundError:
            return cls()
        except ValueError as error:
            raise OnrecordError(f"{store.ledger} is damaged; restore it, or delete it") from error

    def save(self, store: Store) -> None:
        # The standard library's JSON can hold file names that are in no encoding.
        files.write(store.ledger, json.dumps(msgspec.to_builtins(self)).encode(), durable=True)

    def recall(self, path: Path) -> File | None:
        """The file, if it has not been touched since it was last seen."""
        seen, digest = self.seen.get(str(path), ("", ""))
        return File(path, digest, seen) if digest and seen == stamp(path) else None

    def note(self, file: File) -> File:
        self.seen[str(file.path)] = file.stamp, file.digest
        return file

    def as_held(self, path: str, digest: str) -> File:
        """The file with this content. It has no stamp if it is gone or may have changed."""
        file = self.recall(found := Path(path))
        return file if file and file.digest == digest else File(found, digest, "")


def stamp(path: Path) -> str:
    """The size of a file and the times at which it changed; empty if it is not there."""
    try:
        status = path.stat()
    except OSError:
        return ""
    return f"{status.st_size} {status.st_mtime_ns} {status.st_ctime_ns}"
