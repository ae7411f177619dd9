"""What a build would do, found without writing or downloading anything."""

from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from onrecord.listen.listener import CTC_MODELS
from onrecord.pipeline import room
from onrecord.pipeline.building import check_call
from onrecord.pipeline.inputs import Inputs, StrPath, Take, survey
from onrecord.settings import Settings, resolve
from onrecord.store.folder import Store
from onrecord.store.ledger import Ledger
from onrecord.system import files
from onrecord.system.machine import cores
from onrecord.system.wording import count, spell, spell_bytes

# Rough seconds of audio a second for each core, with the default models.
PACE = {"recognised": 400, "taught": 80, "ctc": 17, "whisper": 6}
TEACHING_SECONDS = 450  # on one core
RECOGNISED_BYTES_A_SECOND = {".ctm": 80, ".json": 400}  # how long a recording without audio is


@dataclass(frozen=True, slots=True)
class Plan:
    inputs: Inputs
    new: dict[Take, float]  # the seconds of each recording that the corpus does not have yet
    seconds: float  # of work on this machine's processor, roughly
    disk: float  # bytes
    free: int

    def __str__(self) -> str:
        return files.printable("\n".join(self._lines()))

    def _lines(self) -> Iterator[str]:
        found = self.inputs
        for take in found.takes:
            state = spell(self.new[take]) if take in self.new else "already built"
            words = f" with {take.words.name}" if take.audio and take.words else ""
            yield f"recording   {take.path}{words} ({state})"
        yield from (f"transcript  {path}" for path in found.documents)
        yield from (f"table       {path}" for path in found.recording_tables + found.speaker_tables)
        yield from (f"ignored     {path}" for path in found.ignored)
        yield from (f"unreadable  {problem}" for problem in found.problems)
        yield f"Found {found}; {spell(sum(self.new.values()))} is new."
        yield f"Time: roughly {spell(self.seconds)} on {count(cores(), 'core')}, without a GPU."
        only = "" if self.disk <= self.free else "it does not fit, since only "
        disk, free = spell_bytes(self.disk), spell_bytes(self.free)
        yield f"Disk: about {disk}; {only}{free} is free."


def plan(
    inputs: StrPath | Iterable[StrPath],
    output: StrPath,
    *,
    language: str,
    recipe: StrPath | Settings | None = None,
    recordings_table: StrPath | None = None,
    speakers_table: StrPath | None = None,
    **options: Any,
) -> Plan:
    """List what `build` would find, and estimate its time and disk."""
    settings, store = resolve(recipe, options), Store(Path(output).absolute())
    found = survey(inputs, recordings_table, speakers_table)
    code = check_call(found, store, language, settings)
    ledger = Ledger.open(store.root)
    built = set(ledger.recordings.values())
    takes = [
        take
        for take in found.takes
        if not (file := ledger.recall(take.path)) or (str(file.path), file.digest) not in built
    ]
    with ThreadPoolExecutor(cores()) as threads:
        new = dict(zip(takes, threads.map(_seconds, takes), strict=True))
    model = settings.listen.model or CTC_MODELS.get(code, "taught")
    kind = "whisper" if "whisper" in model.lower() else "taught" if model == "taught" else "ctc"
    work = sum(n / (PACE["recognised" if t.words else kind]) for t, n in new.items() if t.audio)
    work += sum(n / PACE["recognised"] / 15 for take, n in new.items() if not take.audio)
    if kind == "taught" and not built and any(not take.words for take in takes):
        work += TEACHING_SECONDS
    disk = sum(n * (room.BYTES_A_SECOND if take.audio else 600) for take, n in new.items())
    return Plan(found, new, work / cores(), disk, room.free(store.root))


def _seconds(take: Take) -> float:
    if take.audio:
        return room.likely_seconds(take.audio)
    size = take.path.stat().st_size if take.path.exists() else 0
    return size / RECOGNISED_BYTES_A_SECOND[take.path.suffix.lower()]
