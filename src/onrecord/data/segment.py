"""A clip, as it is exported. Times are seconds into the recording."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from math import inf
from typing import Any

UNSPACED = "[\u0e00-\u109f\u1780-\u17ff\u3005\u3040-\u30ff\u3400-\u9fff\U00020000-\U0003ffff]"
NEEDLESS_SPACE = re.compile(f" (?<={UNSPACED} )(?={UNSPACED})")
SILENT_PAUSE = 0.25  # seconds; a shorter gap may be the closure of a stop


def joined(words: Iterable[str]) -> str:
    """Words as a line, with no space added between those of Chinese, Japanese, Thai and such."""
    return NEEDLESS_SPACE.sub("", " ".join(words))


@dataclass(frozen=True, slots=True)
class Word:
    """A word of the record or, with the verdict `unrecorded`, one that was only heard."""

    text: str  # as it stands in the label; "" if the label lacks it
    spoken: str
    char_start: int | None
    char_end: int | None
    start: float | None
    end: float | None
    score: float
    verdict: str  # spoken, changed, unspoken or unrecorded
    kind: str | None = None  # hesitation, repetition or fragment
    written: str | None = None  # the record's word where it is not `text`; "" if it has none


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

    @property
    def duration(self) -> float:
        """Seconds; 0 for text that was never spoken."""
        return 0.0 if self.start is None or self.end is None else round(self.end - self.start, 7)

    @property
    def speech_rate(self) -> float | None:
        """Letters said in a second, from the first word to the last."""
        return _rate(self.words, longest_pause=inf)

    @property
    def articulation_rate(self) -> float | None:
        """The same, less the time of pauses, be they silent or filled."""
        return _rate(self.words, longest_pause=SILENT_PAUSE)


def _rate(words: Sequence[Word], longest_pause: float) -> float | None:
    said = [word for word in words if word.start is not None and word.kind != "hesitation"]
    spans = [edges(word) for word in said]
    gaps = (start - end for (_, end), (start, _) in pairwise(spans))
    seconds = sum(end - start for start, end in spans) + sum(g for g in gaps if g < longest_pause)
    letters = sum(letter.isalnum() for word in said for letter in word.spoken)
    return round(letters / seconds, 2) if letters and seconds > 0 else None


def as_recorded(segment: Segment) -> Segment:
    """The same clip with the record's own text, where it was restored or corrected."""
    if "record_text" not in segment.meta:
        return segment
    meta = dict(segment.meta)
    text, (start, end) = meta.pop("record_text"), meta.pop("record_span")
    words = tuple(
        word if word.written is None else replace(word, text=word.written, written=None)
        for word in segment.words
    )
    return replace(segment, text=text, char_start=start, char_end=end, meta=meta, words=words)


def edges(timed: Segment | Word) -> tuple[float, float]:
    assert timed.start is not None and timed.end is not None
    return timed.start, timed.end


def located(segment: Segment) -> Iterator[tuple[Word, int, int]]:
    """Each written word, and where it lies in `segment.text`."""
    end = 0
    for word in segment.words:
        if not word.text:
            continue
        if segment.char_start is None or word.char_start is None:  # restored or corrected
            start = max(segment.text.find(word.text, end), end)
        else:
            start = word.char_start - segment.char_start
        end = start + len(word.text)
        yield word, start, end


def pieces(segment: Segment) -> list[tuple[Word, str]]:
    """The whole text, shared among its words: each gets its punctuation and the space before it."""
    text, words = segment.text, list(located(segment))
    cuts = [0]
    for (_, _, end), (_, start, _) in pairwise(words):
        space = next((at for at in range(start - 1, end - 1, -1) if text[at].isspace()), start)
        cuts.append(space)
    spans = pairwise([*cuts, len(text)])
    return [(word, text[a:b]) for (word, _, _), (a, b) in zip(words, spans, strict=False)]


def placed(words: Sequence[Word], start: float) -> list[tuple[float, float]]:
    """Times for every word: one that was never said takes no time, where it would have been."""
    now = next((word.start for word in words if word.start is not None), start)
    times = []
    for word in words:
        times.append((now, now) if word.start is None else edges(word))
        now = times[-1][1]
    return times


def tokens(segment: Segment, text: str) -> Iterator[tuple[str, float, float, float]]:
    """The said words without inner spaces, each with its start, end and score.

    The words of a spoken number share its time by their lengths.
    """
    for word in segment.words:
        if word.start is None or (text == "record" and segment.text and not word.text):
            continue
        written = text != "spoken" and word.text
        parts = ["".join(word.text.split())] if written else word.spoken.split()
        start, end = edges(word)
        letters = sum(map(len, parts))
        for part in parts:
            stop = start + (end - start) * len(part) / letters
            yield part, start, stop, word.score
            start, letters = stop, letters - len(part)
