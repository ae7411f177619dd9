"""Speaker verification: whether each speech sounds like the other speeches under its name."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from onrecord.speakers.embeddings import SAME, pool, seconds, similarity

LEAST_SECONDS = 0.8  # of a speech that is judged
KNOWN_SECONDS = 3  # of the speeches that it is judged by
LONE_SECONDS = 120  # with less of a lone speaker, nothing shows how unlike another would be
CLEAR = 0.65  # similarity, less its error, that is enough to name a voice
CERTAIN = 0.8  # and to doubt a name that has no other speech
MARGIN = 0.15  # by which a recognised voice must lead the next
OUTDONE = 0.25  # a lead of another voice that overturns even a fair similarity to the named one
UNEXPLAINED = 2  # standard errors by which a voice must miss its name if it fits no other
ROUNDS = 2  # of weeding the pools
MEANINGFUL = 0.7  # share of other people whom the named one beats, on average; 0.5 is chance
ENOUGH_TO_TELL = 10  # speeches
NEIGHBOURS = 3  # speeches of a role, on either side, that one of them is judged by
STEADY = 0.6  # share of its speeches that fit, if a role has one holder at a time

Verdict = tuple[bool | None, str | None]  # whether the name fits, and a likelier one


@dataclass(frozen=True, slots=True)
class Enrolment:
    """The voices of people, pooled from the speeches that were not doubted."""

    names: list[str]
    evidence: np.ndarray

    def recognise(self, rows: np.ndarray) -> list[str | None]:
        """Whose voice each row is, where that is clear."""
        names: list[str | None] = []
        for at in range(0, len(rows), 1024):
            best = _clear(*_compare(rows[at : at + 1024], self.evidence))
            names += [self.names[i] if i >= 0 else None for i in best]
        return names


class _Trial:
    """Each speech against the pool of every name. It is left out of its own name's."""

    def __init__(self, rows: np.ndarray, who: np.ndarray, trusted: np.ndarray) -> None:
        pools = pool(rows[trusted], who[trusted], who.max() + 1)
        rest = pools[who] - rows * trusted[:, None]
        known = (seconds(rest) >= KNOWN_SECONDS) & (seconds(rows) >= LEAST_SECONDS)
        self.own, self.error = np.full((2, len(rows)), np.nan)  # NaN fails every comparison
        self.own[known], self.error[known] = similarity(rows[known], rest[known], paired=True)
        self.others, errors = _compare(rows, pools)
        self.others[np.arange(len(rows)), who] = -np.inf
        self.rival = (self.others - errors).max(axis=1)
        self.likelier = _clear(self.others, errors)
        self.outdone = self.own + self.error < np.maximum(SAME, self.rival - OUTDONE)
        self.better_known = seconds(pools) > 2 * seconds(pools)[who, None]

    def suspect(self) -> np.ndarray:
        """Speeches to keep out of the pools: they would blur them, or vouch for each other."""
        best = np.where(self.better_known, self.others, -np.inf).max(axis=1)
        borrowed = (best >= CLEAR) & ~(self.own > best + MARGIN)
        return borrowed | self.outdone & (self.rival >= SAME)

    def fits(self) -> np.ndarray:
        unrivalled = (self.own + self.error >= SAME) & (self.own > self.others.max(axis=1))
        # Fitting one's name says nothing if most other names fit as well.
        alike = (self.others >= SAME).sum(axis=1)
        vague = (alike > 2) & (2 * alike > np.isfinite(self.others).sum(axis=1))
        return ((self.own >= SAME) | unrivalled) & ~self.outdone & ~vague

    def names_mean_something(self, here: int) -> bool:
        """Told by this recording's speeches if there are enough, or else by all."""
        rivals = np.isfinite(self.others).sum(axis=1)
        judged = np.flatnonzero(np.isfinite(self.own) & (rivals > 0))
        if (judged < here).sum() >= ENOUGH_TO_TELL:
            judged = judged[judged < here]
        lost = (self.others[judged] > self.own[judged, None]).sum(axis=1) / rivals[judged]
        return len(judged) < ENOUGH_TO_TELL or 1 - lost.mean() >= MEANINGFUL


def verify(
    rows: np.ndarray, names: Sequence[str], here: int
) -> tuple[list[Verdict], Enrolment] | None:
    """Verdicts on the first `here` speeches, which share a recording.

    None if the names say nothing about the voices.
    """
    people, who = np.unique(names, return_inverse=True)
    trial = _Trial(rows, who, np.ones(len(rows), bool))
    if not trial.names_mean_something(here):
        return None
    for _ in range(ROUNDS):
        trial = _Trial(rows, who, ~trial.suspect())
    fits = trial.fits()
    confirmed = who[:here][fits[:here]]
    doubted = trial.outdone & (trial.rival >= CLEAR)
    # A voice that fits nobody may be down to a cold or a microphone, unless its name fits today.
    if len(people) > 1 or seconds(rows).sum() >= LONE_SECONDS:
        doubted |= (trial.own + UNEXPLAINED * trial.error < SAME) & np.isin(who, confirmed)
    doubted |= np.isnan(trial.own) & (trial.rival >= CERTAIN) & np.isin(trial.likelier, confirmed)

    def verdict(i: int) -> Verdict:
        if doubted[i]:
            return False, str(people[trial.likelier[i]]) if trial.likelier[i] >= 0 else None
        return bool(fits[i]) or None, None

    enrolment = Enrolment(people.tolist(), pool(rows[~doubted], who[~doubted], len(people)))
    return [verdict(i) for i in range(here)], enrolment


def verify_role(rows: np.ndarray) -> list[bool | None]:
    """Verdicts on the speeches of one role, such as the chair, in order of time.

    A role changes hands, so a speech need only fit those just before it or those just after. It is
    doubted if it fits neither, while they fit each other.
    """
    sums = np.vstack([np.zeros_like(rows[:1]), np.cumsum(rows, axis=0)])
    at = np.arange(len(rows))
    before = sums[at] - sums[np.maximum(at - NEIGHBOURS, 0)]
    after = sums[np.minimum(at + 1 + NEIGHBOURS, len(rows))] - sums[at + 1]
    known = np.array([seconds(side) >= KNOWN_SECONDS for side in (before, after)])
    known &= seconds(rows) >= LEAST_SECONDS
    alike, error = np.stack([similarity(rows, side, paired=True) for side in (before, after)], 1)
    fits = (known & (alike >= CLEAR)).any(axis=0)
    if fits.sum() < STEADY * known.any(axis=0).sum():  # as "A member" stands for many at once
        return [None] * len(rows)
    doubted = (known & (alike + error < CLEAR)).all(axis=0)
    doubted &= similarity(before, after, paired=True)[0] >= CLEAR
    return [
        False if doubt else fit or None for fit, doubt in zip(fits.tolist(), doubted, strict=True)
    ]


def _compare(rows: np.ndarray, pools: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    alike, errors = similarity(rows, pools)
    alike[:, seconds(pools) < KNOWN_SECONDS] = -np.inf
    return alike, errors


def _clear(alike: np.ndarray, errors: np.ndarray) -> np.ndarray:
    """The column that each row clearly is, or -1."""
    each, best = np.arange(len(alike)), alike.argmax(axis=1)
    top = alike[each, best]
    alone = (alike > top[:, None] - MARGIN).sum(axis=1) == 1
    return np.where(alone & (top - errors[each, best] >= CLEAR), best, -1)
