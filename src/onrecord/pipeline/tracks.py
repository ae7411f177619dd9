"""Which audio track to hear, of a recording that has the floor's and its interpreters'."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace

from onrecord.errors import BadInput
from onrecord.pipeline.matching import NOTHING_FITS
from onrecord.pipeline.state import Build, Tape
from onrecord.pipeline.steps import Context, task
from onrecord.store.ledger import File

ONE_TRACK = {".wav", ".flac", ".mp3", ".aac", ".sph", ".opus"}
PRIVATE = re.compile(r"q[a-t][a-z]")  # broadcasters tag the original language `qaa`

Tracks = list[tuple[int, str]]  # each one's number, from 1, and its language; the default first


def attempts(build: Build, tapes: dict[str, Tape]) -> Iterator[dict[str, Tape]]:
    """Every tape with its likeliest track; then those that fit nothing, with their next.

    `tapes` is kept up to date, and so ends with the tracks that fit.
    """
    steps = {
        name: list_tracks(tape.audio.file)
        for name, tape in tapes.items()
        if tape.audio and tape.path.suffix.lower() not in ONE_TRACK and not _settled(build, name)
    }
    listed = build.runner.all(steps, lambda *_: None)  # decoding will say what is wrong
    several = {name: done.facts for name, done in listed.items() if len(done.facts) > 1}
    waiting = {}
    for name, tracks in several.items():
        try:
            waiting[name] = _candidates(tapes[name], tracks)
        except BadInput as error:
            build.fail(tapes.pop(name).path, error.cause, "recording", name)

    def unmatched(name: str) -> bool:
        failure = build.failures.get(tapes[name].path)
        return failure is not None and failure.cause == NOTHING_FITS

    def advance(name: str) -> Tape:
        number = waiting[name].pop(0)
        build.say(f"{tapes[name].path.name} has several audio tracks; taking track {number}.")
        is_default = number == several[name][0][0]
        audio = tapes[name].audio
        assert audio
        tapes[name] = replace(
            tapes[name], audio=replace(audio, track=None if is_default else number)
        )
        return tapes[name]

    yield {name: advance(name) if name in waiting else each for name, each in tapes.items()}
    while again := [name for name, left in waiting.items() if left and unmatched(name)]:
        for name in again:
            del build.failures[tapes[name].path]
        yield {name: advance(name) for name in again}
    for name in filter(unmatched, waiting):
        path, cause = tapes[name].path, f"{NOTHING_FITS}; {_choice(several[name])}"
        build.failures[path] = replace(build.failures[path], cause=cause)


def _settled(build: Build, name: str) -> bool:
    """Whether the track that the corpus holds stays: it fitted, or no other can be had."""
    tape, entry = build.tapes[name], build.before.recordings.get(name)
    if not (entry and tape.audio and (held := tape.audio.earlier)):
        return False
    then = held.digest, entry.language, entry.recording.meta.get("track")
    same = then == (tape.audio.file.digest, tape.language, tape.meta.get("track"))
    return not tape.audio.is_at_hand or (same and bool(entry.recording.pairings))


def _candidates(tape: Tape, tracks: Tracks) -> list[int]:
    """The table's choice; else those in the language, then those whose tag says nothing."""
    if chosen := str(tape.meta.get("track") or ""):
        if chosen not in (str(number) for number, _ in tracks):
            raise BadInput(tape.path, f"there is no track {chosen!r}; {_choice(tracks)}")
        return [int(chosen)]
    uses = Counter(tag for _, tag in tracks)
    likely = [number for number, tag in tracks if tag == _primary(tape.language)]
    likely += [n for n, tag in tracks if n not in likely and (not tag or uses[tag] > 1)]
    return (likely or [tracks[0][0]])[: 1 if tape.words else None]


def _choice(tracks: Tracks) -> str:
    listed = ", ".join(f"{number} ({tag or 'untagged'})" for number, tag in sorted(tracks))
    return f"its audio tracks are {listed}, and a column `track` in recordings.csv chooses one"


def _primary(tag: str) -> str:
    """`hr` for `hrv` or `hr-HR`. Empty for the tags that mean unknown, several or original."""
    from langcodes import Language

    try:
        code = Language.get(tag).language or ""
    except ValueError:
        return ""
    return "" if code in ("mul", "mis", "zxx") or tag == "ori" or PRIVATE.fullmatch(code) else code


@task("measuring")
def list_tracks(context: Context, file: File) -> Tracks:
    from onrecord.audio.demux import track_tags

    return [(number, _primary(tag)) for number, tag in track_tags(file.path)]
