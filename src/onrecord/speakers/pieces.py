"""Speech in pieces of a second or so, whose edges are where a voice could change."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass

import numpy as np

from onrecord.data.alignment import Alignment
from onrecord.data.interval import Interval, split_at_pauses
from onrecord.data.sound import RATE

SpeechKey = tuple[str, int]  # a transcript's name and the number of a speech in it
Names = Mapping[SpeechKey, str | None]  # None for a role or an unknown speaker

LONGEST = 2 * RATE
PAUSE = RATE * 3 // 10  # always ends a piece
SLIP = RATE  # shorter unrecorded speech inside a sentence is the speaker's own
UNRECORDED = -1


@dataclass(frozen=True, slots=True)
class Piece:
    start: int
    end: int
    sentence: int  # in the alignment, or UNRECORDED
    speech: SpeechKey | None


def pieces(alignment: Alignment) -> list[Piece]:
    """Everything that was said, in order of time."""
    words = _words(alignment)
    if not len(words):
        return []
    starts, ends, sentences = words.T
    breaks = (starts[1:] - ends[:-1] >= PAUSE) | (np.diff(sentences) != 0)
    speeches = [
        (alignment.transcripts[transcript], speech)
        for transcript, speech in alignment.sentences[["transcript", "speech"]].tolist()
    ]

    def merit(run: Interval, places: np.ndarray, pauses: np.ndarray) -> np.ndarray:
        return pauses - abs(starts[places] - (starts[run.start] + ends[run.end - 1]) / 2) / 8

    found = []
    for first, last in split_at_pauses(starts, ends, breaks, LONGEST, merit):
        start, end, sentence = int(starts[first]), int(ends[last - 1]), int(sentences[first])
        found.append(Piece(start, end, sentence, speeches[sentence] if sentence >= 0 else None))
    return found


def _words(alignment: Alignment) -> np.ndarray:
    """(n, 3) start, end and sentence of written and unrecorded words."""
    placed = alignment.words[alignment.words["start"] >= 0]
    rows = placed[["start", "end", "sentence"]].tolist()
    owners = np.pad(placed["sentence"], 1, constant_values=UNRECORDED)
    extras = alignment.extras
    for (start, end), at in zip(
        extras[["start", "end"]].tolist(),
        placed["start"].searchsorted(extras["start"]),
        strict=True,
    ):
        slip = owners[at] == owners[at + 1] and end - start < SLIP
        owner = owners[at] if slip else UNRECORDED
        rows += [(*word, owner) for word in _heard_within(alignment, start, end)]
    return np.array(sorted(row for row in rows if row[0] < row[1]), np.int64).reshape(-1, 3)


def _heard_within(alignment: Alignment, start: int, end: int) -> Iterator[tuple[int, int]]:
    heard = alignment.heard
    first, last = heard.ends.searchsorted(start, "right"), heard.starts.searchsorted(end)
    if first >= last:
        yield from ((at, min(at + LONGEST, end)) for at in range(start, end, LONGEST))
    for i in range(first, last):
        yield max(int(heard.starts[i]), start), min(int(heard.ends[i]), end)
