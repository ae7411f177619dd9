"""A sitting's `metadata.json`."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from datetime import datetime
from statistics import median
from typing import Any

from onrecord.data.facts import fact
from onrecord.exports.whisper import Json

ABOUT_COMMITTEE = (
    *("knesset_num", "category", "committee_type", "committee_name", "main_category_name"),
    "session_number",
)


def metadata(
    session: str,
    meta: Mapping[str, Any],
    language: str,
    duration: float | None,
    segments: Sequence[Json],
) -> Json:
    """With no segments, the sitting is a skipped one and has no scores."""
    began = _beginning(meta)
    return {
        "source_type": fact(meta, "source_type") or "knesset",
        "source_id": fact(meta, "source_id") or "committee",
        "source_entry_id": session,
        **_figures(segments, duration),
        "session_id": session,
        "duration": duration,
        "title": fact(meta, "title"),
        "session_date": began and f"{began:%Y-%m-%d %H:%M:%S}",
        "language": language,
        **{key: fact(meta, key) for key in ABOUT_COMMITTEE},
        "start_date": began and f"{began:%Y-%m-%dT%H:%M}",
        "day_of_week": began and str(began.isoweekday() % 7),
        **{key: fact(meta, key) for key in ("session_type", "comments", "discussed_topics")},
    }


def _figures(segments: Sequence[Json], duration: float | None) -> Json:
    words = [word for segment in segments for word in segment["words"]]
    seconds = sum(segment["end"] - segment["start"] for segment in segments)
    return {
        "quality_score": _quality(words) if words else None,
        "per_segment_quality_scores": [
            {"start": each["start"], "end": each["end"], "probability": _quality(each["words"])}
            for each in segments
        ],
        "segments_count": len(segments) or None,
        "words_count": len(words) or None,
        "avg_words_per_segment": round(len(words) / len(segments), 4) if words else None,
        "avg_segment_duration": round(seconds / len(segments), 4) if words else None,
        "avg_words_per_minute": round(len(words) / duration * 60, 4)
        if words and duration
        else None,
    }


def _quality(words: Sequence[Json]) -> float:
    return round(median(word["probability"] for word in words), 4)


def _beginning(meta: Mapping[str, Any]) -> datetime | None:
    for key in ("session_date", "start_date", "date"):
        with suppress(ValueError):
            return datetime.fromisoformat(fact(meta, key) or "")
    return None
