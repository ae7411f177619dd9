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
