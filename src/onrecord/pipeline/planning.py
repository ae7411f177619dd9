"""What a build would do, found without writing or downloading anything."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from onrecord.listen.listener import CTC_MODELS
from onrecord.pipeline import decoding
from onrecord.pipeline.inputs import Inputs, Source, check_call
from onrecord.settings import Settings
from onrecord.store.folder import Store
from onrecord.store.ledger import Ledger
from onrecord.system import files
from onrecord.system.machine import cores
from onrecord.system.threads import thread_map
from onrecord.system.wording import count, spell, spell_bytes

# Rough seconds of audio a second for each core, with the default models.
PACE = {"recognised": 400, "taught": 80, "ctc": 17, "whisper": 6}
TEACHING_SECONDS = 450  # on one core
RECOGNISED_BYTES_A_SECOND = {".ctm": 80, ".json": 400}  # how long a recording without audio is


@dataclass(frozen=True, slots=True)
class Plan:
    inputs: Inputs
    new: dict[Source, float]  # the seconds of each recording that the corpus does not have yet
    seconds: float  # of work on this machine's processor, roughly
    disk: float  # bytes
    free: int

    def __str__(self) -> str:
        return files.printable("\n".join(self._lines()))

    def _lines(self) -> Iterator[str]:
        found = self.inputs
        for source in found.recordings:
            state = spell(self.new[source]) if source in self.new else "already built"
            words = f" with {source.words.name}" if source.audio and source.words else ""
            yield f"recording   {source.path}{words} ({state})"
        yield from (f"transcript  {path}" for path in found.transcripts)
        yield from (f"table       {path}" for path in found.recording_tables + found.speaker_tables)
        yield from (f"ignored     {path}" for path in found.ignored)
        yield from (f"unreadable  {problem}" for problem in found.problems)
        yield f"Found {found}; {spell(sum(self.new.values()))} is new."
        yield f"Time: roughly {spell(self.seconds)} on {count(cores(), 'core')}, without a GPU."
        only = "" if self.disk <= self.free else "it does not fit, since only "
        disk, free = spell_bytes(self.disk), spell_bytes(self.free)
        yield f"Disk: about {disk}; {only}{free} is free."


def plan_build(found: Inputs, output: Path, language: str, settings: Settings) -> Plan:
    store = Store(output.absolute())
    code = check_call(found, store, language, settings)
    ledger = Ledger.open(store)
    built = set(ledger.recordings.values())
    sources = [
        source
        for source in found.recordings
        if not (file := ledger.recall(source.path)) or (str(file.path), file.digest) not in built
    ]
    new = dict(zip(sources, thread_map(_seconds, sources, cores()), strict=True))
    model = settings.listen.model or CTC_MODELS.get(code, "taught")
    kind = "whisper" if "whisper" in model.lower() else "taught" if model == "taught" else "ctc"
    work = sum(n / (PACE["recognised" if s.words else kind]) for s, n in new.items() if s.audio)
    work += sum(n / PACE["recognised"] / 15 for source, n in new.items() if not source.audio)
    if kind == "taught" and not built and any(not source.words for source in sources):
        work += TEACHING_SECONDS
    disk = sum(n * (decoding.BYTES_A_SECOND if source.audio else 600) for source, n in new.items())
    return Plan(found, new, work / cores(), disk, decoding.free(store.root))


def _seconds(source: Source) -> float:
    if source.audio:
        return decoding.likely_seconds(source.audio)
    size = source.path.stat().st_size if source.path.exists() else 0
    return size / RECOGNISED_BYTES_A_SECOND[source.path.suffix.lower()]
