"""How the evidence is weighed, for each way in which a recording can have been heard.

Every column is measured in the corpus's own terms: gains in the listener's clear letters, doubts
against its own rate of slips, changes against the clerks' own rate and habits. What is left is a
few dozen weights, which `tools/fit_weights.py` fits.
"""

import tomllib
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import msgspec
import numpy as np

FILE = Path(__file__).with_name("weights.toml")


@dataclass(frozen=True, slots=True)
class Weights:
    edits: dict[str, float]  # of a log-linear model over the paths of a lattice
    errors: dict[str, list[float]]  # of a noisy-or: one log-linear rate for each cause of error

    def merits(self, columns: dict[str, np.ndarray]) -> np.ndarray:
        return np.sum([self.edits.get(name, 0) * each for name, each in columns.items()], axis=0)

    def scores(self, columns: dict[str, np.ndarray]) -> np.ndarray:
        """The probability that no cause strikes each word."""
        logs = sum(np.outer(columns[name], weights) for name, weights in self.errors.items())
        return np.exp(-np.exp(np.minimum(logs, 3)).sum(axis=1))


def setup_name(*, framed: bool, second_look: bool) -> str:
    return ("emissions" if framed else "words") + "_and_second_look" * second_look


@cache
def weights_for(setup: str) -> Weights:
    return msgspec.convert(tomllib.loads(FILE.read_text("utf-8"))[setup], Weights)
