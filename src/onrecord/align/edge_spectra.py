"""The shape of the spectrum around the edges of words, every 10 ms."""

from pathlib import Path

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy.fft import dct, rfft

from onrecord.audio.clips import read_samples
from onrecord.data.sound import RATE

HOP, WINDOW = 160, 256  # samples; frame `i` is centred between `i * HOP` and `(i + 1) * HOP`
BANDS, CEPSTRA = 24, 10
REACH = 60  # frames read on either side of an edge
BATCH = 2000  # frames transformed at once
FLOOR = 1e-3  # of the median band, so that digital silence is no stranger than a quiet room


def _mel_bank() -> np.ndarray:
    """Triangular bands, with the rising slope of pre-emphasis built in: (bins, BANDS)."""
    hertz = np.fft.rfftfreq(WINDOW, 1 / RATE)
    corners = 700 * np.expm1(np.linspace(np.log1p(60 / 700), np.log1p(7600 / 700), BANDS + 2))
    bands = [np.interp(hertz, corners[band : band + 3], [0, 1, 0]) for band in range(BANDS)]
    emphasis = abs(1 - 0.97 * np.exp(2j * np.pi * hertz / RATE)) ** 2
    return (np.array(bands) * emphasis).T.astype(np.float32)


_BANK = np.repeat(_mel_bank(), 2, axis=0)  # for the real and the imaginary part of each bin
_TAPER = np.hanning(WINDOW).astype(np.float32)
_COSINES = dct(np.eye(BANDS, dtype=np.float32), norm="ortho")[:, :CEPSTRA]


def cepstra(flac: Path, edges: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The frames near these rising positions, and the number of each in the recording.

    Whatever is far from every edge, such as a recess, is never read.
    """
    frames = edges // HOP
    breaks = np.flatnonzero(np.diff(frames) > 2 * REACH)
    lows, highs = frames[np.append(0, breaks + 1)] - REACH, frames[np.append(breaks, -1)] + REACH
    bands = np.concatenate(
        [
            _bands(flac, first, min(first + BATCH, high))
            for low, high in zip(lows.tolist(), highs.tolist(), strict=True)
            for first in range(low, high, BATCH)
        ]
    )
    bands += FLOOR * np.median(bands[::7]) + 1e-14
    return np.log(bands, out=bands) @ _COSINES, np.concatenate([*map(np.arange, lows, highs)])


def change(frames: np.ndarray) -> np.ndarray:
    """The logarithm of how fast the spectrum changes just before each frame; 0 if as usual."""
    padded = np.pad(frames, ((2, 1), (0, 0)), "edge")
    speed = np.linalg.norm(padded[3:] + padded[2:-1] - padded[1:-2] - padded[:-3], axis=1)
    return np.log(speed / (np.median(speed) + 1e-3) + 0.1)


def _bands(flac: Path, first: int, last: int) -> np.ndarray:
    margin = (WINDOW - HOP) // 2
    samples = read_samples(flac, first * HOP - margin, last * HOP + margin)
    parts = rfft(sliding_window_view(samples, WINDOW)[::HOP] * _TAPER).view(np.float32)
    return np.square(parts, out=parts) @ _BANK
