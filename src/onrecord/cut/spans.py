"""The slice of a speech's text that belongs to some of its words, and its restored form."""

import re
from collections.abc import Iterable

from onrecord.data.segment import joined

_BRACKETED = re.compile(r"\([^()]*\)|\[[^\[\]]*\]|（[^（）]*）|【[^【】]*】|<[^<>]*>|/[^/]*/")
_OPENING = "([<（【「『“«„¿¡"
_TRAILING = re.compile(f"[^\\s{re.escape(_OPENING)}]*")
_LEADING = re.compile(f"(?<=\\s)\\S*$|[{re.escape(_OPENING)}]*$")


def brackets(text: str, start: int, end: int) -> list[tuple[int, int]]:
    """The spans of the bracketed remarks in `text[start:end]`."""
    return [found.span() for found in _BRACKETED.finditer(text, start, end)]


def with_leading(text: str, previous_end: int, start: int) -> int:
    """A word's start, moved back over the punctuation that opens it."""
    found = _LEADING.search(text, previous_end, start)
    return found.start() if found else start


def with_trailing(text: str, end: int, next_start: int) -> int:
    """A word's end, moved on over the punctuation that closes it."""
    found = _TRAILING.match(text, end, next_start)
    return found.end() if found else end


def relabelled(text: str, start: int, end: int, words: Iterable[tuple[int, int, str]]) -> str:
    """`text[start:end]` with each word's span replaced by its label, amid the same punctuation.

    Where words are left out, the weightiest mark between them stays.
    """
    label, gap, opened = "", "", False
    for n, (low, high, word) in enumerate(words):
        if not n:
            label = text[start:low]
        elif opened:
            gap = max(gap, text[start:low], key=_weight)
        start = high
        if word:
            label = label + gap + word if gap or not opened else joined([label, word])
            gap, opened = "", True
    return label + text[start:end] if opened else ""


def _weight(gap: str) -> tuple[bool, ...]:
    return (
        bool(re.search("[.!?。！？]", gap)),
        bool(re.search(r"[^\s-]", gap)),
        " " in gap,
        bool(gap),
    )
