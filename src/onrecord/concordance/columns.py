"""Columns of text, stored as numbers into a list of their distinct values."""

import operator
import re
from collections.abc import Callable, Collection, Iterable
from dataclasses import dataclass
from functools import cached_property, reduce
from typing import Any

import numpy as np

from onrecord.concordance.folding import straight
from onrecord.concordance.query import AllOf, AnyOf, Compare, Condition, Not, QueryError

_LETTERS = r"\pL\pN\pM_"
_CLASS_OR_ESCAPE = re.compile(r"\[\^?\]?(?:\[:\w+:\]|\\.|[^\]\\])*\]|\\.")
_SPECIAL = re.compile(r"[\\.^$*+?()\[\]{}|]")
_NUMBER = re.compile(r"-?(?:\d+\.?\d*|\.\d+)")
_ORDERS = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge}


class Codebook(dict[Any, int]):
    """Numbers values in the order in which they are first looked up."""

    def __missing__(self, value: Any) -> int:
        self[value] = code = len(self)
        return code

    def encode(self, values: Iterable[Any]) -> np.ndarray:
        return np.fromiter(map(self.__getitem__, values), np.int32)


@dataclass(frozen=True)
class Column:
    values: list[str]
    codes: np.ndarray

    @classmethod
    def of(cls, values: Iterable[str]) -> "Column":
        book = Codebook()
        codes = book.encode(values)
        return cls(list(book), codes)

    def __getitem__(self, row: int) -> str:
        return self.values[self.codes[row]]

    def matches(self, test: Compare, *, listed: bool = False) -> np.ndarray:
        """Which rows pass. A `listed` value, such as `Case=Nom|Number=Sing`, may pass by a part."""
        if test.order:
            return self._in_order(test)
        value = straight(test.value)
        exact = test.literal or not _SPECIAL.search(value)
        if exact and not (test.ignore_case or listed or "'" in value):
            try:
                return self.codes == self.values.index(value)
            except ValueError:
                return np.zeros(len(self.codes), bool)

        import pyarrow as pa
        import pyarrow.compute as pc

        pattern = escape(value) if test.literal else _widen(value)
        whole = rf"(?:^|\|)(?:{pattern})(?:$|\|)" if listed else f"^(?:{pattern})$"
        try:  # RE2 never backtracks, so no expression can run away
            pc.match_substring_regex(self._arrow[:1], pattern)
            passed = pc.match_substring_regex(self._arrow, whole, ignore_case=test.ignore_case)
        except pa.ArrowInvalid as error:
            raise QueryError(str(error)[:200], test.value_at) from None
        return np.from_dlpack(passed.cast("uint8")).view(bool)[self.codes]

    def _in_order(self, test: Compare) -> np.ndarray:
        """Numbers compare as numbers, and anything else, such as a date, as text."""
        holds, bound = _ORDERS[test.order], test.value
        numeric = _NUMBER.fullmatch(bound)
        passed = [
            holds(float(value), float(bound))
            if numeric and _NUMBER.fullmatch(value)
            else bool(value) and holds(value, bound)
            for value in self.values
        ]
        return np.array(passed, bool)[self.codes]

    @cached_property
    def ranks(self) -> np.ndarray:
        """Each row's place in alphabetical order, equal for equal values."""
        import pyarrow.compute as pc

        return np.from_dlpack(pc.rank(self._arrow, tiebreaker="dense")).astype(np.int32)[self.codes]

    @cached_property
    def _arrow(self) -> Any:
        """Made of buffers and read by DLPack, since `pa.array` and `to_numpy` import pandas."""
        import pyarrow as pa

        encoded = [straight(value).encode() for value in self.values]
        offsets = np.cumsum([0, *map(len, encoded)], dtype=np.int64)
        buffers = pa.py_buffer(offsets), pa.py_buffer(b"".join(encoded))
        return pa.LargeStringArray.from_buffers(len(encoded), *buffers)


def in_order(measures: np.ndarray, test: Compare) -> np.ndarray:
    """Which measures, such as durations, pass."""
    if not test.order or not _NUMBER.fullmatch(test.value):
        example = f"{test.attribute}>0.5"
        raise QueryError(f"{test.attribute} is a number: compare it as in {example}", test.at)
    return _ORDERS[test.order](measures, float(test.value))


def escape(text: str) -> str:
    return _SPECIAL.sub(r"\\\g<0>", text)


def evaluate(condition: Condition, size: int, test: Callable[[Any], np.ndarray]) -> np.ndarray:
    """Which of `size` rows meet a condition."""
    match condition:
        case Not(part):
            return ~evaluate(part, size, test)
        case AllOf(parts):
            each = (evaluate(part, size, test) for part in parts)
            return reduce(np.logical_and, each, np.ones(size, bool))
        case AnyOf(parts):
            return reduce(np.logical_or, (evaluate(part, size, test) for part in parts))
    return test(condition)


def find_name(name: str, names: Collection[str]) -> str | None:
    """A column's own name, however the user capitalised it or joined its words."""
    if name in names:
        return name
    return next((own for own in names if _bare(own) == _bare(name)), None)


def _bare(name: str) -> str:
    return re.sub(r"[\W_]+", "_", name.casefold())


def _widen(pattern: str) -> str:
    r"""RE2's `\w` knows ASCII only; make it any alphabet's letters."""

    def widen(found: re.Match[str]) -> str:
        if found[0].startswith("["):
            return re.sub(r"\\.", lambda m: _LETTERS if m[0] == r"\w" else m[0], found[0])
        return {r"\w": f"[{_LETTERS}]", r"\W": f"[^{_LETTERS}]"}.get(found[0], found[0])

    return _CLASS_OR_ESCAPE.sub(widen, pattern)
