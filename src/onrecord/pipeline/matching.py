"""Reading the transcripts, and finding which of their words each recording holds."""

from dataclasses import dataclass
from pathlib import PurePath
from typing import TYPE_CHECKING

from onrecord import readers
from onrecord.data.passage import Match, Pairing
from onrecord.data.recognition import Hypothesis
from onrecord.data.script import Script
from onrecord.data.transcript import Transcript
from onrecord.pipeline.state import Build, Heard, Offer, Scripts
from onrecord.pipeline.steps import Context, Done, Ref, Step, keyed, task
from onrecord.store.folder import (
    FOOTPRINTS,
    INDEXES,
    LANDMARKS,
    LEFTOVERS,
    MATCHES,
    SCRIPTS,
    TRANSCRIPTS,
)
from onrecord.store.ledger import File, Shortlist
from onrecord.system import files, plugins
from onrecord.text import Language

if TYPE_CHECKING:
    from onrecord.match import Index

NOTHING_FITS = "no transcript fits this recording"
LEFTOVER_WORDS = 12  # unmatched in a row; fewer are an edit, and await no other transcript


@dataclass(frozen=True, slots=True)
class Read:
    date: str
    speakers: tuple[str, ...]


@dataclass(frozen=True, slots=True)
class Matched:
    words: int
    pairings: tuple[Pairing, ...]
    leftovers: int  # heard words that a later transcript might hold
    sketch: bytes


def read_transcripts(build: Build) -> dict[str, Done[Read]]:
    steps = build.intake("transcript", build.records, lambda *each: reading(build, *each))
    return build.run(steps, "transcript")


def reading(build: Build, name: str, offer: Offer) -> Step[Read]:
    path, pattern = offer.file.path, build.settings.speaker_pattern
    also = path.suffix.lower(), offer.companions, plugins.versions("readers")
    return read(offer.file, name, pattern, readers.applicable(path, build.mappings), also)


def spell_out_transcripts(
    build: Build, transcripts: dict[str, Done[Read]], language: Language
) -> Scripts:
    steps = {n: spell_out(done.ref(TRANSCRIPTS), language) for n, done in transcripts.items()}
    return {name: done.ref(SCRIPTS) for name, done in build.run(steps, "transcript").items()}


def indexing(build: Build, scripts: Scripts, language: Language) -> Step[None]:
    """The index of the last build is extended, if its transcripts are all as they were."""
    refs, known = list(scripts.values()), build.ledger.indexed.get(language.code, [])
    grown = known and known == [ref.key for ref in refs[: len(known)]]
    earlier = index(refs[: len(known)], keyed(None, by=None)).key if grown else None
    return index(refs, keyed(earlier, by=None))


def match_recordings(
    build: Build,
    heard: dict[str, Heard],
    transcripts: dict[str, Done[Read]],
    scripts: Scripts,
    language: Language,
) -> dict[str, Done[Matched]]:
    """Each recording is matched with a shortlist of transcripts, which the index draws up.

    A shortlist stands until one of its transcripts changes, or a new one fits speech that was
    left over. So adding to a corpus does not go through all of it again, and the first comer of
    two versions of a record stays the one that is used.
    """

    def basis(name: str, searched: tuple[str, ...]) -> str:
        texts = [scripts[each].key if each in scripts else None for each in searched]
        own = heard[name].hypothesis.key, build.tapes[name].meta.get("transcript")
        return files.digest(files.source_digest("match"), own, texts)

    def run(shortlists: dict[str, Shortlist]) -> dict[str, Done[Matched]]:
        steps = {
            name: match(
                heard[name].hypothesis, [scripts[n] for n in each.searched], list(each.preferred)
            ).sized(heard[name].extent.seconds)
            for name, each in shortlists.items()
        }
        return build.run(steps)

    earlier = {name: each for name, each in build.ledger.shortlists.items() if name in heard}
    standing = {n: each for n, each in earlier.items() if each.basis == basis(n, each.searched)}
    matches = run(standing)
    known = set(build.ledger.indexed.get(language.code, ()))
    fresh = [ref for ref in scripts.values() if ref.key not in known]
    leftovers = {n: done.ref(LEFTOVERS) for n, done in matches.items() if done.facts.leftovers}
    if fresh and leftovers:
        news = index(fresh, keyed(None, by=None)).ref(INDEXES)
        for name in build.runner.one(claimed(leftovers, news)).facts:
            del standing[name], matches[name]

    indexed = build.runner.one(indexing(build, scripts, language)).ref(INDEXES)
    steps = {
        n: candidates(each.hypothesis, indexed) for n, each in heard.items() if n not in standing
    }
    drawn = {}
    for name, found in build.run(steps).items():
        searched, preferred = _shortlist(build, name, found.facts, transcripts, scripts)
        drawn[name] = Shortlist(basis(name, searched), searched, preferred)
    matches |= run(drawn)
    build.after.shortlists |= standing | drawn
    build.after.indexed[language.code] = [ref.key for ref in scripts.values()]

    for name, done in matches.items():
        before = build.before.recordings.get(name)
        is_news = name in build.given or not before or before.recording.pairings
        if is_news and not done.facts.pairings:
            build.fail(build.tapes[name].path, NOTHING_FITS, "recording", name)
    return matches


