"""Forcing stretches of the record, and their decoys, through Whisper."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import pairwise
from pathlib import Path

import numpy as np

from onrecord.align.chain import Chain
from onrecord.audio.clips import read_samples
from onrecord.data.interval import Interval, split_at_pauses
from onrecord.data.script import Script
from onrecord.data.sound import RATE
from onrecord.listen.whisper.forced import SURPRISE, Text, surprises
from onrecord.listen.whisper.model import whisper
from onrecord.score.synthetic_edits import Decoy
from onrecord.text import Language

WINDOW = 30 * RATE
LONGEST = 14 * RATE  # longer sentences are looked at in parts, which also packs windows well
PAUSE = RATE // 5  # between two stretches in a window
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


def look(
    model: str,
    flac: Path,
    chosen: Sequence[Stretch],
    line: Chain,
    decoys: Sequence[Decoy],
    scripts: Sequence[Script],
    language: Language,
    progress: Callable[[float], None],
) -> list[np.ndarray]:
    """A SURPRISE for each word of the chain and of each decoy; NaN where none was asked for."""
    words, marks = _as_printed(line, scripts)
    everyone = np.arange(len(words))
    versions = [Decoy(line, everyone, everyone, everyone[:0], everyone[:0]), *decoys]

    def members(version: Decoy, stretch: Stretch) -> range:
        return range(*np.searchsorted(version.slots, [stretch.first, stretch.last]))

    def text(version: Decoy, window: list[Stretch]) -> Text:
        said, before = [], [" "]
        for index in (i for stretch in window for i in members(version, stretch)):
            slot, origin = version.slots[index], version.origins[index]
            invented = version.line.forms[version.line.words["form"][index]][0]
            word = words[origin] if origin >= 0 else invented
            said.append(word if origin == slot else word.lower())
            doubled = index + 1 < len(version.slots) and version.slots[index + 1] == slot
            before.append(" " * language.spaced if doubled else marks[slot])
        return Text(said, before)

    windows = _packed(chosen)
    asked = [(partial(_audio, flac, w), [text(v, w) for v in versions]) for w in windows]
    found = [np.full(len(version.slots), np.nan, SURPRISE) for version in versions]
    answers = surprises(whisper(model), asked, language) if asked else []
    for window, answer in zip(windows, answers, strict=True):
        for version, rows, some in zip(versions, found, answer, strict=True):
            rows[[i for stretch in window for i in members(version, stretch)]] = some
        progress(1 / len(windows))
    return found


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
        length = stretch.end - stretch.start + PAUSE
        recent = range(max(len(room) - 3, 0), len(room))
        at = next((i for i in recent if room[i] >= length), len(room))
        if at == len(room):
            windows.append([])
            room.append(WINDOW)
        windows[at].append(stretch)
        room[at] -= length
    return windows


def _audio(flac: Path, window: list[Stretch]) -> np.ndarray:
    clips = [read_samples(flac, max(stretch.start, 0), stretch.end) for stretch in window]
    return np.concatenate([np.pad(clip / (clip.std() + 1e-9), (0, PAUSE)) for clip in clips])


def columns(found: np.ndarray) -> np.ndarray:
    """Surprises as features. The first is context; then come the predecessor's and its own."""
    previous = np.nan_to_num(np.roll(found["opening"] + found["rest"], 1))
    own = found["opening"], found["rest"], found["following"]
    return np.log1p(np.column_stack([found["doubt"], previous, *own]))
