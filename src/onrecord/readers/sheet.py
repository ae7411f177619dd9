"""CSV and TSV as spreadsheets save them: transcripts, and the tables of recordings and speakers."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from itertools import chain, islice
from pathlib import Path
from typing import Any

from onrecord.data.transcript import Transcript
from onrecord.readers import asides, dates
from onrecord.readers.document import MAX_DOCUMENT_BYTES, Document
from onrecord.readers.draft import Draft, finish, tidy

Columns = Mapping[str, tuple[str, ...]]  # a column's key, and its names from best to worst
Row = dict[str, str]

DELIMITERS = "\t,;|"
HEADER_WITHIN = 30  # rows
END = "\uffff"  # put after the last row; it lands inside a cell whose quotation mark stays open
# A cell that goes on after its quotation, or never closes it: this TSV does not quote its cells.
LITERAL_QUOTE = re.compile(r'(?m)(?:^|\t)"(?:[^"\t]|"")*+(?:"[^\t\r\n]|\t|\Z)')
COMMON: Columns = {
    "date": ("date", "day"),
    "title": ("title",),
    "language": ("language", "lang"),
    "party": ("party",),
    "gender": ("gender", "sex"),
    "role": ("role",),
    "session": ("session",),
    "agenda_item": ("agenda_item",),
    "speaker_id": ("speaker_id",),
}
SPEECHES: Columns = {
    "text": ("text", "speech_text", "transcript", "transcription", "speech", "utterance"),
    "speaker": ("speaker", "speaker_name", "name", "who"),
    "id": ("id", "speech_id", "utterance_id"),
}

RECORDINGS: Columns = {
    "recording": ("recording", "file", "filename", "file_name", "audio", "path", "name", "id"),
    "transcript": ("transcript", "known_transcript", "transcript_file", "record", "protocol"),
}
SPEAKERS: Columns = {"speaker": ("speaker", "name", "speaker_name", "full_name")}


def read(document: Document) -> Transcript:
    drafts = []
    for _, row in rows(document, SPEECHES):
        if not (text := row.pop("text", "")):
            continue
        draft = Draft(tidy(row.pop("speaker", "")) or None, id=row.pop("id", ""))
        draft.meta |= row
        for paragraph in text.splitlines():
            asides.say(draft, paragraph)
            draft.paragraph()
        drafts.append(draft)
    return Transcript(document.name, finish(drafts))


def rows(document: Document, columns: Columns) -> list[tuple[int, Row]]:
    """The filled cells of each row, with its line. The first of `columns` must be there."""
    delimiter, first, header = _header(document, columns)
    table, names = [], header
    for line, cells in _cells(document, delimiter):
        if line <= first:
            names = cells
        if line <= first or cells == names:
            continue
        if cells[-1].endswith(END):
            raise document.error(f"line {line} opens a quotation mark that is never closed")
        if any(cells[len(header) :]):
            raise document.error(
                f"line {line} has more cells than the header: quote those that hold {delimiter!r}"
            )
        table.append((line, {key: cell for key, cell in zip(header, cells, strict=False) if cell}))
    iso = dates.to_iso(document, ((line, row["date"]) for line, row in table if "date" in row))
    return [(n, row | {"date": iso[row["date"]]} if "date" in row else row) for n, row in table]


def verbatim(document: Document, columns: Columns) -> list[tuple[int, list[str]]]:
    """The header and the rows below it, with their lines, and with no name or date changed."""
    delimiter, first, _ = _header(document, columns)
    found = [(line, cells) for line, cells in _cells(document, delimiter) if line >= first]
    if found[-1][1][-1].endswith(END):
        raise document.error(f"line {found[-1][0]} opens a quotation mark that is never closed")
    return found


def _header(document: Document, columns: Columns) -> tuple[str, int, list[str]]:
    """The delimiter, the line and the keys of the first row that names the required column."""
    required, names = next(iter(columns.items()))
    found = [
        (delimiter, line, keys)
        for delimiter in DELIMITERS
        for line, cells in islice(_cells(document, delimiter), HEADER_WITHIN)
        if required in (keys := _keys(cells, columns))
    ]
    if not found:
        raise document.error(f"has no column named {' or '.join(names[:3])}")
    # A title such as "Transcript" is no header when a wider one follows it.
    delimiter, line, keys = min(found, key=lambda f: (sum(map(bool, f[2])) == 1, f[1], -len(f[2])))
    if twice := [key for key, count in Counter(keys).items() if key and count > 1]:
        raise document.error(f"line {line} names the column {twice[0]!r} twice")
    return delimiter, line, [key or f"column_{n}" for n, key in enumerate(keys, 1)]


def _keys(cells: list[str], columns: Columns) -> list[str]:
    """The cells as a header: known columns get their keys, and others keep their names."""
    plain = [re.sub(r"[\s_-]+", "_", cell.lower()) if len(cell) < 30 else "" for cell in cells]
    keys = list(cells)
    for key, names in {**COMMON, **columns}.items():
        if name := next((name for name in names if name in plain), None):
            keys[plain.index(name)] = key
    return keys


def _cells(document: Document, delimiter: str) -> Iterator[tuple[int, list[str]]]:
    csv.field_size_limit(MAX_DOCUMENT_BYTES)
    literal = delimiter == "\t" and LITERAL_QUOTE.search(document.text)
    reader = csv.reader(
        chain(io.StringIO(document.printable, newline=""), [END]),
        delimiter=delimiter,
        quoting=csv.QUOTE_NONE if literal else csv.QUOTE_MINIMAL,
        skipinitialspace=True,
    )
    line = 1
    for cells in reader:
        if cells != [END] and any(stripped := [cell.strip() for cell in cells]):
            yield line, stripped
        line = reader.line_num + 1


def find_tables(paths: Sequence[Path]) -> tuple[list[Path], list[Path]]:
    """The tables of recordings, and those of speakers, among these files."""
    tables = [path for path in paths if path.suffix.lower() in (".csv", ".tsv")]
    return (
        [path for path in tables if path.stem.lower() == "recordings"],
        [path for path in tables if path.stem.lower() == "speakers"],
    )


def read_recordings(path: Path) -> dict[str, dict[str, Any]]:
    """The facts of each recording, by its file name or stem as the table gives it."""
    return _table(Document(path), RECORDINGS)


def read_speakers(path: Path) -> dict[str, dict[str, Any]]:
    """The facts of each speaker, by name."""
    return {tidy(name): facts for name, facts in _table(Document(path), SPEAKERS).items()}


def _table(document: Document, columns: Columns) -> dict[str, dict[str, Any]]:
    key = next(iter(columns))
    table: dict[str, dict[str, Any]] = {}
    for line, row in rows(document, columns):
        if key not in row:
            raise document.error(f"line {line} names no {key}")
        name = row.pop(key)
        facts = table.setdefault(name, {})
        for column, value in row.items():
            if facts.setdefault(column, value) != value:
                raise document.error(f"line {line} gives {name!r} a second {column}, {value!r}")
    return table
