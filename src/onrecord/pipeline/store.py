"""The corpus folder. A result lies under a key made of all that it depends on, and never changes."""

from dataclasses import dataclass
from pathlib import Path
from typing import Generic, TypeVar

import msgspec

from onrecord import files
from onrecord.data.alignment import Alignment
from onrecord.data.script import Script
from onrecord.data.sound import Sound
from onrecord.data.transcript import Transcript
from onrecord.data.voices import Voices
from onrecord.errors import OnrecordError, UsageError
from onrecord.pipeline.catalogue import FORMAT, Catalogue

T = TypeVar("T")

CATALOGUE = "corpus.json"


@dataclass(frozen=True, slots=True)
class Shelf(Generic[T]):
    """A folder of results of one type."""

    folder: str
    kind: type[T]


TRANSCRIPTS = Shelf("data/transcripts", Transcript)
SCRIPTS = Shelf("data/scripts", Script)
SOUNDS = Shelf("data/sounds", Sound)
ALIGNMENTS = Shelf("data/alignments", Alignment)
VOICES = Shelf("data/voices", Voices)


@dataclass(frozen=True, slots=True)
class Store:
    root: Path

    def path(self, shelf: Shelf, key: str) -> Path:
        return self.root.joinpath(shelf.folder, key)

    def audio(self, key: str) -> Path:
        return self.root / "audio" / f"{key}.flac"

    def has(self, shelf: Shelf, key: str) -> bool:
        return self.path(shelf, key).exists()

    def save(self, shelf: Shelf[T], key: str, value: T) -> None:
        files.save(self.path(shelf, key), value)

    def load(self, shelf: Shelf[T], key: str) -> T:
        path = self.path(shelf, key)
        try:
            return files.load(path, shelf.kind)
        except (FileNotFoundError, msgspec.DecodeError) as error:
            raise OnrecordError(f"{path} is missing or damaged; build the corpus again") from error

    def catalogue(self) -> Catalogue:
        path = self.root / CATALOGUE
        if not path.is_file():
            cause = f"it has no {CATALOGUE}" if self.root.exists() else "it does not exist"
            raise UsageError(f"{self.root} is not a corpus: {cause}")
        return _read_catalogue(path)

    def version(self) -> int:
        """Changes whenever a catalogue is published."""
        return (self.root / CATALOGUE).stat().st_mtime_ns

    def publish(self, catalogue: Catalogue) -> None:
        with files.atomic(self.root / CATALOGUE) as draft:
            draft.write_bytes(msgspec.json.format(msgspec.json.encode(catalogue), indent=1))


class _Header(msgspec.Struct):
    format: int


def _read_catalogue(path: Path) -> Catalogue:
    content = path.read_bytes()
    try:
        found = msgspec.json.decode(content, type=_Header).format
        if found > FORMAT:
            raise UsageError(
                f"{path.parent} has format {found}, and this release reads up to {FORMAT}: "
                "upgrade onrecord"
            )
        return msgspec.json.decode(content, type=Catalogue)
    except msgspec.DecodeError as error:
        raise UsageError(f"{path.parent} is not a corpus: its {CATALOGUE} is not ours") from error