def _shortlist(
    build: Build, name: str, found: list[str], transcripts: dict[str, Done[Read]], scripts: Scripts
) -> tuple[tuple[str, ...], tuple[str, ...]]:
    """The transcripts to search, and those that win a tie: the ones that the user's table names,
    else those that the recording was paired with, else those of its name or date."""
    tape, entry = build.tapes[name], build.before.recordings.get(name)
    stated = str(tape.meta.get("transcript", ""))
    told = {each for each in (stated, PurePath(stated).stem) if each in scripts}
    named = {tape.path.stem} & scripts.keys()
    dated = {n for n in found if tape.date and transcripts[n].facts.date == tape.date}
    paired = {pair.transcript for pair in entry.recording.pairings} if entry else set()
    searched = told.union(named, found)
    preferred = told or (paired & searched if len(searched) > 1 else set()) or named | dated
    return tuple(sorted(searched)), tuple(sorted(preferred))


@task("reading", code=("readers", "data/transcript"))
def read(
    context: Context,
    file: File,
    name: str,
    speaker_pattern: str | None,
    mappings: list[readers.Mapping],
    _also: object,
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
def index(context: Context, scripts: list[Ref[Script]], earlier: str | None) -> None:
    """`earlier` is the key of an index of the first few, which saves time and changes nothing."""
    from onrecord.match import build_index, extend_index

    found = None
    if earlier and context.store.receipt(earlier, caches=True):
        start = context.load(Ref(INDEXES, earlier))
        found = extend_index(start, map(context.load, scripts[len(start.names) :]))
    context.save(INDEXES, found or build_index(map(context.load, scripts)))


@task("pairing", code=("match",))
def candidates(context: Context, hypothesis: Ref[Hypothesis], index: "Ref[Index]") -> list[str]:
    from onrecord.match import candidates

    return candidates(context.load(hypothesis), context.index(index))


@task("pairing", code=("match",), slow=True)
def claimed(
    context: Context, leftovers: dict[str, Ref[Hypothesis]], index: "Ref[Index]"
) -> list[str]:
    """The recordings whose leftovers some transcript of the index may hold."""
    from onrecord.match import candidates

    news = context.load(index)
    return [name for name, words in leftovers.items() if candidates(context.load(words), news)]


@task("matching", code=("match",))
def match(
    context: Context, hypothesis: Ref[Hypothesis], scripts: list[Ref[Script]], preferred: list[str]
) -> Matched:
    from onrecord.match import copies, footprint, match

    words, texts = context.load(hypothesis), list(map(context.script, scripts))
    found = match(words, texts, preferred=preferred)
    context.save(MATCHES, found)
    context.save(FOOTPRINTS, footprint(found, words))
    context.save(LANDMARKS, marks := copies.landmarks(found, words, texts))
    context.save(LEFTOVERS, rest := _leftovers(found, words))
    size = sum(passage.last - passage.first for passage in found.passages)
    return Matched(size, found.pairings, len(rest.words), copies.sketch(marks))


def _leftovers(found: Match, heard: Hypothesis) -> Hypothesis:
    import numpy as np

    anchored = np.zeros(len(heard.words), bool)
    for passage in found.passages:
        anchored[passage.anchors[:, 1]] = True
    runs = np.cumsum(anchored)
    return heard.only(~anchored & (np.bincount(runs)[runs] > min(LEFTOVER_WORDS, len(runs) // 2)))
