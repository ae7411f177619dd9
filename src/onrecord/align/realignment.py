"""Finding the letters of words whose times are only rough, such as those of Whisper's decoder.

The letters start out spread evenly over their words. Then, in turn, their sounds are learned
from where they lie and they move to where those sounds fit best.
"""

import numpy as np
from numba import njit

from onrecord.align.acoustics import change, lag, means, whitening
from onrecord.data.interval import in_order

ROUNDS = 5
PARTS = 3  # of a letter, a frame or more each
STRAY = 30  # frames that a letter may lie outside its word's rough span
PULL = 0.15  # back towards that span, in nats for each frame at each frame's distance
PAUSE = 20.0  # nats for opening one
CHANGE_WEIGHT = 3.0
TRUST = 30  # frames at which a part's own mean counts as much as its letter's
SILENT = 0.15  # the share of frames first taken for silence


def realign(
    frames: np.ndarray, spans: np.ndarray, words: np.ndarray, letters: np.ndarray
) -> np.ndarray:
    """Closer (words, 2) spans, in frames. `words` holds each letter's word; every word has one."""
    counts = np.bincount(words)
    if PARTS * len(letters) + 2 > len(frames):  # far more letters than anyone could say
        return spans
    rank = np.arange(len(words)) - (np.cumsum(counts) - counts)[words]
    pace = (np.diff(spans)[:, 0] / counts)[words]
    spans = spans + lag(frames, spans[words, 0] + pace * (rank + 0.5), letters)

    # The states are a pause, the parts of a word's letters, a pause, and so on.
    pauses = np.append(0, np.cumsum(PARTS * counts + 1))
    silent = np.zeros(pauses[-1] + 1, bool)
    silent[pauses] = True
    letter, part = np.divmod(np.arange(PARTS * len(letters)), PARTS)
    evenly, homes = np.empty(len(silent)), np.empty((len(silent), 2))
    evenly[silent] = np.append(0, spans[:, 1])
    evenly[~silent] = spans[words[letter], 0] + pace[letter] * (rank[letter] + part / PARTS)
    homes[silent] = np.column_stack(
        [np.append(0, spans[:, 0]), np.append(spans[:, 1], len(frames))]
    )
    homes[~silent] = spans[words[letter]]
    entries, lows, highs = _room(evenly, homes, silent, len(frames))

    before = np.where(rank > 0, np.roll(letters, 1), 0)[letter]
    after = np.where(rank < counts[words] - 1, np.roll(letters, -1), 0)[letter]
    own = letters[letter] * PARTS + part
    kinds = [letters[letter], own, own << 32 | np.where(2 * part < PARTS, before, after)]

    path = np.searchsorted(entries, np.arange(len(frames)), "right") - 1
    path[frames[:, 0] < np.quantile(frames[:, 0], SILENT)] = 0
    rewards = CHANGE_WEIGHT * change(frames)
    frames = np.hstack([frames, np.roll(frames, -2, axis=0) - np.roll(frames, 2, axis=0)])
    for _ in range(ROUNDS):
        sums = np.stack([np.bincount(path, column, len(silent)) for column in frames.T], axis=1)
        lengths = np.bincount(path, minlength=len(silent))
        expected = np.empty_like(sums)
        expected[silent] = sums[silent].sum(axis=0) / lengths[silent].sum()
        # No part learns from its own frames, or it would stay wherever it began.
        expected[~silent] = means(sums[~silent], lengths[~silent], kinds, TRUST, others=True)
        scale = whitening((frames - expected[path])[~silent[path]])
        heard, expected = (frames @ scale).astype("f4"), (expected @ scale).astype("f4")
        path = _best_path(heard, expected, silent, homes, lows, highs, rewards)
    return np.searchsorted(path, np.column_stack([pauses[:-1] + 1, pauses[1:]])).astype(float)


def _room(
    evenly: np.ndarray, homes: np.ndarray, silent: np.ndarray, length: int
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """One possible frame for entering each state, and the frames that each state may take."""
    least = (~silent).astype(int)
    least[[0, -1]] = 1
    entries = in_order(evenly.round().astype(int), np.append(0, least[:-1]), length - 1)
    lows = np.minimum(homes[:, 0] - STRAY, entries).clip(0).astype(int)
    highs = np.maximum(homes[:, 1] + STRAY, np.append(entries[1:], length)).clip(0, length)
    lows = np.minimum.accumulate(lows[::-1])[::-1].copy()
    return entries, lows, np.maximum.accumulate(highs.astype(int))


@njit(cache=True, nogil=True, fastmath={"reassoc", "contract"})
def _best_path(
    frames: np.ndarray,
    expected: np.ndarray,
    silent: np.ndarray,
    homes: np.ndarray,
    lows: np.ndarray,
    highs: np.ndarray,
    rewards: np.ndarray,
) -> np.ndarray:
    """The state of each frame. States come in order, and only a pause may be passed over."""
    states = len(lows)
    rows = np.cumsum(highs - lows) - highs  # where frame 0 of each state would lie in `steps`
    steps = np.zeros(rows[-1] + highs[-1], np.int8)
    merit = np.full(states, -np.inf)
    merit[0] = 0
    first = last = 0
    for time in range(len(frames)):
        expired = first
        while highs[first] <= time:
            first += 1
        while last < states and lows[last] <= time:
            last += 1
        for state in range(last - 1, first - 1, -1):
            best, step = merit[state], 0
            bonus = rewards[time] - PAUSE * silent[state]
            if time and state and merit[state - 1] + bonus > best:
                best, step = merit[state - 1] + bonus, 1
            if state > 1 and silent[state - 1] and merit[state - 2] + bonus > best:
                best, step = merit[state - 2] + bonus, 2
            distance = np.float32(0)
            for index in range(frames.shape[1]):
                distance += (frames[time, index] - expected[state, index]) ** 2
            away = max(homes[state, 0] - time, time - homes[state, 1], 0.0)
            merit[state] = best - distance / 2 - PULL * away
            steps[rows[state] + time] = step
        merit[expired:first] = -np.inf
    path, state = np.empty(len(frames), np.int64), states - 1
    for time in range(len(frames) - 1, -1, -1):
        path[time] = state
        state -= steps[rows[state] + time]
    return path
