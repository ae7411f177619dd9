"""Wrapped lines become paragraphs."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from enum import Enum, auto
from itertools import accumulate, groupby, pairwise

from onrecord.readers import candidates, headings, labels
from onrecord.readers.document import Paragraph
from onrecord.readers.labels import UNSPACED

WIDTHS = range(24, 201)  # characters; longer lines are whole paragraphs
FULL = 0.8  # of the width, since letters differ in width
ENDED = re.compile(r"[.!?…:。！？：\])–—-][\"'”’»」]*$")
BROKEN = re.compile(r"\w[-‐\xad]$")
WORD = re.compile(r"\w+(?:-\w+)*")
BRACKETS = re.compile(rf"(?:{labels.BRACKET.pattern})+(?:[:.]|$)")
ITEM = re.compile(r"\(?\w{1,3}[.)]\s|[•*–-]\s")
CONJUNCTIONS = ("and", "or", "und", "oder", "ja", "tai", "sekä", "en", "och", "og", "i")
HEADING_LINES = 3
BLOCK_END = Paragraph("", "end of block")


class Break(Enum):
    NONE = auto()
    POSSIBLE = auto()  # if the line proves to be a heading
    SURE = auto()


def unwrap(
    lines: Sequence[Paragraph], pattern: str | None, *, typeset: bool = False
) -> list[Paragraph]:
    """Join wrapped lines. In `typeset` text a hyphen at the end of a line is presumed soft.

    A line that the layout would join, but which may be a heading, is left apart as `runs_on`.
    """
    lines = _single_spaced(lines)
    texts = [line.text.strip() for line in lines]
    indents = [len(line.text) - len(line.text.lstrip()) for line in lines]
    width = _width(texts)
    words: Counter[str] = Counter()
    if any(BROKEN.search(text[-2:]) for text in texts):
        words.update(WORD.findall(" ".join(texts).lower()))
    paragraphs: list[Paragraph] = []
    parts: list[str] = []
    bold, runs_on = 0, False
    for at, (before, line) in enumerate(pairwise(["", *texts, ""])):
        parted = Break.SURE
        if before and line:
            parted = _break(parts, line, width, pattern, indented=indents[at] > indents[at - 1])
        if parted is Break.NONE:
            parts[-1] = _ending(before, line, words, typeset)
            if len(parts) < HEADING_LINES and bold >= (length := sum(map(len, parts))) - 1:
                more = lines[at].bold - indents[at]
                bold = length + more if more > 0 else bold
            parts.append(line)
            continue
        if parts:
            text, starts = "".join(parts), tuple(accumulate(map(len, parts[:-1])))
            paragraphs.append(Paragraph(text, line_starts=starts, bold=bold, runs_on=runs_on))
        parts, runs_on = [line] * bool(line), parted is Break.POSSIBLE
        bold = max(lines[at].bold - indents[at], 0) if line else 0
    return paragraphs


def unwrap_blocks(lines: Sequence[Paragraph], pattern: str | None) -> list[Paragraph]:
    """Each block of a web page by itself, and then those that were parted inside a sentence."""
    paragraphs: list[Paragraph] = []
    for (ends, style), block in groupby(lines, lambda line: (line is BLOCK_END, line.style)):
        if style and not ends:
            paragraphs.append(Paragraph(" ".join(line.text.strip() for line in block), style))
        elif not ends:
            paragraphs += unwrap(list(block), pattern)
    return _rejoined(paragraphs)


def _rejoined(paragraphs: Sequence[Paragraph]) -> list[Paragraph]:
    """A paragraph runs on from one that stops inside a sentence."""
    found = list(paragraphs)
    for at, (before, each) in enumerate(pairwise(paragraphs), 1):
        if before.style or each.style or not before.text.strip() or not each.text.strip():
            continue
        unfinished = len(before.text) >= WIDTHS.start and not ENDED.search(before.text[-6:])
        last = before.text.split()[-1]
        goes_on = each.text[0].islower() or (last.islower() and len(before.text) > 60 > before.bold)
        if unfinished and goes_on and not last.endswith(";") and not ITEM.match(each.text):
            found[at] = replace(each, runs_on=True)
    return found


def _single_spaced(lines: Sequence[Paragraph]) -> Sequence[Paragraph]:
    """Without the empty line after each, where those fall inside sentences too."""
    filled = [(at, text) for at, line in enumerate(lines) if (text := line.text.strip())]
    inside = [
        second - first == 2
        for (first, before), (second, line) in pairwise(filled)
        if not ENDED.search(before[-6:]) and (line[0].islower() or UNSPACED.match(line))
    ]
    if len(inside) < 3 or sum(inside) < 0.8 * len(inside) or not _width([t for _, t in filled]):
        return lines
    spacers = {at + 1 for at, _ in filled} - {at for at, _ in filled}
    return [line for at, line in enumerate(lines) if at not in spacers]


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


def _break(
    parts: list[str], line: str, width: int | None, pattern: str | None, *, indented: bool
) -> Break:
    """What lies between the lines of a paragraph so far and the next."""
    before = parts[-1]
    if pattern is not None and headings.matched(line, pattern):
        return Break.SURE
    abbreviated = before.endswith(".") and candidates.is_abbreviation(before[:-1])
    ended = bool(ENDED.search(before[-6:])) and not BROKEN.search(before[-2:])
    full = width is not None and _is_full(before, line, width)
    if pattern is None and len(parts) < HEADING_LINES and _is_one_label(parts, line, full):
        return Break.NONE
    if ended and not (abbreviated and full):
        apart = indented or BRACKETS.fullmatch(line) or (line.isupper() and not before.isupper())
        return Break.POSSIBLE if full and not apart else Break.SURE
    if not full and width is not None and before.isupper():
        return Break.SURE
    if not full and not line[0].islower():
        # A quotation may be set narrower than the rest.
        cut_short = width is not None and 2 * len(before) > width and before[-1] != ";"
        anew = indented or line.isupper() or ITEM.match(line)
        return Break.POSSIBLE if cut_short and not anew else Break.SURE
    if line[0].islower() or (BROKEN.search(before[-2:]) and not line.split()[0].isupper()):
        return Break.NONE
    if before.isupper() != line.isupper() and (indented or (len(parts) == 1 and before.isupper())):
        return Break.POSSIBLE
    return Break.POSSIBLE if pattern is None and candidates.opening(line) else Break.NONE


def _is_one_label(parts: list[str], line: str, full: bool) -> bool:
    """Is this the rest of a heading that the lines before began?"""
    begun = "".join(parts)
    if len(begun) > candidates.MAX_HEADING_CHARS or not begun[0].isupper():
        return False
    unclosed = begun.count("(") > begun.count(")")
    if (ENDED.search(begun[-6:]) and not unclosed and begun[-1] not in ")-") or candidates.opening(
        begun
    ):
        return False
    if BRACKETS.match(line):
        both = f"{begun} {line}"
        return not (begun.isupper() and both[-1] == ")") and bool(
            candidates.opening(both) or (labels.is_name(both) and not both.endswith("."))
        )
    if not (full or unclosed or begun[-1] == "," or line[0].islower()):
        return False
    whole, own = candidates.opening(f"{begun} {line}"), candidates.opening(line)
    if not whole or whole.shape < labels.Shape.NAME:
        return False
    # A title above a heading is no part of it.
    opens_anew = own and labels.keys(own.label.position or own.name)[0] in labels.OPENERS
    return unclosed or not opens_anew


def _ending(before: str, line: str, words: Counter[str], typeset: bool) -> str:
    """`before`, ending as it must for `line` to follow."""
    if not _gap(before, line):
        return before
    if not BROKEN.search(before[-2:]) or not (after := WORD.match(line.lower())):
        return before + " "
    if before.endswith("\xad"):
        return before[:-1]
    left, right = WORD.findall(before.lower())[-1], after[0]
    if words[left + right] > words[f"{left}-{right}"]:
        return before[:-1]
    if right in CONJUNCTIONS:  # "pre- and post-war"
        return before + " "
    # Each half has been counted once already, where it stands.
    compound = words[f"{left}-{right}"] or (words[left] > 1 and words[right] > 1) or "-" in left
    soft = typeset and not compound and left[-1].isalpha() and line[0].islower()
    return before[:-1] if soft else before


def joined(paragraphs: Sequence[Paragraph]) -> Paragraph:
    """A paragraph with those that run on from it."""
    first = paragraphs[0]
    if len(paragraphs) == 1:
        return first
    texts, starts, length = [first.text], list(first.line_starts), len(first.text)
    for before, each in pairwise(paragraphs):
        length += len(gap := _gap(before.text, each.text))
        texts += gap, each.text
        starts += (length + at for at in (0, *each.line_starts))
        length += len(each.text)
    bold = length * all(each.bold >= len(each.text) for each in paragraphs)
    return replace(first, text="".join(texts), line_starts=tuple(starts), bold=bold)


def _gap(before: str, line: str) -> str:
    """What stands between two lines once they are joined."""
    return "" if UNSPACED.match(before[-1]) and UNSPACED.match(line) else " "
