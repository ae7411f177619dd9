"""The Knesset corpus's anchors: letter histograms, compared near the expected position.

It assumes that the record is the whole recording, in order.
"""

from itertools import pairwise

import numpy as np

from references.words import Recognised, Record, Span

WINDOW, HOP = 100, 50  # characters
LEAST_COSINE, DEVIATIONS = 0.7, 2
REACH = 20  # windows either side of the expected one; the description gives no figure
SEGMENT = 200  # written words handed to alignment at a time; nor for this


def match(heard: Recognised, record: Record) -> list[Span]:
    alphabet = np.unique(_points("".join(heard.words + record.words)))
    said, said_words = _fingerprints(heard.words, alphabet)
    printed, printed_words = _fingerprints(record.words, alphabet)
    rng = np.random.default_rng(0)
    unrelated = np.sum(rng.choice(said, 1000) * rng.choice(printed, 1000), axis=1)
    threshold = max(unrelated.mean() + DEVIATIONS * unrelated.std(), LEAST_COSINE)

    anchors = [(0, 0)]
    for window, fingerprint in enumerate(printed):
        last_window, last = anchors[-1]
        low = max(last + window - last_window - REACH, 0)
        cosines = said[low : low + 2 * REACH + 1] @ fingerprint
        if len(cosines) and cosines.max() >= threshold and low + cosines.argmax() > last:
            anchors.append((window, low + int(cosines.argmax())))
    windows, places = np.array(anchors).T
    cuts = [*range(0, printed_words[windows[-1]], SEGMENT), printed_words[windows[-1]]]
    at = np.interp(cuts, printed_words[windows], said_words[places]).astype(int).tolist()
    return [Span(range(*a), range(*b)) for a, b in zip(pairwise(at), pairwise(cuts), strict=True)]


def _points(text: str) -> np.ndarray:
    return np.frombuffer(text.encode("utf-32-le"), np.uint32)


def _fingerprints(words: list[str], alphabet: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Give each window's unit histogram of letters, and its first word."""
    points = _points(" ".join(words))
    starts = np.arange(0, max(len(points) - WINDOW, 0) + 1, HOP)
    spaces = points == ord(" ")
    letters = np.where(spaces, len(alphabet), np.searchsorted(alphabet, points))
    counts = [np.bincount(letters[n : n + WINDOW], minlength=len(alphabet) + 1) for n in starts]
    histograms = np.array(counts)[:, :-1]
    return histograms / np.linalg.norm(histograms, axis=1)[:, None], np.cumsum(spaces)[starts]
