"""All that a corpus is to hold: what it has, and what this call adds or brings up to date."""

import time
from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace
from pathlib import Path

from onrecord import readers
from onrecord.data.recognition import Hypothesis
from onrecord.data.sound import Sound
from onrecord.data.transcript import Transcript
from onrecord.pipeline import decoding, given, matching, tables
from onrecord.pipeline.inputs import Inputs, Source, pair_by_stem
from onrecord.pipeline.naming import follow, give_names
from onrecord.pipeline.state import Build, Offer, Tape
from onrecord.pipeline.steps import Context, Ref, Step, task
from onrecord.store.folder import HYPOTHESES, SOUNDS, TRANSCRIPTS
from onrecord.store.ledger import File, Input, stamp
from onrecord.system import files
from onrecord.system.machine import cores
from onrecord.system.progress import LOG_SECONDS
from onrecord.system.threads import thread_map

Compare = Callable[[str, Offer], Step[bool]]  # whether an offer is a version of what is held


def register(build: Build, inputs: Inputs) -> None:
    """Fill in the build's recordings, each with its language and metadata, and its transcripts."""
    for problem in inputs.problems:
        build.fail(Path(str(problem.path)), problem.cause)
    for name, held in build.after.held.items():
        audio, words = (
            _as_held(build, each) if each else None for each in (held.audio, held.words)
        )
        build.tapes[name] = Tape(audio, words, held.meta)
    build.records = {name: _as_held(build, each) for name, each in build.after.records.items()}

    beside = {path: readers.companions(path) for path in inputs.transcripts}
    paths = {path for each in inputs.recordings for path in each.paths}
    found = _fingerprints(build, paths.union(beside, *beside.values()))
    wanted = _not_removed(build, found, inputs.named)
    offers = {
        path: Offer(file, tuple(found[each] for each in beside.get(path, ())))
        for path, file in found.items()
    }
    _add_recordings(build, [s for s in inputs.recordings if wanted(*s.paths)], offers)
    _add_records(build, [offers[path] for path in inputs.transcripts if wanted(path)])
    tables.describe_recordings(build, inputs.recording_tables)


def _as_held(build: Build, held: Input) -> Offer:
    companions = tuple(build.ledger.as_held(*each) for each in held.companions)
    return Offer(build.ledger.as_held(held.path, held.digest), companions, held, held.track)


def _fingerprints(build: Build, paths: Iterable[Path]) -> dict[Path, File]:
    ledger = build.ledger
    known = {path: ledger.recall(path) for path in paths}
    found = {path: file for path, file in known.items() if file}
    new = [path for path in known if path not in found]
    if build.runner.only_plans:  # a file of a size never seen is new, and need not be read
        sizes = {seen.partition(" ")[0] for seen, _ in ledger.seen.values()}
        for path in new:
            alike = (seen := stamp(path)).partition(" ")[0] in sizes
            found[path] = File.look(path) if alike else File(path, files.printable(path), seen)
    elif new:
        saved = time.monotonic()
        for file in thread_map(File.look, new, cores()):
            found[file.path] = ledger.note(file)
            if time.monotonic() - saved > LOG_SECONDS:
                build.say(f"Fingerprinted {len(found):,} of {len(known):,} files")
                ledger.save(build.store)
                saved = time.monotonic()
        ledger.save(build.store)
    return found


def _not_removed(build: Build, found: dict[Path, File], named: set[Path]) -> Callable[..., bool]:
    """What was removed stays out when it is found in a folder, and returns when it is named."""
    ledger = build.after
    held = [*ledger.records.values(), *(i for each in ledger.held.values() for i in each.inputs)]
    marks = {
        mark: name
        for name, inputs in ledger.removed.items()
        for each in inputs
        for mark in (each.path, each.digest)
    }
    in_use = {mark for each in held for mark in (each.path, each.digest)}

    def wanted(*paths: Path) -> bool:
        own = (mark for path in paths for mark in (str(path), found[path].digest))
        if not (name := next((marks[m] for m in own if m in marks and m not in in_use), None)):
            return True
        if named.isdisjoint(paths):
            build.notes["Left out"].append(f"{paths[0].name} was removed; name it to add it again")
            return False
        rest = [each for each in ledger.removed.pop(name, []) if Path(each.path) not in paths]
        ledger.removed |= {name: rest} if rest else {}
        return True

    return wanted


def _add_records(build: Build, offers: list[Offer]) -> None:
    def compare(name: str, offer: Offer) -> Step[bool]:
        step = matching.reading(build, name, offer)
        return same_text(Ref(TRANSCRIPTS, _key(offer)), step.ref(TRANSCRIPTS))

    known = _known(build, offers, build.records, compare)
    build.records |= dict(known.values())
    new = [offer for offer in offers if offer.file not in known]
    names = give_names([offer.file for offer in new], build.after.transcripts, build.records)
    build.records |= dict(sorted(zip(names, new, strict=True)))


