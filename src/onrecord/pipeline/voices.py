"""Who speaks when: learned once from the record's own names, then applied to every recording."""

from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import TYPE_CHECKING, NamedTuple

from onrecord.data.alignment import Alignment
from onrecord.data.sound import Sound
from onrecord.data.transcript import Transcript
from onrecord.errors import BadInput
from onrecord.pipeline.matching import Read
from onrecord.pipeline.state import Build, sample
from onrecord.pipeline.steps import Context, Done, Ref, task
from onrecord.store.catalogue import RecordingEntry
from onrecord.store.folder import ALIGNMENTS, MFCCS, SOUNDS, TRANSCRIPTS, VOICE_MODELS, VOICES
from onrecord.store.ledger import Learned
from onrecord.system import files

if TYPE_CHECKING:
    from onrecord.speakers import Mfcc, Names, VoiceModel

TEACHERS = 200  # recordings
LEARNING = 2  # the version of `learn`

People = dict[str, str | None]  # each spelling's person


class Sitting(NamedTuple):
    """A recording's voice features, and who speaks when according to its transcripts."""

    features: "Ref[Mfcc]"
    alignment: Ref[Alignment]
    transcripts: list[Ref[Transcript]]
    people: People

    def load(self, context: Context) -> tuple["Mfcc", Alignment, "Names"]:
        spellings = _spellings(context, self.transcripts)
        names = {speech: self.people.get(spelling) for speech, spelling in spellings.items()}
        return context.load(self.features), context.load(self.alignment), names


def attribute(
    build: Build,
    recordings: dict[str, RecordingEntry],
    transcripts: Mapping[str, Done[Read]],
) -> dict[str, RecordingEntry]:
    if not (sounds := {name: entry.sound for name, entry in recordings.items() if entry.sound}):
        return recordings
    people = _people(
        build, sorted({s for done in transcripts.values() for s in done.facts.speakers})
    )

    features = build.run({name: mfcc(Ref(SOUNDS, key)) for name, key in sounds.items()})

    def sitting(name: str) -> Sitting:
        paired = [transcripts[pair.transcript] for pair in recordings[name].recording.pairings]
        return Sitting(
            features[name].ref(MFCCS),
            Ref(ALIGNMENTS, recordings[name].alignment),
            [done.ref(TRANSCRIPTS) for done in paired],
            {spelling: people[spelling] for done in paired for spelling in done.facts.speakers},
        )

    paired = [name for name in features if recordings[name].recording.pairings]
    sizes = {name: recordings[name].recording.length for name in paired}
    revision = files.source_digest("speakers")
    if not (known := build.recall(topic := f"voices {revision} {LEARNING}", sizes)):
        chosen = tuple(sample(dict.fromkeys(paired, 1), TEACHERS))
        key = build.runner.one(learn(list(map(sitting, chosen)))).key
        learned = Learned(key, sum(sizes.values()), build.language, revision, chosen)
        known = build.remember(topic, learned)
    receipt = build.store.receipt(known.key)
    assert receipt
    names = [people.get(spelling) or "" for spelling in receipt.read(learn.returns)]
    model = build.runner.one(rename(Ref(VOICE_MODELS, known.key), names)).ref(VOICE_MODELS)
    steps = {name: diarize(name, sitting(name), model) for name in features}
    voiced = {n: replace(recordings[n], voices=done.key) for n, done in build.run(steps).items()}
    return recordings | voiced


def _people(build: Build, spellings: list[str]) -> People:
    """Our guesses at who is who, overruled by the user's corrections in the table of people."""
    from onrecord.speakers.table import read_corrections, write_people

    path = build.store.people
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
def guess_people(context: Context, spellings: list[str], language: str) -> People:
    from onrecord.speakers import people

    return people(spellings, language)


@task("voice features", code=("speakers/mfcc",))
def mfcc(context: Context, sound: Ref[Sound]) -> None:
    from onrecord.speakers import extract_mfcc

    audio = context.audio(sound)
    context.save(MFCCS, extract_mfcc(audio.flac, audio.sound))


@task("voices", version=LEARNING, code=("speakers",), slow=True)
def learn(context: Context, sittings: list[Sitting]) -> list[str]:
    """Returns the record's spelling of the speaker of each speech that the model keeps."""
    from onrecord.speakers import learn_voices

    model = learn_voices(sitting.load(context) for sitting in sittings)
    transcripts = {ref for sitting in sittings for ref in sitting.transcripts}
    spellings, marks = _spellings(context, transcripts), _marks(context, transcripts)
    context.save(
        VOICE_MODELS, replace(model, speeches=tuple(map(marks.__getitem__, model.speeches)))
    )
    return [spellings[speech] for speech in model.speeches]


@task("naming", code=("speakers",))
def rename(context: Context, model: "Ref[VoiceModel]", people: list[str]) -> None:
    """Who is who can change after the voices were learned."""
    context.save(VOICE_MODELS, replace(context.load(model), names=tuple(people)))


@task("diarizing", code=("speakers",))
def diarize(context: Context, recording: str, sitting: Sitting, model: "Ref[VoiceModel]") -> None:
    from onrecord.speakers import attribute

    learned = context.load(model)
    numbered = {mark: speech for speech, mark in _marks(context, sitting.transcripts).items()}
    own = {transcript for transcript, _ in numbered}
    pairs = zip(learned.speeches, learned.names, strict=True)
    learned = replace(
        learned,
        speeches=tuple(numbered.get(mark, mark) for mark in learned.speeches),
        # A speech that was edited since must not vouch for itself.
        names=tuple(name if mark in numbered or mark[0] not in own else "" for mark, name in pairs),
    )
    features, alignment, names = sitting.load(context)
    spellings = _spellings(context, sitting.transcripts)
    roles = {speech: label.casefold() for speech, label in spellings.items() if not names[speech]}
    voices = attribute(features, alignment, names, learned, recording=recording, roles=roles)
    context.save(VOICES, voices)


def _marks(
    context: Context, transcripts: Iterable[Ref[Transcript]]
) -> dict[tuple[str, int], tuple[str, int]]:
    """For each speech, a negative number made of its text, which no inserted speech shifts."""
    marks, seen = {}, Counter[tuple[str, str]]()
    for transcript in map(context.load, transcripts):
        for number, speech in enumerate(transcript.speeches):
            seen[text := (transcript.name, speech.text)] += 1
            mark = -1 - int(files.digest(speech.text, seen[text])[:15], 16)
            marks[transcript.name, number] = transcript.name, mark
    return marks


def _spellings(
    context: Context, transcripts: Iterable[Ref[Transcript]]
) -> dict[tuple[str, int], str]:
    return {
        (transcript.name, n): speech.speaker or ""
        for transcript in map(context.load, transcripts)
        for n, speech in enumerate(transcript.speeches)
    }
