"""Dates as people and spreadsheets write them."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable
from datetime import date, datetime, timedelta
from functools import cache, lru_cache

from onrecord.readers.document import Document

ISO = re.compile(r"\d{4}-\d\d-\d\d")
# "7th December, 2010", "17. Dezember 2013", "3 de mayo de 2021", "July 20, 2005"
MONTH = r"(?P<month>[^\W\d_]{3,12})\.?"
DAY = r"(?<![\d.:])(?P<day>\d\d?)(?:\.|st|nd|rd|th|er|º)?"
YEAR = r"(?P<year>(?:1[89]|20)\d\d)(?!\d)"
WRITTEN = (
    rf"{DAY} (?:de |d['’]|of )?{MONTH},? (?:del? )?{YEAR}",
    rf"{MONTH} {DAY},? {YEAR}",
    rf"{YEAR}\. {MONTH} {DAY}(?!\d)",
    rf"(?<!\d){YEAR} ?[-年년] ?(?P<month>\d\d?) ?[-月월] ?(?P<day>\d\d?)(?!\d)",
)
IN_FIGURES = re.compile(r"(?<!\d)\d\d?[./-] ?\d\d?[./-] ?\d{4}(?!\d)")
LANGUAGES = (
    "af bg bs ca cs cy da de el es et eu fi fr ga gl he hr hu id is it lt lv ms nb nl pl pt ro ru "
    "sk sl sq sr sr_Latn sv sw tr uk"
)
SPREADSHEET_EPOCH = date(1899, 12, 30)


def to_iso(document: Document, column: Iterable[tuple[int, str]]) -> dict[str, str]:
    """The ISO form of each value in a column of (line, value).

    Whether the day or the month comes first is settled by the column as a whole.
    """
    lines = {value: line for line, value in reversed(list(column))}
    readings = {value: _readings(value) for value in lines}
    for value, (day_first, month_first) in readings.items():
        if not day_first and not month_first:
            raise document.error(f"line {lines[value]}: {value!r} is not a date; write YYYY-MM-DD")
    orders = [
        {value: both[order] for value, both in readings.items()}
        for order in (0, 1)
        if all(both[order] for both in readings.values())
    ]
    doubtful = [value for value, both in readings.items() if all(both) and both[0] != both[1]]
    if len(orders) == 1:
        return orders[0]
    if doubtful:
        value = doubtful[-1]
        either = " or ".join(readings[value])
        raise document.error(f"line {lines[value]}: {value!r} may be {either}; write YYYY-MM-DD")
    return {value: max(both) for value, both in readings.items()}


def within(*titles: str) -> str:
    """The ISO form of the date that most titles give, or the first. Empty if there is none.

    A title with two dates, or with one that can be read in two ways, gives none.
    """
    given = (_days(" ".join(title[:300].split())) for title in titles)
    days = Counter(each.pop() for each in given if len(each) == 1)
    return max(days, key=days.__getitem__, default="")


def _days(title: str) -> set[str]:
    days = {day for found in IN_FIGURES.findall(title) for day in _readings(found)}
    days |= {
        _iso(int(found["year"]), month, int(found["day"]))
        for pattern in WRITTEN
        for found in re.finditer(pattern, title)
        for month in _months(found["month"].lower())
    }
    return days - {""}


def _months(name: str) -> set[int]:
    """More than one where languages differ: "listopada" is Croatian October and Polish November."""
    if name.isdecimal():
        return {int(name)}
    return _month_names("en").get(name) or _month_names(LANGUAGES).get(name, set())


@cache
def _month_names(languages: str) -> dict[str, set[int]]:
    from babel.dates import get_month_names

    months = defaultdict(set)
    for language in languages.split():
        for width in ("wide", "abbreviated"):
            for number, name in get_month_names(width, locale=language).items():
                months[re.split("[ ’]", name.lower().rstrip("."))[-1]].add(number)
    return dict(months)


def is_respelled(value: str) -> bool:
    """Is this a date that is not written as ISO has it?"""
    return not ISO.match(value) and any(_readings(value))


@lru_cache(maxsize=4096)
def _readings(value: str) -> tuple[str, str]:
    """The date with the day taken first, and with the month taken first. Empty if impossible."""
    if re.fullmatch(r"\d{4}(?:-(?:0[1-9]|1[0-2]))?", value):  # ISO allows a bare year or month
        return value, value
    if serial := re.fullmatch(r"(\d{5})(?:[.,]\d+)?", value):
        day = (SPREADSHEET_EPOCH + timedelta(int(serial[1]))).isoformat()
        return day, day
    if found := re.match(r"(\d\d?)([./-]) ?(\d\d?)\2 ?(\d{4}|\d\d)\b", value):
        first, second, year = int(found[1]), int(found[3]), int(found[4])
        year += 0 if year > 99 else 2000 if year < 69 else 1900
        day_first = _iso(year, second, first)
        return day_first, day_first if found[2] == "." else _iso(year, first, second)
    if found := re.match(r"(\d{4})[./-] ?(\d\d?)[./-] ?(\d\d?)(?!\d)", value):
        day = _iso(*map(int, found.groups()))
    else:
        day = _spelled(value)
    return day, day


def _iso(year: int, month: int, day: int) -> str:
    try:
        return date(year, month, day).isoformat()
    except ValueError:
        return ""


def _spelled(value: str) -> str:
    from dateutil.parser import parse

    try:
        # A part that the value leaves out shows as a difference between the two.
        days = {parse(value, default=datetime(n, n, n), ignoretz=True).date() for n in (1, 3)}
    except (ValueError, OverflowError):
        return ""
    return days.pop().isoformat() if len(days) == 1 else ""
