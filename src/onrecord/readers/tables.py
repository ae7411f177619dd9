"""The optional tables of recordings and of speakers."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from onrecord.readers import sheet
from onrecord.readers.draft import tidy
from onrecord.readers.source import Source

RECORDINGS: sheet.Columns = {
    "recording": ("recording", "file", "filename", "file_name", "audio", "path", "name", "id"),
    "transcript": ("transcript", "known_transcript", "transcript_file", "record", "protocol"),
}
SPEAKERS: sheet.Columns = {"speaker": ("speaker", "name", "speaker_name", "full_name")}


def find_tables(paths: Sequence[Path]) -> tuple[list[Path], list[Path]]:
    """The tables of recordings, and those of speakers, among these files."""
    tables = [path for path in paths if path.suffix.lower() in (".csv", ".tsv")]
    return (
        [path for path in tables if path.stem.lower() == "recordings"],
        [path for path in tables if path.stem.lower() == "speakers"],
    )


def read_recordings(path: Path) -> dict[str, dict[str, Any]]:
    """The facts of each recording, by its file name or stem as the table gives it."""
    return _read(Source(path), RECORDINGS)


def read_speakers(path: Path) -> dict[str, dict[str, Any]]:
    """The facts of each speaker, by name."""
    return {tidy(name): facts for name, facts in _read(Source(path), SPEAKERS).items()}


def _read(source: Source, columns: sheet.Columns) -> dict[str, dict[str, Any]]:
    key = next(iter(columns))
    table: dict[str, dict[str, Any]] = {}
    for line, row in sheet.rows(source, columns):
        if key not in row:
            raise source.error(f"line {line} names no {key}")
        name = row.pop(key)
        facts = table.setdefault(name, {})
        for column, value in row.items():
            if facts.setdefault(column, value) != value:
                raise source.error(f"line {line} gives {name!r} a second {column}, {value!r}")
    return table
