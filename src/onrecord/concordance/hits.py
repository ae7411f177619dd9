"""The hits of a query: their lines, their order and their frequencies."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, overload

import numpy as np

from onrecord.concordance.columns import Column, find_name
from onrecord.concordance.index import Index
from onrecord.cut.units import PHRASE
from onrecord.data.sound import RATE
from onrecord.errors import UsageError

CONTEXT = 12  # words on either side
_SHORTEST, _LONGEST = (1000 * samples // RATE for samples in PHRASE)  # ms
_PADDING = 150  # ms of the pause on either side of a phrase

ORDERS = ("corpus", "left", "hit", "right", "random")
_SORTED_WORDS = 3  # how many words of a side decide the order
_PAGE = 1000  # hits looked up at a time


@dataclass(frozen=True, slots=True)
class Token:
    text: str
    verdict: str
    start: float
    end: float
    before: str  # punctuation
    after: str  # punctuation and space

    @property
    def label(self) -> str:
        return f"[{self.text}]" if self.verdict == "unrecorded" else self.text


@dataclass(frozen=True, slots=True)
class Hit:
    """A match in its context. Times are seconds into the recording."""

    index: Index
    first: int  # tokens of the index, `last` excluded
    last: int
    _sentence: int
    _speech: int

    def __repr__(self) -> str:
        return f"<Hit {self.text!r} in {self.recording} at {self.start}>"

    @property
    def context(self) -> tuple[list[Token], list[Token], list[Token]]:
        """The words before the hit, in it and after it, from its own speech."""
        low, high = self._reach(CONTEXT)
        tokens, first, last = _tokens(self.index, low, high), self.first - low, self.last - low
        return tokens[:first], tokens[first:last], tokens[last:]

    @property
    def texts(self) -> tuple[str, str, str]:
        """The left context, the hit and the right context. Unrecorded words stand in [ ]."""
        left, own, right = self.context
        opening, closing = own[0].before, own[-1].after
        hit = _spell(own).removeprefix(opening).removesuffix(closing)
        return _spell(left) + opening, hit, (closing + _spell(right)).rstrip()

    @property
    def left(self) -> str:
        return self.texts[0]

    @property
    def text(self) -> str:
        return self.texts[1]

    @property
    def right(self) -> str:
        return self.texts[2]

    @property
    def start(self) -> float:
        return int(self.index.tokens["start"][self.first]) / 1000

    @property
    def end(self) -> float:
        return int(self.index.tokens["end"][self.last - 1]) / 1000

    @property
    def recording(self) -> str:
        return self.index.speeches["recording"][self._speech]

    @property
    def speaker(self) -> str | None:
        return self.index.speeches["speaker"][self._speech] or None

    @property
    def meta(self) -> dict[str, str]:
        """All that is known of the speech and its speaker."""
        found = ((name, column[self._speech]) for name, column in self.index.speeches.items())
        return {name: value for name, value in found if value}

    @property
    def kept(self) -> bool:
        return bool(self._sentences["kept"].all())

    @property
    def score(self) -> float:
        return round(float(self._sentences["score"].prod()), 4)

    @property
    def sentence(self) -> tuple[float, float]:
        """The clip of the sentence, or of the sentences, that the hit lies in."""
        rows = self._sentences
        return int(rows["start"][0]) / 1000, int(rows["end"][-1]) / 1000

    @property
    def phrase(self) -> tuple[float, float]:
        """A clip of 3 to 6 s around the hit, from pause to pause, as far as its speech allows."""
        low, high = self._reach(2 * CONTEXT)
        near = self.index.tokens[max(low - 1, 0) : high + 1]
        starts, ends = near["start"].astype(int), near["end"].astype(int)
        gaps = starts[1:] - ends[:-1]
        gaps = np.pad(np.where(gaps < 0, _LONGEST, gaps), 1, constant_values=_LONGEST)
        pauses = np.minimum(gaps // 2, _PADDING)  # before each word
        shift = max(low - 1, 0)
        opening = np.arange(low, self.first + 1)[:, None] - shift
        closing = np.arange(self.last, high + 1) - shift
        start = np.maximum(starts[opening] - pauses[opening], 0)
        end = ends[closing - 1] + pauses[closing]
        misfit = np.maximum(np.maximum(_SHORTEST - (end - start), end - start - _LONGEST), 0)
        off_centre = np.abs((start + end) / 2000 - (self.start + self.end) / 2)  # seconds
        cost = 1000 * misfit - pauses[opening] - pauses[closing] + 10 * off_centre
        row, column = np.unravel_index(cost.argmin(), cost.shape)
        return int(start[row, 0]) / 1000, int(end[column]) / 1000

    def words(self, start: float, end: float) -> list[Token]:
        """The words of the hit's speech that were said in a stretch of time."""
        low, high = self.index.speech_firsts[self._speech : self._speech + 2].tolist()
        starts = self.index.tokens["start"][low:high]
        first, last = np.searchsorted(starts, [round(start * 1000), round(end * 1000)]).tolist()
        return _tokens(self.index, low + first, low + last)

    @property
    def _sentences(self) -> np.ndarray:
        return self.index.sentences[self._sentence : self.index.firsts.searchsorted(self.last)]

    def _reach(self, words: int) -> tuple[int, int]:
        low, high = self.index.speech_firsts[self._speech : self._speech + 2].tolist()
        return max(self.first - words, low), min(self.last + words, high)


def spell(tokens: Iterable[Token]) -> str:
    return _spell(tokens).strip()


def _spell(tokens: Iterable[Token]) -> str:
    return "".join(token.before + token.label + token.after for token in tokens)


def _tokens(index: Index, first: int, last: int) -> list[Token]:
    words, verdicts = index.lexicon["word"], index.lexicon["verdict"]
    return [
        Token(words[entry], verdicts[entry], start / 1000, end / 1000, *index.marks[marks])
        for entry, marks, start, end in index.tokens[first:last].tolist()
    ]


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
