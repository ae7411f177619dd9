"""A sitting's three Whisper results: what was heard, the aligned record, and that refined."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from onrecord.data.recognition import Hypothesis
from onrecord.data.segment import Segment
from onrecord.data.sound import LEVEL_HOP, RATE, Sound
from onrecord.exports import whisper
from onrecord.exports.knesset.protocol import Protocol
from onrecord.exports.whisper import Json
from onrecord.exports.words import edges

MOST_WORDS = 25  # in a merged segment
NEAR = 0.5  # seconds; a wider gap parts two segments, and has room to move their edges
REACH = 0.4  # seconds that an edge may move


@dataclass(frozen=True, slots=True)
class Stretch:
    """The words of one segment, or of several that follow each other in a speech."""

    first: Segment
    last: Segment
    words: list[Json]


def prealigned(heard: Hypothesis, space: str) -> Iterator[Json]:
    words: list[Json] = []
    times = zip((heard.starts / RATE).tolist(), (heard.ends / RATE).tolist(), strict=True)
    for text, (start, end) in zip(heard.words, times, strict=True):
        if words and (
            start - words[-1]["end"] > NEAR
            or len(words) == MOST_WORDS
            or words[-1]["word"].endswith((".", "?", "!"))
        ):
            yield whisper.from_words(words)
            words = []
        words.append(whisper.word(space + text, start, end, None))
    if words:
        yield whisper.from_words(words)


def aligned(segments: Sequence[Segment], space: str) -> list[Stretch]:
    stretches = []
    for segment in segments:
        words = whisper.written_words(segment, space)
        if _is_wrong(segment):  # users filter this release by its probabilities
            words = [word | {"probability": 0.0} for word in words]
        if words:
            stretches.append(Stretch(segment, segment, words))
    return stretches


def refined(
    stretches: Sequence[Stretch],
    segments: Sequence[Segment],
    protocol: Protocol,
    sound: Sound | None,
) -> list[Stretch]:
    """Near neighbours merged, and the edges moved out to where no voice is active."""
    merged: list[Stretch] = []
    for stretch in stretches:
        words = [dict(word) for word in stretch.words]
        if merged and _joins(merged[-1], stretch, protocol):
            earlier = merged.pop()
            merged.append(Stretch(earlier.first, stretch.last, earlier.words + words))
        else:
            merged.append(Stretch(stretch.first, stretch.last, words))
    if sound is None or not merged:
        return merged
    # Speech that the record lacks bounds a gap too.
    said = [edges(word) for each in segments for word in each.words if word.start is not None]
    starts, ends = np.round(said, 3).T
    silence = _Silence(sound)
    for stretch in merged:
        first, last = stretch.words[0], stretch.words[-1]
        earlier = np.searchsorted(ends, first["start"] + 0.001, "right")
        later = np.searchsorted(starts, last["end"] - 0.001)
        before = ends[earlier - 1] if earlier else -REACH * 2
        after = starts[later] if later < len(starts) else sound.length / RATE + REACH * 2
        first["start"] = silence.towards(first["start"], before)
        last["end"] = silence.towards(last["end"], after)
    return merged


def _joins(one: Stretch, two: Stretch, protocol: Protocol) -> bool:
    return (
        two.words[0]["start"] - one.words[-1]["end"] <= NEAR
        and len(one.words) + len(two.words) <= MOST_WORDS
        and protocol.adjacent(one.last, two.first)
        and _is_wrong(one.last) == _is_wrong(two.first)  # a median would hide the wrong part
    )


def _is_wrong(segment: Segment) -> bool:
    return segment.meta.get("review") == "wrong"


class _Silence:
    def __init__(self, sound: Sound) -> None:
        self._levels = sound.levels.astype(float)
        for start, end in sound.speech // LEVEL_HOP:
            self._levels[start:end] = np.inf

    def towards(self, edge: float, neighbour: float) -> float:
        """The quietest moment without voice, from an edge out into the gap beside it."""
        gap = neighbour - edge
        if abs(gap) <= NEAR:
            return edge
        step = LEVEL_HOP / RATE
        times = edge + np.sign(gap) * np.arange(0, min(REACH, abs(gap) / 2), step)
        times = times[(times >= 0) & (times < (len(self._levels) - 1) * step)]
        levels = self._levels[(times / step).astype(int)]
        return round(float(times[levels.argmin()]), 3) if np.isfinite(levels).any() else edge
