"""What a language's data file holds, and how one file builds on another."""

import tomllib
from pathlib import Path
from typing import Any

import msgspec

from onrecord.errors import BadInput

FOLDER = Path(__file__).with_name("languages")

_TABLES = ("letters", "titles", "abbreviations", "cues")


class Description(msgspec.Struct, forbid_unknown_fields=True, omit_defaults=True):
    """The keys are explained in docs/reference/languages.md."""

    extends: str = ""
    spaced: bool | None = None
    right_to_left: bool | None = None
    fillers: list[str] | None = None
    thousands: list[str] | None = None
    joined: list[str] | None = None
    no_break: list[str] | None = None
    starters: str | None = None
    letters: dict[str, str] = {}
    titles: dict[str, str] = {}
    abbreviations: dict[str, str] = {}
    cues: dict[str, str] = {}
    rules: dict[str, dict[str, str]] = {}


def describe(code: str, file: Path | None) -> Description:
    """The user's file over the language's own file, if any, over what all languages share."""
    common, own = FOLDER / "common.toml", FOLDER / f"{code}.toml"
    chain = [_read(path) for path in (file, own if own.exists() else None) if path]
    for layer in chain:  # grows as it is walked
        if layer.extends:
            base = FOLDER / f"{layer.extends}.toml"
            if base not in FOLDER.iterdir():
                raise BadInput(file, f"it extends {layer.extends!r}, which has no language file")
            chain.append(_read(base))
    merged = _read(common)
    for layer in reversed(chain):
        merged = _over(layer, merged)
    return merged


def _read(path: Path) -> Description:
    try:
        return msgspec.convert(tomllib.loads(path.read_text(encoding="utf-8-sig")), Description)
    except OSError as error:
        raise BadInput(path, error.strerror or "it cannot be read") from error
    except (ValueError, msgspec.ValidationError) as error:
        raise BadInput(path, f"not a language file: {error}") from error


def _over(top: Description, base: Description) -> Description:
    """Values replace those beneath. Tables are merged, with the upper entries first."""
    values: dict[str, Any] = msgspec.to_builtins(base) | msgspec.to_builtins(top)
    for table in _TABLES:
        values[table] = _merge(getattr(top, table), getattr(base, table))
    names = base.rules | top.rules
    values["rules"] = {n: _merge(top.rules.get(n, {}), base.rules.get(n, {})) for n in names}
    return Description(**values)


def _merge(top: dict[str, str], base: dict[str, str]) -> dict[str, str]:
    return top | base | top
