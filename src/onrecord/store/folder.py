"""The corpus folder. A result lies under a key made of all it depends on, and never changes."""

import os
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from pkgutil import resolve_name
from typing import TYPE_CHECKING, Any, Generic, TypeVar

import msgspec

from onrecord.data.alignment import Alignment
from onrecord.data.passage import Match
from onrecord.data.recognition import Emissions, Hypothesis
from onrecord.data.script import Script
from onrecord.data.sound import Sound
from onrecord.data.transcript import Transcript
from onrecord.data.voices import Voices
from onrecord.errors import OnrecordError, UsageError
from onrecord.store.catalogue import FORMAT, Catalogue
from onrecord.system import files
from onrecord.system.outputs import LITTER, LOCK

if TYPE_CHECKING:
    from numpy import ndarray

    from onrecord.match import Index
    from onrecord.score import Calibration, Evidence, Lattices
    from onrecord.speakers import Mfcc, VoiceModel

T = TypeVar("T")

CATALOGUE = "corpus.json"
LEDGER = "ledger.json"
AUDIO, RECEIPTS, RUNNING = "audio", "data/receipts", "cache/running"


@dataclass(frozen=True, slots=True)
class Shelf(Generic[T]):
    """A folder of results of one type. What lies under `cache/` is not needed to read a corpus."""

    folder: str
    kind: type[T] | str  # the name of one whose package is slow to import

    @property
    def is_cache(self) -> bool:
        return self.folder.startswith("cache/")


TRANSCRIPTS = Shelf("data/transcripts", Transcript)
SCRIPTS = Shelf("data/scripts", Script)
SOUNDS = Shelf("data/sounds", Sound)
HYPOTHESES = Shelf("data/heard", Hypothesis)
CALIBRATIONS: Shelf["Calibration"] = Shelf("data/calibrations", "onrecord.score:Calibration")
ALIGNMENTS = Shelf("data/alignments", Alignment)
VOICES = Shelf("data/voices", Voices)
VOICE_MODELS: Shelf["VoiceModel"] = Shelf("data/voice-models", "onrecord.speakers:VoiceModel")
MFCCS: Shelf["Mfcc"] = Shelf("cache/voiceprints", "onrecord.speakers:Mfcc")
EMISSIONS = Shelf("cache/frames", Emissions)
INDEXES: Shelf["Index"] = Shelf("cache/indexes", "onrecord.match:Index")
MATCHES = Shelf("cache/matches", Match)
FOOTPRINTS: Shelf["ndarray"] = Shelf("data/footprints", "numpy:ndarray")
LANDMARKS: Shelf["ndarray"] = Shelf("data/landmarks", "numpy:ndarray")
LEFTOVERS = Shelf("data/leftovers", Hypothesis)
EVIDENCE: Shelf["Evidence | None"] = Shelf("cache/evidence", "onrecord.score:MaybeEvidence")
LATTICES: Shelf["Lattices"] = Shelf("cache/lattices", "onrecord.score:Lattices")


class Receipt(msgspec.Struct):
    """Proof that a step finished: the sizes of its files, and the facts that it returned."""

    sizes: dict[str, int]
    facts: msgspec.Raw

    def read(self, kind: Any) -> Any:
        return msgspec.msgpack.decode(self.facts, type=kind)


