"""Where an export goes. It replaces only an unedited export of the same corpus and format.

A receipt, in the folder or beside the file, says what was exported and lists every file.
"""

import logging
import os
import zlib
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING
from uuid import uuid4

import msgspec

from onrecord.errors import UsageError
from onrecord.system import files
from onrecord.system.escaping import digest
from onrecord.system.outputs import LITTER, RECEIPT, receipt_beside

if TYPE_CHECKING:
    from onrecord.store.reader import StoredCorpus

BULK = {".flac", ".opus", ".m4a", ".mka", ".parquet", ".tar"}  # known by their size alone
DRAFT = f"{files.DRAFT}export-"
CARD = "README.md"
# A card is the user's, but for what lies between these lines.
CARD_START = "<!-- Each export rewrites what follows. Write your own text above or below it. -->"
CARD_END = "<!-- End of what each export rewrites. -->"
REMEMBERED = ("source", "citation", "limitations")
NO_CLIPS = "No clip passed the filters and the selection"

log = logging.getLogger(__name__)


class Receipt(msgspec.Struct):
    """The first line of a receipt."""

    format: str
    corpus: str  # the folder's name
    recordings: list[str]  # digests, by which a corpus is known wherever it lies
    clips: int | None = None  # None if the format holds none
    seconds: float = 0
    card: dict[str, str] = {}


@dataclass(frozen=True, slots=True)
class Draft:
    out: Path
    scratch: Path
    receipt: Receipt
    earlier: bool  # whether it follows an export of this corpus in this format

    def remember(self, card: Mapping[str, str | None]) -> dict[str, str]:
        """What is given for the card, on top of what was given for the earlier one."""
        given = self.receipt.card | {key: text for key, text in card.items() if text is not None}
        self.receipt.card = {key: given[key] for key in REMEMBERED if given.get(key)}
        return given

    def count(self, amounts: Iterable[tuple[int, float]]) -> None:
        amounts = list(amounts)
        self.receipt.clips = sum(clips for clips, _ in amounts)
        self.receipt.seconds = round(sum(seconds for _, seconds in amounts), 3)


def read_receipt(path: Path) -> Receipt | None:
    """What the export at this path says of itself."""
    with suppress(msgspec.DecodeError):
        return msgspec.json.decode(next(_lines(_receipt_of(path)), b""), type=Receipt)
    return None


@contextmanager
def drafting(
    path: Path, corpus: "StoredCorpus", format: str, *, file: bool, force: bool
) -> Iterator[Draft]:
    """Yield where to write a file, or a folder to fill; it becomes `path` if nothing goes wrong."""
    held = [digest(f"{name} {each.length}")[:10] for name, each in corpus.recordings.items()]
    receipt = Receipt(format, files.printable(corpus.path.resolve().name), held)
    with _workshop(path) as folder:
        _check_free(path, receipt, file, force)
        old = read_receipt(path)
        earlier = old is not None and not _difference(old, receipt)
        receipt.card = old.card if old and earlier else {}
        draft = Draft(folder / f"new{path.suffix * file}", folder / "scratch", receipt, earlier)
        if not file:
            draft.out.mkdir()
        yield draft

        if receipt.clips == 0:
            if not _is_empty(path) and not (old and old.clips == 0):
                raise UsageError(f"{NO_CLIPS}, so the earlier export at {path} is left alone.")
            log.warning("%s, so the export is empty.", NO_CLIPS)
        written = folder / RECEIPT if file else draft.out / RECEIPT
        with written.open("wb") as lines:
            lines.write(msgspec.json.encode(receipt) + b"\n")
            lines.writelines(line for _, line in _listing(draft.out))
        _check_free(path, receipt, file, force)  # writing can take hours
        if path.is_dir() or (path.exists() and not file):
            (folder / "old").mkdir()
            path.replace(folder / "old" / path.name)
        draft.out.replace(path)
        if file:
            written.replace(receipt_beside(path))


