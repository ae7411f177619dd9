"""Where an export goes: it replaces only its own earlier output, and only when complete."""

import os
import re
import zlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

import msgspec

from onrecord.errors import UsageError
from onrecord.exports.formats import Format
from onrecord.system.files import atomic

RECEIPT = ".onrecord-export"  # lists what was written, so that anything else is noticed
LITTER = {".DS_Store", "Thumbs.db"}  # left by file managers
BULK = {".flac", ".opus", ".m4a", ".mka", ".parquet", ".tar"}  # known by their size alone
LONGEST_OPENING = 1 << 26


def check_storable(path: Path) -> None:
    if str(path) == "-" or path.is_fifo() or path.is_char_device():
        raise UsageError(f"An export cannot go to a stream such as {path}. Name a file or folder.")


def check_apart(path: Path, corpus: Path, inputs: Iterable[Path]) -> None:
    """Refuse a path that overlaps the corpus or one of its input files."""
    corpus = corpus.resolve()
    if path.is_relative_to(corpus) or corpus.is_relative_to(path):
        raise UsageError(f"{path} overlaps the corpus {corpus}. Export to a path outside it.")
    for source in inputs if path.exists() else ():
        if source.resolve().is_relative_to(path):
            raise UsageError(f"{path} would replace {source}, an input. Choose another path.")


@contextmanager
def replacing(path: Path, format: Format) -> Iterator[Path]:
    """Yield where to write; that takes the place of `path` if nothing goes wrong."""
    _check_free(path, format)
    with atomic(path) as draft:
        if not format.file:
            draft.mkdir()
        yield draft
        if not format.file:
            with (draft / RECEIPT).open("wb") as receipt:
                for parts in _walk(draft):
                    receipt.write(_line(parts, draft.joinpath(*parts)))
        _check_free(path, format)  # an export can take hours
        if path.exists() and path.is_dir() != draft.is_dir():  # it is empty
            path.rmdir() if path.is_dir() else path.unlink()
    if format.file and not format.opening:
        with atomic(_beside(path)) as draft:
            draft.write_bytes(_line((path.name,), path))


def _check_free(path: Path, format: Format) -> None:
    if not path.exists():
        return
    if path.is_dir():
        if format.file and any(path.iterdir()):
            raise UsageError(f"{path} is a folder, and this format is one file. Name a file.")
        stranger = _stranger(path)
    elif path.is_file() and (not path.stat().st_size or _is_own_file(path, format)):
        return
    else:
        stranger = path
    if stranger:
        raise UsageError(
            f"{stranger} is not from an earlier export like this one, or has been changed since, "
            f"so {path} is left alone. Move it away, or choose another path."
        )


def _is_own_file(path: Path, format: Format) -> bool:
    if format.opening:
        with path.open("rb") as file:
            return bool(re.match(format.opening, file.readline(LONGEST_OPENING)))
    receipt = _beside(path)
    return format.file and receipt.is_file() and receipt.read_bytes() == _line((path.name,), path)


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
