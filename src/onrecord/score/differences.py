"""Where two wordings of the same speech differ. Spacing is no difference."""

from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import combinations
from typing import NamedTuple

from rapidfuzz.distance import Levenshtein

from onrecord.data.rescoring import Edit

Words = tuple[str, ...]

SHAPES = (1, 1), (1, 0), (0, 1), (2, 1), (1, 2), (3, 1), (1, 3), (2, 2), (1, 4), (4, 1), (1, 5)
LARGEST_BLOCK = 400  # words times words; a larger disagreement is not taken apart
MOST_PARTS = 7  # of a disagreement, for every run of them to be offered


class Pair(NamedTuple):
    """Words `first` up to `last` of one wording stand for `start` up to `end` of the other."""

    first: int
    last: int
    start: int
    end: int
    same: bool


def letters(words: Sequence[str]) -> str:
    return "".join(words).replace(" ", "")


def pair_words(one: Words, other: Words) -> list[Pair]:
    """The cheapest pairing by letters: one word with one, with none, or with several."""
    pairs, a, c = [], 0, 0
    for b, d, size in Levenshtein.opcodes(one, other).as_matching_blocks():
        if a < b or c < d:
            block = _pair_block(one[a:b], other[c:d])
            pairs += [Pair(a + i, a + j, c + k, c + m, same) for i, j, k, m, same in block]
        pairs += [Pair(b + n, b + n + 1, d + n, d + n + 1, True) for n in range(size)]
        a, c = b + size, d + size
    return pairs


def disagreements(one: Words, other: Words) -> Iterator[list[Pair]]:
    """Each unbroken run of pairs that differ."""
    run: list[Pair] = []
    for pair in pair_words(one, other) if one != other else ():
        if not pair.same:
            run.append(pair)
        elif run:
            yield run
            run = []
    if run:
        yield run


def differences(one: Words, other: Words) -> list[Edit]:
    """The edits that turn one wording into the other."""
    return [_edit(run, other, 0) for run in disagreements(one, other)]


def partial_differences(one: Words, other: Words, offset: int = 0) -> Iterator[Edit]:
    """Each difference and every part of it, since a recogniser may slip right beside an edit."""
    for run in disagreements(one, other):
        for low, high in combinations(range(len(run) + 1), 2):
            if len(run) <= MOST_PARTS or high - low <= 2 or high - low == len(run):
                yield _edit(run[low:high], other, offset)


def _edit(run: list[Pair], other: Words, offset: int) -> Edit:
    return Edit(offset + run[0].first, offset + run[-1].last, other[run[0].start : run[-1].end])


@lru_cache(1 << 14)
def _pair_block(one: Words, other: Words) -> tuple[Pair, ...]:
    if len(one) * len(other) > LARGEST_BLOCK:
        return (Pair(0, len(one), 0, len(other), False),)
    best: dict[tuple[int, int], tuple[float, tuple[Pair, ...]]] = {(0, 0): (0, ())}
    for i in range(len(one) + 1):
        for j in range(len(other) + 1):
            so_far, pairs = best[i, j]
            for m, n in SHAPES:
                if i + m <= len(one) and j + n <= len(other):
                    apart = Levenshtein.distance(letters(one[i : i + m]), letters(other[j : j + n]))
                    cost = so_far + (1.2 * apart + 0.1 if m + n > 2 else apart)
                    if (i + m, j + n) not in best or cost < best[i + m, j + n][0]:
                        best[i + m, j + n] = cost, (*pairs, Pair(i, i + m, j, j + n, not apart))
    return best[len(one), len(other)][1]
