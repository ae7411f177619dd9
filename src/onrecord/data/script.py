"""A transcript as words to be listened for."""

from dataclasses import dataclass

import numpy as np

SENTENCE = np.dtype([("speech", "i4"), ("char_start", "i4"), ("char_end", "i4")])
WRITTEN = np.dtype([("sentence", "i4"), ("char_start", "i4"), ("char_end", "i4"), ("form", "i4")])


@dataclass(frozen=True, slots=True)
class Script:
    """Every sentence and word of a transcript, in order, with offsets into its speech's text.

    A word excludes the punctuation around it, and `1 500 000 €` is one word. Every sentence has
    a word. A form lists the ways to say a word, folded, likeliest first: one for a plain word,
    several for a number or an abbreviation. Readings with digits, as some recognisers print
    them, come after the spoken ones.
    """

    name: str
    sentences: np.ndarray  # SENTENCE
    words: np.ndarray  # WRITTEN
    forms: tuple[tuple[str, ...], ...]
    texts: tuple[str, ...] = ()  # of the speeches
