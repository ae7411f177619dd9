"""Which paragraphs open with the name of a speaker, by the record's own style.

The candidates that plainly are names show which mark ends this record's headings, and what else
they share (capitals, bold type, a line to themselves, a title). Every candidate is then weighed
against that style.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

from onrecord.errors import UsageError
from onrecord.readers import labels
from onrecord.readers.candidates import EXAMINATION, Candidate, Mark, candidates
from onrecord.readers.document import Paragraph
from onrecord.readers.labels import Label, Shape

TOKEN = re.compile(rf"{labels.UNSPACED.pattern}|[^\W\d_]+")
FREQUENT = 0.0005  # of all tokens; where there are no capitals, such a one starts no name
USUAL = 0.85  # of the plain headings share a trait that belongs to the style
ENOUGH = 8  # headings, for a departure from the style to count double
MINOR = 0.1  # of the headings must be plainly of a second style for it to be one


@dataclass(frozen=True, slots=True)
class Heading:
    name: str
    detail: str  # what else the label says, as in brackets
    end: int  # where the speech starts in the paragraph
    position: str = ""


# Traits that set a heading off from prose, so that having one counts as well as lacking it.
DISTINCTIVE = frozenset({"bold", "capitals", "sign"})
PLACINGS = frozenset({"alone", "inline"})


def find(paragraphs: Sequence[Paragraph], pattern: str | None = None) -> list[Heading | None]:
    """The heading of each paragraph, if it has one."""
    if pattern is not None:
        return [matched(paragraph.text, pattern) for paragraph in paragraphs]
    offered: dict[Mark, list[Candidate]] = defaultdict(list)
    for at, paragraph in enumerate(paragraphs):
        for each in candidates(paragraph, at):
            offered[each.mark].append(each)
    offered[Mark.ALONE] = _before_speech(offered[Mark.ALONE], len(paragraphs))
    record = _Record(paragraphs)
    styles = [_Style(found, record) for found in offered.values() if found]
    styles.sort(key=lambda style: -style.strength)
    chosen: list[Heading | None] = [None] * len(paragraphs)
    if styles and styles[0].strength:
        main = styles[0]
        others = [each for style in styles[1:] for each in main.admits(style)]
        for each in [*others[::-1], *main.headings]:
            chosen[each.at] = Heading(each.name, each.label.detail, each.end, each.label.position)
    return chosen


def _before_speech(alone: list[Candidate], paragraphs: int) -> list[Candidate]:
    """A name that another follows is in a list."""
    names = [each for each in alone if each.shape >= Shape.NAME or not _has_case(each.name)]
    listed = {each.at for each in names if _has_case(each.name)} | {paragraphs}
    return [each for each in names if each.at + 1 not in listed]


def _has_case(name: str) -> bool:
    return name.upper() != name.lower()


class _Record:
    """What the rest of the document says of a label."""

    def __init__(self, paragraphs: Sequence[Paragraph]) -> None:
        self.texts = [paragraph.text for paragraph in paragraphs]
        self.tokens: Counter[str] = Counter()
        for text in self.texts:
            self.tokens.update(TOKEN.findall(text))
        self.total = self.tokens.total()
        self.ordinary = set(filter(str.islower, self.tokens))

    def is_wording(self, name: str) -> bool:
        """Does it start with an ordinary word, whose capital may be that of a sentence?"""
        if not _has_case(name):
            uses = self.tokens[next(iter(TOKEN.findall(name)), "")]
            return uses > max(3, FREQUENT * self.total)
        first, *rest = labels.keys(name)
        return first in self.ordinary and sum(key not in self.ordinary for key in rest) < 2

    def announces(self, each: Candidate) -> bool:
        """Was the name called just before?"""
        last = labels.keys(each.name)[-1]
        before = " ".join(text[-200:] for text in self.texts[max(each.at - 2, 0) : each.at])
        return len(last) > 2 and last not in self.ordinary and last in before.lower()


class _Style:
    """The headings that end in one mark, and the traits that they share."""

    def __init__(self, offered: list[Candidate], record: _Record) -> None:
        self.offered, self.record, self.mark = offered, record, offered[0].mark
        firm = [each for each in offered if not each.label.loose]
        self.uses = Counter(each.name for each in firm if "sentence" in each.traits)
        self.in_dialogue = (
            self.mark.weight >= 0
            and len({each.name for each in firm}) > 1
            and 2 * len(firm) >= len(record.texts)
            and firm[0].at <= len(record.texts) // 20
        )
        self.plain = self._plain([each for each in firm if "sentence" in each.traits])
        shared = Counter(trait for each in self.plain for trait in each.traits)
        self.usual = {trait for trait, n in shared.items() if n >= USUAL * len(self.plain)}
        # Titles and parties that are on no list: what the labels of different people share.
        parts = Counter(
            part for label in {each.label for each in self.plain} for part in _parts(label)
        )
        self.familiar = {part for part, n in parts.items() if n > 2}
        self.established = {
            name.casefold()
            for name, n in Counter(c.name for c in self.plain if self.usual <= c.traits).items()
            if n > 1
        }
        # A weak mark is proven by people who speak again, or by full names from the first line.
        full = {each.name for each in self.plain if "words" in each.traits}
        self.opens_record = (
            self.mark in (Mark.DASH, Mark.ALONE)
            and len(full) > 2
            and self.plain[0].at == 0
            and any(" " in name for name in self.established)
        )
        self.proven = len(self.established) > 1 or self.opens_record
        self.headings = [each for each in offered if self._weigh(each) >= 2]
        if not self._is_used():
            self.headings = []
        self.strength = len(self.headings) * (2 + self.mark.weight)

    def _plain(self, firm: list[Candidate]) -> list[Candidate]:
        """The labels that need little help to be taken for names."""

        names = Counter(t for _, t in {(c.name, t) for c in firm for t in c.traits & PLACINGS})
        placing = max(sorted(PLACINGS), key=names.__getitem__)

        def is_plain(each: Candidate) -> bool:
            recurs, distinct = self.uses[each.name] > 1, bool(each.traits & DISTINCTIVE)
            if each.shape is Shape.TITLED or each.name in EXAMINATION:
                return True
            if not _has_case(each.name):
                placed = recurs and self.mark.weight >= 0 and placing in each.traits
                return placed or "sign" in each.traits
            if each.shape < Shape.NAME:
                return False
            if "words" not in each.traits:
                return distinct and (recurs or "described" in each.traits)
            return (recurs or distinct) or not self.record.is_wording(each.name)

        plain = list(filter(is_plain, firm))
        # Single words that recur are names only where such names are the rule.
        single = [c for c in firm if self.uses[c.name] > 1 and not is_plain(c)]
        return plain + single if len(single) > len(plain) and self.mark.weight >= 0 else plain

    def _weigh(self, each: Candidate) -> int:
        """Points for and against a label. Two make a heading."""
        marked = each.traits & self.usual & DISTINCTIVE
        initialled = labels.INITIALLED.fullmatch(each.name)
        if each.label.loose and not (initialled or self._allows_any_tail(marked)):
            return 0
        bare = not marked and each.traits.isdisjoint({"words", "described"})
        if bare and self.mark.weight < 0 and self.mark is not Mark.ALONE:  # "Thanks. Next item."
            return 0
        if each.name.casefold() in self.established and self.mark.weight >= 0:
            return 2
        points = len(marked) + 2 * self.in_dialogue
        points += max(self.mark.weight, 0) if self.proven else self.mark.weight
        points += "sign" in marked
        if each.shape is Shape.TITLED or each.name in EXAMINATION:
            points += 3
        elif each.shape is Shape.NAME and not self.record.is_wording(each.name):
            points += 1 + ("words" in each.traits or "words" not in self.usual)
        elif each.shape is Shape.PHRASE and _has_case(each.name):
            points -= len(each.name.split()) > 2 and not _ends_in_name(each.name)
        points += "capitals" in each.traits - marked and each.shape is Shape.NAME
        points += self.uses[each.name] > 1
        points += bool(each.label.position or (each.label.detail and not each.label.loose))
        points += not self.familiar.isdisjoint(_parts(each.label))
        points += self.record.announces(each) and (
            "words" in each.traits or "words" not in self.usual
        )
        if not _has_case(each.name):  # it lacks the help of capitals
            fits = len(self.uses) > 1 and not self.usual - each.traits - {"words", "described"}
            like_a_name = fits and len(TOKEN.findall(each.name)) > 1 and 2 < len(each.name) < 20
            points += fits + (like_a_name and not self.record.is_wording(each.name))
        return points - self._departures(each, marked)

    def _departures(self, each: Candidate, marked: frozenset[str]) -> int:
        """Points off for the usual traits that it lacks."""
        lacking = (self.usual | {"sentence"}) - each.traits
        if len(self.plain) < ENOUGH and self.mark.weight >= 0:  # a few may agree by chance
            slight = lacking & {"capitals", "described", "words", "inline", "sign"}
            return 2 * len(lacking - slight) + (len(slight) > 2)
        recurs = self.uses[each.name] > 1
        if self.mark is Mark.STOP_DASH or marked - {"capitals"} or (marked and recurs):
            lacking -= {"words", "described"}  # its layout leaves no doubt, whatever its wording
        if recurs and "words" in each.traits:
            lacking -= {"described"}
        return 2 * len(lacking - {"words"} if self.in_dialogue else lacking)

    def _allows_any_tail(self, marked: frozenset[str]) -> bool:
        """ "Mr Lee, I ask you this:" is a sentence, unless something else marks it as a heading."""
        if self.mark in (Mark.COLON, Mark.ALONE):
            return self.mark is Mark.COLON and bool(marked - {"capitals"})
        return self.mark is Mark.STOP_DASH or bool(marked)

    def _is_used(self) -> bool:
        """Are these the record's headings, or a few sentences that happen to look so?"""
        if not self.headings:
            return False
        uses = Counter(each.name for each in self.headings)
        first = self.headings[0]
        if self.mark.weight >= 0:
            evident = first.shape is Shape.TITLED or "capitals" in first.traits or first.at == 0
            return evident or uses.total() > 1
        if self.usual & {"sign"} or (self.usual & DISTINCTIVE and self.mark is not Mark.ALONE):
            return uses.total() > 1 or first.shape is Shape.TITLED
        # With no mark of its own a heading looks like a section's title or a short sentence.
        again = [
            name
            for name, n in uses.items()
            if n > 1 and (" " in name or labels.is_title(name.lower()))
        ]
        spread = self.headings[0].at <= len(self.record.texts) // 3
        if self.mark is not Mark.ALONE and "described" in self.usual:
            return len(uses) > 1 and spread
        backed = sum(c.name in again or "described" in c.traits for c in self.headings)
        return self.opens_record or (len(again) > 1 and 2 * backed >= uses.total() and spread)

    def admits(self, other: "_Style") -> list[Candidate]:
        """The headings of another style: a second one that the record uses, or slips of the pen."""
        if other.mark is Mark.ALONE:
            evident = [c for c in other.headings if "sign" in c.traits and c.shape is Shape.TITLED]
        elif other.mark.weight >= 0:
            evident = [
                c for c in other.headings if c.shape is Shape.TITLED and "set off" in c.traits
            ]
        else:
            evident = [
                each
                for each in other.headings
                if "capitals" in each.traits
                and (each.shape is Shape.TITLED or each.name in EXAMINATION)
            ]
        if len(evident) >= MINOR * len(self.headings) and not _is_list(evident):
            return other.headings
        marked = self.usual & DISTINCTIVE
        return [
            each
            for each in other.offered
            if self.usual <= each.traits
            and (marked or other.mark.weight >= 0)
            and (other.mark is not Mark.ALONE or each.name.casefold() in self.established)
            and self._weigh(each) + min(other.mark.weight, 0) >= 2
        ]


