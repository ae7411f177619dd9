"""A recording's text as it is read beside the player, and its map."""

import re
from bisect import bisect_right
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice, pairwise

import msgspec
import numpy as np

from onrecord.data.alignment import Alignment
from onrecord.data.segment import Segment, Word, located
from onrecord.data.sound import RATE
from onrecord.store.reader import StoredCorpus

PAGE = 120  # segments
MOST_MISSING = 12  # sentences that are printed where a recording skips them
_MAP_STEPS = 1200  # a gap shorter than one step of the map is not drawn

Place = tuple[str | None, str | None, int | None]  # transcript, speech, character


@dataclass(frozen=True, slots=True)
class Missing:
    """Consecutive sentences of the record that the recording does not hold."""

    sentences: list[tuple[str | None, str]]  # speaker and text of the first few
    count: int


@dataclass(frozen=True, slots=True)
class Stroke:
    """A run of the record that was said in one go."""

    start: float  # seconds
    end: float
    first: int  # words into the transcripts, laid end to end
    last: int


@dataclass(frozen=True, slots=True)
class Reading:
    pages: list[bytes]  # packed: as objects, a long day's words keep the garbage collector busy
    page_starts: list[float]
    before: dict[Place, Missing]
    after: dict[Place, Missing]
    strokes: list[Stroke]
    transcripts: dict[str, tuple[int, int]]  # the words that each takes on the map
    stretches: list[tuple[float, float, str]]  # of audio: kept, rejected or unrecorded

    def page_at(self, time: float) -> int:
        return max(bisect_right(self.page_starts, time) - 1, 0)

    def lines(self, page: int) -> Iterator[Segment | Missing]:
        for segment in msgspec.msgpack.decode(self.pages[page], type=list[Segment]):
            source = segment.transcript, segment.speech
            first, last = segment.meta.get("record_span") or (segment.char_start, segment.char_end)
            lines = self.before.get((*source, first)), segment, self.after.get((*source, last))
            yield from filter(None, lines)


def read_recording(corpus: StoredCorpus, name: str) -> Reading:
    alignment, step = corpus.alignment(name), corpus.recordings[name].length / _MAP_STEPS
    reading = Reading([], [], {}, {}, [], {}, [])
    _add_pages(reading, corpus.segments(name, unit="sentence", all=True), step / RATE)
    places, words = np.zeros((len(alignment.sentences), 2), int), 0
    for number, transcript in enumerate(alignment.transcripts):
        script, own = corpus.script(transcript), alignment.sentences["transcript"] == number
        placed = alignment.sentences["sentence"][own]
        bounds = np.stack([placed, placed + 1], axis=1)
        places[own] = words + np.searchsorted(script.words["sentence"], bounds)
        reading.transcripts[transcript] = words, (words := words + len(script.words))
        _add_missing(reading, corpus, transcript, script.sentences, sorted(placed.tolist()))
    reading.strokes.extend(_strokes(alignment, places, step, words / _MAP_STEPS))
    return reading


def pieces(segment: Segment) -> Iterator[tuple[str, Word | None]]:
    """A segment's text as its words and what lies between them, with the words that it lacks.

    Those were only heard, or are the record's and were taken out of the label.
    """
    spans, done, spaced = list(located(segment)), 0, ""
    starts = iter([start for _, start, _ in spans])
    following = next(starts, len(segment.text))
    for word in segment.words:
        if not word.text:
            closing = re.match(r"\S*", segment.text[done:following] if done else "")
            marks = closing[0] if closing else ""
            yield marks + " " * bool(done or spaced), None
            yield word.written or word.spoken.lower() or "…", word
            done, spaced = done + len(marks), " "
            continue
        between = segment.text[done:following]
        yield between if between[:1].isspace() else spaced + between, None
        yield word.text, word
        done, spaced, following = following + len(word.text), "", next(starts, len(segment.text))
    yield segment.text[done:], None


def _add_pages(reading: Reading, segments: Iterator[Segment], step: float) -> None:
    stretches = reading.stretches
    while (page := list(islice(segments, PAGE))) or not reading.pages:
        reading.page_starts.append((page[0].start or stretches[-1][1]) if stretches else 0.0)
        reading.pages.append(msgspec.msgpack.encode(page))
        for segment in page:
            if segment.start is None or segment.end is None:
                continue
            kind = "kept" if segment.kept else "rejected" if segment.text else "unrecorded"
            start = segment.start
            if stretches and stretches[-1][2] == kind and start - stretches[-1][1] < step:
                start = stretches.pop()[0]
            stretches.append((start, segment.end, kind))


def _add_missing(
    reading: Reading, corpus: StoredCorpus, name: str, sentences: np.ndarray, placed: list[int]
) -> None:
    speeches = corpus.transcripts[name].speeches
    for previous, following in pairwise([-1, *placed, len(sentences)] if placed else []):
        if following <= previous + 1:
            continue
        rows = sentences[previous + 1 : following][:MOST_MISSING].tolist()
        shown = [(speeches[n].speaker, speeches[n].text[start:end]) for n, start, end in rows]
        missing = Missing(shown, following - previous - 1)
        number, start, end = sentences[following if previous < 0 else previous].tolist()
        if previous < 0:
            reading.before[name, speeches[number].id, start] = missing
        else:
            reading.after[name, speeches[number].id, end] = missing


def _strokes(
    alignment: Alignment, places: np.ndarray, samples: float, words: float
) -> list[Stroke]:
    timed = alignment.words[alignment.words["start"] >= 0]
    _, firsts, counts = np.unique(timed["sentence"], return_index=True, return_counts=True)
    times = timed["start"][firsts].tolist(), timed["end"][firsts + counts - 1].tolist()
    runs: list[list[int]] = []
    for start, end, (first, last) in zip(*times, places.tolist(), strict=True):
        follows = runs and start - runs[-1][1] < samples and 0 <= first - runs[-1][3] <= words
        if follows and end - runs[-1][0] < 10 * samples:  # longer ones would hide changes of pace
            runs[-1][1], runs[-1][3] = end, last
        else:
            runs.append([start, end, first, last])
    return [Stroke(start / RATE, end / RATE, first, last) for start, end, first, last in runs]
