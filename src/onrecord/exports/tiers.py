"""A recording as annotation tools see it: intervals of whole milliseconds that never overlap."""

from dataclasses import dataclass

from onrecord.data.segment import Segment, Word, edges
from onrecord.data.sound import RATE
from onrecord.data.textgrid import apart
from onrecord.exports.export import Export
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


def utterances(export: Export, recording: str) -> tuple[list[Utterance], int]:
    """The segments, and the recording's length."""
    segments = list(export.timed(recording))
    said = [[word for word in each.words if word.start is not None] for each in segments]
    needs = [max(len(words), 1) for words in said]
    length = max(export.corpus.recordings[recording].length * 1000 // RATE, sum(needs), 1)
    spans = apart([edges(segment) for segment in segments], needs, 0, length)
    return [_utterance(*each) for each in zip(segments, said, spans, strict=True)], length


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
