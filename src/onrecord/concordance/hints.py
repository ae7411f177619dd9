"""Why a query finds nothing, where the cause is how it was asked."""

import re
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import regex

from onrecord.concordance.folding import fold
from onrecord.concordance.index import Index
from onrecord.concordance.query import (
    AllOf,
    AnyOf,
    Compare,
    Either,
    One,
    Parts,
    Phrase,
    Query,
    QueryError,
    Repeat,
    Series,
)

_OPERATORS = re.compile(r"[|\\{}=]|\.[*+]|\w[?+]\w|\s(?:OR|AND|NOT|&)\s")
_PUNCTUATION = regex.compile(r"(?:\\?\p{P})+|.*\w(?:[,;:!]|\\?\.|\\\?)")
_FEW = 12  # values that are worth listing


def hint(index: Index, text: str, query: Query, found: int) -> str:
    """Operators among plain words are pointed out even if something was found."""
    if isinstance(query.pattern, Phrase) and (operator := _OPERATORS.search(text)):
        return (
            f"Plain words know no operator but *, so {operator[0].strip()} was read as text."
            ' CQL has them: [norm="bill|law"], [lemma="vote"], "vot.*".'
        )
    return "" if found else next(_causes(index, query), "")


def _causes(index: Index, query: Query) -> Iterator[str]:
    for test in _tests(query.scope):
        if (name := index.facet_name(test.attribute)) and not index.speeches_with(test).any():
            values = sorted(filter(None, index.speeches[name].values))
            known = f"; there is {', '.join(values)}" if 0 < len(values) <= _FEW else ""
            yield f'No speech has the {name} "{test.value}"{known}.'
    for test in _tests(query.pattern):
        if index.attribute_name(test.attribute) and not index.entries_with(test).any():
            yield from _of_word(index, test)
    if isinstance(query.pattern, Phrase) and index.text == "said":
        for part in query.pattern.parts:
            if not index.entries_holding(Parts((part,), True, True)).any():
                yield from _unsaid(index, Compare("word", part, literal=True))


def _of_word(index: Index, test: Compare) -> Iterator[str]:
    def finds(**changes: Any) -> bool:
        try:
            return bool(index.entries_with(replace(test, **changes)).any())
        except QueryError:
            return False

    name, value = index.attribute_name(test.attribute) or "", test.value
    if name in ("verdict", "kind", "pos"):
        values = sorted({part for own in index.lexicon[name].values for part in own.split("|")})
        known = ", ".join(filter(None, values)) or "none"
        yield f'No word has the {name} "{value}"; there is {known}.'
    if finds(ignore_case=True):
        yield f'CQL minds capitals: "{value}"%c finds it in any case.'
    if finds(literal=True):
        yield f'"{value}" was read as a regular expression: [{name}=="{value}"] takes it as it is.'
    if finds(value=(wider := re.sub(r"(?<!\.)\*", ".*", value))):
        yield f'In CQL, * repeats one letter, and .* stands for any: "{wider}".'
    if _PUNCTUATION.fullmatch(value) and value != "*":
        yield "Punctuation is not searched. <s> and </s> stand for the ends of a sentence."
    if " " in value.strip():
        yield 'In CQL, a pair of quotes holds one word: write "the" "bill", or the bill.'
    if index.entries_holding(Parts(tuple(fold(value, index.language).split()), True, True)).any():
        yield f"CQL takes whole words as they are spelt. The plain query {value} finds more."
    if index.text == "said":
        yield from _unsaid(index, test)


def _unsaid(index: Index, test: Compare) -> Iterator[str]:
    if index.entries_with(replace(test, attribute="written", ignore_case=True)).any():
        yield f'The record has "{test.value}" where something else was said: search its own words.'


def _tests(node: object) -> Iterator[Compare]:
    """The comparisons of text that a hit should pass; not those that it should fail."""
    match node:
        case Compare(order=""):
            yield node
        case One(part) | Repeat(part):
            yield from _tests(part)
        case Series(parts) | Either(parts) | AllOf(parts) | AnyOf(parts):
            for each in parts:
                yield from _tests(each)
