"""Where words begin and end, more exactly than a listener can tell."""

from pathlib import Path

import numpy as np

from onrecord.data.sound import RATE, Sound

JOINED = round(0.2 * RATE)  # a shorter blank between two words is no pause
BEFORE, AFTER = round(0.05 * RATE), round(0.06 * RATE)


def refine(
    flac: Path, sound: Sound, letters: np.ndarray, starts: np.ndarray, ends: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Widen each word into the blanks beside it. The spans stay in order and apart."""
    if not len(starts) or not len(letters):
        return starts, ends
    wide_starts, wide_ends = np.maximum(starts - BEFORE, 0), np.minimum(ends + AFTER, sound.length)
    joined = starts[1:] - ends[:-1] < JOINED
    wide_starts[1:][joined] = wide_ends[:-1][joined] = ((starts[1:] + ends[:-1]) // 2)[joined]
    return wide_starts, wide_ends
