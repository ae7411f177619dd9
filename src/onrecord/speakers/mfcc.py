"""Mel-frequency cepstral coefficients (MFCC): what speech sounds like, every 20 ms."""

from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from onrecord.audio.clips import read_samples
from onrecord.audio.spectra import mel_bank
from onrecord.data.sound import RATE, Sound

HOP = 320  # samples between frames
FRAME_RATE = RATE // HOP
WINDOW = 512
BANDS = 64
CEPSTRA = 40
KNEE_HZ = 1500  # bands widen above this; the mel scale's 700 spends too few where voices differ
BLOCK = 500  # frames that are read and compared in loudness at a time
QUIETEST = 0.15  # share of a block's frames that are taken for pauses
DEPTH_DB = 35  # and so is a frame this far below the loud ones


@dataclass(frozen=True, slots=True)
class Mfcc:
    times: np.ndarray  # (frames,) int32: the middle of each frame of speech, in HOPs
    cepstra: np.ndarray  # (frames, CEPSTRA) int8, without the coefficient that is loudness

    def between(self, start: int, end: int) -> np.ndarray:
        first, last = self.times.searchsorted(np.array([start // HOP, end // HOP], np.int32))
        return self.cepstra[first:last]


def extract_mfcc(flac: Path, sound: Sound) -> Mfcc:
    times, cepstra = [np.zeros(0, np.int32)], [np.zeros((0, CEPSTRA), np.int8)]
    for first, last in (sound.speech // HOP).tolist():
        if first == last:
            continue
        for frames in np.array_split(np.arange(first, last), -((first - last) // BLOCK)):
            start = frames[0] * HOP - WINDOW // 2
            samples = read_samples(flac, start - 1, start + (len(frames) - 1) * HOP + WINDOW)
            loud, coefficients = _cepstra(samples)
            times.append(frames[loud].astype(np.int32))
            cepstra.append(coefficients)
    return Mfcc(np.concatenate(times), np.concatenate(cepstra))


def _cepstra(samples: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Which frames are loud enough to tell of a voice, and their coefficients."""
    from scipy.fft import rfft

    taper, bands, cosines = _transforms()
    emphasised = samples[1:] - 0.97 * samples[:-1]
    power = np.abs(rfft(sliding_window_view(emphasised, WINDOW)[::HOP] * taper)) ** 2 @ bands
    logs = np.log(power + 1e-6 * power.mean() + 1e-20)
    decibels = logs.mean(axis=1) * 10 / np.log(10)
    pauses, syllables = np.quantile(decibels, [QUIETEST, 0.95])
    loud = decibels > max(pauses, syllables - DEPTH_DB)
    return loud, np.rint(logs[loud] @ cosines).clip(-127, 127).astype(np.int8)


@cache
def _transforms() -> tuple[np.ndarray, ...]:
    bands = mel_bank(WINDOW, BANDS, "kaldi", knee_hz=KNEE_HZ).T.copy()
    orders = np.arange(1, CEPSTRA + 1)
    cosines = np.cos(np.pi * (np.arange(BANDS)[:, None] + 0.5) * orders / BANDS)
    cosines *= 0.5 * orders**0.5  # so that every order makes good use of a byte
    return tuple(each.astype(np.float32) for each in (np.hamming(WINDOW), bands, cosines))
