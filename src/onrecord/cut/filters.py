"""What a clip must be like to be kept."""

from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True, slots=True)
class Filters:
    """Limits on a clip; None sets no limit. Durations are seconds, from edge to edge."""

    min_score: float = 0.5
    max_cer: float | None = None
    cer_over: Literal["reference", "longer"] = "reference"  # what the edits are divided by
    max_speech_cer: float | None = None
    min_word_probability: float | None = None  # of the median word
    max_seconds_per_character: float | None = None
    min_duration: float | None = None
    max_duration: float = 30.0  # of every unit but the turn
    max_turn_duration: float | None = None
    padding: float | None = None  # around the words; None snaps the edges into the pauses