def _is_list(found: list[Candidate]) -> bool:
    """ "A." answers a "Q.", and without one is the letter of an item."""
    names = {each.name for each in found}
    return "A" in names and "Q" not in names


def _ends_in_name(name: str) -> bool:
    return all(word[0].isupper() for word in name.split()[-2:])


def _parts(label: Label) -> set[str]:
    """How a label begins and ends, and its details."""
    words = labels.keys(label.name)
    if labels.UNSPACED.match(label.name):
        edges = {f"<{label.name[-2:]}"} if len(label.name) > 2 else set()
    else:
        edges = {f"{words[0]}>", f"<{words[-1]}"} if len(words) > 1 else set()
    return edges | set(filter(None, label.detail.split("; ")))


def matched(text: str, pattern: str) -> Heading | None:
    """The heading that the user's pattern finds."""
    found = compiled(pattern).match(text)
    if not found or not found.end():
        return None
    label = found.groupdict().get("speaker") or next(filter(None, found.groups()), found[0])
    name = " ".join(labels.BRACKET.sub("", label).split()).strip(" :") or label.strip("()[] :")
    return Heading(name, "; ".join(labels.BRACKET.findall(label)), found.end())


def compiled(pattern: str) -> re.Pattern[str]:
    try:
        return re.compile(pattern)
    except re.error as error:
        raise UsageError(f"The speaker pattern is not a regular expression: {error}.") from error
