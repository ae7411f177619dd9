"""What judgements do to the segments that hold their words."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import lru_cache

from onrecord.data.segment import Segment, Word
from onrecord.review.judgements import (
    JudgedWord,
    Judgement,
    Judgements,
    is_same_clip,
    label,
    spelled,
)
from onrecord.settings import Filters

JUDGED_WRONG = "judged_wrong"  # the `reason` of a clip that review rejected
_STANDING = {"duplicate", "too_long", "too_short"}  # reasons that a right text does not answer


def honour(
    segments: Iterable[Segment], judgements: Judgements, limits: Filters | None = None
) -> Iterator[Segment]:
    """Every segment, kept or not, as review leaves it. Drop the rejected ones afterwards.

    A clip judged right overrules any doubt about its text, but not the `limits` on its length.
    """
    of = lru_cache(1)(judgements.of)
    for segment in segments:
        yield ruled(segment, of(segment.recording), limits) if segment.recording else segment


def ruled(segment: Segment, judgements: Sequence[Judgement], limits: Filters | None) -> Segment:
    """One segment, after the last of its recording's judgements that bears on it."""
    for judgement in reversed(judgements):
        if not covers(segment, judgement):
            continue
        if judgement.ruling != "wrong" and is_same_clip(segment, judgement):
            return _approve(segment, judgement, limits)
        if not judgement.finds_exact():
            reason = segment.reason if segment.reason in _STANDING else JUDGED_WRONG
            meta = segment.meta | {"review": "wrong"}
            return replace(segment, kept=False, reason=reason, score=0.0, meta=meta)
    return segment


def covers(segment: Segment, judgement: Judgement) -> bool:
    """Whether the segment holds some of the judged label, still worded as it was heard."""
    if segment.start is None or segment.end is None:
        return False
    if segment.end <= judgement.start or judgement.end <= segment.start:
        return False
    ours, theirs = label(segment), judgement.words
    same_speech = (segment.transcript, segment.speech) == (judgement.transcript, judgement.speech)
    places = {word.char_start for word in segment.words if same_speech} - {None}
    ours_spelled, theirs_spelled = spelled(ours), spelled(theirs)
    shifts = {
        here - there
        for here, word in enumerate(ours)
        for there, judged in enumerate(theirs)
        if ours_spelled[here] == theirs_spelled[there]
        and (
            (word.char_start in places and word.char_start == judged.char_start)
            or _coincide(word, judged)
        )
    }
    for shift in shifts:
        here, there = max(shift, 0), max(-shift, 0)
        shared = min(len(ours) - here, len(theirs) - there)
        # A word that only one of the two has, within the other's audio, makes another label.
        added = (*ours[:here], *ours[here + shared :])
        dropped = (*theirs[:there], *theirs[there + shared :])
        if (
            ours_spelled[here : here + shared] == theirs_spelled[there : there + shared]
            and not any(_within(word, judgement.start, judgement.end) for word in added)
            and not any(_within(word, segment.start, segment.end) for word in dropped)
            and places.isdisjoint(word.char_start for word in dropped)
        ):
            return True
    return False


def _coincide(a: Word, b: JudgedWord) -> bool:
    if a.start is None or a.end is None or b.start is None or b.end is None:
        return False
    return a.start < b.end and b.start < a.end


def _within(word: Word | JudgedWord, start: float, end: float) -> bool:
    return word.start is not None and start < (word.start + (word.end or word.start)) / 2 < end


def _approve(segment: Segment, judgement: Judgement, limits: Filters | None) -> Segment:
    reason = segment.reason if segment.reason in _STANDING else None
    if limits and not reason:  # a doubt hides a wrong length
        seconds = (segment.end or 0) - (segment.start or 0)
        if seconds > limits.max_duration:
            reason = "too_long"
        elif seconds < (limits.min_duration or 0):
            reason = "too_short"
    meta = segment.meta | {"review": judgement.ruling}
    segment = replace(segment, kept=reason is None, reason=reason, score=1.0, meta=meta)
    if judgement.correction is None:
        return segment
    from onrecord.review.corrections import corrected

    return corrected(segment, judgement.correction, judgement.said)
