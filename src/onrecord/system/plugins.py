"""Tables of listeners, readers and export formats, which other packages can add to."""

from collections.abc import Mapping
from functools import cache
from pkgutil import resolve_name
from typing import Any

from onrecord.errors import UsageError


def table(group: str, built_in: Mapping[str, str]) -> dict[str, str]:
    """Each name's `module:object`: ours, then those of the entry points `onrecord.GROUP`."""
    return dict(built_in) | {n: place for n, place in _installed(group) if n not in built_in}


@cache
def versions(group: str) -> dict[str, str]:
    """The version of the package behind each entry point `onrecord.GROUP`."""
    from importlib.metadata import entry_points

    found = sorted(entry_points(group=f"onrecord.{group}"), key=lambda each: each.name)
    return {each.name: each.dist.version if each.dist else "" for each in found}


def load(place: str) -> Any:
    """Import one entry of a table."""
    try:
        return resolve_name(place)
    except (ImportError, AttributeError) as error:
        raise UsageError(f"{place} cannot be loaded: {error}") from error


@cache
def _installed(group: str) -> list[tuple[str, str]]:
    from importlib.metadata import entry_points

    return sorted((each.name, each.value) for each in entry_points(group=f"onrecord.{group}"))
