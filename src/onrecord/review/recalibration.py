"""What a random sample of judgements says of all the other clips: truer scores, and a share.

Calibration learns from synthetic edits, which may be easier to hear than the clerks' own. Platt
scaling corrects it: a logistic regression of the rulings on a clip's log odds and log duration.
"""

from dataclasses import dataclass, replace
from math import sqrt
from typing import Any

import numpy as np

from onrecord.cut.reasons import objection
from onrecord.data.segment import Segment, edges
from onrecord.settings import Filters

EDGES = (0.0, 0.2, 0.5, 0.8, 0.9, 0.97, 1.0)  # of the bands of score that the sample is drawn from
FEWEST = 20  # sampled judgements; fewer change no other clip
_IDENTITY = np.array([1.0, 0.0, 0.0])  # the weights of log odds, log duration and a constant
_PRIOR = np.array([0.4, 0.7, 1.5])  # how far each is expected to lie from that
_LEAST_SLOPE = 0.1  # a higher score always stays the better one
_SURE = 0.001  # scores nearer than this to 0 or 1 differ in nothing that a sample could show
_TYPICAL = 5.0  # seconds
_Z = 1.96  # of a 95% interval
_BEYOND_SCORE = {"duplicate", "not_in_record", "never_spoken", "high_speech_cer"}


@dataclass(frozen=True, slots=True)
class Recalibration:
    """A correction of clips' scores. The default one changes nothing."""

    weights: tuple[float, ...] = ()
    judged: int = 0

    @classmethod
    def fit(cls, scores: np.ndarray, seconds: np.ndarray, exact: np.ndarray) -> "Recalibration":
        """The likeliest weights, given a prior that the scores were right."""
        if len(scores) < FEWEST:
            return cls()
        from scipy.optimize import minimize

        features = np.column_stack([*_features(scores, seconds), np.ones(len(scores))])

        def loss(weights: np.ndarray) -> tuple[float, np.ndarray]:
            odds, off = features @ weights, (weights - _IDENTITY) / _PRIOR
            cost = np.logaddexp(0, odds).sum() - odds @ exact + off @ off / 2
            return cost, features.T @ (1 / (1 + np.exp(-odds)) - exact) + off / _PRIOR

        bounds = (_LEAST_SLOPE, None), (None, 0), (None, None)  # length never helps a clip
        best = minimize(loss, _IDENTITY, jac=True, bounds=bounds)
        return cls(tuple(best.x.round(3).tolist()), len(scores))

    def __call__(self, scores: Any, seconds: Any) -> Any:
        """The corrected score of a clip, or of each in arrays."""
        if not self.weights:
            return scores
        (odds, length), (slope, by_length, shift) = _features(scores, seconds), self.weights
        corrected = 1 / (1 + np.exp(-(slope * odds + by_length * length + shift)))
        return np.round(corrected * np.minimum(scores / _SURE, 1), 4)

    def apply(self, segment: Segment, limits: Filters) -> Segment:
        """The same clip with its corrected score, and filtered by that."""
        if not self.weights or not segment.text or segment.start is None:
            return segment
        start, end = edges(segment)
        score = float(self(segment.score, end - start))
        reason = reason_if(segment, limits, passes=score >= limits.min_score)
        return replace(segment, score=score, kept=reason is None, reason=reason)


def reason_if(segment: Segment, limits: Filters, *, passes: bool) -> str | None:
    """Why an unjudged clip would be rejected if its score passed the threshold, or if not."""
    if segment.reason in _BEYOND_SCORE or passes == (segment.score >= limits.min_score):
        return segment.reason
    start, end = edges(segment)
    score = 1.0 if passes else -1.0
    return objection(segment.text, segment.words, end - start, score, segment.cer or 0, limits)


def _features(scores: Any, seconds: Any) -> tuple[Any, Any]:
    scores = np.clip(scores, _SURE, 1 - _SURE)
    return np.log(scores / (1 - scores)), np.log(np.maximum(seconds, 0.5) / _TYPICAL)


@dataclass(frozen=True, slots=True)
class Share:
    """A measured share of exact clips, with its 95% interval."""

    value: float
    low: float
    high: float
    judged: int

    def __str__(self) -> str:
        interval = f"95% interval {self.low:.0%} to {self.high:.0%}"
        return f"{self.value:.1%} ({interval}, from {self.judged:,} judged by ear)"


def band_of(scores: Any) -> Any:
    return np.searchsorted(EDGES[1:-1], scores, "right")


def measure(
    unheard: np.ndarray,
    bands: np.ndarray,
    seconds: np.ndarray,
    exact: np.ndarray,
    sure: float = 0,
    squares: float = 0,
) -> Share | None:
    """The share of some audio that is in exact clips, from a stratified sample of the clips.

    `unheard` holds each band's seconds outside the sample, `squares` the sum of those clips'
    squared seconds, and `sure` the seconds known to be exact. The other arrays describe the sample.
    The interval is Wilson's, for the sample size that the weights leave (Kish's), and is wider
    where few clips are unheard. A band with no judgement widens it by its whole weight.
    """
    if not len(bands) or not (whole := unheard.sum() + sure):
        return None
    weights = seconds * unheard[bands] / np.bincount(bands, seconds)[bands]
    if not (covered := weights.sum()):
        return Share(1.0, round(sure / whole, 4), 1.0, len(bands)) if sure else None
    value, n = (
        weights @ exact / covered,
        1 / (weights @ weights / covered**2 + squares / unheard.sum() ** 2),
    )
    centre, scale = value + _Z**2 / (2 * n), 1 + _Z**2 / n
    reach = _Z * sqrt(max(value * (1 - value), 0) / n + _Z**2 / (4 * n**2))
    shares = (
        (sure + value * unheard.sum()) / whole,
        (sure + covered * (centre - reach) / scale) / whole,
        1 - covered * (1 - (centre + reach) / scale) / whole,
    )
    value, low, high = np.clip(shares, 0, 1).round(4).tolist()
    return Share(value, low, high, len(bands))
