"""A query as a pattern of conditions on words, and how plain words and CQL become one."""

import re
import unicodedata
from dataclasses import dataclass
from functools import cache
from typing import Any

from lark import Lark, Token, Transformer, UnexpectedCharacters, UnexpectedInput, v_args

from onrecord.concordance.folding import fold
from onrecord.data.transcript import Speech, Transcript
from onrecord.errors import UsageError
from onrecord.text import Language, script

MAX_QUERY = 5_000  # characters
MAX_PLACES = 63  # words that a query may spell out, repeats included: one bit each
MAX_HIT = 100  # words
_SHOWN = 60  # characters of a query on either side of an error

_GRAMMAR = r"""
    query: [OPENS] either [CLOSES] within* ";"?
    within: [NOT] "within" "<" NAME any_of* ("/>" | ">")

    ?either: series ("|" series)*
    ?series: repeat+
    ?repeat: item [QUANTIFIER]
    ?item: "[" [any_of] "]" -> one
         | STRING [FLAG] -> word
         | "(" either ")"

    ?any_of: all_of ("|" all_of)*
    ?all_of: test ("&" test)*
    ?test: NAME OPERATOR STRING [FLAG] -> compare
         | NAME ORDER (STRING | NUMBER) -> order
         | NOT test -> negate
         | "(" any_of ")"

    OPENS: "<s>"
    CLOSES: "</s>"
    NOT: "!"
    FLAG: "%c"
    OPERATOR: "!==" | "==" | "!=" | "="
    ORDER: "<=" | ">=" | "<" | ">"
    NUMBER: /[0-9]+\.?[0-9]*|\.[0-9]+/
    QUANTIFIER: /[?*+]|\{\s*([0-9]{1,9}\s*(,\s*[0-9]{0,9})?|,\s*[0-9]{1,9})\s*\}/
    NAME: /[^\W\d][\w.-]*/
    STRING: /"([^"\\]|\\.)*"/ | /'([^'\\]|\\.)*'/ | /[“„”][^“”]*[“”]/
    %ignore /[\s\u200e\u200f]+/
"""
_EXPECTED = {
    "NAME": "a name",
    "STRING": "a value in quotes",
    "NUMBER": "a number",
    "OPERATOR": "= or !=",
    "LSQB": "[",
    "RSQB": "]",
    "RPAR": ")",
    "LESSTHAN": "<",
    "MORETHAN": "/>",
    "WITHIN": "within",
}
_CQL = re.compile(r"""[\[\]]|^\s*[(\s]*["<“„]|=\s*["'“]""")
_QUOTED_PHRASE = re.compile(  # several words in one pair of quotes, and no regular expression
    r"""\s*["“„](?!.*\.[*+])(?=.*\S\s+[^\s"“”])((?:[^"“”\\|\[\]{}^]|(?<=\w)"(?=\w))+)["“”]\s*"""
)
WILDCARD = "ǂ"  # a letter, so that it stays inside its word, and one that folding keeps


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
    order: str = ""  # <, <=, > or >=, in place of a match


@dataclass(frozen=True, slots=True)
class Parts:
    """A word whose folded form has these parts: "one-third" has two. See `fold`."""

    parts: tuple[str, ...]
    more_before: bool  # whether it may have others
    more_after: bool


@dataclass(frozen=True, slots=True)
class Not:
    part: "Condition"


@dataclass(frozen=True, slots=True)
class AllOf:
    parts: tuple["Condition", ...] = ()  # with none it always holds


@dataclass(frozen=True, slots=True)
class AnyOf:
    parts: tuple["Condition", ...]


Test = Compare | Parts
Condition = Test | Not | AllOf | AnyOf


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


@dataclass(frozen=True, slots=True)
class Phrase:
    """Plain words, as the parts of their folded forms. A corpus may hyphenate them otherwise."""

    parts: tuple[str, ...]


Pattern = One | Series | Either | Repeat | Phrase


@dataclass(frozen=True, slots=True)
class Query:
    pattern: Pattern
    scope: Condition = AllOf()
    in_sentence: bool = False
    opens: bool = False  # the hit starts a sentence
    closes: bool = False


