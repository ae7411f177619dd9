"""What a clip must be like to be kept."""

from dataclasses import asdict, dataclass
from typing import Literal

from onrecord.errors import UsageError


@dataclass(frozen=True, slots=True)
class Filters:
    """Limits on a clip; None sets no limit. Durations are seconds, from edge to edge."""

    min_score: float = 0.65
    max_cer: float | None = None
    cer_over: Literal["reference", "longer"] = "reference"  # what the edits are divided by
    max_speech_cer: float | None = None
    min_word_probability: float | None = None  # of the median word
    max_seconds_per_character: float | None = None
    min_duration: float | None = None
    max_duration: float = 30.0  # of every unit but the turn
    max_turn_duration: float | None = None
    padding: float | None = None  # around the words; None snaps the edges into the pauses

    def __post_init__(self) -> None:
        for name, value in asdict(self).items():
            if isinstance(value, int | float) and not value >= 0:
                raise UsageError(f"{name} must be 0 or more, not {value}")
            if name in ("min_score", "min_word_probability") and (value or 0) > 1:
                raise UsageError(f"{name} is a probability from 0 to 1, not {value}")
            if name in ("max_duration", "max_turn_duration") and value == 0:
                raise UsageError(f"{name} must be more than 0")
        if self.cer_over not in ("reference", "longer"):
            raise UsageError(f"cer_over must be 'reference' or 'longer', not {self.cer_over!r}")
