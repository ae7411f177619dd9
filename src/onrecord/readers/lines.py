"""Lines that were broken to fit a page become paragraphs again."""

import re
from collections import Counter
from collections.abc import Sequence
from itertools import pairwise

from onrecord.readers.headings import candidate, opens_turn
from onrecord.readers.paragraph import Paragraph

WIDTHS = range(24, 201)  # characters; longer lines are whole paragraphs
FULL = 0.8  # of the width, since letters differ in width
ENDED = re.compile(r"[.!?…:。！？\])–—-][\"'”’»]*$")
BROKEN = re.compile(r"\w[-‐\xad]$")
WORD = re.compile(r"\w+(?:-\w+)*")
UNSPACED = re.compile(r"[\u0e00-\u0eff\u3000-\u30ff\u3400-\u9fff\uff00-\uffef]")
CONJUNCTIONS = ("and", "or", "und", "oder", "ja", "tai", "sekä", "en", "och", "og", "i")


def unwrap(lines: Sequence[str], pattern: str | None, *, typeset: bool = False) -> list[Paragraph]:
    """Join wrapped lines. In `typeset` text a hyphen at the end of a line is presumed soft."""
    lines = [line.strip() for line in lines]
    width = _width(lines)
    words: Counter[str] = Counter()
    if any(BROKEN.search(line[-2:]) for line in lines):
        words.update(WORD.findall(" ".join(lines).lower()))
    paragraphs: list[list[str]] = []
    for before, line in pairwise(["", *lines]):
        if before and line and _runs_on(before, line, width, pattern):
            paragraphs[-1][-1] = _ending(before, line, words, typeset)
            paragraphs[-1].append(line)
        elif line:
            paragraphs.append([line])
    return [Paragraph("".join(parts)) for parts in paragraphs]


def _width(lines: Sequence[str]) -> int | None:
    """The width at which the text is wrapped, if it is."""
    pairs = [(before, line) for before, line in pairwise(lines) if before and line]
    open_ended = [(before, line) for before, line in pairs if not ENDED.search(before[-6:])]
    if not open_ended:
        return None
    lengths = sorted(len(line) for line in lines if line)
    width = lengths[len(lengths) * 95 // 100]
    full = sum(_is_full(before, line, width) for before, line in open_ended)
    return width if width in WIDTHS and full * 2 >= len(open_ended) else None


def _is_full(before: str, line: str, width: int) -> bool:
    next_word = 1 if UNSPACED.match(line) else len(line.split(maxsplit=1)[0])
    return len(before) + 1 + next_word > FULL * width


def _runs_on(before: str, line: str, width: int | None, pattern: str | None) -> bool:
    ended = bool(ENDED.search(before[-6:])) and not BROKEN.search(before[-2:])
    full = width is not None and _is_full(before, line, width)
    if opens_turn(line, pattern):
        heading = candidate(line, pattern)
        if pattern or ended or not full or (heading and heading.name.isupper()):
            return False
    return full or (not ended and line[0].islower())


def _ending(before: str, line: str, words: Counter[str], typeset: bool) -> str:
    """`before`, ending as it must for `line` to follow."""
    if UNSPACED.match(before[-1]) and UNSPACED.match(line):
        return before
    if before.endswith("\xad"):
        return before[:-1]
    if not BROKEN.search(before[-2:]) or not (after := WORD.match(line.lower())):
        return before + " "
    left, right = WORD.findall(before.lower())[-1], after[0]
    if words[left + right] > words[f"{left}-{right}"]:
        return before[:-1]
    if right in CONJUNCTIONS:  # "pre- and post-war"
        return before + " "
    # Each half has been counted once already, where it stands.
    compound = words[f"{left}-{right}"] or (words[left] > 1 and words[right] > 1) or "-" in left
    soft = typeset and not compound and left[-1].isalpha() and line[0].islower()
    return before[:-1] if soft else before
