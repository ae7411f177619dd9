"""The Silero voice activity network as matrix products, on many stretches side by side."""

from functools import cache
from importlib.resources import files

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy.fft import rfft

STEP = 512  # samples for each probability
CONTEXT = 64  # samples that a step sees before its own
WINDOW = np.hanning(257)[:-1].astype(np.float32)
CONVOLUTIONS = (("conv1", 1), ("conv2", 2), ("conv3", 2), ("conv4", 1))  # with their strides


def encode(samples: np.ndarray) -> np.ndarray:
    """CONTEXT + steps * STEP samples to (steps, 128) features."""
    weights = _weights()
    steps = sliding_window_view(samples, CONTEXT + STEP)[::STEP]
    steps = np.concatenate([steps, steps[:, -2 : -2 - CONTEXT : -1]], axis=1)
    windows = sliding_window_view(steps, len(WINDOW), axis=1)[:, :: len(WINDOW) // 2]
    x = np.abs(rfft(windows * WINDOW))  # (steps, 4, 129)
    for name, stride in CONVOLUTIONS:
        x = np.maximum(_convolve(x, weights[f"{name}.weight"], stride) + weights[f"{name}.bias"], 0)
    return x[:, 0]


def speech_probabilities(features: np.ndarray) -> np.ndarray:
    """(steps, stretches, 128) to (steps, stretches). Every stretch starts with no memory."""
    weights = _weights()
    both = np.vstack([weights["lstm_cell.weight_ih"], weights["lstm_cell.weight_hh"]])
    bias = weights["lstm_cell.bias_ih"] + weights["lstm_cell.bias_hh"]
    hidden = cell = np.zeros_like(features[0])
    logits = np.empty(features.shape[:2], np.float32)
    for step, x in enumerate(features):
        gates = (np.hstack([x, hidden]) @ both + bias).reshape(len(x), 4, -1)
        admit, retain, _, emit = _sigmoid(gates).swapaxes(0, 1)
        cell = retain * cell + admit * np.tanh(gates[:, 2])
        hidden = emit * np.tanh(cell)
        logits[step] = np.maximum(hidden, 0) @ weights["final_conv.weight"].ravel()
    return _sigmoid(logits + weights["final_conv.bias"])


def _convolve(x: np.ndarray, kernel: np.ndarray, stride: int) -> np.ndarray:
    """Three taps over (steps, frames, channels), spending nothing on the zeros at either end."""
    steps, frames, _ = x.shape
    out = []
    for centre in range(0, frames, stride):
        first, last = max(centre - 1, 0), min(centre + 2, frames)
        taps = kernel[first - centre + 1 : last - centre + 1]
        out.append(x[:, first:last].reshape(steps, -1) @ taps.reshape(-1, taps.shape[-1]))
    return np.stack(out, axis=1)


def _sigmoid(x: np.ndarray) -> np.ndarray:
    return 0.5 * np.tanh(0.5 * x) + 0.5


@cache
def _weights() -> dict[str, np.ndarray]:
    with files(__package__).joinpath("silero.npz").open("rb") as file, np.load(file) as stored:
        return {name: np.ascontiguousarray(stored[name].T, np.float32) for name in stored}
