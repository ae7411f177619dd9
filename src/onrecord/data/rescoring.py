"""What the second look is asked, and what it answers."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Protocol

import numpy as np

from onrecord.data.sound import RATE

WINDOW = 30 * RATE  # the most audio in a query
GAP = RATE // 5  # of silence after each of its stretches

WORD_COSTS = np.dtype(
    [
        ("opening", "f4"),  # nats by which the word's first token falls short of the best
        ("rest", "f4"),  # the same, summed over its other tokens
        ("following", "f4"),  # the same for what follows it
        ("doubt", "f4"),  # how unsure the model is of its own choice there, in nats
        ("probability", "f4"),  # the mean of its tokens' plain probabilities
    ]
)
Answers = list[list[np.ndarray]]  # for each query and each of its texts, WORD_COSTS by word


@dataclass(frozen=True, slots=True)
class Text:
    """Words with the punctuation and spaces that come before each, and after the last."""

    words: tuple[str, ...]
    marks: tuple[str, ...]


@dataclass(frozen=True, slots=True)
class Query:
    """Stretches of a recording, heard one after another, and texts that they may say."""

    stretches: tuple[tuple[int, int], ...]
    texts: tuple[Text, ...]


class Rescorer(Protocol):
    def rescore(
        self, flac: Path, queries: Sequence[Query], language: Any, progress: Callable[[float], None]
    ) -> Answers:
        """`progress` gets shares of the whole."""
