"""What the reference matchers share: plain words, spans, and word times within a span."""

import json
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

from rapidfuzz.distance import Levenshtein

_WORD = re.compile(r"\w+")


@dataclass(frozen=True)
class Recognised:
    words: list[str]
    starts: list[float]
    ends: list[float]


@dataclass(frozen=True)
class Record:
    words: list[str]
    places: list[tuple[str, int, int]]  # each word's speech and characters
    turns: list[range]  # the words of each speech


class Span(NamedTuple):
    heard: range
    written: range


def read_ctm(path: Path) -> Recognised:
    rows = [line.split() for line in path.read_text("utf-8").splitlines()]
    words = ["".join(_WORD.findall(row[4].lower())) for row in rows]
    starts = [float(row[2]) for row in rows]
    return Recognised(words, starts, [float(row[2]) + float(row[3]) for row in rows])


def read_record(speeches: Iterable[dict[str, Any]]) -> Record:
    record = Record([], [], [])
    for speech in speeches:
        first = len(record.words)
        for word in _WORD.finditer(speech["text"]):
            record.words.append(word[0].lower())
            record.places.append((speech["id"], *word.span()))
        record.turns.append(range(first, len(record.words)))
    return record


def read_lines(path: Path) -> list[dict[str, Any]]:
    return [json.loads(line) for line in path.read_text("utf-8").split("\n") if line]


def text(words: Sequence[str], span: range) -> str:
    return " ".join(words[span.start : span.stop])


def cer(heard: str, written: str) -> float:
    return Levenshtein.normalized_distance(heard, written)


def segments(
    name: str, spans: Iterable[Span], heard: Recognised, record: Record
) -> Iterator[dict[str, Any]]:
    """Time the matched words, in the form that the scorer reads.

    The references force their text through the audio here. With no audio, a word takes the time
    of the heard words that edit distance puts opposite it.
    """
    timed = defaultdict(list)
    for span in spans:
        said = heard.words[span.heard.start : span.heard.stop]
        printed = record.words[span.written.start : span.written.stop]
        said_in = [n for n, word in zip(span.heard, said, strict=True) for _ in word + " "]
        printed_in = [n for n, word in zip(span.written, printed, strict=True) for _ in word + " "]
        opposite = defaultdict(list)
        printed_text, said_text = " ".join(printed), " ".join(said)
        for block in Levenshtein.opcodes(printed_text, said_text):
            if block.tag in ("equal", "replace"):
                pairs = (
                    range(block.src_start, block.src_end),
                    range(block.dest_start, block.dest_end),
                )
                for a, b in zip(*pairs, strict=False):
                    if printed_text[a] != " " and said_text[b] != " ":
                        opposite[printed_in[a]].append(said_in[b])
        for word, others in opposite.items():
            speech, first, last = record.places[word]
            start, end = heard.starts[others[0]], heard.ends[others[-1]]
            timed[speech].append(
                {"char_start": first, "char_end": last, "start": start, "end": end}
            )
    for speech, words in timed.items():
        yield {"recording": name, "speech": speech, "text": "", "words": words}
