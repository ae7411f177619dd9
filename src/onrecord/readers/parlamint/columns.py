"""ParlaMint's metadata columns, and the common keys that follow from them."""

import re
from pathlib import Path
from typing import Any

from onrecord.readers.document import Document
from onrecord.readers.draft import known
from onrecord.readers.parlamint import layout

Row = dict[str, str]

UNKNOWN = "-"
COLUMNS = (
    *("Text_ID", "ID", "Title", "Date", "Body", "Term", "Session", "Meeting", "Sitting", "Agenda"),
    *("Subcorpus", "Lang", "Speaker_role", "Speaker_MP", "Speaker_minister", "Speaker_party"),
    *("Speaker_party_name", "Party_status", "Party_orientation", "Speaker_ID", "Speaker_name"),
    *("Speaker_gender", "Speaker_birth"),
)
OLDER_NAMES = {"From": "Date", "House": "Body", "Speaker_Minister": "Speaker_minister"}
COMMON = {
    "party": "Speaker_party",
    "gender": "Speaker_gender",
    "role": "Speaker_role",
    "speaker_id": "Speaker_ID",
    "agenda_item": "Agenda",
}


def _pairs(text: str) -> dict[str, str]:
    return dict(pair.strip().split(" ", 1) for pair in text.split(","))


# The English labels of the shared taxonomies, for a corpus that comes without them.
LABELS = _pairs(
    "chair Chairperson, regular Regular, guest Guest, reference Reference, covid COVID, war War,"
    "parla.uni Unicameralism, parla.lower Lower house, parla.upper Upper house,"
    "parla.committee Committee"
) | {
    f"orientation.{code}": label
    for code, label in _pairs(
        "L Left, C Centre, R Right, FL Far-left, FR Far-right, CL Centre-left, CR Centre-right,"
        "CCL Centre to centre-left, CCR Centre to centre-right, CLL Centre-left to left,"
        "CRR Centre-right to right, LLF Left to far-left, RRF Right to far-right, BT Big tent,"
        "NP Nonpartisanism, PP Pirate Party, SI Single Issue Politics, SY Syncretic politics"
    ).items()
}
LANGUAGES = _pairs(
    "bg Bulgarian, bs Bosnian, ca Catalan, cs Czech, da Danish, de German, el Greek, en English,"
    "es Spanish, et Estonian, eu Basque, fi Finnish, fr French, gl Galician, he Hebrew,"
    "hr Croatian, hu Hungarian, is Icelandic, it Italian, lt Lithuanian, lv Latvian, nl Dutch,"
    "no Norwegian, pl Polish, pt Portuguese, ro Romanian, ru Russian, sl Slovenian, sr Serbian,"
    "sv Swedish, tr Turkish, uk Ukrainian"
)
CODES = {name: code for code, name in LANGUAGES.items()}


def published(component: Path) -> dict[str, Row]:
    """The rows of the TSV that lies beside a component, by speech id."""
    if (path := layout.table(component)) is None:
        return {}
    document = Document(path)
    lines = [line.split("\t") for line in re.split(r"[\r\n]+", document.text) if line.strip()]
    header = [OLDER_NAMES.get(name, name) for name in map(_cell, lines[0])] if lines else []
    if "ID" not in header:
        raise document.error("has no ID column in its first line, parted by tabs")
    rows = (dict(zip(header, map(_cell, cells), strict=False)) for cells in lines[1:])
    return {row["ID"]: row for row in rows if "ID" in row}


def _cell(text: str) -> str:
    quoted = re.fullmatch(r'"((?:[^"]|"")*)"', text)  # by a spreadsheet
    return (quoted[1].replace('""', '"') if quoted else text).strip()


def complete(row: Row, fallback: Row) -> Row:
    """All the columns in their order, from `row` where it knows them."""
    return dict.fromkeys(COLUMNS, UNKNOWN) | _filled(fallback) | _filled(row)


def speaker(row: Row) -> str | None:
    filled = _filled(row)
    return filled.get("Speaker_name") or filled.get("Speaker_ID")


def speech_meta(row: Row, **defaults: Any) -> dict[str, Any]:
    common = {key: row[column] for key, column in COMMON.items() if row[column] != UNKNOWN}
    return defaults | common | row


def transcript_meta(row: Row, language: str | None = None) -> dict[str, Any]:
    filled = _filled(row)
    return known(
        {
            "format": "parlamint",
            "language": language or CODES.get(filled.get("Lang", "")),
            "date": filled.get("Date", "")[:10],
            "title": filled.get("Title"),
            "session": filled.get("Meeting") or filled.get("Session"),
        }
    )


def _filled(row: Row) -> Row:
    return {column: value for column, value in row.items() if value and value != UNKNOWN}
