"""MFCCs and pitch around the edges of words, and Gaussian models of letters learned from them."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy.fft import dct, rfft
from scipy.ndimage import uniform_filter1d

from onrecord.audio.clips import read_samples
from onrecord.audio.spectra import mel_bank
from onrecord.data.sound import RATE

HOP, WINDOW = 160, 256  # samples; frame `i` is centred between `i * HOP` and `(i + 1) * HOP`
PITCH_WINDOW = 640  # long enough to part the harmonics of a low voice
HARMONIC_BINS, VOWEL_BINS = 64, slice(12, 120)  # of that window: to 1.6 kHz, and 0.3 to 3 kHz
SEMITONES = np.arange(0, 31, 0.25)  # the pitches tried, above 70 Hz
BANDS, CEPSTRA = 24, 10
REACH = 60  # frames read on either side of an edge
VOICE_REACH = 150
BATCH = 2000  # frames transformed at once
FLOOR = 1e-3  # of the median band, so that digital silence is no stranger than a quiet room
LAGS = np.arange(-20, 21)  # frames
FEWEST_WORDS = 25  # to tell a lag from
AROUND = np.arange(-2, 3)  # the frames at a spike that sound like its letter
TRUST = 5  # examples at which a letter's own mean counts as much as the general one


def _mel_bank() -> np.ndarray:
    """With the rising slope of pre-emphasis built in: (bins, BANDS)."""
    emphasis = abs(1 - 0.97 * np.exp(2j * np.pi * np.fft.rfftfreq(WINDOW))) ** 2
    return (mel_bank(WINDOW, BANDS, "htk") * emphasis).T.astype(np.float32)


def _combs() -> np.ndarray:
    """For each pitch, a wave with its crests at the harmonics: (bins, pitches)."""
    hertz = np.fft.rfftfreq(PITCH_WINDOW, 1 / RATE)[:HARMONIC_BINS, None]
    harmonic = hertz / (70 * 2 ** (SEMITONES / 12))
    fading = np.hanning(2 * HARMONIC_BINS)[HARMONIC_BINS:, None] ** 0.5 / HARMONIC_BINS
    return (np.cos(2 * np.pi * harmonic) * (harmonic > 0.5) * fading).astype(np.float32)


_BANK = np.repeat(_mel_bank(), 2, axis=0)  # for the real and the imaginary part of each bin
_TAPER = np.hanning(WINDOW).astype(np.float32)
_PITCH_BANK = mel_bank(PITCH_WINDOW, BANDS, "htk").T.astype(np.float32)
_PITCH_TAPER, _COMBS = np.hanning(PITCH_WINDOW).astype(np.float32), _combs()
_COSINES = dct(np.eye(BANDS, dtype=np.float32), norm="ortho")[:, :CEPSTRA]


def mfcc(flac: Path, edges: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The frames near these rising positions, and the number of each in the recording.

    Whatever is far from every edge, such as a recess, is never read.
    """
    batches = _batches(edges, REACH)
    bands = [_power(flac, batch) @ _BANK for batch in batches]
    return _cepstra(np.concatenate(bands)), np.concatenate(batches)


class Voice(NamedTuple):
    numbers: np.ndarray  # of the frames in the recording
    cepstra: np.ndarray
    level: np.ndarray  # dB, where vowels are strong
    pitch: np.ndarray  # semitones
    harmonicity: np.ndarray  # how well the spectrum fits that pitch


def voice(flac: Path, edges: np.ndarray) -> Voice:
    """Like `mfcc`, with the pitch: the one whose comb of harmonics fits the spectrum best."""
    batches, parts = _batches(edges, VOICE_REACH), []
    for batch in batches:
        sizes = abs(_spectra(flac, batch, _PITCH_TAPER)) + 1e-6
        low, power = sizes[:, :HARMONIC_BINS], sizes**2
        fits = (low / uniform_filter1d(low, 11, axis=1) - 1) @ _COMBS
        level = 10 * np.log10(power[:, VOWEL_BINS].sum(axis=1))
        parts.append((power @ _PITCH_BANK, level, SEMITONES[fits.argmax(axis=1)], fits.max(axis=1)))
    bands, *others = map(np.concatenate, zip(*parts, strict=True))
    return Voice(np.concatenate(batches), _cepstra(bands), *others)


