"""One index over all transcripts, which names the few that a recording may hold."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
from numba import njit

from onrecord.data.recognition import Hypothesis
from onrecord.data.script import Script
from onrecord.errors import OnrecordError
from onrecord.match.letters import (
    POSITION,
    grams,
    look_up,
    occurrences,
    ranges,
    spell,
    spell_script,
)

GRAM = 10  # letters
SHORT_GRAM = 7  # also indexed for short transcripts, where noise may spoil every longer gram
SHORT_TRANSCRIPT = 1000  # letters
DENSE_GRAMS = 4_000_000  # a larger index keeps every second gram, then every fourth, ...
WIDEST_STRIDE = 16
FEWEST_GRAMS = 128  # no transcript is thinned below this
COMMONEST = 24  # a gram that the index holds more often says nothing
MOST_COPIES = 4  # of a gram from one transcript, so that a formula alone cannot make it common

REACH = 300  # letters between two grams of a chain
BLOCK = 32  # heard letters that transcripts compete for as one
LIGHTEST_CHAIN = 13  # letters
# A candidate wins a share of the shorter side, or many letters within a window, or some of both.
ENOUGH_SHARE = 0.25
ENOUGH_LETTERS, WINDOW = 1200, 3000


@dataclass(frozen=True, slots=True)
class Index:
    names: tuple[str, ...]
    edges: np.ndarray  # where each transcript's letters start in the archive, and the last's end
    keys: np.ndarray  # sorted; a sample of the grams of GRAM letters
    short_keys: np.ndarray
    stride: int
    held: int  # grams sampled, copies included


def build_index(scripts: Iterable[Script]) -> Index:
    none = np.empty(0, np.uint64)
    index = extend_index(Index((), np.zeros(1, np.int64), none, none, 1, 0), scripts)
    assert index
    return index


def extend_index(earlier: Index, scripts: Iterable[Script]) -> Index | None:
    """What `build_index` makes of its scripts and these, or None if its own must be thinned."""
    names, edges, samples, short = list(earlier.names), earlier.edges.tolist(), [], []
    sizes = np.diff(earlier.edges)
    stride, held, short_letters = (
        earlier.stride,
        earlier.held,
        sizes[sizes <= SHORT_TRANSCRIPT].sum(),
    )
    for script in scripts:
        codes, offset = spell_script(script).codes, np.uint64(edges[-1])
        names.append(script.name)
        edges.append(edges[-1] + len(codes))
        if edges[-1] > POSITION:
            raise OnrecordError("the transcripts hold over four billion letters: split the corpus")
        if len(codes) <= SHORT_TRANSCRIPT:
            short_letters += len(codes)
            short.append(grams(codes, SHORT_GRAM) + offset)
        if short_letters > DENSE_GRAMS:  # among so many, no short gram is rare
            short.clear()
        samples.append(_thin(grams(codes, GRAM), stride) + offset)
        held += len(samples[-1])
        while held > DENSE_GRAMS and stride < WIDEST_STRIDE:
            if earlier.names:
                return None
            samples, stride = [_thin(sample, 2).copy() for sample in samples], stride * 2
            held = sum(map(len, samples))
    short_keys = _merge(earlier.short_keys[: None if short_letters <= DENSE_GRAMS else 0], short)
    keys = _merge(earlier.keys, samples)
    return Index(tuple(names), np.array(edges), keys, short_keys, stride, held)


def _merge(earlier: np.ndarray, samples: list[np.ndarray]) -> np.ndarray:
    keys, size = np.empty(sum(map(len, samples)), np.uint64), 0
    for sample in map(np.sort, samples):
        kept = sample[np.arange(len(sample)) - occurrences(sample, sample)[0] < MOST_COPIES]
        keys[size : size + len(kept)] = kept
        size += len(kept)
    keys[:size].sort()
    keys = keys[:size]
    return np.insert(earlier, np.searchsorted(earlier, keys), keys) if len(earlier) else keys


def _thin(keys: np.ndarray, stride: int) -> np.ndarray:
    while stride > 1 and len(keys) >= 2 * FEWEST_GRAMS:
        keys, stride = keys[::2], stride // 2
    return keys


def candidates(heard: Hypothesis, index: Index) -> list[str]:
    """Name the transcripts that explain a fair part of the recording as well as any other does."""
    codes = spell(heard.folded).codes
    tables = (index.keys, GRAM), (index.short_keys, SHORT_GRAM)
    chains = [_chains(codes, table, size, index.edges) for table, size in tables]
    owners, starts, ends, weights = np.concatenate(chains, axis=1)
    sizes = (ends - 1) // BLOCK - starts // BLOCK + 1
    blocks = ranges(starts // BLOCK, sizes)
    owners, weights = np.repeat(owners, sizes), np.repeat(weights, sizes)
    best = np.zeros(len(codes) // BLOCK + 1, np.int64)
    np.maximum.at(best, blocks, weights)
    wins = np.unique((owners << 32 | blocks)[weights >= 0.7 * best[blocks]])
    winners, firsts, won = np.unique(wins >> 32, return_index=True, return_counts=True)
    nearby = np.searchsorted(wins, wins + WINDOW // BLOCK) - np.arange(len(wins))
    densest = np.maximum.reduceat(nearby, firsts)
    shorter = np.minimum(index.edges[winners + 1] - index.edges[winners], len(codes))
    enough = BLOCK * (won / (ENOUGH_SHARE * shorter) + densest / ENOUGH_LETTERS) >= 1
    return sorted(index.names[winner] for winner in winners[enough])


def _chains(codes: np.ndarray, table: np.ndarray, size: int, edges: np.ndarray) -> np.ndarray:
    """Find runs of shared grams: rows of transcripts, heard starts, heard ends and weights."""
    if not len(table):
        return np.empty((4, 0), np.int64)
    heard, written, _ = look_up(table, np.sort(grams(codes, size)), COMMONEST)
    owners = np.searchsorted(edges, written, "right") - 1
    by_time = np.argsort(owners << 32 | heard, kind="stable")
    owners, heard, written = owners[by_time], heard[by_time], written[by_time]
    ends, weights = _link(owners, heard, written, size)
    shorter = np.minimum(edges[owners + 1] - edges[owners], len(codes))
    heavy = weights >= np.clip(shorter // 40, np.minimum(shorter // 2, LIGHTEST_CHAIN), 3 * size)
    return np.array([owners, heard, ends, weights])[:, heavy & (weights > 0)]


@njit(cache=True, nogil=True)
def _link(
    owners: np.ndarray, heard: np.ndarray, written: np.ndarray, size: int
) -> tuple[np.ndarray, np.ndarray]:
    """Chain hits that keep step. A chain's first hit gets its end and the letters covered."""
    ends, weights = np.zeros(len(heard), np.int64), np.zeros(len(heard), np.int64)
    heads = np.empty(len(heard), np.int64)
    for n in range(len(heard)):
        head = n
        for before in range(n - 1, max(n - 200, -1), -1):
            step, written_step = heard[n] - heard[before], written[n] - written[before]
            if step > REACH or owners[before] != owners[n]:
                break
            if step > 0 and written_step > 0 and abs(step - written_step) <= 8 + step // 6:
                head = heads[before]
                break
        heads[n] = head
        weights[head] += min(heard[n] + size - ends[head], size)
        ends[head] = heard[n] + size
    return ends, weights
