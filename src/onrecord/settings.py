"""Everything that a recipe or an option can set."""

import tomllib
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import msgspec

from onrecord.cut.filters import Filters
from onrecord.errors import UsageError
from onrecord.listen.settings import ListenSettings

RECIPES = Path(__file__).with_name("recipes")


@dataclass(frozen=True, slots=True)
class Settings:
    listen: ListenSettings = field(default_factory=ListenSettings)
    filters: Filters = field(default_factory=Filters)
    unit: str = "sentence"
    speakers: bool = True
    speaker_pattern: str | None = None
    language_file: str | None = None

    def with_changes(self, changes: Mapping[str, Any], origin: object = "settings") -> "Settings":
        """A copy with `changes`, given as in a recipe: `{"filters": {"min_score": 0.9}}`."""
        current = msgspec.to_builtins(self)
        for name, known in _unknown(changes, current):
            raise UsageError(f"{origin}: there is no setting {name}; there are {', '.join(known)}")
        try:
            return msgspec.convert(_merge(current, changes), Settings)
        except msgspec.ValidationError as error:
            raise UsageError(f"{origin}: {error}") from error


def recipe_names() -> list[str]:
    return sorted(path.stem for path in RECIPES.glob("*.toml"))


def load_recipe(recipe: str | Path) -> Settings:
    """The settings of a built-in recipe, or of a TOML file."""
    path = RECIPES / f"{recipe}.toml" if recipe in recipe_names() else Path(recipe)
    if not path.is_file():
        raise UsageError(f"{recipe} is neither a file nor a recipe ({', '.join(recipe_names())})")
    try:
        changes = tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except (OSError, ValueError) as error:
        raise UsageError(f"{path} cannot be read as TOML: {error}") from error
    if isinstance(file := changes.get("language_file"), str):
        changes["language_file"] = str(path.parent / file)
    return Settings().with_changes(changes, path)


def _unknown(changes: Mapping[str, Any], known: dict[str, Any]) -> Iterator[tuple[str, list[str]]]:
    for name, value in changes.items():
        if name not in known:
            yield name, list(known)
        elif isinstance(value, Mapping) and isinstance(known[name], dict):
            yield from ((f"{name}.{inner}", rest) for inner, rest in _unknown(value, known[name]))


def _merge(old: Any, new: Any) -> Any:
    if isinstance(old, dict) and isinstance(new, Mapping):
        return old | {name: _merge(old[name], value) for name, value in new.items()}
    return msgspec.to_builtins(new, enc_hook=str)
