"""Running a query over the index."""

import time
from collections.abc import Mapping
from functools import cache
from unicodedata import normalize

import numpy as np

from onrecord.concordance.automaton import SKIPPABLE, Automaton, scanner
from onrecord.concordance.columns import evaluate, find_name
from onrecord.concordance.hits import Hits
from onrecord.concordance.index import Index
from onrecord.concordance.parsing import parse
from onrecord.concordance.query import AllOf, Compare, Condition, Query, QueryError

_BATCH = 1 << 17  # words scanned between two looks at the clock
_LISTED = {"lemma", "pos", "feats"}  # a value may have several parts
_OTHER_NAMES = {"upos": "pos", "tag": "pos", "msd": "feats", "lc": "norm"}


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
