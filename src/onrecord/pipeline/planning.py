"""What a build would do, found from the build's own keys without writing or downloading."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace

from onrecord.data.sound import RATE
from onrecord.errors import ADVICE, Unconfirmed, UsageError
from onrecord.listen.listener import CTC_MODELS
from onrecord.pipeline import decoding, given, listening, sources
from onrecord.pipeline.adopting import adopt
from onrecord.pipeline.calls import CUTTING, Call
from onrecord.pipeline.inputs import Inputs, Source
from onrecord.pipeline.runner import Planner
from onrecord.pipeline.state import Build, Extent, Tape
from onrecord.store.ledger import Ledger
from onrecord.system import files
from onrecord.system.machine import cores
from onrecord.system.threads import thread_map
from onrecord.system.wording import count, spell, spell_bytes

# Rough seconds of audio a second for each core, with the default models, on the fastest
# processors tried. One with only AVX2 takes SLOWER times as long.
PACE = {"recognised": 400, "taught": 80, "ctc": 17, "whisper": 6}
SLOWER = 5
TEACHING_SECONDS = 450  # on one core
RECOGNISED_BYTES_A_SECOND = {".ctm": 80, ".json": 400}  # how long a recording without audio is


@dataclass(frozen=True, slots=True)
class Plan:
    inputs: Inputs
    changes: list[str]
    new: dict[Source, float]  # the seconds of each recording that is to be heard, or read
    again: dict[Source, float]  # and of those that would only be aligned again
    seconds: float  # of work on a slow processor with this machine's cores, roughly
    disk: float  # bytes
    free: int

    def __str__(self) -> str:
        return files.printable("\n".join(self._lines()))

    def _lines(self) -> Iterator[str]:
        found, states = self.inputs, {s.path: spell(n) for s, n in self.new.items()}
        states |= {source.path: "to be aligned again" for source in self.again}
        for source in found.recordings:
            words = f" with {source.words.name}" if source.audio and source.words else ""
            yield f"recording   {source.path}{words} ({states.get(source.path, 'nothing to do')})"
        yield from (f"transcript  {path}" for path in found.transcripts)
        yield from (f"table       {path}" for path in found.recording_tables + found.speaker_tables)
        yield from (f"ignored     {path}" for path in found.ignored)
        yield from (f"unreadable  {problem}" for problem in found.problems)
        yield from (f"change      {change}" for change in self.changes)
        again = f", and {spell(sum(self.again.values()))} is aligned again" if self.again else ""
        yield f"Found {found}; {spell(sum(self.new.values()))} is new{again}."
        yield (
            f"Time: roughly {spell(self.seconds / SLOWER)} to {spell(self.seconds)} on "
            f"{count(cores(), 'core')} without a GPU, depending on the processor."
        )
        only = "" if self.disk <= self.free else "it does not fit, since only "
        disk, free = spell_bytes(self.disk), spell_bytes(self.free)
        yield f"Disk: about {disk}; {only}{free} is free."


def plan_build(call: Call) -> Plan:
    build = _registered(call)
    lengths = thread_map(lambda name: _seconds(build, name), build.tapes, cores())
    seconds = dict(zip(build.tapes, lengths, strict=True))
    with _offline():
        unheard = _unheard(build, seconds)
    unread = {name for name, tape in build.tapes.items() if _is_unread(build, name, tape)}
    rescored = call.relearn or any(not name.startswith(CUTTING) for name in call.changes)
    again = build.tapes.keys() - unheard - unread if rescored else set()

    model = call.settings.listen.model or CTC_MODELS.get(call.language, "taught")
    kind = "whisper" if "whisper" in model.lower() else "taught" if model == "taught" else "ctc"
    work, disk = 0.0, 0.0
    for name in unheard | unread | again:
        audio = build.tapes[name].audio
        pace = PACE[kind] if name in unheard else PACE["recognised"] * (1 if audio else 15)
        work += seconds[name] / pace
        is_decoded = not audio or build.runner.is_done(decoding.step(audio))
        disk += seconds[name] * (600 if is_decoded else decoding.BYTES_A_SECOND)
    if kind == "taught" and unheard and unheard == set(_to_hear(build)):
        work += TEACHING_SECONDS

    def by_source(names: set[str]) -> dict[Source, float]:
        return {_source(tape): seconds[n] for n, tape in build.tapes.items() if n in names}

    amounts = by_source(unheard | unread), by_source(again), SLOWER * work / cores(), disk
    return Plan(call.inputs, [*call.changes.values()], *amounts, decoding.free(call.store.root))


def check_changes(call: Call) -> None:
    """Refuse a change of language, and one of settings that means listening to all again."""
    changes = {n: c for n, c in call.changes.items() if n.startswith(("language", "listen."))}
    if not changes or (call.relearn and "language" not in changes):
        return
    build = _registered(replace(call, inputs=Inputs()))
    seconds = {name: _seconds(build, name) for name in build.tapes}
    if unheard := _unheard(build, seconds):
        cost = f"listening to {spell(sum(seconds[name] for name in unheard))} of audio again"
    elif "language" in changes:
        cost = "matching all of the corpus again"
    else:
        return
    raise Unconfirmed(f"Changing {', '.join(changes.values())} means {cost}.{ADVICE}")


def _registered(call: Call) -> Build:
    runner, ledger = Planner(call.store), Ledger.open(call.store)
    build = Build(runner, ledger, call.before, call.settings, call.language, call.relearn)
    adopt(build)
    sources.register(build, call.inputs)
    return build


def _to_hear(build: Build) -> list[str]:
    return [name for name, tape in build.tapes.items() if not tape.words]


def _unheard(build: Build, seconds: dict[str, float]) -> set[str]:
    unheard = set(_to_hear(build))
    for code in {build.tapes[name].language for name in unheard}:
        own = {name: seconds[name] for name in unheard if build.tapes[name].language == code}
        with suppress(UsageError):  # a model that is not here has heard nothing
            unheard -= own.keys() - listening.outstanding(build, own, build.load_language(code))
    return unheard


def _is_unread(build: Build, name: str, tape: Tape) -> bool:
    if not tape.words:
        return False
    if tape.audio and not build.runner.is_done(decoding.step(tape.audio)):
        return True
    if tape.words.is_at_hand:
        return not build.runner.is_done(
            given.reading(tape.words, build.load_language(tape.language))
        )
    entry = build.before.recordings.get(name)
    return not entry or entry.language != tape.language


def _seconds(build: Build, name: str) -> float:
    tape = build.tapes[name]
    if tape.audio:
        receipt = build.store.receipt(decoding.step(tape.audio).key)
        return receipt.read(Extent).seconds if receipt else decoding.likely_seconds(tape.path)
    if entry := build.before.recordings.get(name):
        return entry.recording.length / RATE
    size = tape.path.stat().st_size if tape.path.exists() else 0
    return (
        size / RECOGNISED_BYTES_A_SECOND[".ctm" if tape.path.suffix.lower() == ".ctm" else ".json"]
    )


def _source(tape: Tape) -> Source:
    return Source(*(offer.file.path if offer else None for offer in (tape.audio, tape.words)))


@contextmanager
def _offline() -> Iterator[None]:
    from huggingface_hub import constants

    usual, constants.HF_HUB_OFFLINE = constants.HF_HUB_OFFLINE, True
    try:
        yield
    finally:
        constants.HF_HUB_OFFLINE = usual
