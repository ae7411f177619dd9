"""Running a query over the index."""

import time
from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import cache, partial
from unicodedata import normalize

import numpy as np

from onrecord.concordance.automaton import Automaton, scanner
from onrecord.concordance.columns import evaluate, in_order
from onrecord.concordance.hints import hint
from onrecord.concordance.hits import Hits
from onrecord.concordance.index import Index
from onrecord.concordance.query import (
    AllOf,
    AnyOf,
    Compare,
    Condition,
    Not,
    Parts,
    Query,
    QueryError,
    Test,
    parse,
)

_BATCH = 1 << 17  # words scanned between two looks at the clock
MEASURES = ("duration", "pause", "pause_after", "rate")  # of a word where it was said


def find(
    index: Index,
    query: str,
    *,
    kept: bool | None = None,
    where: Mapping[str, str] | None = None,
    sort: str = "corpus",
    timeout: float = 30.0,
) -> Hits:
    """See `search` for the options."""
    wanted = dict(where or {}) | ({} if kept is None else {"kept": str(kept).lower()})
    filters = (Compare(name, normalize("NFC", v), literal=True) for name, v in wanted.items())
    try:
        parsed = parse(query, index.language)
        parsed = replace(parsed, scope=AllOf((parsed.scope, *filters)))
        hits = _Search(index, timeout).run(parsed)
        hits = replace(hits, hint=hint(index, query, parsed, len(hits)))
    except QueryError as error:
        raise QueryError(error.cause, error.at, query) from None
    except RecursionError:
        raise QueryError("The query is nested too deeply") from None
    return hits if sort == "corpus" else hits.sorted(sort)


