"""Stretches of a recording whose words are known well enough to teach from."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from rapidfuzz.distance import Levenshtein

from onrecord.data.alignment import Alignment
from onrecord.data.interval import Interval, split_at_pauses
from onrecord.data.sound import RATE

TRUSTED = 0.2  # low, or the words that are hardest to hear would never be learned
SHORTEST, LONGEST = RATE // 2, 5 * RATE
MARGIN = RATE // 5
LONG_PAUSE = RATE


@dataclass(frozen=True, slots=True)
class PseudoLabel:
    span: Interval
    text: str


def pseudo_labels(alignment: Alignment) -> Iterator[PseudoLabel]:
    """Trusted words with nothing else between them, parted at their widest pauses."""
    timed = np.flatnonzero(alignment.words["start"] >= 0)
    words = alignment.words[timed]
    starts, ends, trusted = words["start"], words["end"], words["score"] > TRUSTED
    extras = alignment.extras[alignment.extras["score"] < 0.5]
    pauses = starts[1:] - ends[:-1]
    apart = np.diff(np.searchsorted(extras["start"], starts)) > 0
    apart |= (pauses > LONG_PAUSE) | ~trusted[1:] | ~trusted[:-1] | (np.diff(timed) > 1)
    margins = np.minimum(np.concatenate([[2 * MARGIN], pauses, [2 * MARGIN]]) // 2, MARGIN)

    def merit(run: Interval, places: np.ndarray, pauses: np.ndarray) -> np.ndarray:
        return (pauses + 320) * np.minimum(places - run.start, run.end - places)

    for a, b in split_at_pauses(starts, ends, apart, LONGEST, merit):
        if trusted[a] and SHORTEST <= ends[b - 1] - starts[a] <= LONGEST:
            text = " ".join(alignment.spoken[word] for word in timed[a:b])
            yield PseudoLabel(
                Interval(int(starts[a] - margins[a]), int(ends[b - 1] + margins[b])), text
            )


def errors(alignment: Alignment) -> tuple[int, int]:
    """The edit distance between the sentences found and what was heard there, and their length."""
    heard, words = alignment.heard, alignment.words
    middles = (heard.starts + heard.ends) // 2
    distance = length = 0
    for a, b in pairwise(np.flatnonzero(np.diff(words["sentence"], prepend=-1, append=-1))):
        timed = words[a:b][words["start"][a:b] >= 0]
        first, last = np.searchsorted(middles, [timed["start"][0], timed["end"][-1]])
        written = " ".join(alignment.compared[a:b])
        distance += Levenshtein.distance(written, " ".join(heard.folded[first:last]))
        length += len(written)
    return distance, length
