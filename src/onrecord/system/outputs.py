"""Telling our own output from the user's files: only it is replaced, and it is never an input.

A folder holds a receipt of its files. A single file shows by its content whose it is, or else has
a receipt beside it.
"""

import os
import re
import zipfile
import zlib
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import msgspec

from onrecord.errors import UsageError
from onrecord.system.files import atomic

Signed = Callable[[Path], bool]

RECEIPT = ".onrecord-export"  # lists what was written, so that anything else is noticed
LOCK = ".onrecord-lock"  # marks a folder as a corpus
LITTER = {".DS_Store", "Thumbs.db", "lost+found"}  # left by file managers and file systems
BULK = {".flac", ".opus", ".m4a", ".mka", ".parquet", ".tar"}  # known by their size alone
ZIP_COMMENT = b"onrecord hits"
PAGE_MARK = b'<meta name="generator" content="onrecord">'
SEGMENT_LINE = re.compile(rb'\{"id":"[^"]*","recording":.*,"voice_matches":\w+,"words":\[')
LONGEST_LINE = 1 << 26


def is_own_folder(names: Collection[str]) -> bool:
    """Whether a folder that holds these names is an export or a corpus."""
    return RECEIPT in names or LOCK in names


def is_own_file(path: Path) -> bool:
    """Whether we exported this file, even if it has been changed since."""
    return holds_segments(path) if path.suffix == ".jsonl" else _beside(path).exists()


def holds_segments(path: Path) -> bool:
    with suppress(OSError), path.open("rb") as file:
        return bool(SEGMENT_LINE.match(file.readline(LONGEST_LINE)))
    return False


def holds_report(path: Path) -> bool:
    with path.open("rb") as file:
        return PAGE_MARK in file.read(1000)


def holds_hits(path: Path) -> bool:
    with suppress(OSError, zipfile.BadZipFile), zipfile.ZipFile(path) as archive:
        return archive.comment == ZIP_COMMENT
    return False


@contextmanager
def replacing(path: Path, *, file: bool, signed: Signed | None = None) -> Iterator[Path]:
    """Yield where to write a file, or a folder to fill; it becomes `path` if nothing goes wrong.

    Anything at `path` but our own output is refused. `signed` knows a file of this kind by its
    content, which spares the receipt.
    """
    _check_free(path, file, signed)
    with atomic(path) as draft:
        if not file:
            draft.mkdir()
        yield draft
        if not file:
            with (draft / RECEIPT).open("wb") as receipt:
                for parts in _walk(draft):
                    receipt.write(_line(parts, draft.joinpath(*parts)))
        _check_free(path, file, signed)  # writing can take hours
        if path.exists() and path.is_dir() != draft.is_dir():  # it is empty
            path.rmdir() if path.is_dir() else path.unlink()
    if file and not signed:
        with atomic(_beside(path)) as draft:
            draft.write_bytes(_line((path.name,), path))


def _check_free(path: Path, file: bool, signed: Signed | None) -> None:
    if not path.exists():
        return
    if path.is_dir():
        if file and any(path.iterdir()):
            raise UsageError(f"{path} is a folder, and this format is one file. Name a file.")
        stranger = _stranger(path)
    elif path.is_file() and (not path.stat().st_size or (file and (signed or _is_unchanged)(path))):
        return
    else:
        stranger = path
    if stranger:
        raise UsageError(
            f"{stranger} is not from an earlier export like this one, or has been changed since, "
            f"so {path} is left alone. Move it away, or choose another path."
        )


def _is_unchanged(path: Path) -> bool:
    receipt = _beside(path)
    return receipt.is_file() and receipt.read_bytes() == _line((path.name,), path)


def _stranger(folder: Path) -> Path | None:
    """The first file that the receipt does not describe. Both are in the same order."""
    lines = _lines(folder / RECEIPT)
    for parts in _walk(folder):
        path = folder.joinpath(*parts)
        if path.is_symlink() or _line(parts, path) not in lines:
            return path
    return None


def _lines(receipt: Path) -> Iterator[bytes]:
    if receipt.is_file():
        with receipt.open("rb") as file:
            yield from file


def _walk(folder: Path, above: tuple[str, ...] = ()) -> Iterator[tuple[str, ...]]:
    with os.scandir(folder) as scan:
        entries = sorted((entry.name, entry.is_dir(follow_symlinks=False)) for entry in scan)
    for name, is_folder in entries:
        if is_folder:
            yield from _walk(folder / name, (*above, name))
        elif name not in LITTER and (*above, name) != (RECEIPT,):
            yield (*above, name)


def _line(parts: tuple[str, ...], path: Path) -> bytes:
    checksum = 0
    if path.suffix not in BULK and path.is_file():
        with path.open("rb") as file:
            while block := file.read(1 << 20):
                checksum = zlib.crc32(block, checksum)
    name = os.fsencode("/".join(parts)).decode(errors="replace")
    return msgspec.json.encode([name, path.stat().st_size, checksum]) + b"\n"


def _beside(path: Path) -> Path:
    return path.with_name(f".{path.name}{RECEIPT}")
