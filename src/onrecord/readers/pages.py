"""What printing adds to a record: line numbers, page numbers, running heads and a word index."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import pairwise
from statistics import median

from onrecord.readers import candidates
from onrecord.readers.document import Paragraph

Page = list[Paragraph]

EDGE_LINES = 4  # at the top and at the foot of a page
RECURRING = 0.4  # of the pages; left and right pages may differ
PAGE_NUMBER = re.compile(r"\W*(?:(?:page|p|sivu|seite|str|עמוד)\W*\w?)?#(?:\s*(?:/|of|\()\s*#)?\W*")
PAGE_CHARS = (300, 10_000)
MAX_HEAD_CHARS = 120
LINE_NUMBER = re.compile(r"\s*(\d\d?)(?:\s|$)")
LEAST_LINES = 10  # on a page, for its numbers to be line numbers
REFERENCE = re.compile(r"(?<![\d:/])(\d{1,4})[:/]\d\d?(?![\d:/])")  # page and line
LEAST_REFERENCES = 20


def body(lines: Sequence[Paragraph], starts: Sequence[int] = ()) -> list[Paragraph]:
    """The lines of the text itself. Where pages start is inferred, unless `starts` tells."""
    lines, numbered = _unnumbered(_without_index(list(lines)))
    starts = [min(at, len(lines)) for at in starts] or numbered or _page_starts(lines)
    pages = [lines[a:b] for a, b in pairwise(sorted({0, *starts, len(lines)}))]
    return [line for page in _without_furniture(pages) for line in page] if starts else lines


def _unnumbered(lines: list[Paragraph]) -> tuple[list[Paragraph], list[int]]:
    """Without the numbers that court reporters print in the margin, and where they start anew."""
    runs: list[list[tuple[int, int]]] = []  # of a line and the end of its number
    expected, filled, skipped = 0, 0, 0
    for at, line in enumerate(lines):
        filled += bool(line.text.strip())
        skipped += bool(line.text.strip())
        if not (found := LINE_NUMBER.match(line.text)):
            continue
        if int(found[1]) == 1:
            runs.append([])
        elif int(found[1]) != expected or skipped > EDGE_LINES:
            continue
        runs[-1].append((at, found.end()))
        expected, skipped = int(found[1]) + 1, 0
    runs = [run for run in runs if len(run) > 1]
    longest = max(map(len, runs), default=0)
    if longest < LEAST_LINES or sum(map(len, runs)) < 0.2 * filled:
        return lines, []
    for run in runs:
        for at, end in run:
            line = lines[at]
            digits = len(line.text[:end].rstrip())
            text = " " * digits + line.text[digits:] if line.text[end:].strip() else ""
            lines[at] = replace(line, text=text)
    return lines, [run[0][0] for run in runs]


def _page_starts(lines: Sequence[Paragraph]) -> list[int]:
    """The lines that recur a page apart, with a number that counts the pages."""
    series: dict[str, list[tuple[int, int, list[int]]]] = defaultdict(list)
    chars, marks = 0, []
    for at, line in enumerate(lines):
        chars += len(text := line.text.strip())
        if len(text) < MAX_HEAD_CHARS and (numbers := re.findall(r"\d{1,6}", text)):
            form = form_of(text)
            series[" ".join(sorted(form.split()))].append((at, chars, list(map(int, numbers))))
    for form, found in series.items():
        evident = PAGE_NUMBER.fullmatch(form_of(lines[found[0][0]].text))
        if (evident and any(map(str.isalpha, form))) or _counts_pages(found):
            marks += [at for at, _, _ in found if not _is_spoken(lines[at].text)]
    # Two marks of one page are one start.
    return [b for a, b in pairwise([-EDGE_LINES * 3, *sorted(marks)]) if b - a > EDGE_LINES]


def _counts_pages(found: list[tuple[int, int, list[int]]]) -> bool:
    if len(found) < 4:
        return False
    gaps = [b[1] - a[1] for a, b in pairwise(found)]
    usual = median(gaps)
    even = sum(0.6 * usual <= gap <= 1.4 * usual for gap in gaps)
    counting = sum(sum(b[2]) - sum(a[2]) in (1, 2) for a, b in pairwise(found))
    return PAGE_CHARS[0] <= usual <= PAGE_CHARS[1] and min(even, counting) >= 0.7 * len(gaps)


def _without_furniture(pages: list[Page]) -> list[Page]:
    """Drop page numbers, and the lines that recur at the edges of pages."""
    forms = [[form for line in page if (form := form_of(line.text))] for page in pages]
    edges = Counter(form for page in forms for form in {*page[:EDGE_LINES], *page[-EDGE_LINES:]})
    inner = Counter(form for page in forms for form in page[EDGE_LINES:-EDGE_LINES])

    def is_head(text: str) -> bool:
        form = form_of(text)
        recurs = edges[form] >= max(2, RECURRING * len(pages)) and edges[form] > inner[form]
        return recurs and not _is_spoken(text)

    def trimmed(page: Page) -> Page:
        edge = [at for at, line in enumerate(page) if line.text.strip()][: EDGE_LINES + 1]
        heads = {at for at in edge[:EDGE_LINES] if is_head(page[at].text)}
        text = (
            at
            for at in edge
            if at not in heads and not PAGE_NUMBER.fullmatch(form_of(page[at].text))
        )
        first = next(text, edge[-1] if len(edge) > EDGE_LINES else len(page))
        # A stray mark may stand above a head that nearly every page has.
        hidden = {at for at in heads if edges[form_of(page[at].text)] > max(4, 0.8 * len(pages))}
        return [line for at, line in enumerate(page[first:], first) if at not in hidden]

    return [trimmed(trimmed(page)[::-1])[::-1] for page in pages]


def _is_spoken(text: str) -> bool:
    opening = candidates.opening(text.strip())
    return bool(opening and opening.mark.weight >= 0 and text.rstrip().endswith(tuple(".?!:。：")))


def form_of(text: str) -> str:
    """The same for lines that differ only in their numbers."""
    return re.sub(r"\d+", "#", " ".join(text.lower().split()))


def _without_index(lines: list[Paragraph]) -> list[Paragraph]:
    """Drop the concordance at the back: words, each with the pages and lines that have it."""
    start = max(_endings(lines), key=lambda each: each[1], default=(0, 0))[0]
    cited = [int(page) for line in lines[start:] for page in REFERENCE.findall(line.text)]
    # Times look the same, but do not go back.
    if len(cited) < LEAST_REFERENCES or sum(b < a for a, b in pairwise(cited)) < 0.1 * len(cited):
        return lines
    above = range(start - 1, max(start - 4 * EDGE_LINES, -1), -1)
    last = next((at for at in above if re.search(r"[.?!)\]]\s*$", lines[at].text)), start - 1)
    return lines[: last + 1]


def _endings(lines: Sequence[Paragraph]) -> Iterator[tuple[int, int]]:
    """For each line, by how much references outweigh words from there to the end."""
    balance = 0
    yield len(lines), 0
    for at in reversed(range(len(lines))):
        balance += 4 * len(REFERENCE.findall(lines[at].text)) - len(lines[at].text.split())
        if balance < -2000:
            return
        yield at, balance