def change(frames: np.ndarray) -> np.ndarray:
    """The logarithm of how fast the spectrum changes just before each frame; 0 if as usual."""
    padded = np.pad(frames, ((2, 1), (0, 0)), "edge")
    speed = np.linalg.norm(padded[3:] + padded[2:-1] - padded[1:-2] - padded[:-3], axis=1)
    return np.log(speed / (np.median(speed) + 1e-3) + 0.1)


def _batches(edges: np.ndarray, reach: int) -> list[np.ndarray]:
    """Runs of the frames within reach of an edge."""
    frames = edges // HOP
    breaks = np.flatnonzero(np.diff(frames) > 2 * reach)
    lows, highs = frames[np.append(0, breaks + 1)] - reach, frames[np.append(breaks, -1)] + reach
    return [
        np.arange(first, min(first + BATCH, high))
        for low, high in zip(lows.tolist(), highs.tolist(), strict=True)
        for first in range(low, high, BATCH)
    ]


def _spectra(flac: Path, frames: np.ndarray, taper: np.ndarray) -> np.ndarray:
    margin = (len(taper) - HOP) // 2
    samples = read_samples(flac, frames[0] * HOP - margin, (frames[-1] + 1) * HOP + margin)
    return rfft(sliding_window_view(samples, len(taper))[::HOP] * taper)


def _power(flac: Path, frames: np.ndarray) -> np.ndarray:
    parts = _spectra(flac, frames, _TAPER).view(np.float32)
    return np.square(parts, out=parts)


def _cepstra(bands: np.ndarray) -> np.ndarray:
    bands += FLOOR * np.median(bands[::7]) + 1e-14
    return np.log(bands, out=bands) @ _COSINES


def lag(frames: np.ndarray, spikes: np.ndarray, letters: np.ndarray) -> float:
    """How many frames after its spike a letter is really heard.

    Every listener has its own habit. At the right distance, letters are easiest to tell apart.
    """
    if len(spikes) < FEWEST_WORDS:
        return 0.0
    order = np.argsort(letters, kind="stable")
    _, firsts, counts = np.unique(letters[order], return_index=True, return_counts=True)
    heard = frames.take(spikes[order].astype(int) + LAGS[:, None], axis=0, mode="clip")
    heard = heard - heard.mean(axis=1, keepdims=True, dtype=float)  # (lags, spikes, cepstra)
    means = np.add.reduceat(heard, firsts, axis=1) / counts[:, None]
    spread, own = heard, heard - np.repeat(means, counts, axis=1)
    contrast = np.linalg.slogdet(_covariance(spread))[1] - np.linalg.slogdet(_covariance(own))[1]
    peak = np.maximum(contrast - 0.8 * contrast.max() - 0.2 * contrast.min(), 0)
    return float(peak @ LAGS / peak.sum()) if np.ptp(contrast) > 0.1 else 0.0


def sounds(
    frames: np.ndarray, at: np.ndarray, letters: np.ndarray, neighbours: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The expected frame for each letter beside its neighbour, and the real frames' deviations."""
    heard = frames.take(at.astype(int)[:, None] + AROUND, axis=0, mode="clip")
    kinds = [letters, letters << 32 | neighbours]
    expected = means(heard.mean(axis=1), np.ones(len(at)), kinds, TRUST)
    return expected, (heard - expected[:, None]).reshape(-1, frames.shape[1])


def means(
    sums: np.ndarray,
    counts: np.ndarray,
    kinds: Sequence[np.ndarray],
    trust: float,
    *,
    others: bool = False,
) -> np.ndarray:
    """For each example, the mean of its kind. Rare kinds lean on the wider ones before them."""
    expected = sums.sum(axis=0) / max(counts.sum(), 1)
    for kind in kinds:
        index = np.unique(kind, return_inverse=True)[1]
        total = np.stack([np.bincount(index, column) for column in sums.T], axis=1)[index]
        count = np.bincount(index, counts)[index] - others * counts
        expected = (total - others * sums + trust * expected) / (count[:, None] + trust)
    return expected


def whitening(deviations: np.ndarray) -> np.ndarray:
    """The matrix after which squared distances between frames are log likelihoods."""
    return np.linalg.inv(np.linalg.cholesky(_covariance(deviations))).T


def _covariance(deviations: np.ndarray) -> np.ndarray:
    count, size = deviations.shape[-2:]
    return (np.swapaxes(deviations, -1, -2) @ deviations + 20 * np.eye(size)) / (count + 10)
