"""What a recording repeats of those that came before it. Only likely pairs are compared."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from typing import TYPE_CHECKING

from onrecord.data.recording import Repeat
from onrecord.pipeline.matching import Matched
from onrecord.pipeline.state import Build
from onrecord.pipeline.steps import Context, Done, Ref, task
from onrecord.store.catalogue import RecordingEntry
from onrecord.store.folder import FOOTPRINTS, LANDMARKS

if TYPE_CHECKING:
    from numpy import ndarray


def mark_repeats(
    build: Build, entries: dict[str, RecordingEntry], matches: Mapping[str, Done[Matched]]
) -> dict[str, RecordingEntry]:
    matches = {name: matches[name] for name in build.tapes if name in entries}  # by arrival
    if len(matches) < 2:
        return entries
    found: defaultdict[str, list[Repeat]] = defaultdict(list)
    groups = {
        group[-1]: repeats({name: matches[name].ref(FOOTPRINTS) for name in group})
        for group in _sharing_transcripts(matches)
    }
    for group in build.run(groups).values():
        for name, own in group.facts.items():
            found[name] += own

    alike = build.runner.one(suspects({name: done.facts.sketch for name, done in matches.items()}))
    steps = {
        name: copies(matches[name].ref(LANDMARKS), {n: matches[n].ref(LANDMARKS) for n in others})
        for name, others in alike.facts.items()
    }
    for name, done in build.run(steps).items():
        found[name] += done.facts
    return entries | {
        name: replace(entries[name], recording=replace(entries[name].recording, repeats=stretches))
        for name, own in found.items()
        if (stretches := tuple(_apart(own)))
    }


def _sharing_transcripts(matches: Mapping[str, Done[Matched]]) -> list[list[str]]:
    """The recordings that transcripts link, in groups of two or more, each in order of arrival."""
    parents: dict[str, str] = {}

    def root(transcript: str) -> str:
        while (parent := parents.setdefault(transcript, transcript)) != transcript:
            parents[transcript] = transcript = parents[parent]
        return transcript

    paired = {n: [p.transcript for p in done.facts.pairings] for n, done in matches.items()}
    for own in paired.values():
        for other in own[1:]:
            parents[root(other)] = root(own[0])
    groups = defaultdict(list)
    for name, own in paired.items():
        if own:
            groups[root(own[0])].append(name)
    return [group for group in groups.values() if len(group) > 1]


def _apart(found: Iterable[Repeat]) -> Iterator[Repeat]:
    end = 0
    for each in sorted(found, key=lambda each: (each.start, -each.end)):
        if each.end > end:
            yield replace(each, start=max(each.start, end))
            end = each.end


@task("comparing", code=("match/repeats",), slow=True)
def repeats(
    context: Context, footprints: "dict[str, Ref[ndarray]]"
) -> dict[str, tuple[Repeat, ...]]:
    from onrecord.match import find_repeats

    return find_repeats({name: context.load(ref) for name, ref in footprints.items()})


@task("comparing", code=("match/copies",))
def suspects(context: Context, sketches: dict[str, bytes]) -> dict[str, list[str]]:
    from onrecord.match.copies import suspects

    return suspects(sketches)


@task("comparing", code=("match/copies",))
def copies(
    context: Context, own: "Ref[ndarray]", earlier: "dict[str, Ref[ndarray]]"
) -> list[Repeat]:
    from onrecord.match.copies import find_copies

    others = {name: context.load(ref) for name, ref in earlier.items()}
    return list(find_copies(context.load(own), others))
