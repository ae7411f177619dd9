"""Voice activity detection (VAD): where a recording has speech, and how loud it is.

Silero's network runs as matrix products, on many stretches side by side.
"""

from functools import cache
from importlib.resources import files
from itertools import groupby

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy.fft import rfft

from onrecord.data.sound import LEVEL_HOP, RATE, Sound

STEP = 512  # samples for each probability
CONTEXT = 64  # samples that a step sees before its own
WINDOW = np.hanning(257)[:-1].astype(np.float32)
CONVOLUTIONS = (("conv1", 1), ("conv2", 2), ("conv3", 2), ("conv4", 1))  # with their strides

STRETCH = 320 * STEP  # samples that are brought to one loudness and judged together
WARM_UP = 24  # steps before a stretch, which only fill the network's memory
SIDE_BY_SIDE = 64  # stretches in one pass of the recurrent layer
LOUDNESS = 0.1  # RMS to which a stretch's loud steps are brought
SILENT_DB = -120

ONSET, OFFSET = 0.35, 0.15  # speech reaches the first probability and stays above the second
PAD = RATE // 4  # samples kept on either side of speech
BRIDGE = RATE // 4  # a shorter gap between padded stretches is closed

BACKGROUND_DB = 25  # how far below the proceedings background talk lies
SPEECH_SECONDS = 60  # faint speech that goes on for this long is somebody's turn...
CLEAR_DB = 15  # ...if it also stands this far above its own pauses


