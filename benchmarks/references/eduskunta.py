"""Eduskunta's search: a coarse sliding window, then tuned edges; nearby speeches first."""

from collections.abc import Iterator
from heapq import nsmallest
from itertools import islice

from references.words import Recognised, Record, Span, cer, text

GOOD, FALLBACK_GOOD, EXCELLENT = 0.30, 0.45, 0.05  # character error rates
REGIONS = SPEECHES = 3
MARGIN = 15  # words by which a start or a length is tuned
FORWARD_STEPS, FURTHEST_BACK = 5, 250
SEGMENT_SECONDS, PAUSE_SECONDS = (10, 20), 0.3

Found = tuple[float, range]


def match(heard: Recognised, record: Record) -> list[Span]:
    spans, at, whole = [], 0, range(len(record.words))
    for segment in _segments(heard):
        said, size = text(heard.words, segment), len(segment)
        near = _nearest(record.turns, at)
        searches = [(turn, min(max(at, turn.start), turn.stop), GOOD) for turn in near]
        for within, start, limit in [*searches, (whole, at, GOOD), (whole, 0, FALLBACK_GOOD)]:
            regions = _coarse(said, size, record.words, within, start)
            tuned = [_fine(said, size, record.words, within, region) for region in regions]
            error, written = min(tuned, key=lambda found: found[0], default=(1.0, whole))
            if error <= limit:
                spans.append(Span(segment, written))
                at = written.stop
                break
    return spans


def _nearest(turns: list[range], at: int) -> list[range]:
    return nsmallest(SPEECHES, turns, lambda turn: max(turn.start - at, at - turn.stop))


def _segments(heard: Recognised) -> Iterator[range]:
    """Stand in for WhisperX's segments: ten to twenty seconds, ended at a pause if there is one."""
    first, (shortest, longest) = 0, SEGMENT_SECONDS
    for n in range(1, len(heard.words)):
        paused = heard.starts[n] - heard.ends[n - 1] >= PAUSE_SECONDS
        if heard.ends[n] - heard.starts[first] > (shortest if paused else longest):
            yield range(first, n)
            first = n
    yield range(first, len(heard.words))


def _coarse(said: str, size: int, words: list[str], within: range, start: int) -> list[int]:
    step = max(size // 2, 1)
    forward = iter(range(start, within.stop, step))
    backward = iter(range(start - step, max(start - FURTHEST_BACK, within.start) - 1, -step))
    tried = []
    while batch := [*islice(forward, FORWARD_STEPS), *islice(backward, 1)]:
        for at in batch:
            error = cer(said, text(words, range(at, min(at + size, within.stop))))
            if error <= GOOD:
                return [at]
            tried.append((error, at))
    return [at for _, at in nsmallest(REGIONS, tried)]


def _fine(said: str, size: int, words: list[str], within: range, region: int) -> Found:
    best = 1.0, within
    for start in range(max(region - MARGIN, within.start), min(region + MARGIN + 1, within.stop)):
        for length in range(max(size - MARGIN, 1), size + MARGIN + 1):
            written = range(start, min(start + length, within.stop))
            error = cer(said, text(words, written))
            if error < best[0]:
                best = error, written
            elif best[0] < EXCELLENT:
                return best
    return best
