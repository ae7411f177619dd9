"""Which heard words are which written words."""

from dataclasses import dataclass

import numpy as np


@dataclass(frozen=True, slots=True)
class Passage:
    """Consecutive whole sentences of one speech, found in a recording.

    The words between and around the anchors may or may not have been said: alignment decides.
    """

    transcript: str
    first: int  # words of the script, `last` excluded
    last: int
    anchors: np.ndarray  # (n >= 1, 2) int32 script word and heard word, both strictly rising


@dataclass(frozen=True, slots=True)
class Pairing:
    """How much a recording and a transcript share."""

    transcript: str
    coverage: float  # share of the recording's n-grams that the transcript has
    words: dict[str, int]  # heard words matched after each phase


@dataclass(frozen=True, slots=True)
class Match:
    """A recording's passages in order of time. No sentence and no heard word is in two."""

    passages: tuple[Passage, ...]
    pairings: tuple[Pairing, ...]
