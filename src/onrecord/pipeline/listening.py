"""From files to recognised words: by listening, or from what somebody has already recognised.

Decoding, teaching and listening take hours, so their keys hold a version and no digest of the code.
"""

import shutil
from functools import cache, lru_cache
from pathlib import Path
from typing import TYPE_CHECKING, Any

from onrecord.data.recognition import Emissions, Hypothesis
from onrecord.data.script import Script
from onrecord.data.sound import Sound
from onrecord.errors import UsageError
from onrecord.listen import Listener, choose, hub
from onrecord.listen.listener import model_digest
from onrecord.listen.taught import Outcome, TaughtListener, after_teaching, taught_folder
from onrecord.pipeline import decoding, given, matching
from onrecord.pipeline.state import Build, Extent, Heard, Scripts, Tape, sample
from onrecord.pipeline.steps import Context, Done, Ref, Step, keyed, task
from onrecord.settings import ListenSettings
from onrecord.store.folder import EMISSIONS, HYPOTHESES, INDEXES, SOUNDS, Store
from onrecord.store.ledger import File, Learned, Ledger
from onrecord.system import files, plugins
from onrecord.text import Language, load_language

if TYPE_CHECKING:
    from onrecord.match import Index

SCRIPTS_FOR_LETTERS = 200
TEACHING_SECONDS = 300 * 3600  # of recordings that a teacher may choose its examples from
LANGUAGE = "language.txt"  # in a taught listener's folder

Decodings = dict[str, Step[Extent]]


def recognise(
    build: Build, tapes: dict[str, Tape], scripts: Scripts, language: Language
) -> dict[str, Heard]:
    decodings = decoding.describe(build, {n: tape.audio for n, tape in tapes.items() if tape.audio})
    unheard = {name: step for name, step in decodings.items() if not tapes[name].words}
    heard = _listen(build, unheard, scripts, language) if unheard else {}
    if worded := {name: tape for name, tape in tapes.items() if tape.words}:
        decoded = build.run({name: decodings[name] for name in worded if name in decodings})
        heard |= given.take(build, worded, decoded, language)
    return heard


def outstanding(build: Build, seconds: dict[str, float], language: Language) -> set[str]:
    """Which of these recordings `recognise` would listen to. It teaches and runs nothing."""
    settings = build.settings.listen
    listener = chosen(settings, language)
    if listener.needs_teaching:
        folder, topic = _place(build, listener, language)
        if not build.recall(topic, seconds, _revision(folder)):
            return set(seconds)
        listener = after_teaching(folder, settings, language)
    offers = {name: offer for name in seconds if (offer := build.tapes[name].audio)}
    steps = {n: _listening(build, decoding.step(o), listener, language) for n, o in offers.items()}
    return {name for name, step in steps.items() if not build.runner.is_done(step)}


def chosen(settings: ListenSettings, language: Language) -> Listener:
    """A listener that another corpus lends must have been taught this language."""
    lent = settings.model and taught_folder(settings.model.removeprefix("taught:"))
    if (
        lent
        and settings.model != "taught"
        and (code := _language_of(lent)) not in (None, language.code)
    ):
        raise UsageError(f"{settings.model}: its listener was taught {code}, not {language.code}")
    return choose(settings, language)


def _listening(
    build: Build, decoded: Step[Extent], listener: Listener, language: Language
) -> Step[Extent]:
    settings = build.settings.listen
    if version := plugins.versions("listeners").get((settings.model or "").partition(":")[0]):
        listener = keyed(listener, by=(listener.digest, version))
    folded = keyed(language, by=_folding(language))
    return listen(decoded.ref(SOUNDS), listener, folded, settings.level_floor).sized(decoded.size)


def _listen(
    build: Build, decodings: Decodings, scripts: Scripts, language: Language
) -> dict[str, Heard]:
    settings = build.settings.listen
    listener = chosen(settings, language)
    if listener.needs_teaching:
        listener = _taught(build, listener, decodings, scripts, language)
    build.listeners.append(listener.name)
    if not (listener.can_rescore or listener.second_look or settings.second_look):
        build.say("Whisper does not know this language, so clips get no second look.")

    steps = {name: _listening(build, step, listener, language) for name, step in decodings.items()}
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
            listener.habits if isinstance(listener, TaughtListener) else (),
        )
        for name, decoded in build.run({name: decodings[name] for name in hypotheses}).items()
    }


def _taught(
    build: Build, untaught: Listener, decodings: Decodings, scripts: Scripts, language: Language
) -> Listener:
    """The corpus's own listener, which is left alone for as long as it stands for the corpus."""
    settings = build.settings.listen
    folder, topic = _place(build, untaught, language)
    sizes = {name: step.size for name, step in decodings.items()}
    # A failure may have been the transcripts' fault, so any change earns another try.
    if not (build.recall(topic, sizes, _revision(folder)) and Outcome.load(folder).taught):
        decoded = build.run(decodings)
        names = {done.key: name for name, done in decoded.items()}
        seconds = {key: decoded[name].facts.seconds for key, name in names.items()}
        sources = tuple(names[key] for key in sample(seconds, TEACHING_SECONDS))
        done = build.runner.one(
            teach(
                [decoded[name].ref(SOUNDS) for name in sources],
                matching.indexing(build, scripts, language).ref(INDEXES),
                scripts,
                language,
                keyed(settings, by=(untaught.digest, settings.level_floor, _revision(folder))),
                folder.name,
            )
        )
        if done.facts:
            cause = done.facts.removesuffix(" Whisper listens instead.")
            build.notes["Note"].append(f"{cause} The earlier listener is kept.")
        size = sum(done.facts.seconds for done in decoded.values())
        build.remember(topic, Learned(done.key, size, language.code, _revision(folder), sources))
    build.say(Outcome.load(folder).summary)
    return after_teaching(folder, settings, language)


