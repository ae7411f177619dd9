"""The mel filter bank: overlapping triangles that sum an FFT's bins into bands."""

from typing import Literal

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from onrecord.data.sound import RATE

SPEECH_HZ = (60, 7600)  # clear of mains hum and of the resampler's roll-off
SLANEY_STEP = np.log(6.4) / 27  # growth in log hertz from one mel to the next, above 1 kHz


def mel_bank(
    window: int, bands: int, style: Literal["slaney", "htk", "kaldi"], *, knee_hz: float = 700
) -> np.ndarray:
    """Float64 weights, (bands, window // 2 + 1), for the real FFT of `window` samples.

    "slaney" is Whisper's: triangles of equal area over the whole spectrum, on a scale that is
    linear up to 1 kHz. The others are triangles of equal height over `SPEECH_HZ`, which widen
    above `knee_hz`. Their sides are straight in hertz ("htk") or in mels ("kaldi").
    """
    hertz = np.fft.rfftfreq(window, 1 / RATE)
    if style == "slaney":
        mels = np.linspace(0, 15 + np.log(RATE / 2000) / SLANEY_STEP, bands + 2)
        corners = np.where(mels < 15, mels * 200 / 3, 1000 * np.exp(SLANEY_STEP * (mels - 15)))
        return _triangles(hertz, corners) * (2 / (corners[2:] - corners[:-2]))[:, None]
    low, high = (np.log1p(edge / knee_hz) for edge in SPEECH_HZ)
    mels = np.linspace(low, high, bands + 2)
    if style == "htk":
        return _triangles(hertz, knee_hz * np.expm1(mels))
    return _triangles(np.log1p(hertz / knee_hz), mels)


def _triangles(bins: np.ndarray, corners: np.ndarray) -> np.ndarray:
    return np.array([np.interp(bins, each, [0, 1, 0]) for each in sliding_window_view(corners, 3)])
