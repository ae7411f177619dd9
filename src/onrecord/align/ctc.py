"""The CTC likelihood of short texts, each over frames of its own."""

from collections.abc import Iterable

import numpy as np
from numba import njit

from onrecord.align.viterbi import UNLISTED
from onrecord.data.recognition import BLANK, SPACE, Emissions
from onrecord.text.labels import Speller


class CtcScorer:
    def __init__(self, emissions: Emissions) -> None:
        self._emissions, self._speller = emissions, Speller(emissions.alphabet)
        self._spelled: dict[str, list[int]] = {}

    def costs(self, texts: Iterable[Iterable[str]], spans: np.ndarray) -> np.ndarray:
        """Nats by which each text, over its span of frames, falls short of the best path there."""
        labels: list[int] = []
        bounds = [0]
        for words in texts:
            for word in words:
                labels += self._spelled.get(word) or self._spell(word)
            bounds.append(len(labels))
        emissions = self._emissions
        return _forward(
            emissions.labels,
            emissions.scores.view(np.uint16),
            np.arange(1 << 16, dtype=np.uint16).view(np.float16).astype(np.float32),
            len(emissions.alphabet) + 1,
            np.array(labels, np.int32),
            np.array(bounds),
            np.asarray(spans, np.int64).reshape(-1, 2),
        )

    def _spell(self, word: str) -> list[int]:
        self._spelled[word] = [
            *(self._speller.spellings(word)[-1] or [self._speller.unknown]),
            SPACE,
        ]
        return self._spelled[word]


@njit(cache=True, nogil=True, fastmath=True)
def _forward(
    heard: np.ndarray,
    scores: np.ndarray,
    floats: np.ndarray,
    alphabet: int,
    labels: np.ndarray,
    bounds: np.ndarray,
    spans: np.ndarray,
) -> np.ndarray:
    """The forward algorithm. Spaces are optional: nobody can hear where a word ends.

    `floats` gives the value of each half-precision score, which Numba cannot read itself.
    """
    costs = np.zeros(len(spans))
    table, low, high = np.zeros((0, alphabet)), 0, 0
    for text in range(len(spans)):
        first, last = spans[text]
        if first < low or last > high:  # neighbouring texts share their frames
            low, high = first, min(last + 2 * (last - first), len(heard))
            table = np.empty((high - low, alphabet))
            for t in range(low, high):
                best = floats[scores[t, 0]]
                table[t - low] = np.exp(min(floats[scores[t, -1]] - best, -UNLISTED))
                for k in range(heard.shape[1]):
                    table[t - low, heard[t, k]] = np.exp(floats[scores[t, k]] - best)

        own = labels[bounds[text] : bounds[text + 1]]
        letters = own[own != SPACE]
        between = np.zeros(len(letters) + 1, np.bool_)  # whether a space may precede each letter
        between[0], count = True, 0
        for label in own:
            between[count] |= label == SPACE
            count += label != SPACE
        blanks, spikes = np.zeros(len(letters) + 1), np.zeros(len(letters) + 1)
        blanks[0] = 1.0
        for t in range(first - low, last - low):
            blank, space = table[t, BLANK], table[t, SPACE]
            inside, outside, total = max(blank, np.sqrt(blank * space)), max(blank, space), 0.0
            for n in range(len(letters), -1, -1):  # backwards, so both are updated in place
                blanks[n] = (blanks[n] + spikes[n]) * (outside if between[n] else inside)
                if n:
                    differs = n > 1 and letters[n - 1] != letters[n - 2]
                    spikes[n] += blanks[n - 1] + spikes[n - 1] * differs
                    spikes[n] *= table[t, letters[n - 1]]
                total += blanks[n] + spikes[n]
            blanks /= total
            spikes /= total
            costs[text] -= np.log(total)
        costs[text] -= np.log(blanks[-1] + spikes[-1] + 1e-300)
        costs[text] = min(costs[text], UNLISTED * (len(letters) + last - first))
    return costs
