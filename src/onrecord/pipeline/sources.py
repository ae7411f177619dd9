"""Naming and fingerprinting the inputs of a build, and what the user's tables say of them.

A file's name in a corpus is its stem, qualified if that is taken, and never changes.
"""

import time
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import count
from pathlib import Path, PureWindowsPath
from typing import Any

from onrecord import readers
from onrecord.errors import BadInput, UsageError
from onrecord.pipeline.inputs import Inputs, Source
from onrecord.pipeline.state import Build
from onrecord.readers.sheet import read_recordings
from onrecord.store.ledger import File, Register
from onrecord.system import files
from onrecord.system.machine import cores
from onrecord.system.progress import LOG_SECONDS
from onrecord.system.threads import thread_map
from onrecord.text import load_language

Table = dict[str, dict[str, Any]]


def register(build: Build, inputs: Inputs) -> tuple[dict[str, Source], dict[str, Path]]:
    """The recordings, each with its language and its row of the table, and the transcripts."""
    for problem in inputs.problems:
        build.fail(Path(str(problem.path)), problem.cause)
    beside = {path: readers.companions(path) for path in inputs.transcripts}
    paths = {path for each in inputs.recordings for path in (each.audio, each.words) if path}
    build.files = found = _fingerprints(build, paths.union(beside, *beside.values()))
    build.companions = {path: [found[each] for each in others] for path, others in beside.items()}

    given = {source.path: source for source in inputs.recordings}
    for kind, own, earlier in (
        ("recording", list(given), build.ledger.recordings),
        ("transcript", inputs.transcripts, build.ledger.transcripts),
    ):
        build.registers[kind] = dict(earlier)
        named = give_names([found[path] for path in own], build.registers[kind])
        build.paths[kind] = {name: file.path for name, file in named.items()}

    rows = read_tables(build, inputs.recording_tables, read_recordings)
    rows = {PureWindowsPath(key).name: row for key, row in rows.items()} | rows  # either slash
    recordings = {}
    for name, path in build.paths["recording"].items():
        called = name, path.name, (given[path].words or path).name, path.stem
        meta = next((rows[each] for each in called if each in rows), {})
        try:
            code = load_language(meta["language"]).code if meta.get("language") else build.language
            recordings[name] = replace(given[path], language=code, meta=meta)
        except UsageError as error:
            build.fail(path, f"in the table of recordings, {error}", "recording", name)
    return recordings, build.paths["transcript"]


def read_tables(build: Build, paths: list[Path], read: Callable[[Path], Table]) -> Table:
    rows: Table = {}
    for path in paths:
        try:
            rows |= {name: rows.get(name, {}) | row for name, row in read(path).items()}
        except BadInput as error:
            build.fail(path, error.cause)
    return rows


def _fingerprints(build: Build, paths: Iterable[Path]) -> dict[Path, File]:
    ledger = build.ledger
    known = {path: ledger.recall(path) for path in paths}
    found = {path: file for path, file in known.items() if file}
    if new := [path for path in known if path not in found]:
        saved = time.monotonic()
        for file in thread_map(File.look, new, cores()):
            found[file.path] = ledger.note(file)
            if time.monotonic() - saved > LOG_SECONDS:
                build.say(f"Fingerprinted {len(found):,} of {len(known):,} files")
                ledger.save(build.store)
                saved = time.monotonic()
        ledger.save(build.store)
    return found


def give_names(found: Sequence[File], register: Register) -> dict[str, File]:
    """Name these files, and note them in the register. The result is in order of name."""
    known = {path: name for name, (path, _) in register.items()}
    named = {known[str(file.path)]: file for file in found if str(file.path) in known}
    if new := [file for file in found if str(file.path) not in known]:
        named |= _follow(new, {name: register[name] for name in register if name not in named})
        settled, taken = set(named.values()), {name.casefold() for name in register}
        for file in new:
            if file not in settled:
                name = next(name for name in _proposals(file.path) if name.casefold() not in taken)
                taken.add(name.casefold())
                named[name] = file
    register.update({name: (str(file.path), file.digest) for name, file in named.items()})
    return dict(sorted(named.items()))


def _follow(new: list[File], absent: Register) -> dict[str, File]:
    """Find files that have moved or been converted: by content, else by the folder they are in."""
    by_stem: dict[str, dict[str, Path]] = defaultdict(dict)
    for name, (path, _) in absent.items():
        by_stem[Path(path).stem][name] = Path(path)
    followed: dict[str, File] = {}
    moves: set[tuple[Path, Path]] = set()

    def same_content(name: str, _: Path, file: File) -> bool:
        return absent[name][1] == file.digest

    def same_folder(_: str, old: Path, file: File) -> bool:
        before, now = old.parent, file.path.parent
        return (
            (before, now) in moves
            or before == now
            or (before.name == now.name and not old.exists())
        )

    for alike in same_content, same_folder:
        settled = set(followed.values())
        for file in (file for file in new if file not in settled):
            earlier = by_stem[file.path.stem]
            if name := next((name for name, old in earlier.items() if alike(name, old, file)), ""):
                followed[name] = file
                moves.add((earlier.pop(name).parent, file.path.parent))
    return followed


def _proposals(path: Path) -> Iterator[str]:
    path = Path(files.printable(path))
    yield path.stem
    folders = path.parent.parts[1:]
    for depth in range(1, min(len(folders), 2) + 1):
        yield "-".join((*folders[-depth:], path.stem))
    yield from (f"{path.stem}-{number}" for number in count(2))
