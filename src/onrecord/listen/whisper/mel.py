"""The log-mel spectrogram that Whisper's encoder takes."""

from functools import cache

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy.fft import rfft
from scipy.sparse import csr_array

from onrecord.audio.spectra import mel_bank
from onrecord.listen.windows import padded

HOP = 320  # samples in one of the encoder's frames, which is two of the spectrogram's
FULL_WINDOW = 1500  # frames
FFT = 400
LOUDNESS = 0.05  # RMS that every window is brought to, so that gain changes nothing


def log_mel(samples: np.ndarray, frames: int, bands: int) -> np.ndarray:
    """Shaped (bands, 2 * frames). Samples that fall short are followed by silence."""
    gain = np.float32(LOUDNESS / (samples.std() + 1e-9))
    samples = np.pad(padded(samples * gain, frames * HOP), FFT // 2, "reflect")
    taper = np.hanning(FFT + 1)[:-1].astype(np.float32)
    spectrum = rfft(sliding_window_view(samples, FFT)[: -1 : HOP // 2] * taper)
    power = _filters(bands) @ (spectrum.real**2 + spectrum.imag**2).T
    levels = np.log10(np.maximum(power, 1e-10))
    return (np.maximum(levels, levels.max() - 8) + 4) / 4


@cache
def _filters(bands: int) -> csr_array:
    return csr_array(mel_bank(FFT, bands, "slaney").astype(np.float32))
