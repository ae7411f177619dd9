"""Frames made from heard words, so that one aligner serves listeners that have no frames."""

import numpy as np

from onrecord.data.recognition import BLANK, SPACE, Emissions, Hypothesis


def frames_of(heard: Hypothesis) -> Emissions:
    """A sure frame and a blank one for each letter. Aligning to these finds the edit distance."""
    text = "".join(f"{word} " for word in heard.folded)
    points = np.frombuffer(text.encode("utf-32-le"), np.uint32)
    letters = sorted(set(text) - {" "})
    labels = np.full((2 * len(points), 1), BLANK, np.uint16)
    ranks = np.searchsorted([ord(letter) for letter in letters], points)
    labels[::2, 0] = np.where(points == ord(" "), SPACE, ranks + 2)

    lengths = np.array([len(word) for word in heard.folded], np.int64)
    word = np.repeat(np.arange(len(lengths)), lengths + 1)
    place = np.arange(len(points)) - (np.cumsum(lengths + 1) - lengths - 1)[word]

    def time(place: np.ndarray) -> np.ndarray:
        span = (heard.ends - heard.starts)[word]
        return heard.starts[word] + span * np.minimum(place, lengths[word]) // lengths[word]

    ends = np.repeat(time(place + 1), 2)
    starts = ends.copy()
    starts[::2] = time(place)
    return Emissions(("", " ", *letters), labels, np.zeros(labels.shape, np.float16), starts, ends)
