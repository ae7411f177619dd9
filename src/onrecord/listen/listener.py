"""What a listener is, and how one is chosen for a language."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Protocol

from onrecord.data.recognition import Recognition
from onrecord.data.script import Script
from onrecord.data.sound import Audio
from onrecord.errors import UsageError
from onrecord.listen import hub
from onrecord.settings import ListenSettings
from onrecord.system import plugins
from onrecord.text import Language
from onrecord.text.labels import Speller

# Each is called with a model's name ("" for its usual one), the ListenSettings and the Language,
# and returns a Listener. The entry points `onrecord.listeners` add to them.
LISTENERS = {
    "ctc": "onrecord.listen.ctc:ctc_listener",
    "taught": "onrecord.listen.taught:taught_listener",
    "whisper": "onrecord.listen.whisper:whisper_listener",
}
CTC_MODELS = {"en": "facebook/wav2vec2-base-960h"}
LARGE_ENCODER = "openai/whisper-small"
VERSION = 1  # raise it when the same model would hear something else

Progress = Callable[[float], None]


class Listener(Protocol):
    """A speech recogniser. It is pickled and sent to workers, so it holds names and no weights."""

    name: str  # as reports show it
    digest: str  # recordings are listened to again when it changes
    second_look: str | None  # the Whisper model that rescores doubtful clips
    has_emissions: bool  # whether it gives frame scores as well as words
    can_rescore: bool  # whether its own model could take the second look
    needs_teaching: bool  # it is only an encoder, for a listener to be taught on

    def listen(
        self, audio: Audio, language: Language, level_floor: float | None, progress: Progress
    ) -> Recognition:
        """Recognise one recording, telling `progress` of each further stretch done, in seconds."""

    def warm(self) -> None:
        """Load the model into this process, ahead of the first recording."""

    def alphabet(self, language: Language) -> Sequence[str] | None:
        """The folded letters that it can hear, or None if it can spell anything."""


def choose(settings: ListenSettings, language: Language) -> Listener:
    """The listener that `settings.model` names: `NAME` or `NAME:MODEL` from the table, or a
    model's folder or its name on the hub."""
    table = plugins.table("listeners", LISTENERS)
    wanted = settings.model or CTC_MODELS.get(language.code, "taught")
    name, _, model = wanted.partition(":")
    if wanted != "taught" and (name not in table or Path(wanted).is_dir()):
        name, model = _identify(wanted), wanted
    return plugins.load(table[name])(model, settings, language)


def _identify(model: str) -> str:
    """Which of our own listeners runs this model."""
    from onrecord.listen.taught import taught_folder

    if taught_folder(model):
        return "taught"
    configuration = hub.configuration(model)
    if configuration.get("model_type") == "whisper":
        return "whisper"
    if any("CTC" in name for name in configuration.get("architectures") or []):
        return "ctc"
    raise UsageError(f"{model}: neither a CTC nor a Whisper model")


def model_digest(model: str | None, adapter: str | None = None) -> str:
    return f"{VERSION} {model and hub.fingerprint(model, adapter)}"


def with_defaults_for(settings: ListenSettings, *, gpu: bool) -> ListenSettings:
    """Settle which default models a corpus uses, so that it keeps them on any other machine."""
    if not (gpu if settings.large is None else settings.large):
        return settings
    return replace(settings, large=True, encoder=settings.encoder or LARGE_ENCODER)


def missing_letters(listener: Listener, scripts: Iterable[Script], language: Language) -> str:
    """Letters of the transcripts that the listener cannot hear, even without their accents."""
    if (alphabet := listener.alphabet(language)) is None:
        return ""
    letters = {letter for script in scripts for form in script.forms for letter in form[0]}
    speller = Speller(alphabet)
    return "".join(sorted(x for x in letters if x.isalpha() and not speller.letter(x)))
