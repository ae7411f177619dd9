"""What one build tells the next: the names given, the files seen and what has been learned."""

import hashlib
import json
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path

import msgspec

from onrecord.errors import BadInput, OnrecordError
from onrecord.store.folder import Store
from onrecord.system import files

GROWTH = 10  # what was learned from too little is learned again from this many times as much

Register = dict[str, tuple[str, str]]  # every name ever given, with its file's path and digest


@dataclass(frozen=True, slots=True)
class File:
    """An input at one moment. As a step's argument it counts by content, wherever it lies."""

    path: Path
    digest: str  # empty if it could not be read
    stamp: str

    @classmethod
    def look(cls, path: Path) -> "File":
        stamp, digest = _stamp(path), ""
        with suppress(OSError), path.open("rb") as file:  # reading it will say what is wrong
            digest = hashlib.file_digest(file, "sha256").hexdigest()[: files.DIGEST_LENGTH]
        return cls(path, digest, stamp)

    def check(self) -> None:
        """Call after reading: a result must not be filed under other content than it came from."""
        if not self.digest or _stamp(self.path) != self.stamp:
            raise BadInput(self.path, "it changed while it was being read")


@dataclass(frozen=True, slots=True)
class Learned:
    key: str
    size: float  # of the corpus at the time
    complete: bool
    sample: tuple[str, ...] = ()

    def serves(self, size: float) -> bool:
        return self.complete or size <= self.size or size < GROWTH * self.size


@dataclass
class Ledger:
    recordings: Register = field(default_factory=dict)
    transcripts: Register = field(default_factory=dict)
    seen: dict[str, tuple[str, str]] = field(default_factory=dict)  # path: stamp and digest
    usable: dict[str, str] = field(default_factory=dict)  # path: its last digest that was usable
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
        stamp, digest = self.seen.get(str(path), ("", ""))
        return File(path, digest, stamp) if digest and stamp == _stamp(path) else None

    def note(self, file: File) -> File:
        self.seen[str(file.path)] = file.stamp, file.digest
        return file

    def earlier(self, file: File) -> File:
        return replace(file, digest=self.usable.get(str(file.path), file.digest))


def _stamp(path: Path) -> str:
    try:
        status = path.stat()
    except OSError:
        return ""
    return f"{status.st_size} {status.st_mtime_ns} {status.st_ctime_ns}"
