"""Speaker embeddings learned from the corpus: GMM supervectors, projected by LDA.

A Gaussian mixture model (GMM), the universal background model, sorts frames into broad classes
of sound. A piece's supervector says how its frames depart from the usual ones of each class.
Linear discriminant analysis (LDA), with each speech as a class, plays down the directions that
vary within a speech: they are about what was said, not who said it.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from onrecord.speakers.mfcc import FRAME_RATE

CLASSES = 32
SHAPE = 8  # the first cepstra, which tell the class of a sound more than they tell the voice
DIMENSIONS = 256
MIXTURE_FRAMES = 60_000
FRAMES_A_CLASS = 4000  # at least, so a small corpus has fewer classes
ROUNDS = 12
BATCH = 100  # speeches
RELEVANCE = 2  # frames
SHRINKAGE = 0.5  # of the covariance within speeches toward a sphere; more if there are few
SIGNAL = (
    0.3  # the usual share of a voice in a second's supervector, against the chance of its words
)


@dataclass(frozen=True, slots=True)
class Gmm:
    """The universal background model, with diagonal covariances."""

    shares: np.ndarray  # (classes,)
    means: np.ndarray  # (classes, CEPSTRA)
    spreads: np.ndarray

    def supervector(self, frames: np.ndarray) -> np.ndarray:
        classes = self.posteriors(frames)
        counts = classes.sum(axis=0)[:, None]
        sums = classes.T @ frames - counts * self.means
        return (sums / self.spreads / np.sqrt(counts + RELEVANCE)).ravel()

    def posteriors(self, frames: np.ndarray) -> np.ndarray:
        """(frames, classes) probabilities."""
        x, means, precisions = (
            frames[:, :SHAPE],
            self.means[:, :SHAPE],
            self.spreads[:, :SHAPE] ** -2,
        )
        constant = np.log(self.shares) + (np.log(precisions) - means**2 * precisions).sum(1) / 2
        logs = x @ (means * precisions).T - x**2 @ precisions.T / 2 + constant
        odds = np.exp(np.maximum(logs - logs.max(axis=1, keepdims=True), -30))
        return odds / odds.sum(axis=1, keepdims=True)


@dataclass(frozen=True, slots=True)
class Embedder:
    mixture: Gmm
    centre: np.ndarray  # the usual supervector of one second
    projection: np.ndarray  # (classes * CEPSTRA, dimensions)

    def embed(self, pieces: Sequence[np.ndarray]) -> np.ndarray:
        """Each piece's voice times its seconds, so that pieces are pooled by adding."""
        supervectors, seconds = _supervectors(self.mixture, pieces)
        vectors = (supervectors - np.sqrt(seconds) * self.centre) @ self.projection
        # Only the direction counts, or one cough would outweigh a sentence.
        lengths = np.sqrt(seconds * (1 + SIGNAL * seconds) / (1 + SIGNAL))
        return vectors * lengths / (np.linalg.norm(vectors, axis=1, keepdims=True) + 1e-9)


def fit_embedder(speeches: Sequence[Sequence[np.ndarray]], weights: np.ndarray) -> Embedder:
    """From the frames of each piece of each speech. No name is seen, so none can be memorised.

    `weights` is the say of each speech in where the middle of the space lies.
    """
    from scipy.linalg import eigh

    mixture = _fit_gmm(np.concatenate([piece for speech in speeches for piece in speech]))
    size = mixture.means.size
    within, total = np.zeros((2, size, size))
    voices, durations = [], []
    for at in range(0, len(speeches), BATCH):
        rows, residuals = [], []
        for speech in speeches[at : at + BATCH]:
            supervectors, seconds = _supervectors(mixture, speech)
            durations.append(seconds.sum())
            voices.append(np.sqrt(seconds[:, 0]) @ supervectors / durations[-1])
            rows.append(supervectors)
            residuals.append(supervectors - np.sqrt(seconds) * voices[-1])
        within += _scatter(residuals)
        total += _scatter(rows)
    mean = np.average(voices, axis=0, weights=durations)
    total -= np.outer(mean, mean) * sum(durations)
    sphere = np.eye(size) * (np.trace(within) + 1e-3 * np.trace(total) + 1e-6) / size
    examples = sum(len(speech) - 1 for speech in speeches)
    shrinkage = max(SHRINKAGE, 1 - examples / (examples + 2 * size))
    within = (1 - shrinkage) * within + shrinkage * sphere
    _, axes = eigh(total, within, subset_by_index=(max(size - DIMENSIONS, 0), size - 1))
    centre = np.average(voices, axis=0, weights=weights * durations)
    return Embedder(mixture, centre.astype(np.float32), axes.astype(np.float32))


def _scatter(rows: list[np.ndarray]) -> np.ndarray:
    stacked = np.concatenate(rows)
    return stacked.T @ stacked


def _supervectors(mixture: Gmm, pieces: Sequence[np.ndarray]) -> tuple[np.ndarray, np.ndarray]:
    seconds = np.array([[len(piece) / FRAME_RATE] for piece in pieces], np.float32)
    return np.array([mixture.supervector(piece.astype(np.float32)) for piece in pieces]), seconds


def _fit_gmm(frames: np.ndarray) -> Gmm:
    count = min(CLASSES, len(frames) // FRAMES_A_CLASS + 1)
    chosen = np.random.default_rng(0).permutation(len(frames))[:MIXTURE_FRAMES]
    frames = frames[chosen].astype(np.float32)
    squares, spread = frames**2, frames.std(axis=0) + 0.5
    mixture = Gmm(np.ones(count, np.float32), frames[:count] / 2, np.tile(spread, (count, 1)))
    for _ in range(ROUNDS):
        classes = mixture.posteriors(frames)
        counts = classes.sum(axis=0)[:, None] + 1e-3
        means = classes.T @ frames / counts
        variances = np.maximum(classes.T @ squares / counts - means**2, (spread / 5) ** 2)
        mixture = Gmm(counts[:, 0] / len(frames), means, np.sqrt(variances))
    return mixture
