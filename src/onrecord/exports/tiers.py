"""A recording as annotation tools see it: intervals of whole milliseconds that never overlap."""

from bisect import bisect_left
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise
from unicodedata import category

import numpy as np

from onrecord.data.alignment import Alignment
from onrecord.data.segment import SILENT_PAUSE, Segment, Word, edges
from onrecord.data.sound import RATE
from onrecord.data.textgrid import Label, apart
from onrecord.exports.export import Export
from onrecord.system.escaping import one_line

UNKNOWN = "unknown"  # the speaker whom nobody named
NO_LETTERS = (
    "%d recordings were aligned before the times of letters were stored, so %s empty. "
    "Run the build again to add them."
)


@dataclass(frozen=True, slots=True)
class Said:
    start: int
    end: int
    text: str  # in brackets if it was only heard
    spoken: str
    verdict: str
    word: Word


@dataclass(frozen=True, slots=True)
class Utterance:
    start: int
    end: int
    speaker: str
    text: str  # in brackets if it was only heard
    verdict: str  # "kept", or why not
    words: list[Said]
    segment: Segment

    @property
    def record(self) -> str:
        """The record's text, if the clip was restored or corrected."""
        return one_line(self.segment.meta.get("record_text", ""))


def utterances(export: Export, recording: str) -> tuple[list[Utterance], int]:
    """The segments, those that another recording repeats too, and the recording's length."""
    segments = [segment for segment in export.segments(recording) if segment.start is not None]
    said = [[word for word in each.words if word.start is not None] for each in segments]
    needs = [max(len(words), 1) for words in said]
    length = max(export.corpus.recordings[recording].length * 1000 // RATE, sum(needs), 1)
    spans = apart([edges(segment) for segment in segments], needs, 0, length)
    return [_utterance(*each) for each in zip(segments, said, spans, strict=True)], length


def pauses(found: Sequence[Utterance]) -> Iterator[Label]:
    """Silences `within` a clip, `between` two of one speaker, and at a change of `turn`."""
    for each in found:
        yield from _silences(each.words, "within")
    for one, two in pairwise(found):
        kind = "between" if one.speaker == two.speaker else "turn"
        yield from _silences(one.words[-1:] + two.words[:1], kind)


def _silences(words: Sequence[Said], kind: str) -> Iterator[Label]:
    gaps = ((one.end, two.start, kind) for one, two in pairwise(words))
    return (gap for gap in gaps if gap[1] - gap[0] >= SILENT_PAUSE * 1000)


def lacks_letters(alignment: Alignment) -> bool:
    return len(alignment.words) > 0 and not len(alignment.letters)


def letters(word: Word, placed: np.ndarray) -> list[tuple[float, float, str]]:
    """A word's letters in seconds, out of `Alignment.letters`.

    There are none unless it is the word that was aligned, and not one that was put in its place.
    """
    span = [round(edge * RATE) for edge in edges(word)]
    first, last = (bisect_left(placed, edge, key=lambda row: row["start"]) for edge in span)
    own = [(start / RATE, end / RATE, text) for _, text, start, end in placed[first:last].tolist()]
    return own if _bare("".join(text for *_, text in own)) == _bare(word.spoken) else []


def _bare(spelling: str) -> str:
    """Letters are timed as they are compared: with no apostrophe or hyphen, and ß as ss."""
    return "".join(each for each in spelling.upper() if each.isupper() or category(each) == "Lo")


def _utterance(segment: Segment, words: list[Word], span: tuple[int, int]) -> Utterance:
    times = apart([edges(word) for word in words], [1] * len(words), *span)
    return Utterance(
        *span,
        speaker=one_line(segment.speaker or "") or UNKNOWN,
        text=_shown(segment.text, segment.asr),
        verdict=segment.reason or "kept",
        words=[
            Said(*own, _shown(word.text, word.spoken), one_line(word.spoken), word.verdict, word)
            for word, own in zip(words, times, strict=True)
        ],
        segment=segment,
    )


def _shown(written: str, heard: str) -> str:
    return one_line(written or f"[{heard or '…'}]")
