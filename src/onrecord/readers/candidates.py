"""What could be the heading of a paragraph, before the rest of the record is heard.

A paragraph offers a label for each mark that could end one: a colon, a dash, a full stop, a gap,
the end of bold type, or its own end.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from enum import Enum

from onrecord.readers import labels
from onrecord.readers.document import Paragraph
from onrecord.readers.labels import Label, Shape

TIME = r"[\[(]?\d?\d(?::\d\d){1,2}(?:[.,]\d+)?(?: ?[AaPp][Mm])?[\])]?"
BLANK = r"[\s\u200b-\u200f\u202a-\u202e]*+"
# Before the label: a bullet, a time, or the number of the speech ("Anf. 12", "Q12", "3.").
LEAD_IN = re.compile(
    rf"{BLANK}(?P<bold>\*\*)?(?P<sign>[○◯●◎◆◇■□▶►]\s*|{TIME}\s*(?:[-–]\s)?"
    rf"|(?:[^\W\d]{{1,4}}\. ?|Q)\d{{1,4}}\.?\s+|\d{{1,4}}\.\s+)?{BLANK}(?=[^\W\d_])"
)
LEAD_OUT = re.compile(rf"(?P<time>\s+{TIME})?[\s*\u200b-\u200f\u202a-\u202e]*$")
MARKS = re.compile(
    r"[(\[（][^()\[\]（）]*[)\]）]"  # nothing in a bracket ends a label
    r"|(?P<COLON>(?::(?!\d\d|//)|[：︰﹕])(?:[-–—](?=\s|$))?)"
    r"|(?P<STOP_DASH>\.\s*[-–—]+(?=\s|$)|\.\s*[–—]|(?<=[A-Z]{3})\.-(?=[^\W\d]))"
    r"|(?P<STOP>\.(?=\*{0,2}\s))"
    r"|(?P<DASH>\s[-–—]{1,2}\s|—)"
    r"|(?P<GAP>[\t\u3000]|(?<![.,\s]) {2,})"
)
AFTER_MARK = re.compile(r"[\s*\u200b-\u200f\u202a-\u202e]*")
ABBREVIATION = re.compile(
    r"(?:^|[\s.(])(?:[^\W\d_]|(?i:lt|col|gen|capt|eng|adv|st|jr|parl|dipl|ing))$"
)
INITIALS = re.compile(r" [A-Z][. ]+[A-Z][. ]+\w\w")
EXAMINATION = ("Q", "A")
MAX_HEADING_CHARS = 300


class Mark(Enum):
    """What ends a label. The value is how far that alone speaks for a heading."""

    STOP_DASH = 1, "stop and dash"
    COLON = 0, "colon"
    BOLD = -1, "bold"
    DASH = -1, "dash"
    STOP = -1, "stop"
    GAP = -1, "gap"
    ALONE = -1, "alone"

    @property
    def weight(self) -> int:
        return self.value[0]


@dataclass(frozen=True, slots=True)
class Candidate:
    at: int  # the paragraph
    mark: Mark
    label: Label
    end: int
    traits: frozenset[str]

    @property
    def name(self) -> str:
        return self.label.name

    @property
    def shape(self) -> Shape:
        return labels.shape(self.label.name)


def candidates(paragraph: Paragraph, at: int = 0) -> Iterator[Candidate]:
    """The shortest label before each kind of mark, unless it is plainly prose."""
    text = paragraph.text
    if not (lead := LEAD_IN.match(text, 0, MAX_HEADING_CHARS)):
        return
    for mark, stop, after in _ends(paragraph, lead.end()):
        out = LEAD_OUT.search(text, max(lead.end(), stop - 40), stop)
        assert out
        label = labels.parse(text[lead.end() : out.start()])
        if labels.shape(label.name) is Shape.PROSE and label.name not in EXAMINATION:
            continue
        end = after + len(AFTER_MARK.match(text, after)[0])  # type: ignore[index]
        rest = text[end : end + 80]
        traits = {
            "bold": bool(lead["bold"]) or (paragraph.bold > lead.end() and not rest)
            or lead.end() < paragraph.bold <= end,
            "capitals": labels.has_capitals(label.name) or label.name in EXAMINATION,
            "sign": bool(lead["sign"] or out["time"]),
            "words": " " in label.name,
            "described": bool(label.detail or label.position)
            or labels.shape(label.name) is Shape.TITLED
            or bool(INITIALS.search(label.name)),
            "alone" if not rest else "inline": True,
            "opens": not paragraph.runs_on,
            "sentence": not rest[:1].islower(),
            "set off": not rest or not (rest.isupper() or paragraph.bold >= len(text)),
        }  # fmt: skip
        yield Candidate(at, mark, label, end, frozenset(filter(traits.get, traits)))


def _ends(paragraph: Paragraph, start: int) -> Iterator[tuple[Mark, int, int]]:
    """Each mark, with where the label stops and where the mark does."""
    text, seen = paragraph.text, set[Mark]()
    for found in MARKS.finditer(text, start, start + MAX_HEADING_CHARS):
        if not found.lastgroup or (mark := Mark[found.lastgroup]) in seen:
            continue
        label, last = text[start : found.start()], not text[found.end() :].strip()
        if mark is Mark.STOP and not last and labels.INITIALLED.fullmatch(f"{label}."):
            seen.add(mark)
            yield mark, found.end(), found.end()
            continue
        if label.endswith((",", ", ")):
            return
        if mark is Mark.GAP and re.fullmatch(TIME, text[found.end() :]):
            continue
        if mark is Mark.STOP and label not in EXAMINATION and is_abbreviation(label):
            continue
        if mark.weight >= 0 or not last:
            seen.add(mark)
            yield mark, found.start(), found.end()
        if mark.weight >= 0:
            return
    bold = text[: paragraph.bold].rstrip()
    if start < len(bold) < min(len(text), MAX_HEADING_CHARS) and not seen - {Mark.STOP}:
        rest = text[len(bold) : len(bold) + MAX_HEADING_CHARS]
        brackets = re.match(rf"(?:{labels.BRACKET.pattern})*(?=\s+[^\W\d])", rest)
        if brackets and bold[-1] not in ".,":
            yield Mark.BOLD, len(bold) + brackets.end(), len(bold) + brackets.end()
    if len(text) < MAX_HEADING_CHARS and not seen - {Mark.GAP} and text[-1] not in ".,…。":
        yield Mark.ALONE, len(text), len(text)


def is_abbreviation(text: str) -> bool:
    """Would a full stop after this text belong to its last word?"""
    word = re.split(r"[\s(]", text[-20:])[-1]
    return word.lower() in labels.ABBREVIATED or ABBREVIATION.search(text[-8:]) is not None


def opening(line: str) -> Candidate | None:
    """The label of a line that looks like a heading even out of context."""
    return next(
        (
            each
            for each in candidates(Paragraph(line))
            if not each.label.loose
            and (
                each.mark.weight >= 0
                or "sign" in each.traits
                or (each.mark is Mark.STOP and "capitals" in each.traits)
            )
        ),
        None,
    )
