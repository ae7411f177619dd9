"""The inputs of a build, named and fingerprinted, with what the user's tables say of them."""

import re
import time
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path, PureWindowsPath
from typing import Any

from onrecord import readers
from onrecord.errors import BadInput, UsageError
from onrecord.pipeline.inputs import Inputs
from onrecord.pipeline.names import Register, give_names
from onrecord.pipeline.progress import LOG_SECONDS
from onrecord.pipeline.state import Build
from onrecord.readers.sheet import read_recordings, read_speakers
from onrecord.store.ledger import File
from onrecord.system.machine import cores
from onrecord.text import load_language

Table = dict[str, dict[str, Any]]

DATE = re.compile(r"(?<!\d)((?:19|20)\d\d)[-_.]?([01]\d)[-_.]?([0-3]\d)(?!\d)")


@dataclass(frozen=True, slots=True)
class Tape:
    """A recording before any work is done on it."""

    source: Path
    audio: File | None
    words: File | None
    language: str
    meta: dict[str, Any]

    @property
    def date(self) -> str:
        found = DATE.search(f"{self.meta.get('date', '')} {self.source.name}")
        return "-".join(found.groups()) if found else ""


@dataclass(frozen=True, slots=True)
class Archive:
    tapes: dict[str, Tape]
    documents: dict[str, File]
    companions: dict[str, list[File]]  # the other files that each document is read from
    speakers: Table
    recording_names: Register
    transcript_names: Register


def gather(build: Build, inputs: Inputs) -> Archive:
    for problem in inputs.problems:
        build.fail(Path(str(problem.path)), problem.cause)
    beside = {path: readers.companions(path) for path in inputs.documents}
    paths = {path for take in inputs.takes for path in (take.audio, take.words) if path}
    found = _fingerprints(build, paths.union(beside, *beside.values()))

    # Names become binding only when the corpus is published.
    recording_names, transcript_names = (
        dict(build.ledger.recordings),
        dict(build.ledger.transcripts),
    )
    recordings = give_names([found[take.path] for take in inputs.takes], recording_names)
    documents = give_names([found[path] for path in inputs.documents], transcript_names)
    for kind, named in ("recording", recordings), ("transcript", documents):
        build.sources[kind] = {name: file.path for name, file in named.items()}

    rows = _table(build, inputs.recording_tables, read_recordings)
    rows = {PureWindowsPath(given).name: row for given, row in rows.items()} | rows  # either slash
    takes, tapes = {take.path: take for take in inputs.takes}, {}
    for name, file in recordings.items():
        take = takes[file.path]
        audio, words = (found[path] if path else None for path in (take.audio, take.words))
        called = name, file.path.name, (take.words or file.path).name, file.path.stem
        meta = next((rows[each] for each in called if each in rows), {})
        try:
            language = load_language(meta["language"]).code if meta.get("language") else None
            tapes[name] = Tape(file.path, audio, words, language or build.language, meta)
        except UsageError as error:
            build.fail(file.path, f"in the table of recordings, {error}", "recording", name)
    companions = {name: [found[p] for p in beside[file.path]] for name, file in documents.items()}
    speakers = _table(build, inputs.speaker_tables, read_speakers)
    return Archive(tapes, documents, companions, speakers, recording_names, transcript_names)


def _fingerprints(build: Build, paths: Iterable[Path]) -> dict[Path, File]:
    ledger = build.ledger
    known = {path: ledger.recall(path) for path in paths}
    found = {path: file for path, file in known.items() if file}
    if new := [path for path in known if path not in found]:
        saved = time.monotonic()
        with ThreadPoolExecutor(cores()) as threads:
            for file in threads.map(File.look, new):
                found[file.path] = ledger.note(file)
                if time.monotonic() - saved > LOG_SECONDS:
                    build.say(f"Fingerprinted {len(found):,} of {len(known):,} files")
                    ledger.save(build.runner.store.root)
                    saved = time.monotonic()
        ledger.save(build.runner.store.root)
    return found


def _table(build: Build, paths: list[Path], read: Callable[[Path], Table]) -> Table:
    rows: Table = {}
    for path in paths:
        try:
            rows |= {name: rows.get(name, {}) | row for name, row in read(path).items()}
        except BadInput as error:
            build.fail(path, error.cause)
    return rows
