"""The slice of a speech's text that belongs to some of its words."""

import re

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