def _add_recordings(build: Build, sources: list[Source], offers: dict[Path, Offer]) -> None:
    """A recording is known by its audio, else by its words. It keeps the one that is not given."""
    tapes = _with_partners(build, sources, offers)
    held = {name: tape.audio for name, tape in build.tapes.items() if tape.audio}

    def compare_audio(_: str, offer: Offer) -> Step[bool]:
        return same_audio(Ref(SOUNDS, _key(offer)), decoding.step(offer).ref(SOUNDS))

    def compare_words(_: str, offer: Offer) -> Step[bool]:
        step = given.reading(offer, build.load_language(build.language))
        return same_heard(Ref(HYPOTHESES, _key(offer)), step.ref(HYPOTHESES))

    def update(name: str, tape: Tape) -> None:
        old = build.tapes[name]
        words = tape.words and replace(tape.words, earlier=old.words.earlier if old.words else None)
        build.tapes[name] = Tape(tape.audio or old.audio, words or old.words, old.meta)
        build.given.add(name)

    known = _known(build, [tape.audio for tape in tapes if tape.audio], held, compare_audio)
    rest, spoken_for = [], set()
    for tape in tapes:
        if tape.audio and tape.audio.file in known:
            name, audio = known[tape.audio.file]
            update(name, replace(tape, audio=audio))
            spoken_for |= {name} if tape.words else set()
        else:
            rest.append(tape)

    held = {n: t.words for n, t in build.tapes.items() if t.words and n not in spoken_for}
    known = _known(build, [tape.words for tape in rest if tape.words], held, compare_words)
    new = []
    for tape in rest:
        name = known[tape.words.file][0] if tape.words and tape.words.file in known else ""
        if name and not (tape.audio and build.tapes[name].audio):
            update(name, tape)
        else:
            new.append(tape)
    firsts = [offer.file for tape in new if (offer := tape.audio or tape.words)]
    names = give_names(firsts, build.after.recordings, build.tapes)
    build.tapes |= dict(sorted(zip(names, new, strict=True)))
    build.given.update(names)


def _with_partners(build: Build, sources: list[Source], offers: dict[Path, Offer]) -> list[Tape]:
    """Words and audio of one stem, also where one came earlier. From two folders, they must fit."""
    lone = [source for source in sources if len(source.paths) == 1]
    audio = {t.audio.file.path: t.audio for t in build.tapes.values() if t.audio}
    words = {t.words.file.path: t.words for t in build.tapes.values() if t.words and not t.audio}
    again = pair_by_stem(
        [*(s.audio for s in lone if s.audio), *(path for path in audio if path not in offers)],
        [*(s.words for s in lone if s.words), *(path for path in words if path not in offers)],
    )
    pairs = [source for source in sources if len(source.paths) == 2]
    pairs += [source for source in again if not offers.keys().isdisjoint(source.paths)]
    at_hand = audio | words | offers
    tapes = {
        s: Tape(at_hand[s.audio] if s.audio else None, at_hand[s.words] if s.words else None)
        for s in sorted(pairs, key=lambda source: str(source.path))
    }

    language = build.load_language(build.language)
    checks = {}
    for source, tape in tapes.items():
        if tape.audio and tape.words and tape.path.parent != tape.words.file.path.parent:
            heard = given.reading(tape.words, language).ref(HYPOTHESES)
            heard = heard if tape.words.is_at_hand else Ref(HYPOTHESES, _key(tape.words))
            checks[source] = belong(heard, decoding.step(tape.audio).ref(SOUNDS))
    for source, done in build.runner.all(checks, lambda *_: None).items():
        if not done.facts:
            tape = tapes.pop(source)
            build.notes["Apart"].append(f"{source.words} does not fit {source.audio}")
            parts = {
                Source(source.audio): Tape(tape.audio),
                Source(None, source.words): Tape(None, tape.words),
            }
            tapes |= {part: each for part, each in parts.items() if part.path in offers}
            for name, old in build.tapes.items():
                if old.audio and old.words and (old.path, old.words.file.path) == source.paths:
                    build.tapes[name] = replace(old, words=None)
    return list(tapes.values())


def _known(
    build: Build, offers: list[Offer], held: Mapping[str, Offer], compare: Compare
) -> dict[File, tuple[str, Offer]]:
    """The name of each offer that the corpus holds a version of, and the offer with that version.

    Other content that has merely taken a file's place is new, and replaces nothing.
    """
    by_file = {offer.file: offer for offer in offers}
    same, maybe = follow(list(by_file), {name: offer.file for name, offer in held.items()})
    known = {
        file: (name, replace(by_file[file], earlier=held[name].earlier))
        for file, name in (same | maybe).items()
    }
    for file, name in same.items():
        known[file] = name, replace(known[file][1], track=held[name].track)
    steps = {file: compare(*known[file]) for file in maybe}
    for file, done in build.runner.all(steps, lambda *_: None).items():  # reading will say why
        if not done.facts:
            name, _ = known.pop(file)
            if held[name].file.path == file.path:
                build.notes["Apart"].append(f"{file.path} no longer holds {name}, so both are kept")
    return known


def _key(offer: Offer) -> str:
    return offer.earlier.key if offer.earlier else ""


@task("comparing", code=("pipeline/checks",))
def same_text(context: Context, old: Ref[Transcript], new: Ref[Transcript]) -> bool:
    from onrecord.pipeline.checks import same_words

    texts = (" ".join(speech.text for speech in context.load(ref).speeches) for ref in (old, new))
    return same_words(*texts)


@task("comparing", code=("pipeline/checks",))
def same_heard(context: Context, old: Ref[Hypothesis], new: Ref[Hypothesis]) -> bool:
    from onrecord.pipeline.checks import same_words

    return same_words(*(" ".join(context.load(ref).folded) for ref in (old, new)))


@task("comparing", code=("pipeline/checks",))
def same_audio(context: Context, old: Ref[Sound], new: Ref[Sound]) -> bool:
    from onrecord.pipeline.checks import same_sound

    return same_sound(context.load(old), context.load(new))


@task("comparing", code=("pipeline/checks",))
def belong(context: Context, words: Ref[Hypothesis], sound: Ref[Sound]) -> bool:
    from onrecord.pipeline.checks import belong

    return belong(context.load(words), context.load(sound))