class Vad:
    """Levels and speech of a stream of samples, whatever its gain and however it is divided."""

    def __init__(self) -> None:
        self.waiting = np.zeros(CONTEXT + WARM_UP * STEP, np.float32)
        self.lead = len(self.waiting)
        self.length = 0
        self.levels: list[np.ndarray] = []
        self.features: list[np.ndarray] = []
        self.probabilities: list[np.ndarray] = []

    def add(self, block: np.ndarray) -> None:
        self.length += len(block)
        self.waiting = np.concatenate([self.waiting, block])
        while len(self.waiting) >= self.lead + STRETCH:
            self._measure(self.waiting[: self.lead + STRETCH])
            self.waiting = self.waiting[STRETCH:]

    def finish(self) -> tuple[np.ndarray, np.ndarray]:
        """`Sound.speech` and `Sound.levels`."""
        self._measure(np.pad(self.waiting, (0, self.lead + STRETCH - len(self.waiting))))
        self._judge()
        speech = _stretches(np.concatenate(self.probabilities), self.length)
        return speech, np.concatenate(self.levels)[: -(-self.length // LEVEL_HOP)]

    def _measure(self, samples: np.ndarray) -> None:
        if len(self.features) == SIDE_BY_SIDE:
            self._judge()
        levels = _decibels(_power(samples[self.lead :], LEVEL_HOP))
        self.levels.append(np.rint(levels).clip(max=0).astype(np.int8))
        power = np.sort(_power(samples[CONTEXT:], STEP))
        loud = max(power[-len(power) // 20], power[-1] / 1000, 10 ** (SILENT_DB / 10))
        self.features.append(encode(samples * np.float32(LOUDNESS / np.sqrt(loud))))

    def _judge(self) -> None:
        probabilities = speech_probabilities(np.stack(self.features, axis=1))
        self.probabilities.append(probabilities[WARM_UP:].T.ravel())
        self.features.clear()


def gate(sound: Sound, floor_db: float | None) -> np.ndarray:
    """`sound.speech` without background talk.

    That is whatever is below `floor_db` RMS or, with None, far below the recording's own speech.
    """
    if not len(sound.speech):
        return sound.speech
    readings = [_readings(sound, start, end) for start, end in sound.speech]
    levels = np.array([_level(stretch) for stretch in readings])
    if floor_db is not None:
        return sound.speech[levels >= floor_db]
    usual = np.percentile(levels, 75, weights=list(map(len, readings)), method="inverted_cdf")
    kept = levels >= usual - BACKGROUND_DB
    for loud, group in groupby(range(len(kept)), kept.tolist().__getitem__):
        run = list(group)
        kept[run] = loud or _holds_the_floor(np.concatenate([readings[i] for i in run]))
    return sound.speech[kept]


def _readings(sound: Sound, start: int, end: int) -> np.ndarray:
    pad = PAD if end - start > 2 * PAD else 0
    return sound.levels[(start + pad) // LEVEL_HOP : -(-(end - pad) // LEVEL_HOP)]


def _level(readings: np.ndarray) -> float:
    """dB RMS, but never so low that a long murmur would take a few loud words away with it."""
    power = 10 ** (readings / 10)
    second = RATE // LEVEL_HOP
    loudest = np.add.reduceat(power, np.arange(0, len(power), second)).max() / second
    return float(_decibels(max(power.mean(), loudest / 10)))


def _holds_the_floor(readings: np.ndarray) -> bool:
    pauses, syllables = np.percentile(readings, [5, 95])
    return len(readings) * LEVEL_HOP >= SPEECH_SECONDS * RATE and syllables - pauses >= CLEAR_DB


def _stretches(probabilities: np.ndarray, length: int) -> np.ndarray:
    edges = np.flatnonzero(np.diff(probabilities > OFFSET, prepend=False, append=False))
    runs = edges.reshape(-1, 2)
    runs = runs[np.maximum.reduceat(probabilities, runs[:, 0]) > ONSET] * STEP
    starts, ends = (runs[runs[:, 0] < length] + [-PAD, PAD]).clip(0, length).T
    apart = starts[1:] - ends[:-1] >= BRIDGE
    return np.stack([np.r_[starts[:1], starts[1:][apart]], np.r_[ends[:-1][apart], ends[-1:]]], 1)


def _power(samples: np.ndarray, hop: int) -> np.ndarray:
    rows = samples.reshape(-1, hop)
    return np.einsum("ij,ij->i", rows, rows) / hop


def _decibels(power: np.ndarray) -> np.ndarray:
    return 10 * np.log10(power + 10 ** (SILENT_DB / 10))


def encode(samples: np.ndarray) -> np.ndarray:
    """CONTEXT + steps * STEP samples to (steps, 128) features."""
    weights = _weights()
    steps = sliding_window_view(samples, CONTEXT + STEP)[::STEP]
    steps = np.concatenate([steps, steps[:, -2 : -2 - CONTEXT : -1]], axis=1)
    windows = sliding_window_view(steps, len(WINDOW), axis=1)[:, :: len(WINDOW) // 2]
    x = np.abs(rfft(windows * WINDOW))  # (steps, 4, 129)
    for name, stride in CONVOLUTIONS:
        x = _convolve(x, weights[f"{name}.weight"], stride)
        x += weights[f"{name}.bias"]
        np.maximum(x, 0, out=x)
    return x[:, 0]


def speech_probabilities(features: np.ndarray) -> np.ndarray:
    """(steps, stretches, 128) to (steps, stretches). Every stretch starts with no memory."""
    weights = _weights()
    # A sigmoid is (1 + tanh(x / 2)) / 2, so one tanh serves all four gates.
    halve = np.repeat(np.array([0.5, 0.5, 1, 0.5], np.float32), features.shape[-1])
    both = np.vstack([weights["lstm_cell.weight_ih"], weights["lstm_cell.weight_hh"]]) * halve
    bias = (weights["lstm_cell.bias_ih"] + weights["lstm_cell.bias_hh"]) * halve
    hidden = cell = np.zeros_like(features[0])
    logits = np.empty(features.shape[:2], np.float32)
    for step, x in enumerate(features):
        gates = np.concatenate([x, hidden], axis=1) @ both
        gates += bias
        admit, retain, news, emit = np.tanh(gates, out=gates).reshape(len(x), 4, -1).swapaxes(0, 1)
        cell = ((1 + retain) * cell + (1 + admit) * news) / 2
        hidden = (1 + emit) * np.tanh(cell) / 2
        logits[step] = np.maximum(hidden, 0) @ weights["final_conv.weight"].ravel()
    return (1 + np.tanh((logits + weights["final_conv.bias"]) / 2)) / 2


def _convolve(x: np.ndarray, kernel: np.ndarray, stride: int) -> np.ndarray:
    """Three taps over (steps, frames, channels), spending nothing on the zeros at either end."""
    steps, frames, _ = x.shape
    out = np.empty((steps, -(-frames // stride), kernel.shape[-1]), np.float32)
    for centre in range(0, frames, stride):
        first, last = max(centre - 1, 0), min(centre + 2, frames)
        taps = kernel[first - centre + 1 : last - centre + 1].reshape(-1, kernel.shape[-1])
        np.matmul(x[:, first:last].reshape(steps, -1), taps, out=out[:, centre // stride])
    return out


@cache
def _weights() -> dict[str, np.ndarray]:
    with files(__package__).joinpath("silero.npz").open("rb") as file, np.load(file) as stored:
        return {name: np.ascontiguousarray(stored[name].T, np.float32) for name in stored}
