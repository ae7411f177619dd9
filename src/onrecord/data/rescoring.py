"""What scoring may ask of the model that takes the second look."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple, Protocol

import numpy as np

from onrecord.data.sound import RATE

WINDOW = 30 * RATE  # the most audio that is heard at once
GAP = RATE // 5  # of silence after each stretch in a window

Window = Sequence[tuple[int, int]]  # stretches of a recording, heard one after another


class Edit(NamedTuple):
    """Words `first` up to `last` of a text were said as `words`. Either side may be empty."""

    first: int
    last: int
    words: tuple[str, ...]


class Rescored(NamedTuple):
    gains: np.ndarray  # for each edit, the nats by which it makes the text likelier
    costs: np.ndarray  # for each word, the nats by which it falls short of the model's own choice
    probabilities: np.ndarray  # for each word, the mean of its tokens'


class Encoded(Protocol):
    """One window, as the model has heard it."""

    @property
    def transcript(self) -> str:
        """The model's own, if it was asked for."""

    def rescore(
        self, words: Sequence[str], marks: Sequence[str], edits: Sequence[Edit] = ()
    ) -> Rescored:
        """Force a text, and each edit of it. `marks` is the punctuation after each word.

        An empty word ends a stretch, so that an edit can stand on either side of that end.
        """


class Rescorer(Protocol):
    def encode(
        self, flac: Path, windows: Sequence[Window], language: Any, *, transcribe: bool
    ) -> Iterator[Encoded]: ...
