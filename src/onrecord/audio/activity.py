"""Where a recording has speech, and how loud it is."""

import numpy as np

from onrecord.data.sound import LEVEL_HOP, Sound

PAD = 25  # level readings


class Activity:
    def __init__(self) -> None:
        self.rest = np.zeros(0, np.float32)
        self.levels: list[np.ndarray] = []
        self.length = 0

    def add(self, block: np.ndarray) -> None:
        self.length += len(block)
        block = np.concatenate([self.rest, block])
        whole = len(block) // LEVEL_HOP * LEVEL_HOP
        power = np.square(block[:whole]).reshape(-1, LEVEL_HOP).mean(axis=1)
        self.levels.append(np.rint(10 * np.log10(power + 1e-12)).clip(-120, 0).astype(np.int8))
        self.rest = block[whole:]

    def finish(self) -> tuple[np.ndarray, np.ndarray]:
        length = self.length
        self.add(np.zeros(-length % LEVEL_HOP, np.float32))
        levels = np.concatenate(self.levels)
        loud = levels > max(np.percentile(levels, 95) - 30, -100)
        near = np.convolve(loud, np.ones(2 * PAD + 1))[PAD:-PAD] > 0
        edges = np.flatnonzero(np.diff(near, prepend=False, append=False))
        return np.minimum(edges.reshape(-1, 2) * LEVEL_HOP, length), levels


def gate(sound: Sound, floor_db: float | None) -> np.ndarray:
    """`sound.speech` without the stretches that are too faint to be the proceedings."""
    if floor_db is None:
        return sound.speech
    peaks = [sound.levels[a : b + 1].max() for a, b in sound.speech // LEVEL_HOP]
    return sound.speech[np.array(peaks) >= floor_db]
