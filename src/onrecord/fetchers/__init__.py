"""Download records and recordings into a folder that `build` takes as it is."""

import os
from datetime import date, datetime
from importlib import import_module
from pathlib import Path
from typing import Any

from onrecord.errors import UsageError
from onrecord.fetchers.folder import Fetched, opened

__all__ = ["SOURCES", "Fetched", "fetch"]

SOURCES = ("eduskunta", "knesset", "urls")  # each is a module with a `fetch` function

Day = str | date | None


def fetch(
    source: str, output: str | os.PathLike[str], *, quiet: bool = False, **options: Any
) -> Fetched:
    """Fetch what `output` lacks. An item that fails is listed in the result; the rest go on."""
    if source not in SOURCES:
        raise UsageError(f"Unknown source {source!r}. The sources are {', '.join(SOURCES)}.")
    with opened(Path(output), quiet=quiet) as folder:
        import_module(f"{__name__}.{source}").fetch(folder, **options)
    return folder.result


def period(since: Day, until: Day) -> tuple[date, date] | None:
    """The first and the last day, both included. The last defaults to today."""
    if since is None and until is None:
        return None
    if since is None:
        raise UsageError("--until needs --since.")
    first, last = _day(since), _day(until or date.today())
    if first > last:
        raise UsageError(f"The period starts on {first}, after its end on {last}.")
    return first, last


def _day(day: str | date) -> date:
    if isinstance(day, date):
        return day.date() if isinstance(day, datetime) else day
    try:
        return date.fromisoformat(day)
    except ValueError as error:
        raise UsageError(f"{day!r} is not a date: write YYYY-MM-DD.") from error
