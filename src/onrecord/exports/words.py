"""The words of a segment, as formats that time them need them."""

from collections.abc import Iterator, Sequence
from itertools import pairwise

from onrecord.data.segment import Segment, Word


def edges(timed: Segment | Word) -> tuple[float, float]:
    assert timed.start is not None and timed.end is not None
    return timed.start, timed.end


def located(segment: Segment) -> Iterator[tuple[Word, int, int]]:
    """Each written word, and where it lies in `segment.text`."""
    end = 0
    for word in segment.words:
        if not word.text:
            continue
        if segment.char_start is None or word.char_start is None:  # a reviewer's correction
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
        if word.start is None:
            continue
        written = text == "written" and word.text
        parts = ["".join(word.text.split())] if written else word.spoken.split()
        start, end = edges(word)
        letters = sum(map(len, parts))
        for part in parts:
            stop = start + (end - start) * len(part) / letters
            yield part, start, stop, word.score
            start, letters = stop, letters - len(part)
