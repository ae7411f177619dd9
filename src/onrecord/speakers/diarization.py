"""Diarization: which voice each piece has, given what the record claims.

Unclaimed speech is split where the voice changes, clustered, and resegmented by Viterbi.
"""

from collections.abc import Iterator, Sequence
from itertools import pairwise

import numpy as np

from onrecord.speakers.embeddings import (
    KINSHIP,
    PAUSE,
    SAME,
    Piece,
    pool,
    seconds,
    similarity,
    unsteadiness,
    voice,
)

OPEN = -1  # the claim on a piece that no trusted name covers
SPLIT = 0.8  # a stretch is halved below this similarity; halves of one voice soon join again
JOIN = 0.6  # a stretch joins a voice above this similarity
FOUNDING_SECONDS = 3  # less speech cannot establish a new voice
WINDOW = 40  # pieces searched for a change of voice at a time

# Costs, on a scale where a second of speech favours its own voice over another by about 0.2.
INSIDE_SENTENCE = 0.45
BETWEEN_SENTENCES = 0.15
MID_FLOW = 0.25  # in unrecorded speech
AT_PAUSE = 0.12
AT_RECORD_EDGE = 0.03  # where a speech starts or stops
AGAINST_RECORD = 0.05  # for each second


def diarize(
    pieces: Sequence[Piece], rows: np.ndarray, claims: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The number of each piece's voice, and the pooled evidence of each voice.

    `claims` numbers the record's people from 0. They keep their numbers; others come after.
    """
    costs = np.array([0, *(_cost_of_change(*pair) for pair in pairwise(pieces))])
    opens = np.array([True, *(a.speech != b.speech for a, b in pairwise(pieces))])
    pools = pool(rows[claims != OPEN], claims[claims != OPEN], claims.max() + 1)
    stretches = [rows[a:b].sum(axis=0) for a, b in _open_stretches(rows, claims, opens, costs)]
    people = len(pools)
    pools = _gather(pools, stretches, apart=SAME)
    # Two voices founded on one person's odd moments grow alike as they gather more.
    pools = _gather(pools[:people], list(pools[people:]), apart=JOIN)
    loyalty = AGAINST_RECORD * seconds(rows) + opens * 2 * AT_RECORD_EDGE
    caution = unsteadiness(rows)
    path = _likeliest_path(rows, pools, claims, costs * caution, loyalty * caution)
    path = _estrange(path, rows, claims, opens, len(pools))
    return path, pool(rows, path, path.max() + 1)


def _cost_of_change(before: Piece, after: Piece) -> float:
    if before.speech != after.speech:
        return AT_RECORD_EDGE
    if after.speech is None:
        return AT_PAUSE if after.start - before.end >= PAUSE else MID_FLOW
    return INSIDE_SENTENCE if before.sentence == after.sentence else BETWEEN_SENTENCES


def _open_stretches(
    rows: np.ndarray, claims: np.ndarray, opens: np.ndarray, costs: np.ndarray
) -> Iterator[tuple[int, int]]:
    """Unclaimed runs of pieces, halved where the two sides differ most until they do not."""
    pending = [
        (at, min(at + WINDOW, last))
        for first, last in pairwise([*np.flatnonzero(opens), len(rows)])
        if claims[first] == OPEN
        for at in range(first, last, WINDOW)
    ]
    while pending:
        first, last = pending.pop()
        if last - first > 1:
            sums = np.cumsum(rows[first:last], axis=0)
            left, right = sums[:-1], sums[-1] - sums[:-1]
            alike, error = similarity(left, right, paired=True)
            weight = seconds(left) * seconds(right) / (seconds(sums[-1]) + 1e-6)
            gain = weight * np.square(voice(left) - voice(right)).sum(axis=1) / 2
            best = int(np.argmax(gain - costs[first + 1 : last]))
            if alike[best] + error[best] < SPLIT:
                pending += [(first, first + 1 + best), (first + 1 + best, last)]
                continue
        yield first, last


def _gather(pools: np.ndarray, stretches: list[np.ndarray], *, apart: float) -> np.ndarray:
    """Longest first, each stretch joins the voice that it resembles.

    It founds a new one if it is less like all than `apart`, and in between it does neither.
    """
    for stretch in sorted(stretches, key=lambda row: -seconds(row)):
        alike, error = similarity(stretch[None], pools)
        if len(pools) and (alike - error).max() >= JOIN:
            pools[(alike - error).argmax()] += stretch
        elif seconds(stretch) >= FOUNDING_SECONDS and not (alike - error >= apart).any():
            pools = np.vstack([pools, stretch])
    return pools


def _likeliest_path(
    rows: np.ndarray, pools: np.ndarray, claims: np.ndarray, costs: np.ndarray, loyalty: np.ndarray
) -> np.ndarray:
    """Viterbi over the known voices and, last, a stranger with the most average of voices."""
    voices = np.vstack([voice(pools), np.zeros(rows.shape[1] - 2, rows.dtype)])
    rates = np.square(voices).sum(axis=1) / 2
    rates[-1] = KINSHIP / 2
    scores = np.zeros(len(voices))
    stayed = np.empty((len(rows), len(voices)), bool)
    leaders = np.empty(len(rows), int)
    for i, (row, claim, cost) in enumerate(zip(rows, claims, costs, strict=True)):
        leaders[i] = scores.argmax()
        changed = scores[leaders[i]] - cost
        stayed[i] = scores >= changed
        scores = np.maximum(scores, changed) + voices @ row[:-2] - seconds(row) * rates
        if claim != OPEN:
            scores[claim] += loyalty[i]
    path = np.empty(len(rows), int)
    state = scores.argmax()
    for i in reversed(range(len(rows))):
        path[i] = state
        state = state if stayed[i, state] else leaders[i]
    return path


def _estrange(
    path: np.ndarray, rows: np.ndarray, claims: np.ndarray, opens: np.ndarray, known: int
) -> np.ndarray:
    """The nearest voice need not be near. Each run that is not becomes a voice of its own.

    A run that carries on its neighbour's voice gets the benefit of the doubt.
    """
    starts = np.flatnonzero(opens | (np.diff(path, prepend=-1) != 0))
    voices, runs = path[starts], np.add.reduceat(rows, starts)
    rest = pool(rows, path, known + 1)[voices] - runs
    alike, error = similarity(runs, rest, paired=True)
    beside = np.pad(voices, 1, constant_values=OPEN)
    carries_on = (voices == beside[:-2]) | (voices == beside[2:])
    unlike = alike + np.where(carries_on, error / 2, -error) < SAME
    unlike &= (voices != claims[starts]) & (seconds(rest) > FOUNDING_SECONDS)
    strange = unlike | (voices == known)
    voices = np.where(strange, known + np.cumsum(strange), voices)
    return np.repeat(voices, np.diff(starts, append=len(path)))
