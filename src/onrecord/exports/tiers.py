"""A recording as annotation tools see it: intervals of whole milliseconds that never overlap."""

from collections.abc import Sequence
from dataclasses import dataclass

from onrecord.data.segment import Segment, Word
from onrecord.data.sound import RATE
from onrecord.exports.job import Job
from onrecord.exports.words import edges
from onrecord.system.escaping import one_line

UNKNOWN = "unknown"  # the speaker whom nobody named


@dataclass(frozen=True, slots=True)
class Said:
    start: int
    end: int
    text: str  # in brackets if it was only heard
    spoken: str
    verdict: str


@dataclass(frozen=True, slots=True)
class Utterance:
    start: int
    end: int
    speaker: str
    text: str  # in brackets if it was only heard
    verdict: str  # "kept", or why not
    words: list[Said]
    segment: Segment


def utterances(job: Job, recording: str) -> tuple[list[Utterance], int]:
    """The segments, and the recording's length."""
    segments = list(job.timed(recording))
    said = [[word for word in each.words if word.start is not None] for each in segments]
    needs = [max(len(words), 1) for words in said]
    length = max(job.corpus.recordings[recording].length * 1000 // RATE, sum(needs), 1)
    spans = apart([edges(segment) for segment in segments], needs, 0, length)
    return [_utterance(*each) for each in zip(segments, said, spans, strict=True)], length


def apart(
    spans: Sequence[tuple[float, float]], needs: Sequence[int], low: int, high: int
) -> list[tuple[int, int]]:
    """Seconds to milliseconds within `low` to `high`, nudged until each has the length it needs."""
    found, room = [], high - sum(needs)
    for (start, end), need in zip(spans, needs, strict=True):
        first = min(max(round(start * 1000), low), room)
        room += need
        low = min(max(round(end * 1000), first + need), room)
        found.append((first, low))
    return found


def _utterance(segment: Segment, words: list[Word], span: tuple[int, int]) -> Utterance:
    times = apart([edges(word) for word in words], [1] * len(words), *span)
    return Utterance(
        *span,
        speaker=one_line(segment.speaker or "") or UNKNOWN,
        text=_shown(segment.text, segment.asr),
        verdict=segment.reason or "kept",
        words=[
            Said(*own, _shown(word.text, word.spoken), one_line(word.spoken), word.verdict)
            for word, own in zip(words, times, strict=True)
        ],
        segment=segment,
    )


def _shown(written: str, heard: str) -> str:
    return one_line(written or f"[{heard or '…'}]")
