"""A clip, as it is exported. Times are seconds into the recording."""

from dataclasses import dataclass
from typing import Any


@dataclass(frozen=True, slots=True)
class Word:
    """A word of the record or, with the verdict `unrecorded`, one that was only heard."""

    text: str
    spoken: str
    char_start: int | None
    char_end: int | None
    start: float | None
    end: float | None
    score: float
    verdict: str  # spoken, changed, unspoken or unrecorded


@dataclass(frozen=True, slots=True)
class Segment:
    id: str
    recording: str | None
    transcript: str | None
    speech: str | None
    speaker: str | None
    text: str
    char_start: int | None
    char_end: int | None
    spoken: str
    meta: dict[str, Any]
    start: float | None
    end: float | None
    asr: str
    cer: float | None
    score: float
    kept: bool
    reason: str | None
    voice_matches: bool | None
    words: tuple[Word, ...]
