"""Everything that a recipe or an option can set."""

import tomllib
from collections.abc import Iterator, Mapping
from dataclasses import asdict, dataclass, field, replace
from os import PathLike
from pathlib import Path
from typing import Any, Literal

import msgspec

from onrecord.errors import UsageError

RECIPES = Path(__file__).with_name("recipes")
SECTIONS = ("listen", "filters")
UNITS = ("sentence", "turn", "phrase", "chunk", "verbatim", "stretch")


@dataclass(frozen=True, slots=True)
class ListenSettings:
    model: str | None = None  # a CTC or Whisper model, "taught", or a corpus that was taught
    encoder: str | None = None  # the Whisper model that a taught listener is built on
    second_look: str | None = None  # the Whisper model that checks doubtful clips, or "none"
    adapter: str | None = None  # of an MMS model; None takes the language's
    large: bool | None = None  # the default models that suit a GPU; None asks the first build's
    word_scores: Literal["calibrated", "whisper"] = "calibrated"
    level_floor: float | None = None  # dB RMS; None follows the recording's own level
    ngram: bool | str = False  # decode with a 3-gram model: the transcripts' own, or an ARPA file
    alpha: float = 0.5
    beta: float = 1.5
    beam: int = 100


@dataclass(frozen=True, slots=True)
class Filters:
    """Limits on a clip; None sets no limit. Durations are seconds, from edge to edge."""

    min_score: float = 0.87
    max_cer: float | None = None
    cer_over: Literal["reference", "longer"] = "reference"  # what the edits are divided by
    max_speech_cer: float | None = None
    min_word_probability: float | None = None  # of the median word
    max_seconds_per_character: float | None = None
    min_duration: float | None = None
    max_duration: float = 30.0  # of every unit but the turn
    max_turn_duration: float | None = None
    padding: float | None = None  # around the words; None snaps the edges into the pauses

    def __post_init__(self) -> None:
        for name, value in asdict(self).items():
            if isinstance(value, int | float) and not value >= 0:
                raise UsageError(f"{name} must be 0 or more, not {value}")
            if name in ("min_score", "min_word_probability") and (value or 0) > 1:
                raise UsageError(f"{name} is a probability from 0 to 1, not {value}")
            if name in ("max_duration", "max_turn_duration") and value == 0:
                raise UsageError(f"{name} must be more than 0")
        if self.cer_over not in ("reference", "longer"):
            raise UsageError(f"cer_over must be 'reference' or 'longer', not {self.cer_over!r}")


@dataclass(frozen=True, slots=True)
class Settings:
    listen: ListenSettings = field(default_factory=ListenSettings)
    filters: Filters = field(default_factory=Filters)
    unit: str = "sentence"
    restore: bool = True  # make the label what was said, where the record differs
    speakers: bool = True
    speaker_pattern: str | None = None
    language_file: str | None = None
    mappings: tuple[str, ...] = ()  # files that describe layouts of XML, HTML or JSON

    def with_changes(self, changes: Mapping[str, Any], origin: object = "settings") -> "Settings":
        """A copy with `changes`, given as in a recipe: `{"filters": {"min_score": 0.9}}`."""
        current, changes = msgspec.to_builtins(self), msgspec.to_builtins(changes, enc_hook=str)
        for name, known in _unknown(changes, current):
            raise UsageError(f"{origin}: there is no setting {name}; there are {', '.join(known)}")
        try:
            return msgspec.convert(_merge(current, changes), Settings)
        except msgspec.ValidationError as error:
            raise UsageError(f"{origin}: {error}") from error


def recipe_names() -> list[str]:
    return sorted(path.stem for path in RECIPES.glob("*.toml"))


def load_recipe(recipe: str | PathLike[str]) -> Settings:
    """The settings of a built-in recipe, or of a TOML file."""
    path = RECIPES / f"{recipe}.toml" if recipe in recipe_names() else Path(recipe)
    if not path.is_file():
        raise UsageError(f"{recipe} is neither a file nor a recipe ({', '.join(recipe_names())})")
    try:
        changes = tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except (OSError, ValueError) as error:
        raise UsageError(f"{path} cannot be read as TOML: {error}") from error
    return _anchored(Settings().with_changes(changes, path), path.parent)


def resolve(
    recipe: "str | PathLike[str] | Settings | None", options: Mapping[str, Any]
) -> Settings:
    """A recipe, overridden by options that name settings without their sections. None is unset."""
    if not isinstance(recipe, Settings):
        recipe = load_recipe(recipe) if recipe else Settings()
    changes: dict[str, Any] = {}
    for name, value in options.items():
        if value is not None:
            section = next((s for s in SECTIONS if hasattr(getattr(recipe, s), name)), None)
            (changes.setdefault(section, {}) if section else changes)[name] = value
    settings = recipe.with_changes(changes, "options")
    if settings.unit not in UNITS:
        raise UsageError(f"there is no unit {settings.unit!r}; there are {', '.join(UNITS)}")
    if not 0 <= settings.filters.min_score <= 1:
        raise UsageError("min_score is a probability, from 0 to 1")
    return _anchored(settings, Path.cwd())


def _anchored(settings: Settings, folder: Path) -> Settings:
    """With absolute paths, since workers may start in another folder."""

    def anchor(value: Any, required: bool = False) -> Any:
        if not isinstance(value, str) or value in ("taught", "none"):
            return value
        if required and not (folder / value).is_file():
            raise UsageError(f"{folder / value}: no such file")
        return str((folder / value).absolute()) if (folder / value).exists() else value

    old = settings.listen
    listen = replace(
        old,
        model=anchor(old.model),
        encoder=anchor(old.encoder),
        second_look=anchor(old.second_look),
        ngram=anchor(old.ngram, required=True),
    )
    mappings = tuple(anchor(each, required=True) for each in settings.mappings)
    language_file = anchor(settings.language_file, required=True)
    return replace(settings, listen=listen, language_file=language_file, mappings=mappings)


def _unknown(changes: Mapping[str, Any], known: dict[str, Any]) -> Iterator[tuple[str, list[str]]]:
    for name, value in changes.items():
        if name not in known:
            yield name, list(known)
        elif isinstance(value, Mapping) and isinstance(known[name], dict):
            yield from ((f"{name}.{inner}", rest) for inner, rest in _unknown(value, known[name]))


def _merge(old: Any, new: Any) -> Any:
    if isinstance(old, dict) and isinstance(new, dict):
        return old | {name: _merge(old[name], value) for name, value in new.items()}
    return new
