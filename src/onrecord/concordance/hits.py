"""The hits of a query: their lines, their order and their frequencies."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, overload

import numpy as np

from onrecord.concordance.frequencies import Frequency, count
from onrecord.concordance.index import Index
from onrecord.cut.units import PHRASE
from onrecord.data.segment import joined
from onrecord.data.sound import RATE

CONTEXT = 12  # words on either side
_SHORTEST, _LONGEST = (1000 * samples // RATE for samples in PHRASE)  # ms
_PADDING = 150  # ms of the pause on either side of a phrase

ORDERS = ("corpus", "left", "hit", "right", "random")
_SORTED_WORDS = 3  # how many words of a side decide the order
_PAGE = 1000  # hits looked up at a time


@dataclass(frozen=True, slots=True)
class Token:
    text: str
    written: str  # the record's form
    verdict: str
    kind: str
    aside: bool  # it was heard, but no label has it
    start: float
    end: float
    pause: float  # before it
    before: str  # punctuation
    after: str  # punctuation and space

    @property
    def label(self) -> str:
        return f"[{self.text}]" if self.aside else self.text


@dataclass(frozen=True, slots=True)
class Hit:
    """A match in its context. Times are seconds into the recording."""

    index: Index
    first: int  # tokens of the index, `last` excluded
    last: int
    _clip: int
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
        """The left context, the hit and the right context. Asides stand in [ ]."""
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
    def written(self) -> str:
        """The record's form of the hit's words."""
        tokens = _tokens(self.index, self.first, self.last)
        return joined(token.written for token in tokens if token.written)

    @property
    def pause(self) -> float:
        """Seconds of silence before the hit."""
        return int(self.index.tokens["pause"][self.first]) / 1000

    @property
    def rate(self) -> float | None:
        """Letters said in a second, in the sentence where the hit starts."""
        rate = float(self.index.clips["rate"][self._clip])
        return None if np.isnan(rate) else round(rate, 2)

    @property
    def recording(self) -> str:
        return self.index.speeches["recording"][self._speech]

    @property
    def speaker(self) -> str | None:
        """The person, however the record spells the name; or a role, such as "The Chair"."""
        return self.index.speeches["speaker"][self._speech] or None

    @property
    def meta(self) -> dict[str, str]:
        """All that is known of the speech and its speaker."""
        found = ((name, column[self._speech]) for name, column in self.index.speeches.items())
        return {name: value for name, value in found if value}

    @property
    def kept(self) -> bool:
        return bool(self._clips["kept"].all())

    @property
    def score(self) -> float:
        return round(float(self._clips["score"].prod()), 4)

    @property
    def sentence(self) -> tuple[float, float]:
        """The span of the sentence, or of the sentences, that the hit lies in."""
        index, firsts = self.index, self.index.sentence_firsts
        own = firsts[[firsts.searchsorted(self.first, "right") - 1, firsts.searchsorted(self.last)]]
        rows = index.clips[slice(*index.firsts.searchsorted(own))]
        return int(rows["start"][0]) / 1000, int(rows["end"][-1]) / 1000

    @property
    def phrase(self) -> tuple[float, float]:
        """A clip of 3 to 6 s around the hit, from pause to pause, as far as its speech allows."""
        low, high = self._reach(2 * CONTEXT)
        opening, closing = (
            self.index.tokens[a:b] for a, b in ((low, self.first + 1), (self.last - 1, high))
        )
        before = np.minimum(opening["pause"] // 2, _PADDING).astype(int)[:, None]
        after = np.minimum(closing["pause_after"] // 2, _PADDING).astype(int)
        start, end = opening["start"][:, None] - before, closing["end"] + after
        misfit = np.maximum(np.maximum(_SHORTEST - (end - start), end - start - _LONGEST), 0)
        off_centre = np.abs((start + end) / 2000 - (self.start + self.end) / 2)  # seconds
        cost = 1000 * misfit - before - after + 10 * off_centre
        row, column = np.unravel_index(cost.argmin(), cost.shape)
        return int(start[row, 0]) / 1000, int(end[column]) / 1000

    def words(self, start: float, end: float) -> list[Token]:
        """The words of the hit's speech that were said in a stretch of time."""
        low, high = self.index.speech_firsts[self._speech : self._speech + 2].tolist()
        starts = self.index.tokens["start"][low:high]
        first, last = np.searchsorted(starts, [round(start * 1000), round(end * 1000)]).tolist()
        tokens = _tokens(self.index, low + first, low + last)
        return [token for token in tokens if token.end > token.start]

    @property
    def _clips(self) -> np.ndarray:
        return self.index.clips[self._clip : self.index.firsts.searchsorted(self.last)]

    def _reach(self, words: int) -> tuple[int, int]:
        low, high = self.index.speech_firsts[self._speech : self._speech + 2].tolist()
        return max(self.first - words, low), min(self.last + words, high)


