r"""The small grammar in which a language file says how things are read aloud.

A rule is a list of patterns, each with a template. The first pattern that matches the whole text
and yields something wins. In a template `$1` is a group, `[a|b]` is a choice, likeliest first, and
`{rule text}` is whatever that rule makes of the text:

    '(\d+)%' = '{cardinal $1} [percent|per cent]'
"""

import re
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from fnmatch import fnmatchcase
from functools import cache, lru_cache
from typing import Any

MOST = 20  # readings kept at each step

Ranked = list[tuple[int, str]]  # cheapest first; the nth choice costs n, and costs multiply

_CLDR_NAMES = {"nb": "no", "sr": "sr_Latn"}
_ROMAN = {"I": 1, "V": 5, "X": 10, "L": 50, "C": 100, "D": 500, "M": 1000}


@dataclass(frozen=True, slots=True)
class Template:
    choices: list[list["str | int | Template"]]
    is_call: bool = False


def from_roman(numeral: str) -> str:
    values = [_ROMAN.get(letter, 0) for letter in numeral.upper()]
    return str(sum(-a if a < b else a for a, b in zip(values, [*values[1:], 0], strict=False)))


_BUILT_IN: dict[str, Callable[[str], str]] = {
    "digits": lambda text: re.sub(r"\D", "", text),
    "joined": lambda text: text.replace(" ", ""),
    "lower": str.lower,
    "roman": from_roman,
    "spaced": " ".join,
}


class Grammar:
    """Raises ValueError or re.error for rules that are not well formed."""

    def __init__(
        self, code: str, rules: Mapping[str, Mapping[str, str]], known: Mapping[str, str]
    ) -> None:
        self._code = code
        self._rules = {
            name: [(re.compile(pattern), _parse(template)) for pattern, template in rule.items()]
            for name, rule in rules.items()
        }
        self._known = {written: _parse(template) for written, template in known.items()}
        self._call = lru_cache(1 << 15)(self._apply)
        for rule in rules.values():
            for pattern, template in rule.items():
                self._check(pattern, template)
        for written, template in known.items():
            self._check(re.escape(written), template)

    def read(self, rule: str, text: str) -> list[str]:
        return [reading for _, reading in self._call(rule, text)]

    def _check(self, pattern: str, template: str) -> None:
        for name in re.findall(r"\{([\w*-]+) ", template):
            if name not in {"known", *self._rules, *_BUILT_IN} and not name.startswith("spellout-"):
                raise ValueError(f"{template!r} calls {name!r}, which is no rule")
        for group in re.findall(r"\$(\d)", template):
            if int(group) > re.compile(pattern).groups:
                raise ValueError(f"{template!r} uses ${group}, which {pattern!r} lacks")

    def _apply(self, rule: str, text: str) -> Ranked:
        if rule in _BUILT_IN:
            return [(1, _BUILT_IN[rule](text))]
        if rule.startswith("spellout-"):
            return list(enumerate(from_cldr(self._code, rule, text), 1))
        if rule == "known":
            template = self._known.get(text)
            return self._expand(template, (text,)) if template else []
        for pattern, template in self._rules.get(rule, ()):
            match = pattern.fullmatch(text)
            if match and (readings := self._expand(template, (text, *match.groups("")))):
                return readings
        return []

    def _expand(self, template: Template, groups: tuple[str, ...]) -> Ranked:
        found: Ranked = []
        for rank, parts in enumerate(template.choices, 1):
            readings = [(rank, "")]
            for part in parts:
                if isinstance(part, Template):
                    readings = _join(readings, self._expand(part, groups))
                else:
                    text = groups[part] if isinstance(part, int) else part
                    readings = [(cost, start + text) for cost, start in readings]
            found += readings
        if template.is_call:
            calls = ((cost, *call.partition(" ")) for cost, call in found)
            found = [(a * b, s) for a, rule, _, text in calls for b, s in self._call(rule, text)]
        return _best(found)


def _join(starts: Ranked, ends: Ranked) -> Ranked:
    """The nth start can be among the best only with the first MOST / n ends."""
    pairs = enumerate(starts, 1)
    return _best([(a * b, s + e) for n, (a, s) in pairs for b, e in ends[: MOST // n]])


def _best(readings: Ranked) -> Ranked:
    if len(readings) < 2:
        return readings
    costs: dict[str, int] = {}
    for cost, reading in sorted(readings, key=lambda pair: pair[0]):
        costs.setdefault(reading, cost)
    return [(cost, reading) for reading, cost in costs.items()][:MOST]


def _parse(source: str) -> Template:
    def until(closer: str, tokens: Iterator[str]) -> Template:
        template = Template([[]], is_call=closer == "}")
        for token in tokens:
            if token == closer:
                return template
            if token in ("]", "}", ""):
                break
            if token == "|":
                template.choices.append([])
            elif token in ("[", "{"):
                template.choices[-1].append(until("]" if token == "[" else "}", tokens))
            else:
                template.choices[-1].append(int(token[1]) if re.match(r"\$\d", token) else token)
        raise ValueError(f"the brackets of {source!r} do not pair")

    return until("", iter([*filter(None, re.split(r"([\[\]{}|]|\$\d)", source)), ""]))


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


@cache
def _fitting(code: str, pattern: str) -> list[str]:
    rule_sets = engine.rulesets if (engine := _engine(code)) else {}
    return [n for n, rules in rule_sets.items() if fnmatchcase(n, pattern) and not rules.is_private]


@cache
def _engine(code: str) -> Any:
    from unicode_rbnf import RbnfEngine

    name = _CLDR_NAMES.get(code, code)
    return RbnfEngine.for_language(name) if name in RbnfEngine.get_supported_languages() else None
