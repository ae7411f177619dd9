"""Finding a stretch of sound again, whatever file, codec or gain it comes back in."""

from collections.abc import Iterator, Sequence

import numpy as np
from scipy.fft import irfft, next_fast_len, rfft
from scipy.ndimage import uniform_filter1d

from onrecord.data.sound import LEVEL_HOP, Sound

READINGS = 5  # of loudness, in one step of an envelope
STEP = READINGS * LEVEL_HOP  # samples
RANGE_DB = 30  # below the speech around it, where codecs and noise differ
ALIKE = 0.65  # correlation; unrelated speech stays under 0.4


def envelope(sound: Sound) -> np.ndarray:
    """The rise and fall of loudness from syllable to syllable."""
    levels = sound.levels[: len(sound.levels) // READINGS * READINGS].reshape(-1, READINGS)
    power = (10 ** (levels / np.float32(10))).mean(axis=1)
    usual = uniform_filter1d(power, 200).clip(0)
    decibels = 10 * np.log10(power + usual / 10 ** (RANGE_DB / 10) + 1e-12)
    return (decibels - uniform_filter1d(decibels, 9)).round().clip(-127, 127).astype(np.int8)


def locate(fingerprints: Sequence[np.ndarray], whole: np.ndarray) -> Iterator[list[int]]:
    """For each piece of an envelope, the samples at which it begins in the `whole` of another."""
    size = next_fast_len(len(whole) + 1, real=True)
    spectrum = rfft(whole.astype(np.float32), size)
    energy = np.append(0, np.cumsum(whole.astype(float) ** 2))
    for piece in fingerprints:
        places, own = len(whole) - len(piece) + 1, piece.astype(np.float32)
        if places < 1 or not own.any():
            yield []
            continue
        products = irfft(spectrum * rfft(own, size).conj(), size)[:places]
        norms = np.sqrt((energy[len(piece) :] - energy[:places] + 1) * float(own @ own))
        found = np.flatnonzero(products > ALIKE * norms)
        yield (found[np.diff(found, prepend=-len(piece)) > 1] * STEP).tolist()
