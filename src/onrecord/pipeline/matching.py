"""Reading the transcripts, and finding which of their words each recording holds."""

from dataclasses import dataclass, replace
from pathlib import Path, PurePath
from typing import TYPE_CHECKING

from onrecord import readers
from onrecord.data.passage import Pairing
from onrecord.data.recognition import Hypothesis
from onrecord.data.recording import Repeat
from onrecord.data.script import Script
from onrecord.data.transcript import Transcript
from onrecord.pipeline.inputs import Source
from onrecord.pipeline.state import Build, Heard, Scripts
from onrecord.pipeline.steps import Context, Done, Ref, task
from onrecord.store.catalogue import RecordingEntry
from onrecord.store.folder import FOOTPRINTS, INDEXES, MATCHES, SCRIPTS, TRANSCRIPTS
from onrecord.store.ledger import File
from onrecord.text import Language

if TYPE_CHECKING:
    from numpy import ndarray

    from onrecord.match import Index

NOTHING_FITS = "no transcript fits this recording"


@dataclass(frozen=True, slots=True)
class Read:
    date: str
    speakers: tuple[str, ...]


@dataclass(frozen=True, slots=True)
class Matched:
    words: int
    pairings: tuple[Pairing, ...]


def read_transcripts(build: Build, records: dict[str, Path]) -> dict[str, Done[Read]]:
    pattern = build.settings.speaker_pattern
    mappings = readers.load_mappings(build.settings.mappings)
    steps = build.intake(
        records,
        lambda name, file: read(
            file,
            name,
            pattern,
            readers.applicable(file.path, mappings),
            build.companions[file.path],
        ),
        "transcript",
    )
    return build.run(steps, "transcript")


def spell_out_transcripts(
    build: Build, transcripts: dict[str, Done[Read]], language: Language
) -> Scripts:
    steps = {n: spell_out(done.ref(TRANSCRIPTS), language) for n, done in transcripts.items()}
    return {name: done.ref(SCRIPTS) for name, done in build.run(steps, "transcript").items()}


def match_recordings(
    build: Build,
    sources: dict[str, Source],
    heard: dict[str, Heard],
    transcripts: dict[str, Done[Read]],
    scripts: Scripts,
) -> dict[str, Done[Matched]]:
    """The index names a few candidates, so that a match outlives changes to other transcripts.

    Those that a name, a date or the user's table points to are preferred.
    """
    indexed = build.runner.one(index(list(scripts.values()))).ref(INDEXES)
    likely = build.run({name: candidates(each.hypothesis, indexed) for name, each in heard.items()})
    steps = {}
    for name, found in likely.items():
        source = sources[name]
        known = str(source.meta.get("transcript", ""))
        named = {known, PurePath(known).stem, source.path.stem} & scripts.keys()
        dated = {n for n in found.facts if source.date and transcripts[n].facts.date == source.date}
        searched = [scripts[each] for each in sorted(named.union(found.facts))]
        step = match(heard[name].hypothesis, searched, preferred=sorted(named | dated))
        steps[name] = step.sized(heard[name].extent.seconds)
    matches = build.run(steps)
    for name, done in matches.items():
        if not done.facts.pairings:
            build.fail(sources[name].path, NOTHING_FITS, "recording", name)
    return matches


def mark_repeats(
    build: Build, entries: dict[str, RecordingEntry], matches: dict[str, Done[Matched]]
) -> dict[str, RecordingEntry]:
    if len(entries) < 2:
        return entries
    found = build.runner.one(repeats({name: matches[name].ref(FOOTPRINTS) for name in entries}))
    return {
        name: replace(entry, recording=replace(entry.recording, repeats=found.facts.get(name, ())))
        for name, entry in entries.items()
    }


@task("reading", code=("readers", "data/transcript"))
def read(
    context: Context,
    file: File,
    name: str,
    speaker_pattern: str | None,
    mappings: list[readers.Mapping],
    _companions: list[File],
) -> Read:
    transcript = readers.read(
        file.path, name=name, speaker_pattern=speaker_pattern, mappings=mappings
    )
    file.check()
    context.save(TRANSCRIPTS, transcript)
    speakers = sorted({speech.speaker for speech in transcript.speeches if speech.speaker})
    return Read(str(transcript.meta.get("date") or "")[:10], tuple(speakers))


@task("spelling out", code=("text",))
def spell_out(context: Context, transcript: Ref[Transcript], language: Language) -> None:
    from onrecord.text import script

    context.save(SCRIPTS, script(context.load(transcript), language))


@task("indexing", code=("match",), slow=True)
def index(context: Context, scripts: list[Ref[Script]]) -> None:
    from onrecord.match import build_index

    context.save(INDEXES, build_index(map(context.load, scripts)))


@task("pairing", code=("match",))
def candidates(context: Context, hypothesis: Ref[Hypothesis], index: "Ref[Index]") -> list[str]:
    from onrecord.match import candidates

    return candidates(context.load(hypothesis), context.index(index))


@task("matching", code=("match",))
def match(
    context: Context, hypothesis: Ref[Hypothesis], scripts: list[Ref[Script]], preferred: list[str]
) -> Matched:
    from onrecord.match import footprint, match

    words = context.load(hypothesis)
    found = match(words, list(map(context.script, scripts)), preferred=preferred)
    context.save(MATCHES, found)
    context.save(FOOTPRINTS, footprint(found, words))
    return Matched(sum(passage.last - passage.first for passage in found.passages), found.pairings)


@task("comparing", code=("match",), slow=True)
def repeats(
    context: Context, footprints: "dict[str, Ref[ndarray]]"
) -> dict[str, tuple[Repeat, ...]]:
    from onrecord.match import find_repeats

    return find_repeats({name: context.load(ref) for name, ref in footprints.items()})
