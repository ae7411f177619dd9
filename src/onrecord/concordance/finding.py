"""Running a query over the index, as a bit-parallel automaton."""

import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cache
from unicodedata import normalize

import numpy as np

from onrecord.concordance.columns import evaluate, find_name
from onrecord.concordance.hits import Hits
from onrecord.concordance.index import Index
from onrecord.concordance.query import (
    MAX_HIT,
    MAX_PLACES,
    AllOf,
    Compare,
    Condition,
    Either,
    One,
    Pattern,
    Query,
    QueryError,
    Repeat,
    Series,
    parse,
)

_BATCH = 1 << 17  # words scanned between two looks at the clock
_LISTED = {"lemma", "pos", "feats"}  # a value may have several parts
_OTHER_NAMES = {"upos": "pos", "tag": "pos", "msd": "feats", "lc": "norm"}

SKIPPABLE = np.uint64(1 << MAX_PLACES)  # marks a word that a hit may step over
WORTH_COMPILING = 100_000  # steps; less is scanned before Numba would have loaded
_ZERO, _ONE = np.uint64(0), np.uint64(1)


def find(
    index: Index,
    query: str,
    *,
    kept: bool | None = None,
    unrecorded: bool = True,
    where: Mapping[str, str] | None = None,
    sort: str = "corpus",
    timeout: float = 30.0,
) -> Hits:
    """See `search` for the options."""
    wanted = dict(where or {}) | ({} if kept is None else {"kept": str(kept).lower()})
    filters = (Compare(name, normalize("NFC", v), literal=True) for name, v in wanted.items())
    try:
        hits = _Search(index, timeout).run(parse(query, index.language), tuple(filters), unrecorded)
    except QueryError as error:
        raise QueryError(error.cause, error.at, query) from None
    except RecursionError:
        raise QueryError("The query is nested too deeply") from None
    return hits if sort == "corpus" else hits.sorted(sort)


class _Search:
    def __init__(self, index: Index, timeout: float) -> None:
        self.index, self.timeout, self.deadline = index, timeout, time.monotonic() + timeout

    def run(self, query: Query, filters: tuple[Condition, ...], unrecorded: bool) -> Hits:
        index, automaton = self.index, Automaton(query.pattern)
        places = np.zeros(len(index.heard_only), np.uint64)
        passing = cache(lambda condition: evaluate(condition, len(places), self._test_words))
        for place, condition in enumerate(automaton.conditions):
            places[passing(condition)] |= np.uint64(1 << place)
        places[index.heard_only] = SKIPPABLE | (places[index.heard_only] if unrecorded else 0)
        allowed = evaluate(AllOf((query.scope, *filters)), len(index.speech), self._test_sentences)
        ranges = self._ranges(allowed, query.in_sentence)
        words = np.cumsum(ranges[:, 1] - ranges[:, 0])
        cuts = np.searchsorted(words, np.arange(_BATCH, words.max(initial=0), _BATCH))
        needed = map(passing, automaton.needed or [AllOf()])
        rarest = min(needed, key=lambda passes: np.count_nonzero(passes[index.sample]))
        machine = rarest, automaton.first, automaton.follow, automaton.last
        anchors = index.firsts, query.opens, query.closes
        scan, found = scanner(len(index.entries) * automaton.longest), []
        for batch in np.split(ranges, cuts):
            self._check_time()
            found.append(scan(index.entries, places, *machine, batch, *anchors))
        return Hits(index, np.concatenate(found), allowed, unrecorded)

    def _ranges(self, allowed: np.ndarray, in_sentence: bool) -> np.ndarray:
        """The stretches of words that a hit may not leave."""
        joined = np.zeros(len(allowed) + 1, bool)  # to the sentence before
        if not in_sentence:
            joined[1:-1] = allowed[1:] & allowed[:-1] & (np.diff(self.index.speech) == 0)
        firsts = self.index.firsts
        return np.stack([firsts[:-1][allowed & ~joined[:-1]], firsts[1:][allowed & ~joined[1:]]], 1)

    def _test_words(self, test: Compare) -> np.ndarray:
        self._check_time()
        lexicon, name = self.index.lexicon, test.attribute.lower()
        name = _OTHER_NAMES.get(name, name)
        if name not in lexicon:
            own = find_name(name.removeprefix("speech."), [*self.index.speeches, "kept"])
            if own:
                hint = f'end the query with: within <speech {own}="{test.value}"/>'
                raise QueryError(f"{own} is no attribute of a word; {hint}", test.at)
            raise QueryError(f"A word has no {name}; it has {', '.join(lexicon)}", test.at)
        if name in ("pos", "feats") and lexicon["pos"].values == [""]:
            hint = "run `onrecord annotate`, or build from ParlaMint's .ana files"
            raise QueryError(f"This corpus has lemmas but no {name} yet: {hint}", test.at)
        return lexicon[name].matches(test, listed=name in _LISTED)

    def _test_sentences(self, test: Compare) -> np.ndarray:
        self._check_time()
        speeches, kept = self.index.speeches, self.index.sentences["kept"]
        name = find_name(test.attribute, ["kept", *speeches])
        if name is None:
            known = ", ".join(["kept", *speeches])
            raise QueryError(f"A speech has no {test.attribute}; it has {known}", test.at)
        if name != "kept":
            return speeches[name].matches(test, listed=True)[self.index.speech]
        if test.value.lower() not in ("true", "false"):
            raise QueryError('kept is "true" or "false"', test.value_at)
        return kept == (test.value.lower() == "true")

    def _check_time(self) -> None:
        if time.monotonic() > self.deadline:
            raise QueryError(f"The query was stopped after {self.timeout:g} s; make it narrower")


@dataclass(frozen=True, slots=True)
class _Ends:
    first: int = 0  # the places where a piece of the pattern may start, as bits
    last: int = 0
    optional: bool = True
    needed: int = 0  # places that every match fills


class Automaton:
    def __init__(self, pattern: Pattern) -> None:
        self.conditions: list[Condition] = []  # what a word must meet at each place
        self._follow: list[int] = []  # the places that may come after each
        ends = self._add(pattern)
        self.first, self.last = np.uint64(ends.first), np.uint64(ends.last)
        self.needed = [each for n, each in enumerate(self.conditions) if ends.needed >> n & 1]
        self.follow = np.array(self._follow, np.uint64)
        loops = any(after % (2 << place) for place, after in enumerate(self._follow))
        self.longest = MAX_HIT if loops else len(self.conditions)  # words in a hit

    def _add(self, pattern: Pattern) -> _Ends:
        match pattern:
            case One(condition):
                if len(self.conditions) == MAX_PLACES:
                    raise QueryError(f"The query spells out more than {MAX_PLACES} words")
                bit = 1 << len(self.conditions)
                self.conditions.append(condition)
                self._follow.append(0)
                return _Ends(bit, bit, False, bit)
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