@contextmanager
def _workshop(path: Path) -> Iterator[Path]:
    """A folder beside `path`, locked while it is in use. Those of killed exports are cleared."""
    from filelock import FileLock

    path.parent.mkdir(parents=True, exist_ok=True)
    for scratch in path.parent.glob(f"{DRAFT}*/scratch"):  # made only once the lock is held
        with suppress(OSError):  # in use, or somebody else's
            with FileLock(scratch.with_name("lock"), blocking=False):
                pass
            _clear(scratch.parent)
    folder = path.with_name(DRAFT + uuid4().hex)
    folder.mkdir()
    try:
        with FileLock(folder / "lock"):
            (folder / "scratch").mkdir()
            yield folder
    finally:
        with suppress(FileNotFoundError):
            _clear(folder)


def _clear(folder: Path) -> None:
    """An export that was moved aside, and whose place was never taken, goes back first."""
    for old in folder.glob("old/*"):
        if not folder.with_name(old.name).exists():
            old.replace(folder.with_name(old.name))
    files.remove(folder)


def _check_free(path: Path, new: Receipt, file: bool, force: bool) -> None:
    if _is_empty(path):
        return
    if path.is_dir() and file:
        raise UsageError(f"{path} is a folder, and this format is one file. Name a file.")
    if not _receipt_of(path).is_file() and not (file and path.is_file()):
        raise UsageError(f"{path} is not an export, so it is left alone. Choose another path.")
    if force:
        return
    if (old := read_receipt(path)) is None:
        cause = f"nothing shows that it is an unchanged {new.format} export of this corpus"
    elif not (cause := _difference(old, new)):
        lines = _lines(_receipt_of(path))  # in the same order as the listing
        changed = next((each for each, line in _listing(path) if line not in lines), None)
        if not changed:
            return
        cause = f"{changed.name} has been added or changed since it was exported"
    raise UsageError(f"{path} is left alone: {cause}. Choose another path, or add --force.")


def _difference(old: Receipt, new: Receipt) -> str:
    if old.corpus != new.corpus or (
        old.recordings and set(old.recordings).isdisjoint(new.recordings)
    ):
        return f"it is an export of another corpus, called {old.corpus}"
    return f"it was exported as {old.format}" if old.format != new.format else ""


def _is_empty(path: Path) -> bool:
    if path.is_dir():
        return next(_walk(path), None) is None
    return not path.exists() or (path.is_file() and not path.stat().st_size)


def _receipt_of(path: Path) -> Path:
    return path / RECEIPT if path.is_dir() else receipt_beside(path)


def _lines(receipt: Path) -> Iterator[bytes]:
    if receipt.is_file():
        with receipt.open("rb") as file:
            yield from file


def _listing(path: Path) -> Iterator[tuple[Path, bytes]]:
    """Each file of an export, and its line in the receipt."""
    for parts in _walk(path) if path.is_dir() else [()]:
        each, name = path.joinpath(*parts), files.printable("/".join(parts))
        yield each, msgspec.json.encode([name, *_size_and_checksum(each, bool(parts))]) + b"\n"


def _walk(folder: Path, above: tuple[str, ...] = ()) -> Iterator[tuple[str, ...]]:
    with os.scandir(folder) as scan:
        entries = sorted((entry.name, entry.is_dir(follow_symlinks=False)) for entry in scan)
    for name, is_folder in entries:
        if (*above, name) in ((RECEIPT,), (".cache", "huggingface")):  # an upload leaves that
            continue
        if is_folder:
            yield from _walk(folder / name, (*above, name))
        elif name not in LITTER:
            yield (*above, name)


def _size_and_checksum(path: Path, in_folder: bool) -> tuple[int, int]:
    if path.is_symlink() or not path.is_file():
        return -1, 0
    if in_folder and path.name == CARD:
        text = path.read_text("utf-8", errors="replace")
        ours = (card_parts(text) or ("", text))[1].encode()
        return len(ours), zlib.crc32(ours)
    checksum = 0
    if not in_folder or path.suffix not in BULK:
        with path.open("rb") as file:
            while block := file.read(1 << 20):
                checksum = zlib.crc32(block, checksum)
    return path.stat().st_size, checksum


def card_parts(text: str) -> tuple[str, str, str] | None:
    """What stands above our part of a card, that part, and what stands below it."""
    above, start, rest = text.partition(CARD_START)
    ours, end, below = rest.rpartition(CARD_END)
    return (above, ours, below) if start and end else None
