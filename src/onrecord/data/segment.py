"""A clip, as it is exported. Times are seconds into the recording."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

UNSPACED = "[\u0e00-\u109f\u1780-\u17ff\u3005\u3040-\u30ff\u3400-\u9fff\U00020000-\U0003ffff]"
NEEDLESS_SPACE = re.compile(f" (?<={UNSPACED} )(?={UNSPACED})")


def joined(words: Iterable[str]) -> str:
    """Words as a line, with no space added between those of Chinese, Japanese, Thai and such."""
    return NEEDLESS_SPACE.sub("", " ".join(words))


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