def parse(text: str, language: Language) -> Query:
    if len(text) > MAX_QUERY:
        raise QueryError(f"The query has {len(text):,} characters; the limit is {MAX_QUERY:,}")
    if phrase := _QUOTED_PHRASE.fullmatch(text):
        return _plain(phrase[1], language)
    if not _CQL.search(text):
        return _plain(text, language)
    try:
        return _parser().parse(text)  # type: ignore[return-value]
    except UnexpectedInput as error:
        raise _explain(error, text) from None
    except QueryError as error:
        raise QueryError(error.cause, error.at, text) from None


def _plain(text: str, language: Language) -> Query:
    """Words are found as a build finds them, and compared folded. `*` stands for any letters."""
    text = re.sub(r"\*+", WILDCARD, text)
    words = script(Transcript("", (Speech("", None, text),)), language).words
    spans = words[["char_start", "char_end"]].tolist()
    if not (parts := [part for a, b in spans for part in fold(text[a:b], language).split()]):
        raise QueryError("The query has no words")
    return Query(Phrase(tuple(parts)))


@cache
def _parser() -> Lark:
    return Lark(_GRAMMAR, start="query", parser="lalr", transformer=_Builder())


def _explain(error: Any, text: str) -> QueryError:
    at, ended = error.pos_in_stream, getattr(error, "token", None) == ""
    if ended:
        at = len(text.rstrip())
    elif isinstance(error, UnexpectedCharacters) and text[at] in "\"'“„":
        return QueryError("This quotation mark is never closed", at, text)
    accepted = error.interactive_parser.accepts()
    expected = " or ".join(name for token, name in _EXPECTED.items() if token in accepted)
    found = "The query ends too soon" if ended else f"Unexpected {text[at]!r}"
    return QueryError(f"{found}: expected {expected}" if expected else found, at, text)


@v_args(inline=True)
class _Builder(Transformer):
    def query(self, opens: Token, pattern: Pattern, closes: Token, *withins: Any) -> Query:
        scope = AllOf(tuple(condition for _, condition in withins))
        return Query(pattern, scope, any(s for s, _ in withins), bool(opens), bool(closes))

    def within(self, negated: Token, name: Token, *conditions: Condition) -> tuple[bool, Condition]:
        if name not in ("s", "speech", "u"):
            raise QueryError(f"There is no <{name}/>: use <s/> or <speech/>", name.start_pos)
        condition = AllOf(conditions)
        return (False, Not(condition)) if negated else (name == "s", condition)

    def either(self, *parts: Pattern) -> Pattern:
        return Either(parts)

    def series(self, *parts: Pattern) -> Pattern:
        return Series(parts)

    def repeat(self, part: Pattern, quantifier: Token | None) -> Pattern:
        if quantifier is None:
            return part
        bounds = {"?": "0,1", "*": "0,", "+": "1,"}.get(quantifier) or quantifier[1:-1]
        numbers = "".join(bounds.split()).split(",")
        least, most = int(numbers[0] or 0), int(numbers[-1]) if numbers[-1] else None
        if most is not None and most < max(least, 1):
            raise QueryError("This range is empty", quantifier.start_pos)
        if (most or least) > MAX_PLACES:
            raise QueryError(f"A count is at most {MAX_PLACES}", quantifier.start_pos)
        return Repeat(part, least, most)

    def one(self, condition: Condition | None) -> Pattern:
        return One(condition or AllOf())

    def word(self, value: Token, flag: Token | None) -> Pattern:
        return One(self.compare(value.update(value="word"), "=", value, flag))

    def any_of(self, *parts: Condition) -> Condition:
        return AnyOf(parts)

    def all_of(self, *parts: Condition) -> Condition:
        return AllOf(parts)

    def negate(self, _: Token, part: Condition) -> Condition:
        return Not(part)

    def order(self, name: Token, order: Token, value: Token) -> Condition:
        bound = value[1:-1] if value.type == "STRING" else str(value)
        return Compare(str(name), bound, True, False, name.start_pos, value.start_pos, str(order))

    def compare(self, name: Token, operator: str, quoted: Token, flag: Token | None) -> Condition:
        value, literal = unicodedata.normalize("NFC", quoted[1:-1]), operator.endswith("==")
        if literal:
            value = re.sub(r"\\(.)", r"\1", value)
        test = Compare(str(name), value, literal, bool(flag), name.start_pos, quoted.start_pos)
        return Not(test) if operator.startswith("!") else test
