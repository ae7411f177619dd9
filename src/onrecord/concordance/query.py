"""A query as a pattern of conditions on words."""

from dataclasses import dataclass

from onrecord.errors import UsageError

MAX_QUERY = 5_000  # characters
MAX_PLACES = 63  # words that a query may spell out, repeats included: one bit each
MAX_HIT = 100  # words
_SHOWN = 60  # characters of a query on either side of an error


class QueryError(UsageError):
    """A query that cannot be run. `at` is the offset of the cause, if it has a place."""

    def __init__(self, cause: str, at: int | None = None, query: str = "") -> None:
        super().__init__(cause, at, query)
        self.cause, self.at, self.query = cause, at, query

    def __str__(self) -> str:
        if self.at is None or not self.query:
            return self.cause
        first = max(self.at - _SHOWN, 0)
        line = "".join(c if c.isprintable() else " " for c in self.query[first : self.at + _SHOWN])
        return f"{self.cause} (character {self.at + 1})\n  {line}\n  {' ' * (self.at - first)}^"


@dataclass(frozen=True, slots=True)
class Compare:
    attribute: str
    value: str
    literal: bool = False  # else a regular expression for the whole value
    ignore_case: bool = False
    at: int | None = None  # of the attribute in the query
    value_at: int | None = None


@dataclass(frozen=True, slots=True)
class Not:
    part: "Condition"


@dataclass(frozen=True, slots=True)
class AllOf:
    parts: tuple["Condition", ...] = ()  # with none it always holds


@dataclass(frozen=True, slots=True)
class AnyOf:
    parts: tuple["Condition", ...]


Condition = Compare | Not | AllOf | AnyOf


@dataclass(frozen=True, slots=True)
class One:
    condition: Condition


@dataclass(frozen=True, slots=True)
class Series:
    parts: tuple["Pattern", ...]


@dataclass(frozen=True, slots=True)
class Either:
    parts: tuple["Pattern", ...]


@dataclass(frozen=True, slots=True)
class Repeat:
    part: "Pattern"
    least: int
    most: int | None


Pattern = One | Series | Either | Repeat


@dataclass(frozen=True, slots=True)
class Query:
    pattern: Pattern
    scope: Condition = AllOf()
    in_sentence: bool = False
    opens: bool = False  # the hit starts a sentence
    closes: bool = False
