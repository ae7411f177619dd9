"""Whisper as a listener, and as the choice for a second look. Choosing it loads no PyTorch."""

from dataclasses import dataclass

from onrecord.data.recognition import Recognition
from onrecord.data.sound import Audio
from onrecord.errors import UsageError
from onrecord.listen import hub
from onrecord.listen.listener import Listener, Progress, model_digest
from onrecord.settings import ListenSettings
from onrecord.text import Language

WHISPER = "openai/whisper-small"  # listens where nothing can be taught
LARGE = "openai/whisper-large-v3-turbo"  # listens and takes the second look, with `large` set
KNOWN = """
af am ar as az ba be bg bn bo br bs ca cs cy da de el en es et eu fa fi fo fr gl gu ha haw he hi
hr ht hu hy id is it ja jw ka kk km kn ko la lb ln lo lt lv mg mi mk ml mn mr ms mt my ne nl nn
no oc pa pl ps pt ro ru sa sd si sk sl sn so sq sr su sv sw ta te tg th tk tl tr tt uk ur uz vi
yi yo zh
""".split()  # noqa: SIM905
RESPELLED = {"jv": "jw", "fil": "tl", "nb": "no", "yue": "zh"}


@dataclass
class WhisperListener:
    name: str
    digest: str
    second_look: str | None

    has_emissions = False
    can_rescore = True
    needs_teaching = False

    def listen(
        self, audio: Audio, language: Language, level_floor: float | None, progress: Progress
    ) -> Recognition:
        from onrecord.listen.whisper.mel import HOP
        from onrecord.listen.whisper.model import whisper
        from onrecord.listen.whisper.transcribe import transcribe
        from onrecord.listen.windows import VoicedAudio

        voiced = VoicedAudio.of(audio, HOP, level_floor)
        return Recognition(transcribe(whisper(self.name), voiced, language, progress))

    def warm(self) -> None:
        from onrecord.listen.whisper.model import whisper

        whisper(self.name)

    def alphabet(self, language: Language) -> None:
        return None


def whisper_listener(model: str, settings: ListenSettings, language: Language) -> Listener:
    model = model or (LARGE if settings.large else WHISPER)
    require_known(language)
    second_look = choose_second_look(settings, language, model)
    return WhisperListener(model, model_digest(model), second_look)


def choose_second_look(
    settings: ListenSettings, language: Language, usual: str | None
) -> str | None:
    """The model that the settings ask for, or else the one that is `usual` for a listener."""
    if settings.word_scores == "whisper":
        usual = usual or WHISPER
    if usual and settings.large and not settings.model:
        usual = LARGE
    model = settings.second_look or usual
    if model in (None, "none"):
        return None
    require_known(language)
    try:
        if hub.configuration(model).get("model_type") != "whisper":
            raise UsageError(f"{model}: the second look needs a Whisper model")
        hub.fingerprint(model)  # refuses one that is not whole, before any listening
    except UsageError as error:
        raise UsageError(f"{error}. To do without it, give --second-look none") from error
    return model


def require_known(language: Language) -> None:
    if not whisper_code(language.code):
        raise UsageError(
            f"Whisper does not know the language {language.code!r}. Name a CTC model for it with "
            "--model, or give the code of a related language with --language"
        )


def whisper_code(code: str) -> str | None:
    code = RESPELLED.get(code, code)
    return code if code in KNOWN else None