def _place(build: Build, untaught: Listener, language: Language) -> tuple[Path, str]:
    """A listener's folder, which is never another language's, and its topic in the ledger."""
    folder, main = build.store.listener(language.code), build.store.listener()
    is_main = language.code == build.language and not folder.exists()
    if _language_of(main) == language.code or (is_main and not _language_of(main)):
        folder = main
    return folder, f"{folder.name} {language.code} {untaught.digest}"


def _language_of(folder: Path) -> str | None:
    """What a listener was taught. In format 1, only the ledger beside it says so."""
    if (folder / LANGUAGE).is_file():
        return (folder / LANGUAGE).read_text("utf-8")
    learned = Ledger.open(store := Store(folder.parent)).learned
    topics = (topic.split() for topic, each in learned.items() if store.receipt(each.key))
    return next((words[1] for words in topics if words[0] == folder.name), None)


def _revision(folder: Path) -> str:
    """Of the encoder under the listener that was taught here, if one was."""
    encoder = taught_folder(str(folder)) and Outcome.load(folder).encoder
    return hub.fingerprint(encoder) if encoder else ""


def _warn_of_letters(
    build: Build, listener: Listener, waiting: list[Step], scripts: Scripts, language: Language
) -> None:
    """This also loads the model, so the index and the first audio are made meanwhile."""
    some = sorted(scripts.values(), key=lambda script: script.key)[:SCRIPTS_FOR_LETTERS]
    meanwhile: list[Step] = [
        missing_letters(listener, some, language),
        *sorted(waiting, key=lambda step: -step.size)[:2],
        matching.indexing(build, scripts, language),
    ]
    done = build.runner.all(dict(enumerate(meanwhile)), lambda *_: None)
    if 0 in done and done[0].facts:
        build.say(f"The listener cannot hear these letters of the transcripts: {done[0].facts}")


def _with_ngram(
    build: Build, listened: dict[str, Done[Extent]], scripts: Scripts, language: Language
) -> dict[str, Ref[Hypothesis]]:
    """Decode the emissions again, with the user's n-gram model or the transcripts' own."""
    settings, topic = build.settings.listen, f"ngram {language.code}"
    if isinstance(settings.ngram, str):
        arpa = File.look(Path(settings.ngram))
    else:
        if not (known := build.recall(topic, dict.fromkeys(scripts, 1))):
            key = build.runner.one(train_ngram(list(scripts.values()))).key
            learned = Learned(key, len(scripts), language.code, sources=tuple(scripts))
            known = build.remember(topic, learned)
        arpa = File.look(build.store.ngram(known.key))
    search = settings.alpha, settings.beta, settings.beam
    steps = {
        name: beam_search(done.ref(EMISSIONS), arpa, *search).sized(done.step.size)
        for name, done in listened.items()
    }
    return {name: done.ref(HYPOTHESES) for name, done in build.run(steps).items()}


@cache
def _folding(language: Language) -> str:
    """All of a language that listening depends on: a new abbreviation must not outdate it."""
    letters = " ".join(filter(str.isalpha, map(chr, range(0x2000))))
    parts: list[object] = [language.code, language.fold(letters)]
    # What format 1 left out counts only where a user's rules change it, so that its keys hold.
    if (usual := load_language(language.code)).digest != language.digest:
        rest = " ".join(filter(str.isalpha, map(chr, range(0x2000, 0x10000))))
        if (own := (language.spaced, language.fold(rest))) != (usual.spaced, usual.fold(rest)):
            parts.append(own)
    return files.digest(*parts)


@task("teaching", version=1, model=True)
def teach(
    context: Context,
    sounds: list[Ref[Sound]],
    index: "Ref[Index]",
    scripts: Scripts,
    language: Language,
    settings: ListenSettings,
    name: str,
) -> str:
    """If it fails, a good listener of this name stays, and the failure is returned."""
    from onrecord.teach.self_training import self_train

    def script(name: str) -> Script:
        return context.script(scripts[name])

    audio, folder = list(map(context.audio, sounds)), context.store.root / name
    is_good = taught_folder(str(folder)) and Outcome.load(folder).taught
    with files.atomic(folder) as draft:
        draft.mkdir()
        outcome = self_train(
            audio, language, settings, context.index(index), script, draft, context.progress
        )
        if failure := outcome.summary if is_good and not outcome.taught else "":
            shutil.copytree(folder, draft, dirs_exist_ok=True)
        (draft / LANGUAGE).write_text(language.code, "utf-8")
        (draft / f".{context.key}").touch()  # tells this outcome from a later one in the same place
    context.written += folder.iterdir()
    return failure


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
