"""From files to recognised words: by listening, or from what somebody has already recognised.

Decoding, teaching and listening take hours, so their keys hold a version and no digest of the code.
"""

from functools import cache, lru_cache
from pathlib import Path
from typing import TYPE_CHECKING, Any

from onrecord.data.recognition import Emissions, Hypothesis
from onrecord.data.script import Script
from onrecord.data.sound import RATE, Sound
from onrecord.errors import BadInput
from onrecord.listen import Listener, choose
from onrecord.listen.listener import model_digest
from onrecord.listen.taught import Outcome, after_teaching
from onrecord.pipeline import decoding, matching
from onrecord.pipeline.inputs import Source
from onrecord.pipeline.state import Build, Extent, Heard, Scripts, sample
from onrecord.pipeline.steps import Context, Done, Ref, Step, keyed, task
from onrecord.settings import ListenSettings
from onrecord.store.folder import EMISSIONS, HYPOTHESES, INDEXES, SOUNDS
from onrecord.store.ledger import File, Learned
from onrecord.system import files
from onrecord.text import Language

if TYPE_CHECKING:
    from onrecord.match import Index

RECOGNISED = "the recognised words given"
SCRIPTS_FOR_LETTERS = 200
TEACHING_SECONDS = 300 * 3600  # of recordings that a teacher may choose its examples from
NGRAM_TRANSCRIPTS = 100  # enough to leave the model alone

Decodings = dict[str, Step[Extent]]


def recognise(
    build: Build, sources: dict[str, Source], scripts: Scripts, language: Language
) -> dict[str, Heard]:
    audio = {name: source.audio for name, source in sources.items() if source.audio}
    given = {name: source.words for name, source in sources.items() if source.words}
    tracks = {name: source.track for name, source in sources.items() if source.track}
    decodings = decoding.describe(build, audio, tracks)
    unheard = {name: step for name, step in decodings.items() if name not in given}
    heard = _listen(build, unheard, scripts, language) if unheard else {}
    return heard | _take_given(build, given, decodings, language) if given else heard


def _listen(
    build: Build, decodings: Decodings, scripts: Scripts, language: Language
) -> dict[str, Heard]:
    settings = build.settings.listen
    listener = choose(settings, language)
    if listener.needs_teaching:
        listener = _taught(build, listener, decodings, scripts, language)
    build.listeners.append(listener.name)
    if not (listener.can_rescore or listener.second_look or settings.second_look):
        build.say("Whisper does not know this language, so clips get no second look.")

    steps = {}
    folded = keyed(language, by=_folding(language))
    for name, step in decodings.items():
        receipt = build.store.receipt(step.key)
        seconds = receipt.read(Extent).seconds if receipt else step.size
        steps[name] = listen(step.ref(SOUNDS), listener, folded, settings.level_floor).sized(
            seconds
        )
    if unheard := [decodings[n] for n, step in steps.items() if not build.runner.is_done(step)]:
        _warn_of_letters(build, listener, unheard, scripts, language)
    listened = build.run(steps)

    hypotheses = {name: done.ref(HYPOTHESES) for name, done in listened.items()}
    if settings.ngram and not listener.has_emissions:
        build.say(f"The n-gram model is not used, since {listener.name} gives no frame scores.")
    elif settings.ngram:
        hypotheses = _with_ngram(build, listened, scripts, language)
    who = files.digest(language.code, listener.digest, model_digest(listener.second_look))
    return {
        name: Heard(
            hypotheses[name],
            listened[name].ref(EMISSIONS) if listener.has_emissions else None,
            decoded.ref(SOUNDS),
            decoded.facts,
            who,
            listener.second_look,
        )
        for name, decoded in build.run({name: decodings[name] for name in hypotheses}).items()
    }


def _taught(
    build: Build, untaught: Listener, decodings: Decodings, scripts: Scripts, language: Language
) -> Listener:
    """The corpus's own listener, which is taught once and then left alone."""
    settings = build.settings.listen
    other = None if language.code == build.language else language.code
    folder = build.store.listener(other)
    topic = f"{folder.name} {language.code} {untaught.digest}"
    if not build.recall(topic, float("inf")):
        decoded = {done.key: done for done in build.run(decodings).values()}
        seconds = {key: done.facts.seconds for key, done in decoded.items()}
        size = sum(seconds.values())
        # A failure may have been the transcripts' fault, so any change earns another try.
        if not (build.recall(topic, size) and Outcome.load(folder).taught):
            step = teach(
                [decoded[key].ref(SOUNDS) for key in sample(seconds, TEACHING_SECONDS)],
                matching.index(list(scripts.values())).ref(INDEXES),
                scripts,
                language,
                keyed(settings, by=(untaught.digest, settings.level_floor)),
                keyed(other, by=folder.name),
            )
            done = build.runner.one(step)
            build.remember(topic, Learned(done.key, size, done.facts))
    build.say(Outcome.load(folder).summary)
    return after_teaching(folder, settings, language)


def _warn_of_letters(
    build: Build, listener: Listener, waiting: list[Step], scripts: Scripts, language: Language
) -> None:
    """This also loads the model, so the index and the first audio are made meanwhile."""
    some = sorted(scripts.values(), key=lambda script: script.key)[:SCRIPTS_FOR_LETTERS]
    meanwhile: list[Step] = [
        missing_letters(listener, some, language),
        *sorted(waiting, key=lambda step: -step.size)[:2],
        matching.index(list(scripts.values())),
    ]
    done = build.runner.all(dict(enumerate(meanwhile)), lambda *_: None)
    if 0 in done and done[0].facts:
        build.say(f"The listener cannot hear these letters of the transcripts: {done[0].facts}")


