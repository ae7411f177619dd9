"""What is known of a recording before any word is heard."""

from bisect import bisect_right
from dataclasses import dataclass
from pathlib import Path

import numpy as np

MAX_HOURS = 100  # of a recording
RATE = 16_000  # samples a second
LEVEL_HOP = 160  # samples between loudness readings


@dataclass(frozen=True, slots=True)
class Clock:
    """A player's time in the original file, which counts its gaps and a late start of its audio.

    >>> Clock(((3.0, 5.0),)).played(4.0)
    9.0
    """

    shifts: tuple[tuple[float, float], ...] = ()  # from this decoded second on, it is so far ahead

    def played(self, seconds: float) -> float:
        index = bisect_right(self.shifts, seconds, key=lambda shift: shift[0])
        return seconds + self.shifts[index - 1][1] if index else seconds

    def span(self, start: float, end: float) -> tuple[float, float]:
        """For a word: it moves whole, to the side of a gap on which most of it lies."""
        middle = (start + end) / 2
        shift = self.played(middle) - middle
        return max(start + shift, 0), max(end + shift, 0)


@dataclass(frozen=True, slots=True)
class Sound:
    length: int  # samples
    speech: np.ndarray  # (n, 2) starts and ends of voice activity, in order, apart
    levels: np.ndarray  # int8 dB RMS below full scale, one for each LEVEL_HOP
    damage: tuple[str, ...] = ()  # what decoding lost or mended, as sentences
    clock: Clock | None = None  # the first release did not measure it


@dataclass(frozen=True, slots=True)
class Audio:
    """A decoded recording, ready to be listened to."""

    flac: Path
    sound: Sound
    key: str  # a digest of the input's content
