"""Choosing a listener for a language, and setting it to work."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from importlib import import_module
from pathlib import Path
from types import ModuleType
from typing import Literal

from onrecord.data.recognition import Recognition
from onrecord.data.script import Script
from onrecord.data.sound import Audio
from onrecord.errors import UsageError
from onrecord.listen import hub
from onrecord.listen.taught import lesson as lessons
from onrecord.listen.whisper.languages import whisper_code
from onrecord.settings import ListenSettings
from onrecord.text import Language

VERSION = 1  # raise it when the same model would hear something else
MODULES = {"ctc": "ctc", "whisper": "whisper.transcribe", "taught": "taught.hear"}
CTC_MODELS = {"en": "facebook/wav2vec2-base-960h"}
WHISPER = "openai/whisper-small"  # listens where nothing can be taught
SECOND_LOOK = "openai/whisper-base"


@dataclass(frozen=True, slots=True)
class Listener:
    kind: Literal["ctc", "whisper", "taught"]
    model: str | None  # a name or a folder; None until a listener has been taught
    second_look: str | None
    digest: str


def choose(settings: ListenSettings, language: Language) -> Listener:
    model = settings.model or CTC_MODELS.get(language.code, "taught")
    for folder in (Path(model), Path(model, "listener")):
        if model != "taught" and (folder / lessons.LESSON).is_file():
            lesson = lessons.load(folder)
            if not lesson.taught:
                raise UsageError(f"{model}: this corpus has no taught listener. {lesson.summary}")
            return after(lesson, folder, settings, language)
    if model == "taught":
        _require_known(language)
        return Listener("taught", None, None, f"{VERSION} taught {_digest(settings.encoder)}")
    return _pretrained(model, settings, language)


def after(
    lesson: lessons.Lesson, folder: Path, settings: ListenSettings, language: Language
) -> Listener:
    """The listener that teaching left in `folder` or, if it left none, Whisper."""
    if not lesson.taught:
        return _pretrained(WHISPER, settings, language)
    second = _second_look(settings, language, lesson.encoder if lesson.whisper_is_better else None)
    return Listener("taught", str(folder), second, f"{VERSION} {lesson.digest}")


def listen(
    listener: Listener,
    source: Audio,
    language: Language,
    settings: ListenSettings,
    progress: Callable[[float], None] = lambda seconds: None,
) -> Recognition:
    return _module(listener).hear(listener.model, source, language, settings.level_floor, progress)


def warm(listener: Listener) -> None:
    """Load the model into this process, ahead of the first recording."""
    _module(listener).load(listener.model)


def _module(listener: Listener) -> ModuleType:
    assert listener.model, "a listener must be taught before it listens"
    return import_module(f"onrecord.listen.{MODULES[listener.kind]}")


def missing_letters(listener: Listener, scripts: Iterable[Script], language: Language) -> str:
    """Letters of the transcripts that the listener cannot hear, even without their accents."""
    from onrecord.text.labels import Speller

    if listener.kind == "whisper" or not listener.model:
        return ""
    if listener.kind == "ctc":
        from onrecord.listen.ctc import pieces

        alphabet = list("".join(pieces(listener.model, language)))
    else:
        alphabet = list(lessons.load(Path(listener.model)).alphabet)
    letters = {letter for script in scripts for form in script.forms for letter in form[0]}
    speller = Speller(alphabet)
    return "".join(sorted(x for x in letters if x.isalpha() and not speller.letter(x)))


def _pretrained(model: str, settings: ListenSettings, language: Language) -> Listener:
    configuration = hub.configuration(model)
    if configuration.get("model_type") == "whisper":
        _require_known(language)
        return Listener("whisper", model, _second_look(settings, language, model), _digest(model))
    if not any("CTC" in name for name in configuration.get("architectures") or []):
        raise UsageError(f"{model}: neither a CTC nor a Whisper model")
    wanted = not settings.second_look and whisper_code(language.code)
    usual = SECOND_LOOK if wanted and hub.available(SECOND_LOOK) else None
    return Listener("ctc", model, _second_look(settings, language, usual), _digest(model))


def _second_look(settings: ListenSettings, language: Language, usual: str | None) -> str | None:
    if settings.word_scores == "whisper":
        usual = usual or WHISPER
    model = settings.second_look or usual
    if model in (None, "none"):
        return None
    _require_known(language)
    if hub.configuration(model).get("model_type") != "whisper":
        raise UsageError(f"{model}: the second look needs a Whisper model")
    return model


def _require_known(language: Language) -> None:
    if not whisper_code(language.code):
        raise UsageError(
            f"Whisper does not know the language {language.code!r}. Name a CTC model for it with "
            "--model, or give the code of a related language with --language"
        )


def _digest(model: str | None) -> str:
    return f"{VERSION} {model and hub.fingerprint(model)}"
