"""ParlaSpeech's search: word histograms, edit distance, and two rounds of filling gaps."""

from collections import Counter
from collections.abc import Iterator
from itertools import pairwise

import numpy as np
from rapidfuzz.distance import Levenshtein

from references.words import Recognised, Record, Span, cer, text

FEWEST_WORDS, MOST_WORDS, PAUSE_SECONDS = 15, 1000, 15
NEAR_BEST = 0.9  # of the best overlap
STRICT, RELAXED, LOOSE = 0.1, 0.2, 0.5  # character error rates
GAP_RATIO = 5


def match(heard: Recognised, record: Record) -> list[Span]:
    found = [_search(chunk, heard, record) for chunk in _chunks(heard, range(len(heard.words)))]
    limit = STRICT if any(error < STRICT for error, _ in found) else RELAXED
    spans = _fill([span for error, span in found if error < limit], heard, record)
    edges = [0, *(at for span in spans for at in (span.heard.start, span.heard.stop))]
    gaps = map(range, edges[::2], [*edges[1::2], len(heard.words)])
    found = [_search(chunk, heard, record) for gap in gaps for chunk in _chunks(heard, gap)]
    return _fill(spans + [span for error, span in found if error < LOOSE], heard, record)


def _chunks(heard: Recognised, within: range) -> Iterator[range]:
    first = within.start
    for n in range(first + 1, within.stop + 1):
        last = n == within.stop or n - first == MOST_WORDS
        if last or heard.starts[n] - heard.ends[n - 1] > PAUSE_SECONDS:
            if n - first >= FEWEST_WORDS:
                yield range(first, n)
            first = n


def _search(chunk: range, heard: Recognised, record: Record) -> tuple[float, Span]:
    said, size = heard.words[chunk.start : chunk.stop], len(chunk)
    overlaps = _overlaps(said, record.words)
    near = np.flatnonzero(overlaps >= NEAR_BEST * overlaps.max())
    hills = np.split(near, np.flatnonzero(np.diff(near) > 1) + 1)
    best = 1.0, Span(chunk, range(0))
    for start in (int(hill[overlaps[hill].argmax()]) for hill in hills):
        edits = Levenshtein.opcodes(said, record.words[start : start + size])
        if equal := [block for block in edits if block.tag == "equal"]:
            written = range(start + equal[0].dest_start, start + equal[-1].dest_end)
            span = Span(chunk[equal[0].src_start : equal[-1].src_end], written)
            if (error := _error(span, heard, record)) < best[0]:
                best = error, span
    return best


def _overlaps(said: list[str], words: list[str]) -> np.ndarray:
    """Count the words that each window of the record shares with a chunk."""
    wanted, shared, counts = Counter(said), 0, []
    for n, word in enumerate(words):
        if word in wanted:
            wanted[word] -= 1
            shared += wanted[word] >= 0
        if n >= len(said) and (leaving := words[n - len(said)]) in wanted:
            wanted[leaving] += 1
            shared -= wanted[leaving] > 0
        counts.append(shared)
    return np.array(counts[min(len(said), len(words)) - 1 :])


def _fill(spans: list[Span], heard: Recognised, record: Record) -> list[Span]:
    spans = sorted(spans, key=lambda span: span.heard.start)
    filled = spans[:1]
    for before, after in pairwise(spans):
        gap = Span(*(range(a.stop, b.start) for a, b in zip(before, after, strict=True)))
        shorter, longer = sorted(map(len, gap))
        if shorter and longer <= GAP_RATIO * shorter and _error(gap, heard, record) < LOOSE:
            filled.append(gap)
        filled.append(after)
    return filled


def _error(span: Span, heard: Recognised, record: Record) -> float:
    return cer(text(heard.words, span.heard), text(record.words, span.written))
