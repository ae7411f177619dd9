"""Where in a pause a clip ends and the next one starts."""

import numpy as np

from onrecord.data.sound import LEVEL_HOP, RATE

REACH = round(0.3 * RATE)  # the most silence that a clip holds on either side
MARGIN = round(0.1 * RATE)  # the least, where there is room: word edges are a little uncertain


def clip_edges(
    starts: np.ndarray,
    ends: np.ndarray,
    length: int,
    levels: np.ndarray | None,
    padding: float | None,
) -> tuple[np.ndarray, np.ndarray]:
    """For each word, the start of a clip that begins with it and the end of one that ends with it.

    No edge lies inside a word, and no two clips overlap.
    """
    last = max(length, ends[-1]) if len(ends) else length
    opens, closes = np.append(0, ends), np.append(starts, last)  # of the pauses
    middles = (opens + closes) // 2
    middles[[0, -1]] = 0, last  # the outer pauses are not shared
    if padding is not None or levels is None or not len(levels):
        pad = MARGIN if padding is None else round(padding * RATE)
        return np.maximum(starts - pad, middles[:-1]), np.minimum(ends + pad, middles[1:])

    padded = np.pad(levels.astype(np.int16), 1, "edge")
    loudness = padded[:-2] + 2 * padded[1:-1] + padded[2:]
    margins = np.minimum(MARGIN, (closes - opens) // 3)
    earliest, latest = opens + margins, closes - margins
    shared = closes - opens <= 2 * REACH
    shared[[0, -1]] = False
    middles[shared] = _quietest(loudness, earliest[shared], latest[shared])
    return (
        _quietest(loudness, np.maximum(closes - REACH, middles)[:-1], latest[:-1]),
        _quietest(loudness, earliest[1:], np.minimum(opens + REACH, middles)[1:]),
    )


def _quietest(loudness: np.ndarray, lows: np.ndarray, highs: np.ndarray) -> np.ndarray:
    """The quietest sample of each short range; among equals, the nearest to its middle."""
    points = (lows + highs) // 2
    wide = np.flatnonzero(highs - lows >= LEVEL_HOP)
    if len(wide):
        lows, highs = lows[wide, None], highs[wide, None]
        frames = lows // LEVEL_HOP + np.arange((highs - lows).max() // LEVEL_HOP + 2)
        centres = frames * LEVEL_HOP + LEVEL_HOP // 2
        cost = loudness.take(frames, mode="clip") + abs(centres - points[wide, None]) / RATE
        cost[(centres < lows) | (centres > highs)] = np.inf
        points[wide] = centres[np.arange(len(wide)), cost.argmin(axis=1)]
    return points
