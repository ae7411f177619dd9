"""Who speaks when: learned once from the record's own names, then applied to every recording."""

from collections.abc import Mapping
from dataclasses import replace
from typing import TYPE_CHECKING

from onrecord.errors import BadInput
from onrecord.pipeline import learning, tasks
from onrecord.pipeline.state import Build
from onrecord.pipeline.steps import Done, Job, Step, task
from onrecord.store import folder as shelves
from onrecord.store.catalogue import RecordingEntry
from onrecord.store.ledger import Learned
from onrecord.system import files

if TYPE_CHECKING:
    from onrecord.speakers import Names

PEOPLE = "people.csv"
TEACHERS = 200  # recordings
ENOUGH_SPEECHES = 2000

People = dict[str, str | None]  # each spelling's person
Cast = tuple[str, list[str], People]  # an alignment, its transcripts and who speaks in them


def attribute(
    build: Build,
    recordings: dict[str, RecordingEntry],
    transcripts: Mapping[str, Done[tasks.Read]],
) -> dict[str, RecordingEntry]:
    if not (sounds := {name: entry.sound for name, entry in recordings.items() if entry.sound}):
        return recordings
    people = _people(
        build, sorted({s for done in transcripts.values() for s in done.facts.speakers})
    )

    def cast(name: str) -> Cast:
        paired = [transcripts[pair.transcript] for pair in recordings[name].recording.pairings]
        own = {spelling: people[spelling] for done in paired for spelling in done.facts.speakers}
        return recordings[name].alignment, [done.key for done in paired], own

    prints = build.run({name: voiceprints(sound) for name, sound in sounds.items()})
    paired = [name for name in prints if recordings[name].recording.pairings]
    size = sum(recordings[name].recording.length for name in paired)
    topic = f"voices {files.source_digest('speakers')}"
    known = learning.recall(build, topic)
    if not (known and known.serves(size)):
        chosen = learning.sample(dict.fromkeys(paired, 1), TEACHERS)
        done = build.runner.one(learn(list(map(cast, chosen)), *(prints[n].step for n in chosen)))
        complete = len(done.facts) >= ENOUGH_SPEECHES
        known = learning.remember(
            build, topic, Learned(done.key, size, complete, tuple(done.facts))
        )
    model = build.runner.one(rename(known.key, [people.get(s) or "" for s in known.sample])).key
    steps: dict[str, Step[None]] = {
        n: diarize(n, each.step, cast(n), model) for n, each in prints.items()
    }
    voiced = {n: replace(recordings[n], voices=done.key) for n, done in build.run(steps).items()}
    return recordings | voiced


def _people(build: Build, spellings: list[str]) -> People:
    """Our guesses at who is who, overruled by the user's corrections in the table of people."""
    from onrecord.speakers.names import read_corrections, write_people

    path = build.runner.store.root / PEOPLE
    guesses = build.runner.one(guess_people(spellings, build.language)).facts
    try:
        corrections = read_corrections(path)
    except BadInput as error:
        build.fail(path, f"{error.cause}; its corrections were not applied")
        return guesses
    write_people(path, guesses, corrections)
    corrected = (spelling for spelling in guesses if spelling.strip() in corrections)
    return guesses | {spelling: corrections[spelling.strip()] or None for spelling in corrected}


@task("naming", code=("speakers",))
def guess_people(job: Job, spellings: list[str], language: str) -> People:
    from onrecord.speakers import people

    return people(spellings, language)


@task("voiceprints", code=("speakers/mfcc",))
def voiceprints(job: Job, sound: str) -> None:
    from onrecord.speakers import extract_mfcc

    source = tasks.load_source(job.store, sound)
    job.save(shelves.VOICEPRINTS, extract_mfcc(source.flac, source.sound))


@task("voices", code=("speakers",), slow=True)
def learn(job: Job, casts: list[Cast], *prints: str) -> list[str]:
    """Returns the record's spelling of the speaker of each speech that the model keeps."""
    from onrecord.speakers import learn_voices

    model = learn_voices(
        (
            job.load(shelves.VOICEPRINTS, key),
            job.load(shelves.ALIGNMENTS, cast[0]),
            _names(job, cast),
        )
        for key, cast in zip(prints, casts, strict=True)
    )
    job.save(shelves.VOICE_MODELS, model)
    spellings = _spellings(job, sorted({key for _, keys, _ in casts for key in keys}))
    return [spellings[speech] for speech in model.speeches]


@task("naming", code=("speakers",))
def rename(job: Job, model: str, people: list[str]) -> None:
    """Who is who can change after the voices were learned."""
    learned = job.load(shelves.VOICE_MODELS, model)
    job.save(shelves.VOICE_MODELS, replace(learned, names=tuple(people)))


@task("diarizing", code=("speakers",))
def diarize(job: Job, recording: str, prints: str, cast: Cast, model: str) -> None:
    from onrecord.speakers import attribute

    voices = attribute(
        job.load(shelves.VOICEPRINTS, prints),
        job.load(shelves.ALIGNMENTS, cast[0]),
        _names(job, cast),
        job.load(shelves.VOICE_MODELS, model),
        recording=recording,
    )
    job.save(shelves.VOICES, voices)


def _names(job: Job, cast: Cast) -> "Names":
    _, transcripts, people = cast
    return {speech: people.get(s) for speech, s in _spellings(job, transcripts).items()}


def _spellings(job: Job, transcripts: list[str]) -> dict[tuple[str, int], str]:
    loaded = (job.load(shelves.TRANSCRIPTS, key) for key in transcripts)
    return {
        (t.name, n): speech.speaker or "" for t in loaded for n, speech in enumerate(t.speeches)
    }
