"""What became of each word of the records."""

from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING

import numpy as np

from onrecord.data.script import Script
from onrecord.reporting.classes import CLASSES

if TYPE_CHECKING:
    from onrecord.store.reader import StoredCorpus

Span = tuple[int, int, int, str]  # a speech's number, characters of its text, and their class

_ABSENT = len(CLASSES)  # from one recording


class Fates:
    """The class of every word: one byte each, and counted once however often it was recorded."""

    def __init__(self, corpus: "StoredCorpus") -> None:
        self._corpus = corpus
        self._classes: dict[str, np.ndarray] = {}

    def add(self, transcript: str, spans: Iterable[Span]) -> np.ndarray:
        """Take in one recording's segments. Returns its words in each class."""
        script = self._corpus.script(transcript)
        places = speech_of_words(script).astype(np.int64) << 32 | script.words["char_start"]
        classes = np.full(len(places), _ABSENT, np.uint8)
        for speech, start, end, name in spans:
            first, last = places.searchsorted([speech << 32 | start, speech << 32 | end])
            classes[first:last] = CLASSES.index(name)
        self._classes[transcript] = np.minimum(self.of(transcript, script), classes)
        return np.bincount(classes, minlength=_ABSENT + 1)[:_ABSENT]

    def of(self, transcript: str, script: Script) -> np.ndarray:
        never = np.full(len(script.words), CLASSES.index("never_spoken"), np.uint8)
        return self._classes.get(transcript, never)


def speech_of_words(script: Script) -> np.ndarray:
    return script.sentences["speech"][script.words["sentence"]]


def by_class(counts: Sequence[int] | np.ndarray) -> dict[str, int]:
    return dict(zip(CLASSES, map(int, counts), strict=True))
