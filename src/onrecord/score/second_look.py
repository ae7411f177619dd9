"""Forcing stretches of the record, and their decoys, through a second model."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from onrecord.align.chain import Chain
from onrecord.data.interval import Interval, split_at_pauses
from onrecord.data.rescoring import GAP, WINDOW, Query, Text
from onrecord.data.script import Script
from onrecord.data.sound import RATE
from onrecord.score.synthetic_edits import EditedCopy
from onrecord.text import Language

LONGEST = 14 * RATE  # longer sentences are looked at in parts, which also packs windows well
MARGIN = RATE // 5


@dataclass(frozen=True, slots=True)
class Stretch:
    first: int  # words of the chain
    last: int
    start: int
    end: int


def stretches(line: Chain, spans: np.ndarray, wanted: np.ndarray) -> list[Stretch]:
    """The parts of sentences that hold a wanted word. `spans` has each word's start and end."""
    timed = np.flatnonzero(spans[:, 0] >= 0)
    starts, ends = spans[timed].T
    pauses = np.concatenate([[2 * MARGIN], starts[1:] - ends[:-1], [2 * MARGIN]])
    margins = np.minimum(pauses // 2, MARGIN)
    breaks = np.diff(line.words["sentence"][timed])

    def merit(run: Interval, places: np.ndarray, pauses: np.ndarray) -> np.ndarray:
        return pauses * np.minimum(places - run.start, run.end - places) ** 0.5

    found = []
    for a, b in split_at_pauses(starts, ends, breaks, LONGEST, merit):
        if wanted[timed[a:b]].any():
            end = min(ends[b - 1] + margins[b], starts[a] + LONGEST + MARGIN)
            found.append(Stretch(timed[a], timed[b - 1] + 1, starts[a] - margins[a], end))
    return found


def queries(
    chosen: Sequence[Stretch],
    line: Chain,
    decoys: Sequence[EditedCopy],
    scripts: Sequence[Script],
    language: Language,
) -> tuple[list[Query], list[np.ndarray]]:
    """What to ask, and for the chain and each edited copy, its words in the order of asking."""
    words, marks = _as_printed(line, scripts)
    everyone = np.arange(len(words))
    versions = [EditedCopy(line, everyone, everyone, everyone[:0], everyone[:0]), *decoys]

    def members(version: EditedCopy, stretch: Stretch) -> range:
        return range(*np.searchsorted(version.slots, [stretch.first, stretch.last]))

    def text(version: EditedCopy, window: list[Stretch]) -> Text:
        said, before = [], [" "]
        for index in (i for stretch in window for i in members(version, stretch)):
            slot, origin = version.slots[index], version.origins[index]
            invented = version.line.forms[version.line.words["form"][index]][0]
            word = words[origin] if origin >= 0 else invented
            said.append(word if origin == slot else word.lower())
            doubled = index + 1 < len(version.slots) and version.slots[index + 1] == slot
            before.append(" " * language.spaced if doubled else marks[slot])
        return Text(tuple(said), tuple(before))

    windows = _packed(chosen)
    asked = [
        Query(tuple((int(s.start), int(s.end)) for s in w), tuple(text(v, w) for v in versions))
        for w in windows
    ]
    order = [[i for w in windows for stretch in w for i in members(v, stretch)] for v in versions]
    return asked, [np.array(words, np.int64) for words in order]


def _as_printed(line: Chain, scripts: Sequence[Script]) -> tuple[list[str], list[str]]:
    """Each word in the record's own spelling, and the punctuation and space that follow it."""
    texts = {script.name: script.texts for script in scripts}
    words, marks = [], []
    rows = line.words[["sentence", "char_start", "char_end"]].tolist()
    for (sentence, start, end), (following, resumes, _) in pairwise([*rows, (-1, 0, 0)]):
        transcript, _, speech, _, closes = line.sentences[sentence].tolist()
        text = texts[line.transcripts[transcript]][speech]
        between = text[end:resumes] if following == sentence else text[end:closes] + " "
        words.append(text[start:end])
        marks.append("".join(m for m in between if m in ".,;:?!")[:1] + " " * (between != ""))
    return words, marks


def _packed(chosen: Sequence[Stretch]) -> list[list[Stretch]]:
    """Fill windows in order of time, going back to put a short stretch where there is room."""
    windows: list[list[Stretch]] = []
    room: list[int] = []
    for stretch in chosen:
        length = stretch.end - stretch.start + GAP
        recent = range(max(len(room) - 3, 0), len(room))
        at = next((i for i in recent if room[i] >= length), len(room))
        if at == len(room):
            windows.append([])
            room.append(WINDOW)
        windows[at].append(stretch)
        room[at] -= length
    return windows


def columns(found: np.ndarray) -> np.ndarray:
    """WORD_COSTS as features. The first is context; then come the predecessor's and its own."""
    previous = np.nan_to_num(np.roll(found["opening"] + found["rest"], 1))
    own = found["opening"], found["rest"], found["following"]
    return np.log1p(np.column_stack([found["doubt"], previous, *own]))
