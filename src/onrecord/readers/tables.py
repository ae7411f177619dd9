"""The optional tables of recordings and of speakers."""

import csv
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from onrecord.readers.source import Source


def find_tables(paths: Sequence[Path]) -> tuple[list[Path], list[Path]]:
    """The tables of recordings, and those of speakers, among these files."""
    tables = [path for path in paths if path.suffix.lower() in (".csv", ".tsv")]
    return (
        [path for path in tables if path.stem.lower() == "recordings"],
        [path for path in tables if path.stem.lower() == "speakers"],
    )


def read_recordings(path: Path) -> dict[str, dict[str, Any]]:
    header, *rows = csv.reader(Source(path).text.splitlines())
    return {row[0]: dict(zip(header[1:], row[1:], strict=False)) for row in rows if row}


def read_speakers(path: Path) -> dict[str, dict[str, Any]]:
    return read_recordings(path)
