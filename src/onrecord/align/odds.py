"""How likely a word is to be an edit, learned without labels.

Decoys show what each kind of edit looks like. The record's own words are a mixture of those
kinds and of faithful words. A small network for each kind's likelihood ratio and the shares of
the mixture are fitted together, by telling which of the sources each example came from.
"""

from dataclasses import dataclass

import numpy as np
from scipy.optimize import minimize

from onrecord.align.decoys import KINDS

HIDDEN = 16
DECAY = 0.5  # weight of the squared parameters, against the log likelihood
USUAL_SHARE, USUAL_WORDS = 0.005, 200  # the prior on each kind's share, and its weight
ITERATIONS = 200
MOST_ROWS = 12_000  # of each source


@dataclass(frozen=True, slots=True)
class Odds:
    centre: np.ndarray
    parameters: np.ndarray

    def edits(self, rows: np.ndarray) -> np.ndarray:
        """The probability of each kind of edit, shaped (rows, kinds)."""
        inner, outer, shares = _unpack(self.parameters, len(self.centre))
        odds = np.exp(_forward(_inputs(rows, self.centre), inner, outer)[1] + shares)
        return odds / (1 + odds.sum(axis=1, keepdims=True))


def fit(words: np.ndarray, decoys: np.ndarray, kinds: np.ndarray) -> Odds:
    rng = np.random.default_rng(0)
    words = words[rng.permutation(len(words))[:MOST_ROWS]]
    chosen = rng.permutation(len(decoys))[:MOST_ROWS]
    decoys, kinds, count = decoys[chosen], kinds[chosen], len(words)
    centre = words.mean(axis=0, dtype=np.float32)
    inputs = _inputs(np.concatenate([words, decoys]), centre)
    sizes = (np.bincount(kinds, minlength=len(KINDS)) / count).astype(np.float32)
    planted = np.eye(len(KINDS), dtype=np.float32)[kinds]

    def loss(parameters: np.ndarray) -> tuple[float, np.ndarray]:
        inner, outer, shares = _unpack(parameters, len(centre))
        hidden, logs = _forward(inputs, inner, outer)
        ratios, rates = np.exp(logs), np.exp(shares)
        mixed = 1 + ratios @ rates
        anywhere = mixed + ratios @ sizes
        value = np.log(anywhere).sum(dtype=float) - np.log(mixed[:count]).sum(dtype=float)
        value -= (logs[count:] * planted).sum(dtype=float)
        value += USUAL_WORDS * (rates - USUAL_SHARE * shares).sum()
        value += DECAY * ((inner**2).sum() + (outer[:-1] ** 2).sum())

        through_rates = ratios * rates / anywhere[:, None]
        through_rates[:count] -= ratios[:count] * rates / mixed[:count, None]
        slopes = through_rates + ratios * sizes / anywhere[:, None]
        slopes[count:] -= planted
        d_outer = np.concatenate([hidden.T @ slopes, inputs.T @ slopes])
        d_outer[:-1] += 2 * DECAY * outer[:-1]
        d_inner = inputs.T @ (slopes @ outer[:HIDDEN].T * (1 - hidden**2)) + 2 * DECAY * inner
        d_shares = through_rates.sum(axis=0) + USUAL_WORDS * (rates - USUAL_SHARE)
        return value, np.concatenate([d_inner.ravel(), d_outer.ravel(), d_shares], dtype=float)

    width = len(centre) + 1
    start = rng.normal(0, 0.1, width * HIDDEN + (HIDDEN + width + 1) * len(KINDS))
    start[-len(KINDS) :] = np.log(USUAL_SHARE)
    found = minimize(loss, start, jac=True, method="L-BFGS-B", options={"maxiter": ITERATIONS})
    return Odds(centre, found.x)


def _inputs(rows: np.ndarray, centre: np.ndarray) -> np.ndarray:
    return np.column_stack([rows - centre, np.ones(len(rows), np.float32)])


def _unpack(parameters: np.ndarray, features: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    cuts = [(features + 1) * HIDDEN, -len(KINDS)]
    inner, outer, shares = np.split(parameters.astype(np.float32), cuts)
    return inner.reshape(-1, HIDDEN), outer.reshape(-1, len(KINDS)), np.minimum(shares, 5)


def _forward(inputs: np.ndarray, inner: np.ndarray, outer: np.ndarray) -> tuple[np.ndarray, ...]:
    """The hidden layer, and each kind's log likelihood ratio against a faithful word."""
    hidden = np.tanh(inputs @ inner)
    return hidden, np.clip(hidden @ outer[:HIDDEN] + inputs @ outer[HIDDEN:], -50, 50)
