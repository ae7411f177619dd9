"""A recording's words with the places between them, where clips may start and end."""

from collections.abc import Sequence
from itertools import pairwise
from math import exp

import numpy as np

from onrecord.cut.entries import LONGEST_ASIDE, NO_SENTENCE
from onrecord.data.sound import LEVEL_HOP, RATE
from onrecord.data.voices import Turn

LONGEST_GAP = 4 * RATE  # a longer one is applause or a recess, and belongs to no clip
HIDDEN_LETTERS = 4.5  # so few are as likely missed by the listener as not said
REACH = round(0.3 * RATE)  # the most silence that a clip holds on either side
MARGIN = round(0.1 * RATE)  # the least, where there is room: word edges are a little uncertain

Piece = tuple[int, int]  # from one place to another; place `i` lies before word `i`


class Track:
    """Answers what the clip between any two places would be like."""

    def __init__(
        self,
        words: np.ndarray,
        sentences: np.ndarray,
        *,
        length: int,
        levels: np.ndarray | None,
        turns: Sequence[Turn],
        padding: float | None,
    ) -> None:
        timed = words["start"] >= 0
        starts, ends = words["start"][timed], words["end"][timed]
        leads, tails = clip_edges(starts, ends, length, levels, padding)
        passed = np.append(0, np.cumsum(timed))  # timed words before each place
        gaps = np.concatenate([[LONGEST_GAP], starts[1:] - ends[:-1], [LONGEST_GAP]])[passed]
        turn = _nearest_turns((starts + ends) // 2, turns)
        _, voices = np.unique([*(each.voice for each in turns), ""], return_inverse=True)
        changes = np.pad(np.diff(voices[turn]) != 0, 1)[passed]
        owners = np.pad(words["sentence"], 1, constant_values=NO_SENTENCE)
        borders = owners[1:] != owners[:-1]
        # Unspoken words make several places of one pause. Only one of them need be cut.
        chosen = np.append(timed, True) & ~np.isin(passed, passed[borders]) | borders
        walls = chosen & ((gaps > LONGEST_GAP) | changes)
        walls |= np.diff(np.pad(words["remark"], 1))
        walls[[0, -1]] = True

        self.sentence: list[int] = words["sentence"].tolist()  # of each word
        self.passed: list[int] = passed.tolist()
        self.gap: list[int] = gaps.tolist()  # at each place
        self.start: list[int] = np.append(leads, length)[passed].tolist()  # of a clip from there
        self.end: list[int] = np.append(0, tails)[passed].tolist()  # of a clip up to there
        self.turn: list[int] = np.append(turn, -1)[passed].tolist()  # of the next timed word
        self.border: list[bool] = borders.tolist()  # whether a sentence starts or ends there
        self.chosen: list[bool] = chosen.tolist()
        self.doubt: list[float] = np.append(
            0, np.cumsum(-np.log(words["factor"].clip(1e-9, 1)))
        ).tolist()
        scores = np.where(words["omitted"], 1, words["score"])
        self._asides = np.append(0, np.cumsum(words["factor"] > scores)).tolist()
        self._scores: list[float] = scores.tolist()
        self._opens, self._closes = _safety(words), _safety(words[::-1])[::-1]
        self.runs = self._runs(np.flatnonzero(walls | borders).tolist(), walls.tolist(), sentences)

    def is_timed(self, first: int, last: int) -> bool:
        return self.passed[last] > self.passed[first]

    def duration(self, first: int, last: int) -> int:
        return self.end[last] - self.start[first] if self.is_timed(first, last) else 0

    def score(self, first: int, last: int) -> float:
        """The probability that the clip says exactly its text."""
        inside = exp(self.doubt[first] - self.doubt[last])
        if self._asides[first] < self._asides[last]:
            # A cut can part an extra from the neighbours whose scores count it.
            inside = min(inside, *self._scores[first:last])
        return round(inside * self._opens[first] * self._closes[last], 4)

    def _runs(self, places: list[int], walls: list[bool], sentences: np.ndarray) -> list[Piece]:
        """The longest pieces that could be one clip: one voice, and unbroken text or none."""
        rows = sentences[["transcript", "speech", "sentence"]].tolist()
        runs: list[Piece] = []
        open_end, successor = -1, None  # where the last written run ends, and what may follow it
        for first, last in pairwise(places):
            if walls[first]:
                successor = None
            if self.sentence[first] == NO_SENTENCE:
                runs.append((first, last))
                if self.duration(first, last) > LONGEST_ASIDE:
                    successor = None
                continue
            transcript, speech, sentence = row = rows[self.sentence[first]]
            if row == successor:
                if open_end < first:
                    runs.pop()  # the aside between the two
                first = runs.pop()[0]
            runs.append((first, last))
            open_end, successor = last, (transcript, speech, sentence + 1)
        return runs


def _safety(words: np.ndarray) -> list[float]:
    """At each place, the probability that the unspoken words just before it were not mumbled.

    A clip that starts there would hold them. The shorter they are, the more easily they hide.
    """
    safety, letters = [1.0] * (len(words) + 1), 0
    missing = (words["start"] < 0) & ~words["remark"] & ~words["omitted"]
    missing[:-1] &= words["sentence"][:-1] == words["sentence"][1:]
    for index in np.flatnonzero(missing[:-1]).tolist():
        own = words["char_end"][index] - words["char_start"][index]
        letters = int(own) + letters * (safety[index] < 1)
        safety[index + 1] = 1 - 0.5 ** (letters / HIDDEN_LETTERS)
    return safety


def _nearest_turns(times: np.ndarray, turns: Sequence[Turn]) -> np.ndarray:
    """The index of the turn nearest to each time, or -1 if there are no turns."""
    if not turns:
        return np.full(len(times), -1)
    return np.searchsorted([(one.end + two.start) // 2 for one, two in pairwise(turns)], times)


def clip_edges(
    starts: np.ndarray,
    ends: np.ndarray,
    length: int,
    levels: np.ndarray | None,
    padding: float | None,
) -> tuple[np.ndarray, np.ndarray]:
    """For each word, the start of a clip that begins with it and the end of one that ends with it.

    No edge lies inside a word, and no two clips overlap.
    """
    last = max(length, ends[-1]) if len(ends) else length
    opens, closes = np.append(0, ends), np.append(starts, last)  # of the pauses
    middles = (opens + closes) // 2
    middles[[0, -1]] = 0, last  # the outer pauses are not shared
    if padding is not None or levels is None or not len(levels):
        pad = MARGIN if padding is None else round(padding * RATE)
        return np.maximum(starts - pad, middles[:-1]), np.minimum(ends + pad, middles[1:])

    padded = np.pad(levels.astype(np.int16), 1, "edge")
    loudness = padded[:-2] + 2 * padded[1:-1] + padded[2:]
    margins = np.minimum(MARGIN, (closes - opens) // 3)
    earliest, latest = opens + margins, closes - margins
    shared = closes - opens <= 2 * REACH
    shared[[0, -1]] = False
    middles[shared] = _quietest(loudness, earliest[shared], latest[shared])
    return (
        _quietest(loudness, np.maximum(closes - REACH, middles)[:-1], latest[:-1]),
        _quietest(loudness, earliest[1:], np.minimum(opens + REACH, middles)[1:]),
    )


def _quietest(loudness: np.ndarray, lows: np.ndarray, highs: np.ndarray) -> np.ndarray:
    """The quietest sample of each short range; among equals, the nearest to its middle."""
    points = (lows + highs) // 2
    wide = np.flatnonzero(highs - lows >= LEVEL_HOP)
    if len(wide):
        lows, highs = lows[wide, None], highs[wide, None]
        frames = lows // LEVEL_HOP + np.arange((highs - lows).max() // LEVEL_HOP + 2)
        centres = frames * LEVEL_HOP + LEVEL_HOP // 2
        cost = loudness.take(frames, mode="clip") + abs(centres - points[wide, None]) / RATE
        cost[(centres < lows) | (centres > highs)] = np.inf
        points[wide] = centres[np.arange(len(wide)), cost.argmin(axis=1)]
    return points