def _with_ngram(
    build: Build, listened: dict[str, Done[Extent]], scripts: Scripts, language: Language
) -> dict[str, Ref[Hypothesis]]:
    """Decode the emissions again, with the user's n-gram model or the transcripts' own."""
    settings, topic, size = build.settings.listen, f"ngram {language.code}", len(scripts)
    if isinstance(settings.ngram, str):
        arpa = File.look(Path(settings.ngram))
    else:
        if not (known := build.recall(topic, size)):
            key = build.runner.one(train_ngram(list(scripts.values()))).key
            known = build.remember(topic, Learned(key, size, size >= NGRAM_TRANSCRIPTS))
        arpa = File.look(build.store.ngram(known.key))
    search = settings.alpha, settings.beta, settings.beam
    steps = {
        name: beam_search(done.ref(EMISSIONS), arpa, *search).sized(done.step.size)
        for name, done in listened.items()
    }
    return {name: done.ref(HYPOTHESES) for name, done in build.run(steps).items()}


def _take_given(
    build: Build, given: dict[str, Path], decodings: Decodings, language: Language
) -> dict[str, Heard]:
    decoded = build.run({name: decodings[name] for name in given if name in decodings})
    lengths = {name: done.facts.length for name, done in decoded.items()}
    steps = build.intake(given, lambda name, file: recognised(file, language, lengths.get(name)))
    model = build.settings.listen.second_look
    build.listeners.append(RECOGNISED)
    heard = {}
    for name, words in build.run(steps).items():
        audio = decoded.get(name)
        second_look = model if audio and model != "none" else None
        heard[name] = Heard(
            words.ref(HYPOTHESES),
            None,
            audio.ref(SOUNDS) if audio else None,
            Extent(words.facts.length, (audio.facts.damage if audio else ()) + words.facts.damage),
            files.digest(language.code, RECOGNISED, model_digest(second_look)),
            second_look,
        )
    return heard


@cache
def _folding(language: Language) -> str:
    """All of a language that listening depends on: a new abbreviation must not outdate it."""
    letters = " ".join(filter(str.isalpha, map(chr, range(0x2000))))
    return files.digest(language.code, language.fold(letters))


@task("teaching", version=1, model=True)
def teach(
    context: Context,
    sounds: list[Ref[Sound]],
    index: "Ref[Index]",
    scripts: Scripts,
    language: Language,
    settings: ListenSettings,
    other_language: str | None,
) -> bool:
    """Returns whether there was enough to teach from."""
    from onrecord.teach.self_training import self_train

    def script(name: str) -> Script:
        return context.script(scripts[name])

    audio, folder = list(map(context.audio, sounds)), context.store.listener(other_language)
    with files.atomic(folder) as draft:
        draft.mkdir()
        outcome = self_train(
            audio, language, settings, context.index(index), script, draft, context.progress
        )
        (draft / f".{context.key}").touch()  # tells this outcome from a later one in the same place
    context.written += folder.iterdir()
    return outcome.taught and outcome.complete


@task("loading", model=True, code=("listen",))
def missing_letters(
    context: Context, listener: Listener, scripts: list[Ref[Script]], language: Language
) -> str:
    from onrecord.listen import missing_letters

    listener.warm()
    return missing_letters(listener, map(context.load, scripts), language)


@task("listening", version=1, model=True)
def listen(
    context: Context,
    sound: Ref[Sound],
    listener: Listener,
    language: Language,
    level_floor: float | None,
) -> Extent:
    audio = context.audio(sound)
    recognition = listener.listen(audio, language, level_floor, context.progress)
    context.save(HYPOTHESES, recognition.heard)
    if recognition.frames:
        context.save(EMISSIONS, recognition.frames)
    return Extent(audio.sound.length)


@task("counting", code=("listen/ngram",), slow=True)
def train_ngram(context: Context, scripts: list[Ref[Script]]) -> None:
    from onrecord.listen import ngram

    with files.atomic(arpa := context.store.ngram(context.key)) as draft:
        ngram.write_arpa(ngram.train(map(context.load, scripts)), draft)
    context.written.append(arpa)


@task("beam search", code=("listen/ngram",), slow=True)
def beam_search(
    context: Context, emissions: Ref[Emissions], arpa: File, alpha: float, beta: float, beam: int
) -> None:
    from onrecord.listen import ngram

    scores, model = context.load(emissions), _load_ngram(arpa)
    context.save(HYPOTHESES, ngram.decode(scores, model, alpha=alpha, beta=beta, beam=beam))


@lru_cache(1)
def _load_ngram(arpa: File) -> Any:
    from onrecord.listen.ngram import read_arpa

    return read_arpa(arpa.path)


@task("reading", code=("listen/recognised", "listen/dialects", "readers/document", "text"))
def recognised(context: Context, file: File, language: Language, length: int | None) -> Extent:
    """Words that lie past the end of the audio, of `length` samples, are dropped."""
    from onrecord.listen.recognised import read_recognised

    damage: list[str] = []
    heard = read_recognised(file.path, language, damage.append)
    file.check()
    length = length or int(heard.ends[-1])
    n = int(((heard.starts + heard.ends) // 2 < length).sum())
    if not n:
        raise BadInput(file.path, "its words all lie past the end of its audio")
    ends = heard.ends[:n].clip(max=length)
    inside = Hypothesis(
        heard.words[:n], heard.folded[:n], heard.starts[:n], ends, heard.speakers[:n]
    )
    context.save(HYPOTHESES, inside)
    lost = f"The audio ends at {length / RATE:.0f} s, before {len(heard.words) - n} of its words."
    return Extent(length, (*damage, lost) if n < len(heard.words) else tuple(damage))
