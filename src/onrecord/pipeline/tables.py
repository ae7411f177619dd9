"""What the user's tables say of recordings and speakers. A row stays until another replaces it."""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterator
from dataclasses import replace
from pathlib import Path, PureWindowsPath
from typing import Any

from onrecord.errors import BadInput, UsageError
from onrecord.pipeline.state import Build
from onrecord.readers.sheet import read_recordings, read_speakers
from onrecord.text import load_language

Table = dict[str, dict[str, Any]]


def describe_recordings(build: Build, paths: list[Path]) -> None:
    """Give each recording its row, and so its language."""
    called = defaultdict(list)
    for name, tape in build.tapes.items() if paths else ():
        words = tape.words.file.path if tape.words else tape.path
        for each in {name, tape.path.name, words.name, tape.path.stem}:
            called[each].append(name)
    rows: Table = {}
    for path, table in _read(build, paths, read_recordings):
        meant = {key: _meant(build, path, key, called) for key in table}
        _note_unmatched(build, path, [key for key in table if not meant[key]])
        for key, names in meant.items():
            rows |= {name: rows.get(name, {}) | table[key] for name in names}
    for name, tape in list(build.tapes.items()):
        meta = rows.get(name, tape.meta)
        try:
            code = load_language(meta["language"]).code if meta.get("language") else build.language
            build.tapes[name] = replace(tape, meta=meta, language=code)
        except UsageError as error:
            build.fail(tape.path, f"in the table of recordings, {error}", "recording", name)
            del build.tapes[name]


def describe_speakers(build: Build, paths: list[Path], spellings: Collection[str]) -> Table:
    rows: Table = {}
    for path, table in _read(build, paths, read_speakers):
        _note_unmatched(build, path, [name for name in table if name not in spellings])
        rows |= {name: rows.get(name, {}) | row for name, row in table.items()}
    return build.before.speakers | rows


def _meant(build: Build, table: Path, key: str, called: dict[str, list[str]]) -> list[str]:
    """Of several recordings that a row could mean: by its folder, the table's, or this call."""
    written = PureWindowsPath(key)  # either slash
    names = called.get(key) or called.get(written.name, [])
    folders = written.parent.parts
    for fits in (
        lambda name: folders and build.tapes[name].path.parent.parts[-len(folders) :] == folders,
        lambda name: build.tapes[name].path.is_relative_to(table.parent),
        build.given.__contains__,
    ):
        names = list(filter(fits, names)) or names
    return names


def _read(
    build: Build, paths: list[Path], read: Callable[[Path], Table]
) -> Iterator[tuple[Path, Table]]:
    for path in paths:
        try:
            if table := read(path):
                yield path, table
            else:
                build.notes["Unmatched"].append(f"{path.name} has no rows; earlier ones are kept")
        except BadInput as error:
            build.fail(path, error.cause)


def _note_unmatched(build: Build, path: Path, keys: list[str]) -> None:
    build.notes["Unmatched"] += [f"{path.name}: {key}" for key in keys]
