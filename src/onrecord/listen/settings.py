"""The `[listen]` section of a recipe."""

from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True, slots=True)
class ListenSettings:
    model: str | None = None  # a CTC or Whisper model, "taught", or a corpus that was taught
    encoder: str | None = None  # the Whisper model that a taught listener is built on
    second_look: str | None = None  # the Whisper model that checks doubtful clips, or "none"
    word_scores: Literal["calibrated", "whisper"] = "calibrated"
    level_floor: float | None = None  # dB RMS; None follows the recording's own level
    ngram: bool | str = False  # decode with a 3-gram model: the transcripts' own, or an ARPA file
    alpha: float = 0.5
    beta: float = 1.5
    beam: int = 100