def spell(tokens: Iterable[Token]) -> str:
    return _spell(tokens).strip()


def _spell(tokens: Iterable[Token]) -> str:
    return "".join(token.before + token.label + token.after for token in tokens)


def _tokens(index: Index, first: int, last: int) -> list[Token]:
    columns = [index.lexicon[name] for name in ("word", "written", "verdict", "kind")]
    tokens = []
    for entry, marks, start, end, pause, _ in index.tokens[first:last].tolist():
        text, written, verdict, kind = (column[entry] for column in columns)
        aside, times = bool(index.asides[entry]), (start / 1000, end / 1000, pause / 1000)
        tokens.append(Token(text, written, verdict, kind, aside, *times, *index.marks[marks]))
    return tokens


@dataclass(frozen=True, eq=False, repr=False)
class Hits(Sequence[Hit]):
    """A list of hits that makes each line only when it is asked for."""

    source: Index
    spans: np.ndarray  # (n, 2) tokens
    searched: np.ndarray  # whether each clip was
    hint: str = ""  # what is amiss with the query, if it can be told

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
        return 1e6 * len(self) / max(int(self.words.sum()), 1)

    def sorted(self, by: str) -> "Hits":
        """By one of ORDERS, or by anything that is known of the speeches."""
        if by == "corpus":
            order = np.argsort(self.spans[:, 0], kind="stable")
        elif by == "random":
            order = np.random.default_rng(0).permutation(len(self))
        elif by in ORDERS:
            order = np.lexsort([self._ranks(by, n) for n in reversed(range(_SORTED_WORDS))])
        else:
            order = np.argsort(self.source.facet(by, ORDERS).ranks[self.speeches], kind="stable")
        return replace(self, spans=self.spans[order])

    def frequencies(
        self,
        by: str = "norm",
        limit: int | None = None,
        *,
        across: str | None = None,
        width: int | None = None,
    ) -> list[Frequency]:
        """The hits counted by an attribute of their words or of their speeches, commonest first.

        With `across`, these are the cells of a two-way table, row by row. It has at most `limit`
        rows and `width` columns.
        """
        return count(self, by, limit, across, width)

    def _lines(self, spans: np.ndarray) -> list[Hit]:
        clips = self.source.clip_of(spans[:, 0])
        rows = np.column_stack([spans, clips, self.source.speech[clips]])
        return [Hit(self.source, *row) for row in rows.tolist()]

    def _ranks(self, side: str, step: int) -> np.ndarray:
        """The alphabetical place of each hit's word so many steps into a side, or 0 if none."""
        starts, ends = self.spans.T
        at = {"left": starts - 1 - step, "hit": starts + step, "right": ends + step}[side]
        low, high = (self.source.speech_firsts[self.speeches + n] for n in (0, 1))
        inside = (low <= at) & (at < (ends if side == "hit" else high))
        return self.source.lexicon["norm"].ranks[self.source.entries[at * inside]] * inside

    @cached_property
    def speeches(self) -> np.ndarray:
        """Each hit's, by its number in the index."""
        return np.searchsorted(self.source.speech_firsts, self.spans[:, 0], "right") - 1

    @cached_property
    def words(self) -> np.ndarray:
        """How many were searched in each clip."""
        return np.diff(self.source.firsts) * self.searched
