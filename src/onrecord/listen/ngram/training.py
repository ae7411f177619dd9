"""Interpolated, modified Kneser-Ney estimates for word 3-grams (Chen and Goodman, 1998)."""

from collections.abc import Iterable, Iterator

import numpy as np

from onrecord.data.script import Script
from onrecord.listen.ngram.model import END, NEVER, SPECIAL, START, UNKNOWN, Level, NGram, assemble

MOST_TRIGRAMS = 12_000_000
BATCH = 4_000_000  # 3-grams counted at a time

_BITS = 21  # a 3-gram is one int64, so the words after the first two million are unknown
_MASK = (1 << _BITS) - 1
_FALLBACK_DISCOUNTS = (0, 0.5, 1, 1.5)  # for text too short to estimate them from


def train(scripts: Iterable[Script], *, most: int = MOST_TRIGRAMS) -> NGram:
    """Learn from each word's likeliest reading. Past `most` 3-grams, the rarest are forgotten."""
    numbers = {word: n for n, word in enumerate(SPECIAL)}
    keys, counts = np.empty(0, np.int64), np.empty(0, np.int32)
    for batch in _batches(_trigrams(script, numbers) for script in scripts):
        keys, counts = _commonest(*_add(keys, counts, batch), most)
    return assemble(list(numbers), _estimate(keys, counts, len(numbers)))


def _trigrams(script: Script, numbers: dict[str, int]) -> np.ndarray:
    """A key for each word and sentence end. A sentence opens with START twice."""

    def number(word: str) -> int:
        if len(numbers) > _MASK:
            return numbers.get(word, UNKNOWN)
        return numbers.setdefault(word, len(numbers))

    forms = [[number(word) for word in readings[0].split()] for readings in script.forms]
    forms += [[START, START], [END, START, START], [END]]
    opening, between, closing = range(len(script.forms), len(forms))
    if not len(script.words):
        return np.empty(0, np.int64)
    firsts = np.flatnonzero(np.diff(script.words["sentence"])) + 1
    order = np.r_[opening, np.insert(script.words["form"], firsts, between), closing]

    lengths = np.array([len(form) for form in forms])
    spelled = np.array([word for form in forms for word in form], np.int64)
    shifts = np.cumsum(lengths)[order] - np.cumsum(lengths[order])
    text = spelled[np.repeat(shifts, lengths[order]) + np.arange(lengths[order].sum())]
    return (text[:-2] << 2 * _BITS | text[1:-1] << _BITS | text[2:])[text[2:] != START]


def _batches(arrays: Iterable[np.ndarray]) -> Iterator[np.ndarray]:
    held, size = [np.empty(0, np.int64)], 0
    for array in arrays:
        held.append(array)
        if (size := size + len(array)) >= BATCH:
            yield np.concatenate(held)
            held, size = held[:1], 0
    yield np.concatenate(held)


def _add(keys: np.ndarray, counts: np.ndarray, batch: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    new, times = np.unique(batch, return_counts=True)
    at = np.searchsorted(keys, new)
    seen = at < len(keys)
    seen[seen] = keys[at[seen]] == new[seen]
    counts[at[seen]] += times[seen]
    return np.insert(keys, at[~seen], new[~seen]), np.insert(counts, at[~seen], times[~seen])


def _commonest(keys: np.ndarray, counts: np.ndarray, most: int) -> tuple[np.ndarray, np.ndarray]:
    if len(keys) <= most:
        return keys, counts
    least = np.partition(counts, -most)[-most]
    keep, tied = counts > least, np.flatnonzero(counts == least)
    keep[tied[np.linspace(0, len(tied) - 1, most - keep.sum()).astype(int)]] = True
    return keys[keep], counts[keep]


def _estimate(keys: np.ndarray, counts: np.ndarray, vocabulary: int) -> list[Level]:
    # Below the top order an n-gram counts its distinct left neighbours. One that opens a sentence
    # has none, and keeps its own count.
    opening = keys >> _BITS == START << _BITS | START
    openers, opener_counts = keys[opening] & (1 << 2 * _BITS) - 1, counts[opening]
    keys, counts = keys[~opening], counts[~opening]
    heads, tails = keys >> _BITS, keys & (1 << 2 * _BITS) - 1
    pairs = _distinct(np.concatenate([_distinct(heads), _distinct(tails), openers]))
    heads, tails = (np.searchsorted(pairs, each).astype(np.int32) for each in (heads, tails))
    pair_counts = np.bincount(tails, minlength=len(pairs))
    pair_counts[np.searchsorted(pairs, openers)] = opener_counts
    firsts, seconds = (pairs >> _BITS).astype(np.int32), (pairs & _MASK).astype(np.int32)
    word_counts = np.bincount(seconds, minlength=vocabulary)

    nothing = np.zeros(vocabulary, np.int32)
    uniform = np.full(vocabulary, 1 / (vocabulary - 1))  # nothing predicts START
    singles, _ = _interpolate(nothing, word_counts, uniform, 1)
    doubles, after_word = _interpolate(firsts, pair_counts, singles[seconds], vocabulary)
    triples, after_pair = _interpolate(heads, counts, doubles[tails], len(pairs))
    singles = np.log10(singles)
    singles[START] = NEVER
    return [
        Level(nothing, np.arange(vocabulary), singles, np.log10(after_word)),
        Level(firsts, seconds, np.log10(doubles), np.log10(after_pair)),
        Level(heads, keys & _MASK, np.log10(triples), np.zeros(len(keys), np.float32)),
    ]


def _distinct(keys: np.ndarray) -> np.ndarray:
    keys = np.sort(keys)
    return keys[np.diff(keys, prepend=-1) != 0]


def _interpolate(
    context: np.ndarray, counts: np.ndarray, lower: np.ndarray, contexts: int
) -> tuple[np.ndarray, np.ndarray]:
    """Each n-gram's probability, and the share that each context leaves to the order below."""
    taken = _discounts(counts)[np.minimum(counts, 3)]
    totals = np.bincount(context, counts, contexts).astype(np.float32)
    left = np.bincount(context, taken, contexts).astype(np.float32)
    unseen = totals == 0
    left[unseen] = totals[unseen] = 1
    left /= totals
    own = (counts.astype(np.float32) - taken) / totals[context]
    return own + left[context] * lower.astype(np.float32), left


def _discounts(counts: np.ndarray) -> np.ndarray:
    """What is taken from a count of 0, 1, 2, and 3 or more."""
    seen = np.bincount(np.minimum(counts, 5), minlength=6)
    if seen[1:5].all():
        times, scale = np.arange(1, 4), seen[1] / (seen[1] + 2 * seen[2])
        discounts = times - (times + 1) * scale * seen[2:5] / seen[1:4]
        if (discounts > 0).all():
            return np.array([0, *discounts], np.float32)
    return np.array(_FALLBACK_DISCOUNTS, np.float32)
