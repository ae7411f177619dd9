"""How likely a word is to be an edit of one kind, by positive-unlabelled learning.

The record's own words are a mixture of faithful words and of edits, which look like synthetic ones.
Few recognition errors score as badly as the clearest synthetic edits, so the tail gives the edit
rate. Given that rate, the odds that an example is synthetic fix its probability of being an edit,
and a small network is fitted to those odds.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.optimize import Bounds, minimize
from scipy.special import expit

from onrecord.score.features import SETTING
from onrecord.score.synthetic_edits import ADDED, DROPPED, INFLECTED, REPLACED

# The share of each kind's synthetic edits that no slip of the listener rivals.
PLAIN = {ADDED: 0.45, DROPPED: 0.45, REPLACED: 0.9, INFLECTED: 0.45}
FEWEST_EDITS = 3
HIDDEN = 4
# Weights of the squared parameters. Context is held back, or it would learn the edits by heart.
DECAY, CONTEXT_DECAY = 0.5, 15.0
USUAL_SHARE, USUAL_WORDS = 0.01, 200  # the prior on the share of edits, and its weight
CONVICTION = 100  # the weight, in examples, of the belief that a plain edit is surely one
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


@dataclass(frozen=True, slots=True)
class Examples:
    """Rows of features: of a recording's own words, and of synthetic edits with their kinds."""

    words: np.ndarray
    edits: np.ndarray
    kinds: np.ndarray


def learn_odds(examples: Sequence[Examples]) -> tuple[Odds, ...]:
    """Each kind has odds of its own: one record's clerks mend endings, and another's drop words."""
    odds = []
    for kind, plain in PLAIN.items() if examples else ():
        words = np.concatenate([each.words for each in examples])
        edits = np.concatenate([each.edits[each.kinds == kind] for each in examples])
        if len(edits) >= FEWEST_EDITS:
            odds.append(fit(words, edits, context=len(SETTING), plain=plain))
    return tuple(odds)


def edited(odds: Sequence[Odds], rows: np.ndarray) -> np.ndarray:
    """A word is as doubtful as the kind of edit that explains it best."""
    return np.max([each.edited(rows) for each in odds] or [np.full(len(rows), 0.5)], axis=0)


def fit(words: np.ndarray, planted: np.ndarray, *, context: int, plain: float) -> Odds:
    """`plain` is the share of synthetic edits taken to look worse than any slip.

    The first `context` columns may count either way; more of any other is never better.
    """
    rng = np.random.default_rng(0)
    words, planted = (rows[rng.permutation(len(rows))[:MOST_ROWS]] for rows in (words, planted))
    centre = words.mean(axis=0, dtype=np.float32)
    columns = np.arange(len(centre) + 1)  # the last is a constant
    of_column = np.r_[columns.repeat(HIDDEN), [context] * HIDDEN, columns]
    rising = (context <= of_column) & (of_column < len(centre))
    decay = np.where(of_column < context, CONTEXT_DECAY, DECAY)
    decay[-1] = 0

    inputs = _inputs(np.concatenate([words, planted]), centre)

    def solve(start: np.ndarray, share: float, sure: np.ndarray) -> Odds:
        weights = (1 + sure * CONVICTION / len(planted)).astype(np.float32)
        given = inputs, len(planted) / len(words) / share, weights, decay
        bounds, options = Bounds(np.where(rising, 0, -np.inf)), {"maxiter": ITERATIONS}
        found = minimize(_loss, start, given, jac=True, bounds=bounds, options=options)
        return Odds(centre, found.x)

    rough = solve(abs(rng.normal(0, 0.1, len(rising))), USUAL_SHARE, np.zeros(len(planted)))
    bar = np.quantile(rough.logits(planted), 1 - plain)
    edits = np.count_nonzero(rough.logits(words) >= bar) / plain
    share = (edits + USUAL_SHARE * USUAL_WORDS) / (len(words) + USUAL_WORDS)
    return solve(rough.parameters, min(share, 0.5), rough.logits(planted) >= bar)


def _loss(
    parameters: np.ndarray, inputs: np.ndarray, most: float, weights: np.ndarray, decay: np.ndarray
) -> tuple[float, np.ndarray]:
    """The last inputs are synthetic, with `weights`. A sure edit has odds `most` of being one."""
    hidden, logits = _forward(inputs, parameters)
    chances, last = expit(logits), slice(-len(weights), None)
    value = np.log1p(most * chances).sum(dtype=float) + decay @ parameters**2
    value += (weights * np.logaddexp(0, -logits[last])).sum(dtype=float)
    slopes = most * chances * (1 - chances) / (1 + most * chances)
    slopes[last] -= weights * (1 - chances[last])
    outer = _unpack(parameters, inputs.shape[1])[1]
    inner = inputs.T @ (slopes[:, None] * outer * (1 - hidden**2))
    gradient = np.concatenate([inner.ravel(), slopes @ hidden, slopes @ inputs])
    return value, gradient + 2 * decay * parameters


def _inputs(rows: np.ndarray, centre: np.ndarray) -> np.ndarray:
    return np.column_stack([rows - centre, np.ones(len(rows), np.float32)])


def _unpack(parameters: np.ndarray, width: int) -> list[np.ndarray]:
    inner, outer, direct = np.split(parameters.astype(np.float32), [width * HIDDEN, -width])
    return [inner.reshape(width, HIDDEN), outer, direct]


def _forward(inputs: np.ndarray, parameters: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    inner, outer, direct = _unpack(parameters, inputs.shape[1])
    hidden = np.tanh(inputs @ inner)
    return hidden, hidden @ outer + inputs @ direct
