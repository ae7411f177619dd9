"""When each written word was said, and whether it was."""

from dataclasses import dataclass, field
from enum import IntEnum

import numpy as np

from onrecord.data.recognition import Hypothesis


class Verdict(IntEnum):
    SPOKEN = 0
    CHANGED = 1  # something else was said in its place
    UNSPOKEN = 2
    UNRECORDED = 3  # said, but not written


PLACED_SENTENCE = np.dtype(
    [
        ("transcript", "i4"),  # in `Alignment.transcripts`
        ("sentence", "i4"),  # in that transcript's script
        ("speech", "i4"),
        ("char_start", "i4"),
        ("char_end", "i4"),
    ]
)
PLACED_WORD = np.dtype(
    [
        ("sentence", "i4"),  # in `Alignment.sentences`
        ("char_start", "i4"),
        ("char_end", "i4"),
        ("start", "i8"),  # -1 if unspoken
        ("end", "i8"),
        ("score", "f4"),
        ("verdict", "u1"),
    ]
)
PLACED_LETTER = np.dtype(
    [
        ("word", "i4"),  # in `Alignment.words`
        ("letter", "U1"),  # of what was said, folded: a number has those of its reading
        ("start", "i8"),
        ("end", "i8"),
    ]
)
EXTRA = np.dtype([("start", "i8"), ("end", "i8"), ("score", "f4"), ("hesitation", "?")])


@dataclass(frozen=True, slots=True)
class Alignment:
    """The sentences found in one recording, in order of time. Timed things never overlap.

    A word's score is the probability that it was said as written, with nothing unwritten
    said between it and its neighbours in the sentence. An extra is speech that the record lacks,
    and its score is the probability that it is harmless after all (noise, or an "uh"). So a
    stretch says exactly its text with the product of the scores of its words and of the extras
    between its sentences.

    A restored alignment says the same of the label. Its words include those that were put back,
    with the verdict UNRECORDED and an empty span of characters where they belong.
    """

    transcripts: tuple[str, ...]
    sentences: np.ndarray  # PLACED_SENTENCE; each has a timed word
    words: np.ndarray  # PLACED_WORD
    spoken: tuple[str, ...]  # for each word, the reading that the audio chose
    compared: tuple[str, ...]  # the same in the recogniser's spelling, which may have digits
    extras: np.ndarray  # EXTRA; those of the first release lack the field `hesitation`
    heard: Hypothesis
    probabilities: tuple[float, ...] = ()  # Whisper's for each word, if a recipe asked for them
    # If the words were restored: each that the label spells otherwise, with "" for one left out.
    labels: dict[int, str] | None = None
    kinds: dict[int, str] = field(default_factory=dict)  # of the disfluencies among them
    # PLACED_LETTER, in order, filling each timed word. Corpora of the first release have none.
    letters: np.ndarray = field(default_factory=lambda: np.zeros(0, PLACED_LETTER))
