"""Viterbi search: the cheapest path of words through emissions, where either may have more.

A cost is in nats below the frame's best label. Costs are softened, so that a misheard word
stays in its place, and leaving out a word or passing over speech costs less than forcing it.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numba import njit

from onrecord.data.recognition import BLANK, SPACE, Emissions
from onrecord.data.sound import RATE
from onrecord.text.labels import Speller

OPENS, CLOSES = 1, 2  # flags on the first and the last state of a spelling
UNLISTED = 12.0  # the least cost of a label that is not among a frame's best few
KNEE, SLOPE = 4.0, 0.25  # where costs soften, and how much of the excess counts
PASSING = 0.7  # share of its cost that speech between words pays
INTERRUPTING = 0.01  # and more inside a sentence, so that a false start stays outside
SKIPPING = 4.2  # for each letter of a word that is left out
RELUCTANCE = 20.0  # and once for a run of them: a short word is more often mumbled than unsaid
STRETCHING = 3.0 / RATE  # for each sample inside a word, so that none spans a pause
BLOCK = 1000  # words searched at a time, which bounds memory


@dataclass(frozen=True, slots=True)
class States:
    """The CTC states of every form: its spellings side by side, a blank between two letters."""

    offsets: np.ndarray  # where each form's states start, and the last one's end
    labels: np.ndarray  # SPACE stands for a blank at which a space is expected
    flags: np.ndarray
    readings: np.ndarray  # which of the form's readings a state spells
    shortest: np.ndarray  # letters in each form's shortest spelling


def states(forms: Sequence[tuple[str, ...]], alphabet: Sequence[str]) -> States:
    speller = Speller(alphabet)
    labels: list[int] = []
    lengths, readings, counts = [], [], []
    for form in forms:
        options = [
            (number, row)
            for number, reading in enumerate(form)
            if len(form) == 1 or speller.can_say(reading)
            for spelling in speller.spellings(reading)
            if (row := _with_blanks(spelling))
        ] or [(0, [speller.unknown])]
        counts.append(len(options))
        for number, row in options:
            labels += row
            lengths.append(len(row))
            readings.append(number)
    bounds = np.cumsum([0, *lengths])
    flags = np.zeros(len(labels), np.uint8)
    flags[bounds[:-1]] |= OPENS
    flags[bounds[1:] - 1] |= CLOSES
    firsts = np.cumsum([0, *counts])
    shortest = (np.minimum.reduceat(lengths, firsts[:-1]) + 1) // 2
    return States(
        bounds[firsts], np.array(labels, np.int32), flags, np.repeat(readings, lengths), shortest
    )


def _with_blanks(spelling: list[int]) -> list[int]:
    row: list[int] = []
    for label in spelling:
        if label != SPACE:
            row += (label, BLANK)
        elif row:
            row[-1] = SPACE
    return row[:-1]


@dataclass(frozen=True, slots=True)
class Path:
    words: np.ndarray  # for each frame, its word or, between words, the next one
    states: np.ndarray  # its state in `States`, or -1 between words


def best_path(emissions: Emissions, words: np.ndarray, spelled: States) -> Path:
    total = len(emissions.starts)
    opens = np.minimum(np.searchsorted(emissions.ends, words["earliest"]), total - 1)
    closes = np.maximum(np.searchsorted(emissions.starts, words["latest"], "right"), opens + 1)
    steps = np.diff(emissions.ends, prepend=emissions.starts[:1]).astype(np.float32) * STRETCHING
    skips = SKIPPING * spelled.shortest[words["form"]]
    passing = PASSING + INTERRUPTING * (np.diff(words["sentence"], prepend=-1, append=-1) == 0)
    path = Path(np.full(total, len(words), np.int32), np.full(total, -1, np.int32))

    first = begin = 0
    while first < len(words):
        # A block runs on past its end, and keeps what it found up to a gap near that end.
        last = min(first + BLOCK + BLOCK // 20, len(words))
        end = closes[last - 1]
        if begin < end:
            owners, found = _search(
                emissions.labels[begin:end],
                emissions.scores[begin:end].astype(np.float32),
                steps[begin:end],
                len(emissions.alphabet) + 1,
                words["form"][first:last].copy(),
                opens[first:last] - begin,
                closes[first:last] - begin,
                spelled.offsets,
                spelled.labels,
                spelled.flags,
                skips[first:last],
                passing[first : last + 1],
            )
            kept = len(owners) if last == len(words) else np.searchsorted(owners, BLOCK)
            path.words[begin : begin + kept] = owners[:kept] + first
            path.states[begin : begin + kept] = found[:kept]
            begin += int(kept)
        first = last if last == len(words) else first + BLOCK
    return path


@njit(cache=True, nogil=True)
def _soft(cost: float) -> float:
    return min(cost, KNEE + SLOPE * (cost - KNEE))


@njit(cache=True, nogil=True)
def _search(
    heard: np.ndarray,
    scores: np.ndarray,
    steps: np.ndarray,
    alphabet: int,
    forms: np.ndarray,
    opens: np.ndarray,
    closes: np.ndarray,
    offsets: np.ndarray,
    labels: np.ndarray,
    flags: np.ndarray,
    skips: np.ndarray,
    passing: np.ndarray,
) -> tuple[np.ndarray, np.ndarray]:
    """Word i may use frames opens[i] to closes[i]. Its cells are a gap and then its states."""
    count, length = len(forms), len(heard)
    gaps = np.zeros(count + 1, np.int64)
    for i in range(count):
        gaps[i + 1] = gaps[i] + 1 + offsets[forms[i] + 1] - offsets[forms[i]]
    lows, highs = np.zeros(length, np.int64), np.zeros(length, np.int64)
    rows = np.zeros(length + 1, np.int64)
    low = high = 0
    for t in range(length):
        while high < count and opens[high] <= t:
            high += 1
        while low < high and closes[low] < t and t > 0:
            low += 1
        lows[t], highs[t] = low, high
        rows[t + 1] = rows[t] + gaps[high] - gaps[low] + 1

    back = np.zeros(rows[length], np.int16)  # cells moved back or, below zero, words skipped
    best = np.full(gaps[count] + 1, np.inf)
    best[0] = 0
    for i in range(highs[0]):
        best[gaps[i + 1]] = max(best[gaps[i]], RELUCTANCE) + skips[i]
    costs = np.full(alphabet, np.inf)
    for t in range(length):
        unlisted = _soft(max(scores[t, 0] - scores[t, -1], UNLISTED))
        for k in range(heard.shape[1]):
            costs[heard[t, k]] = _soft(scores[t, 0] - scores[t, k])
        blank, space = min(costs[BLANK], unlisted), min(costs[SPACE], unlisted)
        costs[BLANK], costs[SPACE] = min(blank, (blank + space) / 2), min(blank, space)
        row = rows[t] - gaps[lows[t]]

        for i in range(highs[t], lows[t] - 1, -1):  # backwards, so `best` is updated in place
            gap = gaps[i]
            if i < highs[t]:
                shift = offsets[forms[i]] - gap - 1
                for cell in range(gaps[i + 1] - 1, gap, -1):
                    state = cell + shift
                    label, cost, move = labels[state], best[cell], 0
                    if flags[state] & OPENS:
                        if best[gap] - steps[t] < cost:
                            cost, move = best[gap] - steps[t], cell - gap
                    else:
                        if best[cell - 1] < cost:
                            cost, move = best[cell - 1], 1
                        if label > SPACE and label != labels[state - 2] and best[cell - 2] < cost:
                            cost, move = best[cell - 2], 2
                    best[cell] = cost + min(costs[label], unlisted) + steps[t]
                    back[row + cell] = move
            cost, move = best[gap], 0
            if i > lows[t]:
                shift = offsets[forms[i - 1]] - gaps[i - 1] - 1
                for cell in range(gaps[i - 1] + 1, gap):
                    if flags[cell + shift] & CLOSES and best[cell] < cost:
                        cost, move = best[cell], gap - cell
            best[gap] = cost + passing[i] * costs[SPACE]
            back[row + gap] = move
        skipped, run = np.inf, 0
        for i in range(lows[t], highs[t]):
            if best[gaps[i]] + RELUCTANCE < skipped:
                skipped, run = best[gaps[i]] + RELUCTANCE, 0
            skipped, run = skipped + skips[i], run + 1
            if skipped < best[gaps[i + 1]]:
                best[gaps[i + 1]], back[row + gaps[i + 1]] = skipped, -run

        costs[BLANK] = costs[SPACE] = np.inf
        for k in range(heard.shape[1]):
            costs[heard[t, k]] = np.inf

    owners, found = np.zeros(length, np.int32), np.full(length, -1, np.int32)
    i = highs[length - 1]
    cell = gaps[i]
    for t in range(length - 1, -1, -1):
        row = rows[t] - gaps[lows[t]]
        while back[row + cell] < 0:
            i += back[row + cell]
            cell = gaps[i]
        owners[t] = i
        if cell != gaps[i]:
            found[t] = cell + offsets[forms[i]] - gaps[i] - 1
        cell -= back[row + cell]
        if cell < gaps[i]:
            i -= 1
    return owners, found
