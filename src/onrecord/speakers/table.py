"""The table of people, in which a user corrects who is who."""

import csv
import re
from collections.abc import Mapping
from pathlib import Path

from onrecord.readers import sheet
from onrecord.readers.source import Source
from onrecord.system.escaping import cell
from onrecord.system.files import atomic

COLUMNS = {name: (name,) for name in ("spelling", "person", "guess")}
GUARD = re.compile(r"^'(?=\s*[=+@-])")  # the apostrophe that keeps a cell from being a formula


def read_corrections(path: Path) -> dict[str, str]:
    """The rows whose person is not the program's guess; "" is nobody. No file, no corrections."""
    if not path.exists():
        return {}
    source = Source(path)
    corrections: dict[str, str] = {}
    for line, row in sheet.rows(source, {"person": ("person",), **COLUMNS}):
        spelling, person, guess = (GUARD.sub("", row.get(column, "")) for column in COLUMNS)
        if not spelling:
            raise source.error(f"line {line} has no spelling")
        if person != guess and corrections.setdefault(spelling, person) != person:
            raise source.error(f"line {line} gives {spelling!r} a second person, {person!r}")
    return corrections


def write_people(
    path: Path, guesses: Mapping[str, str | None], corrections: Mapping[str, str]
) -> None:
    """Every correction is kept, even of a spelling that the corpus has lost."""
    rows = []
    guesses = {spelling.strip(): guess for spelling, guess in guesses.items()}
    for spelling in sorted({*guesses, *corrections}):
        guess = guesses.get(spelling) or ""
        person = corrections.get(spelling, guess)
        # A correction that the guess has come to share must still read as one.
        rows.append(
            (spelling, person, "?" if spelling in corrections and person == guess else guess)
        )
    with atomic(path) as draft, draft.open("w", encoding="utf-8-sig", newline="") as file:
        writer = csv.writer(file)
        writer.writerow(COLUMNS)
        rows.sort(key=lambda row: row[1].casefold())
        writer.writerows(map(cell, row) for row in rows if row[0])
