"""Which audio track to hear, of a recording that has the floor's and its interpreters'."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace

from onrecord.errors import BadInput
from onrecord.pipeline.inputs import Source
from onrecord.pipeline.matching import NOTHING_FITS
from onrecord.pipeline.state import Build
from onrecord.pipeline.steps import Context, task
from onrecord.store.ledger import File

ONE_TRACK = {".wav", ".flac", ".mp3", ".aac", ".sph", ".opus"}
PRIVATE = re.compile(r"q[a-t][a-z]")  # broadcasters tag the original language `qaa`

Tracks = list[tuple[int, str]]  # each one's number, from 1, and its language; the default first


def attempts(build: Build, sources: dict[str, Source]) -> Iterator[dict[str, Source]]:
    """Every source with its likeliest track; then those that fit nothing, with their next.

    `sources` is kept up to date, and so ends with the tracks that fit.
    """
    steps = {
        name: list_tracks(build.files[source.audio])
        for name, source in sources.items()
        if source.audio and source.audio.suffix.lower() not in ONE_TRACK
    }
    listed = build.runner.all(steps, lambda *_: None)  # decoding will say what is wrong
    several = {name: done.facts for name, done in listed.items() if len(done.facts) > 1}
    waiting = {}
    for name, tracks in several.items():
        try:
            waiting[name] = _candidates(sources[name], tracks)
        except BadInput as error:
            build.fail(sources.pop(name).path, error.cause, "recording", name)

    def unmatched(name: str) -> bool:
        failure = build.failures.get(sources[name].path)
        return failure is not None and failure.cause == NOTHING_FITS

    def advance(name: str) -> Source:
        number = waiting[name].pop(0)
        build.say(f"{sources[name].path.name} has several audio tracks; taking track {number}.")
        is_default = number == several[name][0][0]
        sources[name] = replace(sources[name], track=None if is_default else number)
        return sources[name]

    yield {name: advance(name) if name in waiting else each for name, each in sources.items()}
    while again := [name for name, left in waiting.items() if left and unmatched(name)]:
        for name in again:
            del build.failures[sources[name].path]
        yield {name: advance(name) for name in again}
    for name in filter(unmatched, waiting):
        path, cause = sources[name].path, f"{NOTHING_FITS}; {_choice(several[name])}"
        build.failures[path] = replace(build.failures[path], cause=cause)


def _candidates(source: Source, tracks: Tracks) -> list[int]:
    """The table's choice; else those in the language, then those whose tag says nothing."""
    if chosen := str(source.meta.get("track") or ""):
        if chosen not in (str(number) for number, _ in tracks):
            raise BadInput(source.path, f"there is no track {chosen!r}; {_choice(tracks)}")
        return [int(chosen)]
    uses = Counter(tag for _, tag in tracks)
    likely = [number for number, tag in tracks if tag == _primary(source.language)]
    likely += [n for n, tag in tracks if n not in likely and (not tag or uses[tag] > 1)]
    return (likely or [tracks[0][0]])[: 1 if source.words else None]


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
