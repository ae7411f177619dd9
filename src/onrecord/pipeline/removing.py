"""Taking recordings, transcripts and people out of a corpus, and letting them in again."""

import os
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from difflib import get_close_matches
from pathlib import Path

from onrecord.data.sound import RATE
from onrecord.errors import Unconfirmed, UsageError
from onrecord.pipeline import people
from onrecord.pipeline.building import complete, opened
from onrecord.pipeline.calls import Call
from onrecord.pipeline.inputs import Inputs
from onrecord.pipeline.state import Build
from onrecord.store.catalogue import FORMAT
from onrecord.store.folder import TRANSCRIPTS, Store
from onrecord.store.ledger import Input
from onrecord.system import files
from onrecord.system.wording import count, spell
from onrecord.system.workers import start_workers


def remove(
    path: Path,
    names: Sequence[str],
    speakers: Sequence[str],
    *,
    undo: bool,
    confirm: Callable[[str], bool] | None,
    workers: int | None,
    quiet: bool,
) -> str:
    """Returns what was done, in words. What rested on a removed input is built again."""
    if not (names or speakers):
        raise UsageError("name a recording or a transcript to remove, or a --speaker")
    before = Store(path).catalogue()
    call = Call(Inputs(), path, before, before.language, before.settings)
    with start_workers(workers) as pool, opened(call, pool, quiet=quiet) as build:
        spellings = _spellings(build) if speakers else []
        lines = [
            *(_readmit if undo else _take_out)(build, names),
            *_people(build, speakers, spellings, undo=undo),
        ]
        if confirm and not confirm("\n".join(["This removes:", *(f"  {each}" for each in lines)])):
            raise Unconfirmed("nothing was removed")
        told = [f"{'Restored' if undo else 'Removed':<10}{line}" for line in lines]
        if names and not undo:
            advice = f"          onrecord prune {path}  (frees the disk space)"
            told += [complete(build, call), advice]
        else:
            removed = people.removed(build, spellings) if speakers else before.removed
            build.after.save(build.store)
            build.store.publish(replace(before, format=FORMAT, removed=removed))
            people.silence(build)
        if not undo:
            files.remove(build.store.search)
            files.remove(build.store.spare_search)
            files.remove(build.store.figures)
            told.append("Exports that were written earlier are unchanged: write them again.")
        return files.printable("\n".join(told))


def _take_out(build: Build, names: Sequence[str]) -> Iterator[str]:
    ledger = build.after
    recordings = {name: held.inputs for name, held in ledger.held.items()}
    transcripts = {name: [record] for name, record in ledger.records.items()}
    found = [(_named(name, recordings), _named(name, transcripts)) for name in names]
    for name, (one, other) in zip(names, found, strict=True):
        if not (one or other):
            raise _unknown("no recording or transcript", name, [*recordings, *transcripts])
    for name in dict.fromkeys(each for own, _ in found for each in own):
        ledger.removed[name] = [*ledger.removed.get(name, ()), *ledger.held.pop(name).inputs]
        ledger.shortlists.pop(name, None)
        entry = build.before.recordings.get(name)
        yield f"the recording {name} ({spell(entry.recording.length / RATE if entry else 0)})"
    for name in dict.fromkeys(each for _, own in found for each in own):
        ledger.removed[name] = [*ledger.removed.get(name, ()), ledger.records.pop(name)]
        entries = build.before.recordings.values()
        users = sum(pair.transcript == name for e in entries for pair in e.recording.pairings)
        yield f"the transcript {name} (paired with {count(users, 'recording')})"


def _readmit(build: Build, names: Sequence[str]) -> Iterator[str]:
    removed = build.after.removed
    for name in names:
        if not (found := _named(name, removed)):
            raise _unknown("removed nothing called", name, list(removed))
        for each in found:
            del removed[each]
            yield f"{each}, which the next build that finds it will add"


def _named(name: str, inputs: Mapping[str, list[Input]]) -> list[str]:
    """By its name in the corpus, its path, or the name of its file if no other has that."""
    if name in inputs:
        return [name]
    path = os.path.abspath(name)  # noqa: PTH100 (a link keeps its own name)
    found = [n for n, own in inputs.items() for i in own if path == i.path]
    found = found or [n for n, own in inputs.items() for i in own if name == Path(i.path).name]
    if len(set(found)) > 1:
        raise UsageError(f"{name} could be any of {', '.join(found)}; give one of these names")
    return found


def _people(
    build: Build, names: Sequence[str], spellings: list[str], *, undo: bool
) -> Iterator[str]:
    ledger = build.after
    known = list(ledger.people) if undo else spellings
    for name in names:
        typed = [s for s in known if s.casefold().split() == name.casefold().split()] or [name]
        persons = people.identities(build, {*spellings, *ledger.people, *typed})
        theirs = people.alike(typed, persons)
        if not (found := sorted(theirs.intersection(known))):
            raise _unknown("removed nobody called" if undo else "no speaker", name, known)
        ledger.people = sorted({*ledger.people} - theirs if undo else {*ledger.people, *found})
        yield f"the speaker {name}, spelled {'; '.join(found)}"


def _spellings(build: Build) -> list[str]:
    keys = (entry.transcript for entry in build.before.transcripts.values())
    speeches = (speech for key in keys for speech in build.store.load(TRANSCRIPTS, key).speeches)
    return sorted({speech.speaker for speech in speeches if speech.speaker})


def _unknown(what: str, name: str, known: list[str]) -> UsageError:
    near = " or ".join(map(repr, get_close_matches(name, known)))
    return UsageError(f"the corpus has {what} {name!r}" + (f"; is it {near}?" if near else ""))
