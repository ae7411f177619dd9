"""From files to heard words: by listening, or from what somebody has already recognised."""

from dataclasses import dataclass
from functools import cache

from onrecord.data.sound import RATE
from onrecord.listen import Listener, choose
from onrecord.pipeline import learning, room, tasks
from onrecord.pipeline.archive import Tape
from onrecord.pipeline.library import Library
from onrecord.pipeline.state import Build
from onrecord.pipeline.steps import Done, Keyed, Step
from onrecord.store.ledger import File
from onrecord.system import files
from onrecord.text import Language

RECOGNISED = "the recognised words given"
SCRIPTS_FOR_LETTERS = 200


@dataclass(frozen=True, slots=True)
class Ears:
    """How one recording was heard."""

    hearing: Step[tasks.Extent]
    words: str  # the key of the heard words
    sound_key: str | None
    length: int
    damage: tuple[str, ...]
    listener: str  # recordings with the same one share a calibration
    second_look: str | None

    @property
    def seconds(self) -> float:
        return self.length / RATE


def hear(build: Build, tapes: dict[str, Tape], library: Library) -> dict[str, Ears]:
    sounds = _decoding(build, {name: tape.audio for name, tape in tapes.items() if tape.audio})
    given = {name: tape.words for name, tape in tapes.items() if tape.words}
    unheard = {name: step for name, step in sounds.items() if name not in given}
    heard = _listen(build, unheard, library) if unheard else {}
    return heard | _take_given(build, given, sounds, library.language) if given else heard


def _decoding(build: Build, audio: dict[str, File]) -> dict[str, Step[tasks.Extent]]:
    """The steps that decode these files, which wait so that a model can work beside them."""
    new = {
        name: file for name, file in audio.items() if not build.runner.is_done(tasks.decode(file))
    }
    measured = build.runner.all(
        {n: tasks.measure(file) for n, file in new.items()}, lambda *_: None
    )
    seconds = {name: done.facts for name, done in measured.items()}
    room.require(build.runner.store.root, sum(seconds.values()))
    return build.intake(audio, lambda name, file: tasks.decode(file, size=seconds.get(name, 1)))


def _listen(build: Build, sounds: dict[str, Step], library: Library) -> dict[str, Ears]:
    settings, language = build.settings.listen, library.language
    listener = choose(settings, language)
    if listener.needs_teaching:
        listener = learning.listener(build, listener, sounds, library)
    build.listeners.append(listener.name)
    if not (listener.can_rescore or listener.second_look or settings.second_look):
        build.say("No Whisper model is at hand for this language, so clips get no second look.")

    def listening(sound: Step[tasks.Extent]) -> Step[tasks.Extent]:
        receipt = build.runner.store.receipt(sound.key)
        return tasks.listen(
            sound,
            listener,
            Keyed(language, _folding(language)),
            Keyed(settings, settings.level_floor),
            size=receipt.read(tasks.Extent).length / RATE if receipt else sound.size,
        )

    steps = {name: listening(sound) for name, sound in sounds.items()}
    if unheard := [step for step in steps.values() if not build.runner.is_done(step)]:
        _warn_of_letters(build, listener, library, unheard)
    hearings = words = build.run(steps)
    if settings.ngram and not listener.has_emissions:
        build.say(f"The n-gram model is not used, since {listener.name} gives no frame scores.")
    elif settings.ngram:
        words = learning.with_ngram(build, hearings, library)
    decoded = build.run({name: sounds[name] for name in words})
    who = files.digest(language.code, listener.digest, listener.second_look)
    return {
        name: _ears(hearings[name], words[name].key, sound, who, listener.second_look)
        for name, sound in decoded.items()
    }


def _warn_of_letters(build: Build, listener: Listener, library: Library, steps: list[Step]) -> None:
    """This also loads the model, so the index and the first audio are made meanwhile."""
    scripts = sorted(library.scripts.values())[:SCRIPTS_FOR_LETTERS]
    first = sorted(steps, key=lambda step: -step.size)[:2]
    letters = tasks.missing_letters(listener, scripts, library.language)
    meanwhile = [letters, *(step.needs[0] for step in first), library.index]
    done = build.runner.all(dict(enumerate(meanwhile)), lambda *_: None)
    if 0 in done and done[0].facts:
        build.say(f"The listener cannot hear these letters of the transcripts: {done[0].facts}")


def _take_given(
    build: Build, given: dict[str, File], sounds: dict[str, Step], language: Language
) -> dict[str, Ears]:
    decoded = build.run({name: sounds[name] for name in given if name in sounds})
    lengths = {name: done.facts.length for name, done in decoded.items()}
    steps = build.intake(
        given, lambda name, file: tasks.recognised(file, language, lengths.get(name))
    )
    model = build.settings.listen.second_look
    build.listeners.append(RECOGNISED)
    heard = {}
    for name, hearing in build.run(steps).items():
        second_look = model if name in decoded and model != "none" else None
        who = files.digest(language.code, RECOGNISED, second_look)
        heard[name] = _ears(hearing, hearing.key, decoded.get(name), who, second_look)
    return heard


def _ears(
    hearing: Done[tasks.Extent],
    words: str,
    sound: Done[tasks.Extent] | None,
    listener: str,
    second_look: str | None,
) -> Ears:
    key, damage = (sound.key, sound.facts.damage) if sound else (None, ())
    length, damage = hearing.facts.length, damage + hearing.facts.damage
    return Ears(hearing.step, words, key, length, damage, listener, second_look)


@cache
def _folding(language: Language) -> str:
    """All of a language that listening depends on: a new abbreviation must not outdate it."""
    letters = " ".join(filter(str.isalpha, map(chr, range(0x2000))))
    return files.digest(language.code, language.fold(letters))