class _Search:
    """Its time is the processor's, less compiling, so a busy machine stops no query."""

    def __init__(self, index: Index, timeout: float) -> None:
        self.index, self.timeout, self.deadline = index, timeout, time.thread_time() + timeout
        self._entries_passing = cache(self._test_entries)

    def run(self, query: Query) -> Hits:
        index = self.index
        automaton = Automaton(query.pattern, lambda test: self._entries_passing(test).any())
        allowed = evaluate(query.scope, len(index.speech), self._test_clips)
        ranges = self._ranges(allowed, query.in_sentence)
        cuts = np.searchsorted(ranges[:, 0], np.arange(_BATCH, len(index.entries), _BATCH))
        batches = [batch for batch in np.split(ranges, cuts) if len(batch)]
        measured = any(map(self._is_measured, automaton.conditions))
        scan = (self._by_token if measured else self._by_entry)(automaton, query)
        began = time.thread_time()
        found = [scan(ranges[:0])]
        self.deadline += time.thread_time() - began
        for batch in batches:
            self._check_time()
            found.append(scan(batch))
        return Hits(index, np.concatenate(found), allowed)

    def _by_entry(self, automaton: Automaton, query: Query) -> Callable[..., np.ndarray]:
        """The usual scan, in which a kind of word is tested once."""
        index, scan = self.index, scanner(len(self.index.entries) * automaton.longest)
        passing = cache(partial(evaluate, size=len(index.asides), test=self._entries_passing))
        places = automaton.places(passing, index.asides)
        needed = map(passing, automaton.needed)
        rarest = min(needed, key=lambda own: np.count_nonzero(own[index.sample]), default=None)
        rarest = (places & automaton.first).astype(bool) if rarest is None else rarest
        machine = places, rarest, automaton.first, automaton.follow, automaton.last
        anchors = index.sentence_firsts, query.opens, query.closes
        return lambda ranges: scan(index.entries, *machine, ranges, *anchors)

    def _by_token(self, automaton: Automaton, query: Query) -> Callable[..., np.ndarray]:
        """Measures differ from one token to the next, so each is an entry of its own."""
        index, scan = self.index, scanner(len(self.index.entries) * automaton.longest)

        def run(ranges: np.ndarray) -> np.ndarray:
            low, high = (int(ranges[0, 0]), int(ranges[-1, 1])) if len(ranges) else (0, 0)
            test = partial(self._test_tokens, slice(low, high))
            passing = cache(partial(evaluate, size=high - low, test=test))
            places = automaton.places(passing, index.asides[index.entries[low:high]])
            own = np.arange(high - low, dtype=np.int32)
            own.flags.writeable = False  # as the index's are, or the scan is compiled twice
            opening = (places & automaton.first).astype(bool)
            machine = places, opening, automaton.first, automaton.follow, automaton.last
            first, last = index.sentence_firsts.searchsorted([low, high])
            anchors = index.sentence_firsts[first : last + 1] - low, query.opens, query.closes
            return scan(own, *machine, ranges - low, *anchors) + low

        return run

    def _ranges(self, allowed: np.ndarray, in_sentence: bool) -> np.ndarray:
        """The stretches of words that a hit may not leave."""
        index = self.index
        same = index.clips["continues"][1:] if in_sentence else np.diff(index.speech) == 0
        joined = np.zeros(len(allowed) + 1, bool)  # to the clip before
        joined[1:-1] = allowed[1:] & allowed[:-1] & same
        firsts = index.firsts
        return np.stack([firsts[:-1][allowed & ~joined[:-1]], firsts[1:][allowed & ~joined[1:]]], 1)

    def _is_measured(self, condition: Condition) -> bool:
        match condition:
            case Not(part):
                return self._is_measured(part)
            case AllOf(parts) | AnyOf(parts):
                return any(map(self._is_measured, parts))
        return isinstance(condition, Compare) and condition.attribute.lower() in MEASURES

    def _test_tokens(self, span: slice, test: Test) -> np.ndarray:
        index, tokens = self.index, self.index.tokens[span]
        if not isinstance(test, Compare) or (name := test.attribute.lower()) not in MEASURES:
            return self._entries_passing(test)[index.entries[span]]
        if name == "rate":
            own = index.clip_of(np.arange(span.start, span.stop))
            return in_order(index.clips["rate"][own], test)
        lengths = tokens["end"] - tokens["start"]
        said = lengths > 0  # a word that was only written has no measure
        return in_order((lengths if name == "duration" else tokens[name]) / 1000, test) & said

    def _test_entries(self, test: Test) -> np.ndarray:
        self._check_time()
        index = self.index
        if isinstance(test, Parts):
            return index.entries_holding(test)
        if not (name := index.attribute_name(test.attribute)):
            name = test.attribute.lower().removeprefix("speech.")
            if own := "kept" if name == "kept" else index.facet_name(name):
                advice = f'end the query with: within <speech {own}="{test.value}"/>'
                raise QueryError(f"{own} is no attribute of a word; {advice}", test.at)
            known = ", ".join([*index.lexicon, *MEASURES])
            raise QueryError(f"A word has no {name}; it has {known}", test.at)
        if name in ("pos", "feats") and index.lexicon["pos"].values == [""]:
            advice = "run `onrecord annotate`, or build from ParlaMint's .ana files"
            raise QueryError(f"This corpus has lemmas but no {name} yet: {advice}", test.at)
        return index.entries_with(test)

    def _test_clips(self, test: Compare) -> np.ndarray:
        self._check_time()
        index, name = self.index, test.attribute.lower()
        if name == "kept":
            if test.order or test.value.lower() not in ("true", "false"):
                raise QueryError('kept is "true" or "false"', test.value_at)
            return index.clips["kept"] == (test.value.lower() == "true")
        if index.facet_name(test.attribute):
            return index.speeches_with(test)[index.speech]
        if name in ("rate", "score"):
            return in_order(index.clips[name], test)
        known = ", ".join(["kept", "score", "rate", *index.speeches])
        raise QueryError(f"A speech has no {test.attribute}; it has {known}", test.at)

    def _check_time(self) -> None:
        if time.thread_time() > self.deadline:
            raise QueryError(f"The query was stopped after {self.timeout:g} s; make it narrower")
