"""Whether each speech sounds like the other speeches under its name."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from onrecord.speakers.evidence import CLEAR, SAME, likeness, pool, seconds

LEAST_SECONDS = 0.8  # of a speech that is judged
KNOWN_SECONDS = 3  # of the speeches that it is judged by
UNEXPLAINED = 2  # standard errors by which a voice must miss its name if it fits no other
MARGIN = 0.15  # by which a recognised voice must lead the next
MEANINGFUL = 0.7  # share of other people whom the named one beats, on average; 0.5 is chance
ENOUGH_TO_TELL = 10  # speeches


@dataclass(frozen=True, slots=True)
class Roll:
    """The voices of people, pooled from the speeches that were not doubted."""

    names: list[str]
    evidence: np.ndarray

    def recognise(self, rows: np.ndarray) -> list[str | None]:
        """Whose voice each row is, where that is clear."""
        best = _clear(*_compare(rows, self.evidence))
        return [self.names[i] if i >= 0 else None for i in best]


def check(
    rows: np.ndarray, names: Sequence[str], here: int
) -> tuple[list[tuple[bool | None, str | None]], Roll] | None:
    """A verdict and a likelier name for each of the first `here` speeches, which share a recording.

    Every speech is left out of the pool that judges it. None if the names say nothing of voices.
    """
    people, who = np.unique(names, return_inverse=True)
    trusted = np.ones(len(rows), bool)
    own, error, others, errors = _judge(rows, who, trusted)
    if not _meaningful(own, others, here):
        return None
    for _ in range(2):  # a misnamed speech blurs its pool, and with it the verdicts on the others
        trusted = ~((own + error < SAME) & (_clear(others, errors) >= 0))
        own, error, others, errors = _judge(rows, who, trusted)
    likelier = _clear(others, errors)
    fits = (own >= SAME) | (own + error >= SAME) & (own > others.max(axis=1))
    # A voice that fits nobody may only have had a bad day, unless its name has a sound one today.
    sound_today = np.isin(who, who[:here][fits[:here]])
    doubted = np.where(
        likelier >= 0, own + error < SAME, sound_today & (own + UNEXPLAINED * error < SAME)
    )
    verdicts = [
        (False, str(people[other]) if other >= 0 else None) if doubt else (fit or None, None)
        for fit, doubt, other in zip(fits[:here].tolist(), doubted, likelier, strict=False)
    ]
    return verdicts, Roll(people.tolist(), _pools(rows, who, ~doubted))


def _judge(rows: np.ndarray, who: np.ndarray, trusted: np.ndarray) -> tuple[np.ndarray, ...]:
    """Likeness to the own name, NaN if unknown, and to every other name; each with its error."""
    pools = _pools(rows, who, trusted)
    rest = pools[who] - rows * trusted[:, None]
    known = (seconds(rest) >= KNOWN_SECONDS) & (seconds(rows) >= LEAST_SECONDS)
    own, error = np.full((2, len(rows)), np.nan)
    own[known], error[known] = likeness(rows[known], rest[known], paired=True)
    others, errors = _compare(rows, pools)
    others[np.arange(len(rows)), who] = -np.inf
    return own, error, others, errors


def _pools(rows: np.ndarray, who: np.ndarray, trusted: np.ndarray) -> np.ndarray:
    return pool(rows[trusted], who[trusted], who.max() + 1)


def _compare(rows: np.ndarray, pools: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    alike, errors = likeness(rows, pools)
    alike[:, seconds(pools) < KNOWN_SECONDS] = -np.inf
    return alike, errors


def _clear(alike: np.ndarray, errors: np.ndarray) -> np.ndarray:
    """The column that each row clearly is, or -1."""
    each, best = np.arange(len(alike)), alike.argmax(axis=1)
    top = alike[each, best]
    alone = (alike > top[:, None] - MARGIN).sum(axis=1) == 1
    return np.where(alone & (top - errors[each, best] >= CLEAR), best, -1)


def _meaningful(own: np.ndarray, others: np.ndarray, here: int) -> bool:
    """Judged by this recording's speeches if there are enough, or else by all."""
    rivals = np.isfinite(others).sum(axis=1)
    judged = np.flatnonzero(np.isfinite(own) & (rivals > 0))
    if (judged < here).sum() >= ENOUGH_TO_TELL:
        judged = judged[judged < here]
    lost = (others[judged] > own[judged, None]).sum(axis=1) / rivals[judged]
    return len(judged) < ENOUGH_TO_TELL or 1 - lost.mean() >= MEANINGFUL
