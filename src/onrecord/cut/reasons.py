"""Why a segment is not kept."""

from collections.abc import Callable, Sequence
from statistics import median

from rapidfuzz.distance import Levenshtein

from onrecord.cut.filters import Filters
from onrecord.data.segment import Word

# Each reason, and the class under which a report counts it.
REASONS = {
    "duplicate": "duplicate",
    "not_in_record": "not_in_record",
    "never_spoken": "never_spoken",
    "edited": "edited",
    "unsure": "unsure",
    "high_cer": "unsure",
    "high_speech_cer": "unsure",
    "low_word_probability": "unsure",
    "too_slow": "too_long_or_short",
    "too_long": "too_long_or_short",
    "too_short": "too_long_or_short",
}


def error_rate(written: str, heard: str, filters: Filters) -> float:
    over = max(len(written), len(heard) * (filters.cer_over == "longer"), 1)
    return Levenshtein.distance(written, heard, score_hint=31) / over


def doubt(
    words: Sequence[Word],
    score: float,
    cer: float,
    speech_cer: Callable[[], float],
    filters: Filters,
) -> str | None:
    """Why a clip is not trusted to say its text, if it is not."""
    if score < filters.min_score:
        reason = "unsure"
    elif filters.max_cer is not None and cer > filters.max_cer:
        reason = "high_cer"
    elif filters.max_speech_cer is not None and speech_cer() > filters.max_speech_cer:
        return "high_speech_cer"
    elif filters.min_word_probability is not None and filters.min_word_probability > median(
        word.score for word in words if word.char_start is not None
    ):
        reason = "low_word_probability"
    else:
        return None
    edited = any(word.verdict != "spoken" and word.score < 0.5 for word in words)
    return "edited" if edited else reason


def misfit(seconds: float, spoken_seconds: float, text: str, filters: Filters) -> str | None:
    """Why a clip has the wrong length, if it has."""
    if seconds > filters.max_duration:
        return "too_long"
    if seconds < (filters.min_duration or 0):
        return "too_short"
    pace = filters.max_seconds_per_character
    return "too_slow" if pace is not None and spoken_seconds > pace * len(text) else None
