"""Why a segment is not kept."""

from collections.abc import Sequence
from statistics import median

from rapidfuzz.distance import Levenshtein

from onrecord.data.segment import Word
from onrecord.settings import Filters

# Each reason, and the class under which a report counts it.
REASONS = {
    "duplicate": "duplicate",
    "not_in_record": "not_in_record",
    "never_spoken": "never_spoken",
    "edited": "edited",
    "judged_wrong": "edited",  # by a reviewer
    "unsure": "unsure",
    "high_cer": "unsure",
    "high_speech_cer": "unsure",
    "low_word_probability": "unsure",
    "too_slow": "too_long_or_short",
    "too_long": "too_long_or_short",
    "too_short": "too_long_or_short",
    "not_selected": "not_selected",
    "too_many_repeats": "not_selected",
    "speaker_has_enough": "not_selected",
}


def error_rate(written: str, heard: str, filters: Filters) -> float:
    over = max(len(written), len(heard) * (filters.cer_over == "longer"), 1)
    return Levenshtein.distance(written, heard, score_hint=31) / over


def objection(
    text: str, words: Sequence[Word], seconds: float, score: float, cer: float, filters: Filters
) -> str | None:
    """Why a clip fails the filters that look at it alone, if it does."""
    if reason := _doubt(words, score, cer, filters):
        edited = any(map(_is_edit, words))
        return "edited" if edited else reason
    if seconds > filters.max_duration:
        return "too_long"
    if seconds < (filters.min_duration or 0):
        return "too_short"
    if (pace := filters.max_seconds_per_character) is not None:
        times = [time for word in words for time in (word.start, word.end) if time is not None]
        if times[-1] - times[0] > pace * len(text):
            return "too_slow"
    return None


def _is_edit(word: Word) -> bool:
    noise = word.verdict == "unrecorded" and not word.text and word.score >= 0.5
    return word.verdict != "spoken" and not noise


def _doubt(words: Sequence[Word], score: float, cer: float, filters: Filters) -> str | None:
    if score < filters.min_score:
        return "unsure"
    if filters.max_cer is not None and cer > filters.max_cer:
        return "high_cer"
    if (least := filters.min_word_probability) is not None:
        typical = median(word.score for word in words if word.verdict != "unrecorded")
        return "low_word_probability" if typical < least else None
    return None
