"""The hits of a query: their order, their lines and their frequencies."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, overload

import numpy as np

from onrecord.concordance.columns import Column, find_name
from onrecord.concordance.index import Index
from onrecord.concordance.lines import Hit
from onrecord.errors import UsageError

ORDERS = ("corpus", "left", "hit", "right", "random")
_SORTED_WORDS = 3  # how many words of a side decide the order
_PAGE = 1000  # hits looked up at a time


@dataclass(frozen=True, slots=True)
class Frequency:
    value: str
    hits: int
    per_million: float  # words searched; of a speaker or a party, their own words


@dataclass(frozen=True, eq=False, repr=False)
class Hits(Sequence[Hit]):
    """A list of hits that makes each line only when it is asked for."""

    source: Index
    spans: np.ndarray  # (n, 2) tokens
    searched: np.ndarray  # whether each sentence was
    unrecorded: bool  # whether the words that the record lacks were

    def __repr__(self) -> str:
        return f"<Hits: {len(self):,}>"

    def __len__(self) -> int:
        return len(self.spans)

    def __iter__(self) -> Iterator[Hit]:
        for first in range(0, len(self), _PAGE):
            yield from self._lines(self.spans[first : first + _PAGE])

    @overload
    def __getitem__(self, which: int) -> Hit: ...
    @overload
    def __getitem__(self, which: slice) -> "Hits": ...
    def __getitem__(self, which: Any) -> Any:
        if isinstance(which, slice):
            return replace(self, spans=self.spans[which])
        return self._lines(self.spans[which][None])[0]

    @property
    def per_million(self) -> float:
        return 1e6 * len(self) / max(int(self._words.sum()), 1)

    def sorted(self, by: str) -> "Hits":
        """By one of ORDERS, or by anything that is known of the speeches."""
        if by == "corpus":
            order = np.argsort(self.spans[:, 0], kind="stable")
        elif by == "random":
            order = np.random.default_rng(0).permutation(len(self))
        elif by in ORDERS:
            order = np.lexsort([self._ranks(by, n) for n in reversed(range(_SORTED_WORDS))])
        else:
            order = np.argsort(self._column(by, ORDERS).ranks[self._speeches], kind="stable")
        return replace(self, spans=self.spans[order])

    def frequencies(self, by: str = "norm", limit: int | None = None) -> list[Frequency]:
        """The hits counted by an attribute of their words or of their speeches, commonest first."""
        if by in self.source.lexicon:
            return self._forms(self.source.lexicon[by], limit)
        column = self._column(by, tuple(self.source.lexicon))
        counts = np.bincount(column.codes[self._speeches])
        words = np.bincount(column.codes[self.source.speech], self._words)
        return [
            Frequency(
                column.values[code], int(counts[code]), float(1e6 * counts[code] / words[code])
            )
            for code in np.argsort(-counts, kind="stable")[: np.count_nonzero(counts)][:limit]
        ]

    def _forms(self, column: Column, limit: int | None) -> list[Frequency]:
        entries, (starts, ends) = self.source.entries, self.spans.T
        kinds = np.zeros(len(self), np.int64)  # equal for hits that are equal so far
        for step in range(int((ends - starts).max(initial=0))):
            longer = np.flatnonzero(starts + step < ends)
            pairs = (
                kinds[longer] * len(column.values) + column.codes[entries[starts[longer] + step]]
            )
            kinds[longer] = kinds.max() + 1 + np.unique(pairs, return_inverse=True)[1]
        _, examples, counts = np.unique(kinds, return_index=True, return_counts=True)
        share, gap = self.per_million / max(len(self), 1), " " * self.source.language.spaced
        return [
            Frequency(
                gap.join(column[entry] for entry in entries[slice(*self.spans[examples[kind]])]),
                int(counts[kind]),
                float(counts[kind] * share),
            )
            for kind in np.lexsort([examples, -counts])[:limit]
        ]

    def _lines(self, spans: np.ndarray) -> list[Hit]:
        sentences = self.source.sentence_of(spans[:, 0])
        rows = np.column_stack([spans, sentences, self.source.speech[sentences]])
        return [Hit(self.source, *row) for row in rows.tolist()]

    def _ranks(self, side: str, step: int) -> np.ndarray:
        """The alphabetical place of each hit's word so many steps into a side, or 0 if none."""
        starts, ends = self.spans.T
        at = {"left": starts - 1 - step, "hit": starts + step, "right": ends + step}[side]
        low, high = (self.source.speech_firsts[self._speeches + n] for n in (0, 1))
        inside = (low <= at) & (at < (ends if side == "hit" else high))
        return self.source.lexicon["norm"].ranks[self.source.entries[at * inside]] * inside

    def _column(self, name: str, others: tuple[str, ...]) -> Column:
        speeches = self.source.speeches
        if (own := find_name(name, speeches)) is None:
            raise UsageError(f"There is no {name!r}; choose from {', '.join([*others, *speeches])}")
        return speeches[own]

    @cached_property
    def _speeches(self) -> np.ndarray:
        return np.searchsorted(self.source.speech_firsts, self.spans[:, 0], "right") - 1

    @cached_property
    def _words(self) -> np.ndarray:
        """How many were searched in each sentence."""
        words = np.diff(self.source.firsts)
        return (words if self.unrecorded else self.source.sentences["written"]) * self.searched
