"""`people.csv`: who is who, as guessed and as the user corrects it."""

import csv
import re
from collections.abc import Mapping
from pathlib import Path

from onrecord.errors import BadInput
from onrecord.readers import sheet
from onrecord.readers.document import Document
from onrecord.system.escaping import cell
from onrecord.system.files import atomic

COLUMNS = {name: (name,) for name in ("spelling", "person", "guess")}
GUARD = re.compile(r"^'(?=\s*[=+@-])")  # the apostrophe that keeps a cell from being a formula


def read_corrections(path: Path) -> dict[str, str]:
    """The rows whose person is not the program's guess; "" is nobody. No file, no corrections."""
    corrections: dict[str, str] = {}
    for line, (spelling, person, guess), _ in _read(path)[1]:
        if not spelling:
            raise BadInput(path, f"line {line} has no spelling")
        if person != guess and corrections.setdefault(spelling, person) != person:
            raise BadInput(path, f"line {line} gives {spelling!r} a second person, {person!r}")
    return corrections


def write_people(
    path: Path, guesses: Mapping[str, str | None], corrections: Mapping[str, str]
) -> None:
    """Corrections and the user's own columns are kept, even for spellings no longer in use."""
    columns, earlier = _read(path)
    added: dict[str, list[str]] = {}
    for _, (spelling, *_), cells in earlier:
        if any(cells):
            added[spelling] = [
                a or b for a, b in zip(added.get(spelling, cells), cells, strict=True)
            ]
    rows = []
    guesses = {spelling.strip(): guess for spelling, guess in guesses.items()}
    for spelling in sorted({*guesses, *corrections, *added} - {""}):
        guess = guesses.get(spelling) or ""
        person = corrections.get(spelling, guess)
        # A correction that the guess has come to share must still read as one.
        ours = spelling, person, "?" if spelling in corrections and person == guess else guess
        rows.append([*map(cell, ours), *added.get(spelling, [""] * len(columns))])
    with atomic(path) as draft, draft.open("w", encoding="utf-8-sig", newline="") as file:
        rows.sort(key=lambda row: str(row[1]).casefold())
        csv.writer(file).writerows([[*COLUMNS, *columns], *rows])


def _read(path: Path) -> tuple[list[str], list[tuple[int, list[str], list[str]]]]:
    """The user's own columns; and each row's line, our cells, and theirs as they were typed."""
    if not path.exists():
        return [], []
    (_, header), *table = sheet.verbatim(Document(path), {"person": ("person",), **COLUMNS})
    names = [name.lower() for name in header]
    own = [n for n, name in enumerate(names) if name not in COLUMNS]
    rows = []
    for line, cells in table:
        if any(cells[len(header) :]):
            raise BadInput(path, f"line {line} has more cells than the header")
        if cells != header:
            cells += [""] * len(header)
            row = dict(zip(names, cells, strict=False))
            ours = [GUARD.sub("", row.get(column, "")) for column in COLUMNS]
            rows.append((line, ours, [cells[n] for n in own]))
    return [header[n] for n in own], rows
