"""Written words in a listener's own labels."""

import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from onrecord.data.recognition import BLANK, SPACE

OPENS, CLOSES = 1, 2  # flags on the first and the last state of a spelling


class Speller:
    def __init__(self, alphabet: Sequence[str]) -> None:
        self.labels = {piece: label for label, piece in enumerate(alphabet) if piece}
        self.clusters = sorted((p for p in self.labels if len(p) > 1), key=len, reverse=True)
        self.unknown = len(alphabet)  # a label that no frame has

    def letter(self, letter: str) -> list[int]:
        """The letter's label, or those of its parts (`é` as `e`, a Hangul syllable as jamo)."""
        if letter in self.labels:
            return [self.labels[letter]]
        return [self.labels[p] for p in unicodedata.normalize("NFKD", letter) if p in self.labels]

    def spell(self, reading: str) -> list[int]:
        try:
            return [self.labels[letter] for letter in reading]
        except KeyError:
            return [label for letter in reading for label in self.letter(letter)]

    def spellings(self, reading: str) -> list[list[int]]:
        """Letter by letter and, where the alphabet has labels such as `lj`, with those too."""
        found = [self.spell(reading)]
        for cluster in self.clusters:
            if cluster in reading:
                first, *rest = map(self.spell, reading.split(cluster))
                found.append(first + [x for part in rest for x in (self.labels[cluster], *part)])
        return found

    def can_say(self, reading: str) -> bool:
        return all(letter in self.labels for letter in reading if letter.isdigit())


@dataclass(frozen=True, slots=True)
class States:
    """The CTC states of every form: its spellings side by side, a blank between two letters."""

    offsets: np.ndarray  # where each form's states start, and the last one's end
    labels: np.ndarray  # SPACE stands for a blank at which a space is expected
    flags: np.ndarray
    readings: np.ndarray  # which of the form's readings a state spells
    shortest: np.ndarray  # letters in each form's shortest spelling


def states(forms: Sequence[tuple[str, ...]], alphabet: Sequence[str]) -> States:
    speller = Speller(alphabet)
    labels: list[int] = []
    lengths, readings, counts = [], [], []
    for form in forms:
        options = [
            (number, row)
            for number, reading in enumerate(form)
            if len(form) == 1 or speller.can_say(reading)
            for spelling in speller.spellings(reading)
            if (row := _with_blanks(spelling))
        ] or [(0, [speller.unknown])]
        counts.append(len(options))
        for number, row in options:
            labels += row
            lengths.append(len(row))
            readings.append(number)
    bounds = np.cumsum([0, *lengths])
    flags = np.zeros(len(labels), np.uint8)
    flags[bounds[:-1]] |= OPENS
    flags[bounds[1:] - 1] |= CLOSES
    firsts = np.cumsum([0, *counts])
    shortest = (np.minimum.reduceat(lengths, firsts[:-1]) + 1) // 2
    return States(
        bounds[firsts], np.array(labels, np.int32), flags, np.repeat(readings, lengths), shortest
    )


def _with_blanks(spelling: list[int]) -> list[int]:
    row: list[int] = []
    for label in spelling:
        if label != SPACE:
            row += (label, BLANK)
        elif row:
            row[-1] = SPACE
    return row[:-1]
