"""The classes into which every second of audio and every word of a record falls."""

from onrecord.cut.reasons import REASONS
from onrecord.data.segment import Segment

# Where two recordings hold one word, the earlier of its classes counts.
CLASSES = (
    "kept",
    "silence",
    "not_in_record",
    "edited",
    "unsure",
    "too_long_or_short",
    "duplicate",
    "never_spoken",
)


def class_of(segment: Segment) -> str:
    return REASONS[segment.reason] if segment.reason else "kept"
