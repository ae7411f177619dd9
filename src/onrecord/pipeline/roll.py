"""For the summary: how many speakers the records name, and where a heading seems missed."""

from collections.abc import Iterator
from datetime import timedelta

from onrecord.data.sound import RATE
from onrecord.data.transcript import Transcript
from onrecord.data.voices import Voices
from onrecord.pipeline.state import Build
from onrecord.pipeline.steps import Context, Ref, task
from onrecord.readers.roll import ADVICE, Roll, call_roll
from onrecord.store.folder import TRANSCRIPTS, VOICES
from onrecord.system.wording import count

SHOWN = 3  # times in one recording


def speakers_found(build: Build) -> Iterator[str]:
    """The count for the corpus that was just published, and then each warning."""
    catalogue = build.store.catalogue()
    read = {n: roll(Ref(TRANSCRIPTS, each.transcript)) for n, each in catalogue.transcripts.items()}
    rolls = {name: done.facts for name, done in build.run(read, "transcript").items()}
    speakers = {speaker for each in rolls.values() for speaker in each.speakers}
    yield f"{len(speakers):,} named in {count(len(rolls), 'transcript')}"
    yield from (f"{name}: {each.warning}" for name, each in rolls.items() if each.warning)
    heard = {n: missed(Ref(VOICES, e.voices)) for n, e in catalogue.recordings.items() if e.voices}
    for name, done in build.run(heard).items():
        if starts := [str(timedelta(seconds=start // RATE)) for start in done.facts]:
            more = f" and {len(starts) - SHOWN} more" if len(starts) > SHOWN else ""
            where = f"the voice changes at {', '.join(starts[:SHOWN])}{more}"
            yield f"{name}: a heading seems missed where {where}; if so, {ADVICE}"


@task("naming", code=("readers",))
def roll(context: Context, transcript: Ref[Transcript]) -> Roll:
    return call_roll(context.load(transcript))


@task("naming")
def missed(context: Context, voices: Ref[Voices]) -> list[int]:
    """Returns where the voice changes after each missed heading."""
    return [each.start for each in context.load(voices).missed]