@dataclass(frozen=True, slots=True)
class Store:
    root: Path

    @property
    def people(self) -> Path:
        """The table of who is who, which the user may correct."""
        return self.root / "people.csv"

    @property
    def splits(self) -> Path:
        """Which sittings and speakers are held out."""
        return self.root / "splits.json"

    @property
    def tags(self) -> Path:
        """The folder of lemmas and parts of speech."""
        return self.root / "tags"

    @property
    def search(self) -> Path:
        """The folder of the search index."""
        return self.root / "search"

    @property
    def spare_search(self) -> Path:
        """Where this user's search index lies if the corpus is read-only."""
        from platformdirs import user_cache_path

        return user_cache_path("onrecord") / "search" / files.digest(str(self.root.resolve()))

    @property
    def figures(self) -> Path:
        """The folder of what reports add up."""
        return self.root / "figures"

    @property
    def ledger(self) -> Path:
        return self.root / LEDGER

    @property
    def used(self) -> Path:
        """The keys of all that the last build rests on."""
        return self.root / "data" / "used"

    def listener(self, code: str | None = None) -> Path:
        """The folder of the listener taught for the corpus's own language, or for another."""
        return self.root / (f"listener-{code}" if code else "listener")

    def path(self, shelf: Shelf, key: str) -> Path:
        return self.root.joinpath(shelf.folder, key)

    def audio(self, key: str) -> Path:
        return self.root.joinpath(AUDIO, f"{key}.flac")

    def silenced(self, key: str) -> Path:
        """A recording's audio without the people who were removed."""
        return self.root / "cache" / "silenced" / f"{key}.flac"

    def withheld(self, name: str) -> Path:
        """Stands for an original that holds somebody who was removed. No file is ever there."""
        return self.root / "withheld" / name

    def ngram(self, key: str) -> Path:
        return self.root / "data" / "ngrams" / f"{key}.arpa"

    def beat(self, key: str) -> Path:
        """Where a running step tells how far it is."""
        return self.root.joinpath(RUNNING, key)

    def stack(self, key: str) -> Path:
        """Where a step that was stopped for stalling tells what it was doing."""
        return self.root.joinpath(RUNNING, f"{key}.stack")

    def has(self, shelf: Shelf, key: str) -> bool:
        return self.path(shelf, key).exists()

    def save(self, shelf: Shelf[T], key: str, value: T) -> None:
        files.save(self.path(shelf, key), value)

    def load(self, shelf: Shelf[T], key: str) -> T:
        path = self.path(shelf, key)
        kind = resolve_name(shelf.kind) if isinstance(shelf.kind, str) else shelf.kind
        try:
            return files.load(path, kind)
        except FileNotFoundError as error:
            raise OnrecordError(f"{path} is missing; run the build again") from error
        except msgspec.DecodeError as error:
            raise OnrecordError(_damaged(path)) from error

    def sign(self, key: str, sizes: dict[str, int], facts: object) -> None:
        files.save(self.root.joinpath(RECEIPTS, key), {"sizes": sizes, "facts": facts})

    def receipt(self, key: str, *, caches: bool = False) -> Receipt | None:
        """A step's receipt, if its files are all there. Prunable ones count only with `caches`."""
        # Plain strings, since a rebuild asks this 100,000 times and paths take twice as long.
        try:
            with open(f"{self.root}/{RECEIPTS}/{key}", "rb", buffering=0) as file:  # noqa: PTH123
                receipt = msgspec.msgpack.decode(file.read(), type=Receipt)
            for name, size in receipt.sizes.items():
                needed = caches or not name.startswith("cache")
                if needed and os.stat(f"{self.root}/{name}").st_size != size:  # noqa: PTH116
                    return None
        except (FileNotFoundError, msgspec.DecodeError):
            return None
        return receipt

    def folders(self) -> list[Path]:
        """Every folder of results."""
        found = [self.root / AUDIO, *self.root.glob("data/*"), *self.root.glob("cache/*")]
        return [folder for folder in found if folder.is_dir()]

    def log(self, text: str) -> Path:
        path = self.root / "errors.log"
        with path.open("a", encoding="utf-8", errors="replace") as file:
            print(text, file=file)
        return path

    def catalogue(self) -> Catalogue:
        if not (self.root / CATALOGUE).is_file():
            cause = f"it has no {CATALOGUE}" if self.root.exists() else "it does not exist"
            raise UsageError(f"{self.root} is not a corpus: {cause}")
        content = (self.root / CATALOGUE).read_bytes()
        try:
            if (found := msgspec.json.decode(content, type=_Header).format) > FORMAT:
                raise UsageError(
                    f"{self.root} has format {found}, and this release reads up to {FORMAT}: "
                    "upgrade onrecord"
                )
            return msgspec.json.decode(content, type=Catalogue)
        except msgspec.DecodeError as error:
            if (self.root / LOCK).exists():
                raise OnrecordError(_damaged(self.root / CATALOGUE)) from error
            cause = f"its {CATALOGUE} is another program's"
            raise UsageError(f"{self.root} is not a corpus: {cause}") from error

    def version(self) -> int:
        """Changes whenever a catalogue is published."""
        return (self.root / CATALOGUE).stat().st_mtime_ns

    def publish(self, catalogue: Catalogue) -> None:
        path = self.root / CATALOGUE
        content = msgspec.json.format(msgspec.json.encode(catalogue), indent=1)
        if not path.exists() or path.read_bytes() != content:
            files.write(path, content, durable=True)

    def check_ours(self) -> None:
        """Refuse a folder that is neither new, empty nor a corpus."""
        if (self.root / CATALOGUE).exists():
            self.catalogue()
            return
        names = {path.name for path in self.root.glob("*")}
        if self.root.is_file() or (names - LITTER and LOCK not in names):
            raise UsageError(
                f"{self.root} exists and is not a corpus, so it is left alone; "
                "choose a new or empty folder"
            )

    @contextmanager
    def writing(self) -> Iterator[None]:
        """Be the only writer, and clear away what an interrupted one left."""
        from filelock import FileLock, Timeout

        self.check_ours()
        self.root.mkdir(parents=True, exist_ok=True)
        lock = FileLock(self.root / LOCK, blocking=False)
        try:
            lock.acquire()
        except Timeout as error:
            raise OnrecordError(f"{self.root} is in use by another build") from error
        try:
            if not (self.root / CATALOGUE).exists():
                self.publish(Catalogue(FORMAT))
            files.remove(self.root / RUNNING)
            (self.root / RUNNING).mkdir(parents=True)
            for folder in self.root, *self.folders():
                for draft in folder.glob(f"{files.DRAFT}*"):
                    files.remove(draft)
            yield
        finally:
            lock.release()


def holds_corpus(names: Collection[str]) -> bool:
    """Whether a folder with these files is a corpus, even one copied without its hidden files."""
    return CATALOGUE in names and LEDGER in names


def _damaged(path: Path) -> str:
    return f"{path} is damaged; delete it and run the build again"


class _Header(msgspec.Struct):
    format: int
    versions: dict[str, str]
