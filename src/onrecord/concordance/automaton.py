"""A pattern as a bit-parallel automaton, and its scan over words."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from typing import Any

import numpy as np

from onrecord.concordance.query import (
    MAX_HIT,
    MAX_PLACES,
    WILDCARD,
    Condition,
    Either,
    One,
    Parts,
    Pattern,
    Phrase,
    QueryError,
    Repeat,
    Series,
)

SKIPPABLE = np.uint64(1 << MAX_PLACES)  # marks a word that a hit may step over
WORTH_COMPILING = 100_000  # steps; less is scanned before Numba would have loaded
_ZERO, _ONE = np.uint64(0), np.uint64(1)


@dataclass(frozen=True, slots=True)
class _Ends:
    first: int = 0  # the places where a piece of the pattern may start, as bits
    last: int = 0
    optional: bool = True
    needed: int = 0  # places that every match fills


class Automaton:
    """`exists` tells whether the corpus has a word that passes a test."""

    def __init__(self, pattern: Pattern, exists: Callable[[Parts], Any] = bool) -> None:
        self._exists = exists
        self.conditions: list[Condition] = []  # what a word must meet at each place
        self._follow: list[int] = []  # the places that may come after each
        ends = self._add(pattern)
        self.first, self.last = np.uint64(ends.first), np.uint64(ends.last)
        self.needed = [each for n, each in enumerate(self.conditions) if ends.needed >> n & 1]
        self.follow = np.array(self._follow, np.uint64)
        loops = any(after % (2 << place) for place, after in enumerate(self._follow))
        self.longest = MAX_HIT if loops else len(self.conditions)  # words in a hit

    def places(self, passing: Callable[[Condition], np.ndarray], asides: np.ndarray) -> np.ndarray:
        """For each word, the places that it may fill, as bits."""
        places = np.where(asides, SKIPPABLE, _ZERO)
        for place, condition in enumerate(self.conditions):
            np.bitwise_or(places, np.uint64(1 << place), out=places, where=passing(condition))
        return places

    def _add(self, pattern: Pattern) -> _Ends:
        match pattern:
            case One(condition):
                if len(self.conditions) == MAX_PLACES:
                    raise QueryError(f"The query spells out more than {MAX_PLACES} words")
                bit = 1 << len(self.conditions)
                self.conditions.append(condition)
                self._follow.append(0)
                return _Ends(bit, bit, False, bit)
            case Phrase(parts):
                return self._phrase(parts)
            case Series(parts):
                return self._chain([self._add(part) for part in parts])
            case Either(parts):
                each = [self._add(part) for part in parts]  # no two share a bit
                first, last = sum(e.first for e in each), sum(e.last for e in each)
                return _Ends(first, last, any(e.optional for e in each))
            case Repeat(part, least, most):
                each = [self._add(part) for _ in range(most or least or 1)]
                if most is None:
                    self._link(each[-1].last, each[-1].first)
                return self._chain(each[:least] + [_Ends(e.first, e.last) for e in each[least:]])

    def _phrase(self, parts: tuple[str, ...]) -> _Ends:
        """A place for each run of parts that is one word somewhere, as "one third" may be."""
        spans: dict[tuple[int, int], int] = {}
        for start in range(len(parts)):
            for end in range(start + 1, len(parts) + 1):
                run = parts[start:end]
                if run[1:] and (WILDCARD in run or not self._exists(Parts(run, True, True))):
                    break
                spans[start, end] = self._add(One(Parts(run, not start, end == len(parts)))).first
        for (_, end), place in spans.items():
            self._link(place, sum(bit for (start, _), bit in spans.items() if start == end))
        first = sum(bit for (start, _), bit in spans.items() if not start)
        last = sum(bit for (_, end), bit in spans.items() if end == len(parts))
        return _Ends(first, last, False, sum(spans.values()) if len(spans) == len(parts) else 0)

    def _chain(self, pieces: list[_Ends]) -> _Ends:
        whole = _Ends()
        for piece in pieces:
            self._link(whole.last, piece.first)
            first = whole.first | (piece.first if whole.optional else 0)
            last = piece.last | (whole.last if piece.optional else 0)
            whole = _Ends(
                first, last, whole.optional and piece.optional, whole.needed | piece.needed
            )
        return whole

    def _link(self, sources: int, targets: int) -> None:
        for place in range(len(self._follow)):
            if sources >> place & 1:
                self._follow[place] |= targets


def scanner(steps: int) -> Callable[..., np.ndarray]:
    """The scan, compiled if it may take many steps."""
    return _compiled_scan() if steps >= WORTH_COMPILING else _scan


@cache
def _compiled_scan() -> Callable[..., np.ndarray]:
    from numba import njit

    return njit(cache=True, nogil=True)(_scan)


def _scan(
    entries: np.ndarray,
    places: np.ndarray,  # for each entry, the places that it may fill
    rarest: np.ndarray,  # for each entry, whether it meets a condition that every hit needs
    first: np.uint64,
    follow: np.ndarray,
    last: np.uint64,
    ranges: np.ndarray,  # (n, 2) tokens; a hit lies inside one
    sentence_firsts: np.ndarray,
    opens: bool,
    closes: bool,
) -> np.ndarray:
    """The start and end of each hit.

    From each word, a hit ends where the pattern is first complete, or as much later as it stays
    complete. A hit inside an earlier one is not counted.
    """

    def has_rarest(stretch: np.ndarray) -> bool:
        found = False
        for entry in stretch:  # with no early exit and no sign, the loop has no branch
            found |= rarest[np.uint32(entry)]
        return found

    def starts_sentence(token: int) -> bool:
        return sentence_firsts[np.searchsorted(sentence_firsts, token)] == token

    hits, count = np.empty(((ranges[:, 1] - ranges[:, 0]).sum(), 2), np.int32), 0
    for row in range(len(ranges)):
        low, high = ranges[row, 0], ranges[row, 1]
        reached = low
        if not has_rarest(entries[low:high]):
            continue
        for start in range(low, high):
            state = places[np.uint32(entries[start])] & first
            if state == _ZERO or (opens and not starts_sentence(start)):
                continue
            taken, at, end = state, start + 1, 0
            while state != _ZERO:
                if taken & last and (not closes or starts_sentence(at)):
                    end = at
                elif end:
                    break
                if at == high or at - start == MAX_HIT:
                    break
                ahead, rest, place = _ZERO, state, 0
                while rest != _ZERO:
                    if rest & _ONE:
                        ahead |= follow[place]
                    rest >>= _ONE
                    place += 1
                fits = places[entries[at]]
                taken = ahead & fits
                state = taken | state if fits & SKIPPABLE else taken
                at += 1
            if end > reached:
                hits[count, 0], hits[count, 1] = start, end
                reached, count = end, count + 1
    return hits[:count].copy()
