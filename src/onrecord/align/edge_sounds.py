"""What letters sound like in this recording, learned from the frames at a listener's spikes."""

from collections.abc import Sequence

import numpy as np

LAGS = np.arange(-20, 21)  # frames
FEWEST_WORDS = 25  # to tell a lag from
AROUND = np.arange(-2, 3)  # the frames at a spike that sound like its letter
TRUST = 5  # examples at which a letter's own mean counts as much as the general one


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
