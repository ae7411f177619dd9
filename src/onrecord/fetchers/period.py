"""The days that a user asks for."""

from datetime import date, datetime

from onrecord.errors import UsageError

Day = str | date | None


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
