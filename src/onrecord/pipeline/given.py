"""Words that somebody has already recognised: read, and checked against their audio."""

from collections.abc import Mapping
from dataclasses import dataclass

from onrecord.data.alignment import Alignment
from onrecord.data.recognition import Hypothesis
from onrecord.data.sound import Sound
from onrecord.errors import BadInput
from onrecord.listen.listener import model_digest
from onrecord.pipeline.state import Build, Extent, Heard, Offer, Tape
from onrecord.pipeline.steps import Context, Done, Ref, Step, task
from onrecord.store.folder import HYPOTHESES, SOUNDS
from onrecord.store.ledger import File
from onrecord.system import files
from onrecord.text import Language

RECOGNISED = "the recognised words given"
HABIT = 0.01  # of the words; so many with a capital or a mark show that a recogniser prints them


@dataclass(frozen=True, slots=True)
class Words:
    style: str
    damage: tuple[str, ...] = ()


def take(
    build: Build, tapes: Mapping[str, Tape], decoded: Mapping[str, Done[Extent]], language: Language
) -> dict[str, Heard]:
    """A recording that had audio is not built without it."""
    offers = {name: tape.words for name, tape in tapes.items() if tape.words}

    def fail(name: str, cause: str) -> None:
        build.fail(offers[name].file.path, cause, "recording", name)

    steps = build.intake("words", offers, lambda _, offer: reading(offer, language))
    read = build.runner.all(steps, fail)
    sounds = {name: done.ref(SOUNDS) for name, done in decoded.items()}
    checks = {
        name: check_words(done.ref(HYPOTHESES), sounds.get(name), language)
        for name, done in read.items()
        if name in sounds or not (tapes[name].audio and name in build.before.recordings)
    }
    model = build.settings.listen.second_look
    build.listeners.append(RECOGNISED)
    heard = {}
    for name, words in build.runner.all(checks, fail).items():
        audio, meta = decoded.get(name), tapes[name].meta
        second_look = model if audio and model != "none" else None
        stated = {key.lower(): value for key, value in meta.items()}
        recogniser = stated.get("recogniser") or stated.get("recognizer") or read[name].facts.style
        damage = (*(audio.facts.damage if audio else ()), *read[name].facts.damage)
        heard[name] = Heard(
            words.ref(HYPOTHESES),
            None,
            sounds.get(name),
            Extent(words.facts.length, damage + words.facts.damage),
            files.digest(language.code, RECOGNISED, recogniser, model_digest(second_look)),
            second_look,
        )
    return heard


def reading(offer: Offer, language: Language) -> Step[Words]:
    return recognised(offer.file, offer.file.path.suffix.lower(), language)


def style(heard: Hypothesis, suffix: str) -> str:
    """What tells one recogniser's output from another's, since no format names its maker."""
    tests = {
        "capitals": str.istitle,
        "shouting": lambda word: word.isupper() and len(word) > 4,
        "punctuation": lambda word: word[-1] in ".,?!。，",
    }
    words, least = heard.words, HABIT * len(heard.words)
    habits = [habit for habit, test in tests.items() if sum(map(test, words)) > least]
    return " ".join([suffix, *habits, *(["speakers"] if heard.speakers else [])])


@task("reading", code=("listen/recognised", "listen/dialects", "readers/document", "text"))
def recognised(context: Context, file: File, suffix: str, language: Language) -> Words:
    from onrecord.listen.recognised import read_recognised

    damage: list[str] = []
    heard = read_recognised(file.path, language, damage.append)
    file.check()
    context.save(HYPOTHESES, heard)
    return Words(style(heard, suffix), tuple(damage))


@task("reading")
def recover(context: Context, alignment: Ref[Alignment], suffix: str) -> Words:
    """Stands in for `recognised` in a corpus whose ledger does not say what was read."""
    context.save(HYPOTHESES, heard := context.load(alignment).heard)
    return Words(style(heard, suffix))


@task("checking", code=("pipeline/checks", "listen/recognised"))
def check_words(
    context: Context, words: Ref[Hypothesis], sound: Ref[Sound] | None, language: Language
) -> Extent:
    """Words are folded again, since those of a file that is gone may be in another language's."""
    from onrecord.listen.recognised import heard_from
    from onrecord.pipeline.checks import spoken

    read, audio = context.load(words), context.load(sound) if sound else None
    heard = heard_from(read.words, read.starts, read.ends, language, read.speakers)
    try:
        heard, notes = spoken(heard, audio)
    except ValueError as error:
        raise BadInput("", str(error)) from None
    context.save(HYPOTHESES, heard)
    return Extent(audio.length if audio else int(heard.ends[-1]), notes)
