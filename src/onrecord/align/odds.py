"""How likely a word is to be an edit, learned without labels.

The record's own words are a mixture of faithful words and of edits, which look like the decoys.
The listener's slips seldom look as bad as the plainest of the decoys, so the words that do
tell the share of edits. Given that share, the odds that an example is a decoy rather than a word
fix its probability of being an edit, and a small network is fitted to those odds.
"""

from dataclasses import dataclass

import numpy as np
from scipy.optimize import Bounds, minimize
from scipy.special import expit

HIDDEN = 16
DECAY = 2.0  # weight of the squared parameters, against the log likelihood
USUAL_SHARE, USUAL_WORDS = 0.03, 150  # the prior on the share of edits, and its weight
PLAIN = 0.3  # the share of decoys that count as plain
ITERATIONS = 150
MOST_ROWS = 15_000  # of each source


@dataclass(frozen=True, slots=True)
class Odds:
    centre: np.ndarray
    parameters: np.ndarray

    def logits(self, rows: np.ndarray) -> np.ndarray:
        return _forward(_inputs(rows, self.centre), self.parameters)[1]

    def edited(self, rows: np.ndarray) -> np.ndarray:
        return expit(self.logits(rows))


def fit(words: np.ndarray, decoys: np.ndarray, context: int) -> Odds:
    """The first `context` columns may count either way; more of any other is never better."""
    rng = np.random.default_rng(0)
    words, decoys = (rows[rng.permutation(len(rows))[:MOST_ROWS]] for rows in (words, decoys))
    centre = words.mean(axis=0, dtype=np.float32)
    inputs = _inputs(np.concatenate([words, decoys]), centre)
    rising = np.r_[np.arange(len(centre)) >= context, False]
    rising = np.r_[rising.repeat(HIDDEN), [True] * HIDDEN, rising]
    parameters = rng.normal(0, 0.1, len(rising))
    parameters[rising] = abs(parameters[rising])

    share = USUAL_SHARE
    for _ in range(2):
        parameters = minimize(
            _loss,
            parameters,
            args=(inputs, len(words), len(decoys) / len(words) / share),
            jac=True,
            bounds=Bounds(np.where(rising, 0, -np.inf)),
            options={"maxiter": ITERATIONS},
        ).x
        odds = Odds(centre, parameters)
        bar = np.quantile(odds.logits(decoys), 1 - PLAIN)
        edits = np.count_nonzero(odds.logits(words) >= bar) / PLAIN
        share = min((edits + USUAL_SHARE * USUAL_WORDS) / (len(words) + USUAL_WORDS), 0.5)
    return odds


def _loss(
    parameters: np.ndarray, inputs: np.ndarray, count: int, most: float
) -> tuple[float, np.ndarray]:
    """The first `count` inputs are words. An example's odds of being a decoy reach `most`."""
    hidden, logits = _forward(inputs, parameters)
    edited = expit(logits)
    value = np.log1p(most * edited).sum(dtype=float) + np.logaddexp(0, -logits[count:]).sum(
        dtype=float
    )
    slopes = most * edited * (1 - edited) / (1 + most * edited)
    slopes[count:] -= 1 - edited[count:]
    outer = _unpack(parameters, inputs.shape[1])[1]
    inner = inputs.T @ (slopes[:, None] * outer * (1 - hidden**2))
    gradient = np.concatenate([inner.ravel(), slopes @ hidden, slopes @ inputs], dtype=float)
    gradient[:-1] += 2 * DECAY * parameters[:-1]  # the last is the bias
    return value + DECAY * (parameters[:-1] ** 2).sum(), gradient


def _inputs(rows: np.ndarray, centre: np.ndarray) -> np.ndarray:
    return np.column_stack([rows - centre, np.ones(len(rows), np.float32)])


def _unpack(parameters: np.ndarray, width: int) -> list[np.ndarray]:
    inner, outer, direct = np.split(parameters.astype(np.float32), [width * HIDDEN, -width])
    return [inner.reshape(width, HIDDEN), outer, direct]


def _forward(inputs: np.ndarray, parameters: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    inner, outer, direct = _unpack(parameters, inputs.shape[1])
    hidden = np.tanh(inputs @ inner)
    return hidden, hidden @ outer + inputs @ direct
