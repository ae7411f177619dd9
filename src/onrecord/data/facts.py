"""What the records say of a segment's speaker and sitting, whatever they call it."""

from collections.abc import Mapping
from typing import Any

import msgspec

SYNONYMS = {
    "party": ("speaker_party",),
    "gender": ("speaker_gender", "sex"),
}


def fact(meta: Mapping[str, Any], *keys: str) -> str | None:
    """The first of these keys that has a value, in any letter case, as text."""
    lowered = {key.lower(): value for key, value in meta.items()}
    for key in keys:
        for name in (key, *SYNONYMS.get(key, ())):
            if (value := lowered.get(name)) not in (None, "", "-", []):
                return as_text(value)
    return None


def as_text(value: object) -> str | None:
    if value is None or isinstance(value, str):
        return value
    return msgspec.json.encode(value).decode()


def gender(meta: Mapping[str, Any]) -> str | None:
    """`m`, `f`, or None for anything else."""
    known = {"m": "m", "male": "m", "man": "m", "f": "f", "female": "f", "woman": "f"}
    return known.get((fact(meta, "gender") or "").lower())
