"""What a listener heard in a recording."""

from dataclasses import dataclass
from itertools import compress

import numpy as np

BLANK = 0  # the label of a frame that adds no letter
SPACE = 1  # the label that separates words


@dataclass(frozen=True, slots=True)
class Hypothesis:
    """Recognised words in order of time, never overlapping."""

    words: tuple[str, ...]  # as the recogniser printed them
    folded: tuple[str, ...]  # as they are compared; never empty
    starts: np.ndarray  # int64 samples
    ends: np.ndarray
    speakers: tuple[str, ...] = ()  # the recogniser's label for each word or "", if it gave any

    def only(self, wanted: np.ndarray) -> "Hypothesis":
        """The words that a mask picks."""
        words, folded, speakers = (
            tuple(compress(each, wanted.tolist()))
            for each in (self.words, self.folded, self.speakers)
        )
        return Hypothesis(words, folded, self.starts[wanted], self.ends[wanted], speakers)


@dataclass(frozen=True, slots=True)
class Emissions:
    """A CTC model's best few labels for each frame, best first. Silence has no frames."""

    alphabet: tuple[str, ...]  # folded; "" at BLANK, " " at SPACE; a word piece may start with " "
    labels: np.ndarray  # (frames, few) uint16
    scores: np.ndarray  # (frames, few) float16 log probabilities
    starts: np.ndarray  # (frames,) int64 samples
    ends: np.ndarray

    def part(self, frames: slice) -> "Emissions":
        arrays = self.labels, self.scores, self.starts, self.ends
        return Emissions(self.alphabet, *(each[frames] for each in arrays))

    def best_path(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Greedy decoding: each frame's best label, collapsed."""
        return collapse(self.labels[:, 0])


def collapse(path: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """CTC's rule: merge repeats and drop blanks. Gives labels with their first and last frames."""
    changes = np.flatnonzero(np.diff(path, prepend=BLANK, append=BLANK))
    spoken = path[changes[:-1]] != BLANK
    firsts, lasts = changes[:-1][spoken], changes[1:][spoken] - 1
    return path[firsts], firsts, lasts


@dataclass(frozen=True, slots=True)
class Recognition:
    heard: Hypothesis
    frames: Emissions | None = None
