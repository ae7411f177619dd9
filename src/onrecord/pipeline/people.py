"""Keeping removed people out of a corpus, in whatever spelling later records bring them back."""

import re
from collections.abc import Collection, Iterable
from dataclasses import replace

from onrecord.errors import OnrecordError
from onrecord.pipeline.state import Build
from onrecord.pipeline.steps import Context, keyed, task
from onrecord.store.catalogue import Removed
from onrecord.store.reader import StoredCorpus

SHORTEST_SURNAME = 3  # letters


def identities(build: Build, spellings: Iterable[str]) -> dict[str, str]:
    """Each spelling's person, with the user's corrections. A role stands for itself."""
    from onrecord.speakers.names import people
    from onrecord.speakers.table import read_corrections

    found = people(spellings, build.language, read_corrections(build.store.people))
    return {spelling: person or spelling for spelling, person in found.items()}


def alike(names: Collection[str], persons: dict[str, str]) -> set[str]:
    """All the spellings of the people whom these spellings, or names of persons, stand for."""
    meant = {*names, *(persons[name] for name in names)}
    return {spelling for spelling, person in persons.items() if person in meant}


def removed(build: Build, spellings: Collection[str]) -> Removed | None:
    """Notes in the ledger each new spelling of somebody who was removed."""
    from onrecord.speakers.names import is_full, parse

    ledger = build.after
    if not ledger.people:
        return None
    persons = identities(build, {*spellings, *ledger.people})
    theirs = alike(ledger.people, persons)
    ledger.people = sorted(theirs)
    others = {word for s in persons.keys() - theirs for word in re.findall(r"\w+", s.casefold())}
    mentions = set(theirs)
    for person in {persons[spelling] for spelling in theirs}:
        if name := parse(person, build.language):
            surname = name.words[-1]
            mentions |= {" ".join(name.words)} if is_full(name, build.language) else set()
            is_own = len(surname) >= SHORTEST_SURNAME and surname.casefold() not in others
            mentions |= {surname} if is_own else set()
    speakers = theirs | {persons[spelling] for spelling in theirs}
    return Removed(tuple(sorted(speakers)), tuple(sorted(mentions)))


def silence(build: Build) -> None:
    """Make the silenced copies, and publish which recordings have one. Until then, all count."""
    if not (catalogue := build.store.catalogue()).removed:
        return

    def give_up(name: str, cause: str) -> None:
        raise OnrecordError(f"the corpus is built, but {name} cannot be silenced: {cause}")

    corpus = StoredCorpus(build.store.root)
    steps = {n: silenced(keyed(corpus, by=corpus.stamp(n)), n) for n in corpus.recordings}
    copies = {n: done.facts for n, done in build.runner.all(steps, give_up).items() if done.facts}
    build.runner.used.update(copies.values())
    known = replace(catalogue.removed, recordings=tuple(copies))
    build.store.publish(replace(catalogue, removed=known))


@task("silencing", code=("store/redaction", "store/redacted"))
def silenced(context: Context, corpus: StoredCorpus, recording: str) -> str:
    """Returns the key of the silenced copy, or nothing if nobody who was removed is heard."""
    if not corpus.is_silenced(recording):
        return ""
    return copy.stem if (copy := corpus.audio(recording)) else context.key
