"""Telling our own output from the user's files: only it is replaced, and it is never an input.

A folder holds a receipt of its files. A single file shows by its content whose it is, or else has
a receipt beside it.
"""

import os
import re
import zipfile
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from onrecord.errors import UsageError
from onrecord.system.files import atomic

RECEIPT = ".onrecord-export"  # lists what was written, so that anything else is noticed
LOCK = ".onrecord-lock"  # marks a folder as a corpus
LITTER = {".DS_Store", "Thumbs.db", "lost+found"}  # left by file managers and file systems
ZIP_COMMENT = b"onrecord hits"
PAGE_MARK = b'<meta name="generator" content="onrecord">'
SEGMENT_LINE = re.compile(rb'\{"id":"[^"]*","recording":.*,"voice_matches":\w+,"words":\[')
LONGEST_LINE = 1 << 26


def is_own_folder(names: Collection[str]) -> bool:
    """Whether a folder that holds these names is an export or a corpus."""
    return RECEIPT in names or LOCK in names


def is_own_file(path: Path) -> bool:
    """Whether we exported this file, even if it has been changed since."""
    if path.suffix == ".jsonl":
        return holds_segments(path)
    return os.path.exists(receipt_beside(path))  # noqa: PTH110 (its name may be too long to exist)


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
def replacing(path: Path, signed: Callable[[Path], bool]) -> Iterator[Path]:
    """Yield where to write a file, which becomes `path` unless something of the user's is there.

    `signed` knows our file of this kind by its content.
    """
    if path.exists() and not (path.is_file() and (not path.stat().st_size or signed(path))):
        raise UsageError(
            f"{path} is not from an earlier export like this one, so it is left alone. "
            "Move it away, or choose another path."
        )
    with atomic(path) as draft:
        yield draft


def receipt_beside(path: Path) -> Path:
    return path.with_name(f".{path.name}{RECEIPT}")
