"""Where words begin and end, more exactly than a listener can tell.

A listener marks a moment somewhere in each letter. Between the last letter of one word and the
first of the next, the edge is where the frames stop sounding like the one and start sounding like
the other, and where the spectrum changes fastest. All of that is learned from the recording
itself, a few minutes at a time, so it needs no knowledge of the language or of the listener.
"""

from itertools import pairwise
from pathlib import Path

import numpy as np

from onrecord.align.acoustics import HOP, change, lag, mfcc, sounds, whitening
from onrecord.align.realignment import realign
from onrecord.data.interval import in_order
from onrecord.data.sound import Sound

BLOCK = 1000  # words learned from together
CONTEXT = 5  # and those on either side
SEARCH = np.arange(-16, 17)  # frames around the expected edge
SHORTEST_PAUSE = 8  # frames; a shorter silence is the closure of a consonant
NARROWEST_BLANK = 15  # frames between letters that can hold a pause
LONGEST_SOUND = 30  # frames between letters that a drawn-out sound can fill
FRAME_WEIGHT = 0.2  # frames are far from independent
STRONGEST_FRAME = 8  # log likelihood ratio, so that a click decides nothing


def refine(
    flac: Path,
    sound: Sound,
    letters: np.ndarray,
    starts: np.ndarray,
    ends: np.ndarray,
    *,
    spiky: bool = True,
) -> tuple[np.ndarray, np.ndarray]:
    """Exact spans for a listener's own: in order, apart, and inside the recording.

    `letters` spells the words, in the fields `word` (an index into `starts`) and `letter`. Spans
    run from the first letter's spike to the last's or, if not `spiky`, are only roughly right.
    """
    count = len(starts)
    if not count:
        return starts, ends
    codes, bounds = _spelling(letters, count)
    edges = np.stack([starts, ends], axis=1).astype(np.int64)
    refined = []
    for first, last in pairwise(np.linspace(0, count, -(-count // BLOCK) + 1).astype(int)):
        low, high = max(first - CONTEXT, 0), min(last + CONTEXT, count)
        frames, numbers = mfcc(flac, edges[low:high].ravel())
        rows = np.arange(len(frames))
        spans = np.interp(edges[low:high] / HOP, numbers, rows)
        own, lengths = codes[bounds[low] : bounds[high]], np.diff(bounds[low : high + 1])
        if not spiky:
            spans = realign(frames, spans, np.repeat(np.arange(high - low), lengths), own)
        found = np.interp(_search(frames, spans, _outer_letters(own, lengths)), rows, numbers)
        # Both sides of a gap come from one block, so that they agree.
        taken = slice(2 * (first - low) - bool(first), 2 * (last - low) - (last < count))
        refined.append((found.ravel()[taken] * HOP).round().astype(np.int64))
    least = np.tile([0, min(HOP, sound.length // count)], count)
    ordered = in_order(np.concatenate(refined), least, sound.length, both_ways=True)
    return ordered[0::2], ordered[1::2]


def _spelling(letters: np.ndarray, count: int) -> tuple[np.ndarray, np.ndarray]:
    """All letters, with a 0 for each word that has none, and where each word starts in them."""
    bounds = np.searchsorted(letters["word"], np.arange(count + 1))
    bare = np.diff(bounds) == 0
    codes = np.insert(letters["letter"].astype(np.int64), bounds[:-1][bare], 0)
    return codes, bounds + np.append(0, np.cumsum(bare))


def _outer_letters(codes: np.ndarray, lengths: np.ndarray) -> np.ndarray:
    """Each word's first, second, second last and last letter; 0 for those that it lacks."""
    highs = np.cumsum(lengths)[:, None]
    lows = highs - lengths[:, None]
    index = np.hstack([lows, lows + 1, highs - 2, highs - 1])
    return np.where((lows <= index) & (index < highs), codes.take(index, mode="clip"), 0)


def _search(frames: np.ndarray, spans: np.ndarray, spelling: np.ndarray) -> np.ndarray:
    """The (words, 2) edges, counted like `spans` in frames."""
    first, second, second_last, last = spelling.T
    heads, tails = spans[:, 0] + 1, spans[:, 1] - 1  # inside the first and the last letter
    heads, tails = heads + lag(frames, heads, first), tails + lag(frames, tails, last)
    opening, opening_spread = sounds(frames, heads, first, second)
    closing, closing_spread = sounds(frames, tails, last, second_last)
    scale = whitening(np.concatenate([opening_spread, closing_spread]))
    quiet = _backgrounds(frames, np.append(0, tails), np.append(heads, len(frames)))
    judge = _Judge(frames, scale)

    blanks = heads[1:] - tails[:-1]
    # Beside a pause, a word starts just before its first spike but rings on after its last.
    starts = judge.edge(quiet[:-1], opening, np.append(0, tails[:-1]), heads + 2, heads - 1, 4)
    ends = judge.edge(closing, quiet[1:], tails, np.append(heads[1:], len(frames)), tails + 8, 5)
    middles, doubt = tails[:-1] + blanks / 2, 2 + blanks.clip(0) / 8
    joints = judge.edge(closing[:-1], opening[1:], tails[:-1], heads[1:], middles, doubt)
    joined = (blanks < NARROWEST_BLANK) | (starts[1:] - ends[:-1] < SHORTEST_PAUSE)
    loud = quiet[1:-1, 0] > np.quantile(frames[:, 0], [0.05, 0.7]).mean()  # nearer to speech
    joined |= loud & (blanks < LONGEST_SOUND)
    starts[1:][joined] = ends[:-1][joined] = joints[joined]
    return np.stack([starts, ends], axis=1)


def _backgrounds(frames: np.ndarray, lows: np.ndarray, highs: np.ndarray) -> np.ndarray:
    """The mean of the quieter frames in each blank."""
    counts = np.maximum(highs - lows, 1).astype(int)
    blank = np.repeat(np.arange(len(lows)), counts)
    rank = np.arange(len(blank)) - (np.cumsum(counts) - counts)[blank]
    inside = frames.take(lows.astype(int)[blank] + rank, axis=0, mode="clip")
    inside = inside[np.lexsort((inside[:, 0], blank))]
    taken = np.ceil(0.4 * counts).astype(int)
    return np.add.reduceat(inside[rank < taken[blank]], np.cumsum(taken) - taken) / taken[:, None]


class _Judge:
    """Weighs the places at which one sound could give way to another."""

    def __init__(self, frames: np.ndarray, scale: np.ndarray) -> None:
        self.scale = scale.astype(np.float32)
        self.frames = frames @ self.scale
        self.change = change(frames)

    def edge(
        self,
        before: np.ndarray,
        after: np.ndarray,
        earliest: np.ndarray,
        latest: np.ndarray,
        expected: np.ndarray,
        doubt: np.ndarray | float,
    ) -> np.ndarray:
        """The mean of each edge's places, weighted by their chances."""
        places = expected.round().astype(int)[:, None] + SEARCH
        before, after = before @ self.scale, after @ self.scale
        heard = self.frames.take(places, axis=0, mode="clip") - (before + after)[:, None] / 2
        votes = np.einsum("wpc,wc->wp", heard, before - after)
        votes = votes.clip(-STRONGEST_FRAME, STRONGEST_FRAME)
        distance = (places - expected[:, None]) / np.reshape(doubt, (-1, 1))
        merit = (
            FRAME_WEIGHT * (votes.cumsum(axis=1) - votes)
            + 2 * self.change.take(places, mode="clip")
            - 2.5 * np.log1p(distance**2 / 4)  # Student's t
            - (earliest[:, None] - places).clip(0)
            - (places - latest[:, None]).clip(0)
        )
        chances = np.exp(merit - merit.max(axis=1, keepdims=True))
        return np.average(places, axis=1, weights=chances)
