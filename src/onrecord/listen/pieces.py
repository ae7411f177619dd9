"""A word-piece model's emissions as a letter model's, so that all later stages see only letters.

A text can be cut into pieces in many ways, but into letters in one. So each frame becomes as many
sub-frames as it takes to spell its likely pieces side by side, with a blank after every letter.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from onrecord.data.recognition import BLANK, Emissions
from onrecord.listen.emissions import top_labels

FAINTEST = 8.0  # nats below its frame's best, past which a piece is not spelled out
FLOOR = 1e-6  # the probability of a letter that no likely piece has there
BLOCK = 1000  # frames at a time


def has_pieces(alphabet: Sequence[str]) -> bool:
    return any(len(piece) > 1 and piece.startswith(" ") for piece in alphabet)


def by_letter(pieces: Emissions) -> Emissions:
    """Its best path spells what the pieces' best path does, in the same frames' time."""
    alphabet = list(dict.fromkeys(["", " ", *"".join(pieces.alphabet)]))
    column = {letter: label for label, letter in enumerate(alphabet)}
    lengths = np.array([2 * len(piece) for piece in pieces.alphabet])
    spellings = np.full((len(lengths), max(lengths.max(), 1)), BLANK)
    for row, piece in zip(spellings, pieces.alphabet, strict=True):
        row[: 2 * len(piece) : 2] = [column[letter] for letter in piece]

    labels, scores = _said_once(pieces), pieces.scores.astype(np.float32)
    likely = scores > scores[:, :1] - FAINTEST
    widths = np.maximum((lengths[labels] * likely).max(axis=1, initial=0), 1)
    weights = np.exp(scores) * likely

    def probabilities() -> Iterator[np.ndarray]:
        for first in range(0, len(widths), BLOCK):
            frames, places = _sub_frames(widths[first : first + BLOCK])
            frames += first
            letters = spellings[labels[frames], places[:, None]]
            # The likeliest piece for each letter, since a sum could spell a blend of two words.
            found = np.zeros((len(frames), len(alphabet)), np.float32)
            np.maximum.at(found, (np.arange(len(frames))[:, None], letters), weights[frames])
            yield found / found.sum(axis=1, keepdims=True) + FLOOR

    frames, places = _sub_frames(widths)
    begin, span = pieces.starts[frames], (pieces.ends - pieces.starts)[frames]
    starts, ends = (begin + span * (places + step) // widths[frames] for step in (0, 1))
    return replace(top_labels(alphabet, probabilities(), starts, 0), ends=ends)


def _said_once(pieces: Emissions) -> np.ndarray:
    """The labels, with a piece that lasts several frames left only in its surest one."""
    best, sure = pieces.labels[:, 0], pieces.scores[:, 0]
    opens = np.diff(best.astype(np.int64), prepend=-1) != 0
    peaks = np.lexsort((-sure, np.cumsum(opens)))[opens]
    labels = pieces.labels.copy()
    labels[1:][labels[1:] == best[:-1, None]] = BLANK
    labels[:-1][labels[:-1] == best[1:, None]] = BLANK
    labels[peaks, 0] = best[peaks]
    return labels


def _sub_frames(widths: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """For each sub-frame, its frame and its place in that frame."""
    frames = np.repeat(np.arange(len(widths)), widths)
    return frames, np.arange(len(frames)) - (np.cumsum(widths) - widths)[frames]
