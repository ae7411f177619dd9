"""Stretches that two recordings both hold: a sitting uploaded twice, or in overlapping parts."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from hashlib import blake2b

import numpy as np

from onrecord.data.passage import Match
from onrecord.data.recognition import Hypothesis
from onrecord.data.recording import Repeat
from onrecord.data.sound import RATE
from onrecord.match.letters import ranges

SPAN_WORDS = 16  # within a span, times are interpolated
SPAN_PAUSE = 2 * RATE  # no span holds a longer one
TICK = RATE // 100  # samples

LONG_RUN = 50  # words that make a repeat anywhere
EDGE_RUN = 8  # words that make one where one recording ends and the other begins
STRAY_WORDS = 8  # that the original lacks do not end a run

SPAN = np.dtype(
    [("transcript", "i8"), ("first", "i4"), ("last", "i4"), ("start", "i4"), ("end", "i4")]
)
# The words of a span that an earlier recording has, counted from its first, and whether they are
# in the span that OPENS that recording or in the one that CLOSES it.
OPENS, CLOSES = 1, 2
_SHARED = np.dtype([("first", "i4"), ("last", "i4"), ("original", "i4"), ("edge", "i4")])


def footprint(match: Match, heard: Hypothesis) -> np.ndarray:
    """Summarise a match as short spans of written words, with their times in ticks."""
    parts = [np.empty(0, SPAN)]
    for passage in match.passages:
        words, said = passage.anchors.T
        starts, ends = heard.starts[said], heard.ends[said]
        opens = np.diff(words // SPAN_WORDS, prepend=-1) != 0
        opens[1:] |= starts[1:] - ends[:-1] > SPAN_PAUSE
        closes = np.append(opens[1:], True)
        spans = np.empty(opens.sum(), SPAN)
        name = blake2b(passage.transcript.encode(errors="replace"), digest_size=8).digest()
        spans["transcript"] = int.from_bytes(name, signed=True)
        spans["first"], spans["last"] = words[opens], words[closes] + 1
        spans["start"], spans["end"] = starts[opens] // TICK, -(-ends[closes] // TICK)
        parts.append(spans)
    return np.concatenate(parts)


def find_repeats(placed: Mapping[str, np.ndarray]) -> dict[str, tuple[Repeat, ...]]:
    """Find what each recording repeats of those before it, given their footprints."""
    names, footprints = list(placed), list(placed.values())
    holders = defaultdict(list)
    for recording, spans in enumerate(footprints):
        for transcript in np.unique(spans["transcript"]).tolist():
            holders[transcript].append(recording)
    shared: dict[int, np.ndarray] = {}
    for transcript, recordings in holders.items():
        if len(recordings) > 1:
            _share(transcript, recordings, footprints, shared)
    repeats = {names[n]: tuple(_runs(footprints[n], rows, names)) for n, rows in shared.items()}
    return dict.fromkeys(names, ()) | repeats


def _share(
    transcript: int,
    recordings: list[int],
    footprints: list[np.ndarray],
    shared: dict[int, np.ndarray],
) -> None:
    """Give each word of a transcript to its first holder, and note what the others share."""
    length = max(footprints[recording]["last"].max() for recording in recordings)
    owners, edges = np.full(length, -1), np.zeros(length, np.int8)
    for recording in recordings:
        spans = footprints[recording]
        own = np.flatnonzero(spans["transcript"] == transcript)
        sizes = (spans["last"] - spans["first"])[own]
        words, numbers = ranges(spans["first"][own], sizes), np.repeat(own, sizes)
        held = owners[words] >= 0
        if held.any():
            rows = shared.setdefault(recording, np.zeros(len(spans), _SHARED))
            at, again = numbers[held], words[held]
            opens = np.diff(at, prepend=-1) != 0
            closes = np.append(opens[1:], True)
            at, first, last = at[opens], again[opens], again[closes]
            rows["first"][at] = first - spans["first"][at]
            rows["last"][at] = last + 1 - spans["first"][at]
            rows["original"][at], rows["edge"][at] = owners[first], edges[first] | edges[last]
        words, numbers = words[~held], numbers[~held]
        owners[words] = recording
        edges[words] = (numbers == 0) * OPENS | (numbers == len(spans) - 1) * CLOSES


def _runs(spans: np.ndarray, shared: np.ndarray, names: list[str]) -> Iterator[Repeat]:
    sizes = spans["last"] - spans["first"]
    before = np.cumsum(sizes) - sizes
    held = np.flatnonzero(shared["last"])
    strays = (before + shared["first"])[held[1:]] - (before + shared["last"])[held[:-1]]
    for run in np.split(held, np.flatnonzero(strays > STRAY_WORDS) + 1):
        words = (shared["last"] - shared["first"])[run].sum()
        edges = (run[0] == 0) * CLOSES | (run[-1] == len(spans) - 1) * OPENS
        dovetails = words >= EDGE_RUN and (shared["edge"][run] & edges).any()
        if words >= min(LONG_RUN, 0.8 * sizes.sum()) or dovetails:
            for part in np.split(run, np.flatnonzero(np.diff(shared["original"][run])) + 1):
                first, last = part[0], part[-1]
                start = _time(spans[first], shared["first"][first])
                end = _time(spans[last], shared["last"][last])
                yield Repeat(start, end, names[shared["original"][first]])


def _time(span: np.ndarray, word: int) -> int:
    times = int(span["start"]) * TICK, int(span["end"]) * TICK
    return round(float(np.interp(word, (0, span["last"] - span["first"]), times)))
