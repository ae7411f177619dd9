"""Numbers in the words of Unicode's CLDR, and Roman numerals."""

import re
from fnmatch import fnmatchcase
from functools import cache
from typing import Any

_CLDR_NAMES = {"nb": "no", "sr": "sr_Latn"}
_ROMAN = {"I": 1, "V": 5, "X": 10, "L": 50, "C": 100, "D": 500, "M": 1000}


def from_cldr(code: str, rule_sets: str, number: str) -> list[str]:
    """Spell a number by each rule set whose name fits; a language may have none."""
    if not re.fullmatch(r"\d{1,15}(\.\d{1,15})?", number):
        return []
    from unicode_rbnf.engine import RbnfError

    value, spelled = number if "." in number else int(number), []
    for name in _fitting(code, rule_sets):
        try:
            words = "".join(_engine(code).iter_format_number(value, ruleset_name=name))
        except (RbnfError, ArithmeticError, RecursionError):  # CLDR's rules have gaps
            continue
        if words and not re.search(r"\d", words):
            spelled.append(words.replace("\xad", ""))
    return spelled


def from_roman(numeral: str) -> str:
    values = [_ROMAN.get(letter, 0) for letter in numeral.upper()]
    return str(sum(-a if a < b else a for a, b in zip(values, [*values[1:], 0], strict=False)))


@cache
def _fitting(code: str, pattern: str) -> list[str]:
    rule_sets = engine.rulesets if (engine := _engine(code)) else {}
    return [n for n, rules in rule_sets.items() if fnmatchcase(n, pattern) and not rules.is_private]


@cache
def _engine(code: str) -> Any:
    from unicode_rbnf import RbnfEngine

    name = _CLDR_NAMES.get(code, code)
    return RbnfEngine.for_language(name) if name in RbnfEngine.get_supported_languages() else None
