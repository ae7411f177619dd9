"""From a CTC model's probabilities to stored emissions and recognised words."""

from collections.abc import Iterable, Sequence

import numpy as np

from onrecord.data.recognition import Emissions, Hypothesis
from onrecord.data.sound import RATE
from onrecord.listen.recognised import heard_from
from onrecord.text import Language

FEW = 16  # labels kept for each frame
LONGEST_HUSH = RATE // 2  # inside a word


def top_labels(
    alphabet: Sequence[str], pieces: Iterable[np.ndarray], starts: np.ndarray, hop: int
) -> Emissions:
    """Keep the best labels of `pieces`, which are probabilities shaped (frames, alphabet)."""
    few = min(FEW, len(alphabet))
    labels = np.empty((len(starts), few), np.uint16)
    scores = np.empty((len(starts), few), np.float16)
    at = 0
    for piece in pieces:
        best = np.argpartition(-piece, few - 1, axis=1)[:, :few]
        order = np.argsort(-np.take_along_axis(piece, best, 1), axis=1)
        best = np.take_along_axis(best, order, 1)
        labels[at : at + len(piece)] = best
        scores[at : at + len(piece)] = np.log(np.take_along_axis(piece, best, 1) + 1e-12)
        at += len(piece)
    return Emissions(tuple(alphabet), labels, scores, starts, starts + hop)


def greedy_decode(emissions: Emissions, language: Language) -> Hypothesis:
    """The words spelled by each frame's best label."""
    labels, firsts, lasts = emissions.best_path()
    words: list[str] = []
    starts: list[int] = []
    ends: list[int] = []
    apart = True
    runs = labels.tolist(), emissions.starts[firsts].tolist(), emissions.ends[lasts].tolist()
    for label, start, end in zip(*runs, strict=True):
        piece = emissions.alphabet[label]
        apart = apart or piece.startswith(" ")
        if not piece.strip():
            continue
        if apart or not language.spaced or start - ends[-1] > LONGEST_HUSH:
            words.append(piece.strip())
            starts.append(start)
            ends.append(end)
        else:
            words[-1] += piece
            ends[-1] = end
        apart = False
    return heard_from(words, np.array(starts, np.int64), np.array(ends, np.int64), language)
