"""Written words in a listener's own labels."""

import unicodedata
from collections.abc import Sequence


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
