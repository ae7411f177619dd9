"""What each paragraph of a protocol is: a speaker's header, speech, or the clerk's text.

Clerks have used underlining, hidden brackets, content controls, styles and markers, and they
mix them within one file, so every signal is weighed.
"""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from onrecord.readers.draft import tidy
from onrecord.readers.headings import Shape, shape
from onrecord.readers.paragraph import Paragraph

# By the first word of a marker, a style or a content control.
ROLES = {"יור": "Chairperson", "דובר": "Regular", "אורח": "Guest", "קריאה": "", "קריאות": ""}
UNSPOKEN = {"נושא": "heading", "הצח": "heading", "הצבעה": "vote", "הפסקה": "time", "סיום": "time"}
UNSPOKEN |= {"הפסקת": "time", "הלסי": "heading", "שאילתה": "heading"}

MARKER = re.compile(r"<<\s*([א-ת_]+)\s*>>")
MARKED_HEADER = re.compile(r"<<\s*([א-ת_]+)\s*>>[^<>]*:\s*<<\s*\1\s*>>")
CHAIR = re.compile(r"(?:(?:מ[\"”״]מ|ממלאת? מקום) )?(?:ה?יו[\"”״]ר(?! ה?ועד)|היו[\"”״]ר) (?=.*:$)")
MEMBER = re.compile(r"(?:ח[\"”״]כ|חברת? הכנסת) ")
OFFICE = re.compile(r"(?:סגן|סגנית|ה?שר|ה?שרת|ראש הממשלה|מזכיר|מזכירת|יו[\"”״]ר|נשיא) ")
NUMBER = re.compile(r"^ET_(?:yor|speaker\w*?|knessetmember|guest|interruption)_(\d+)_|<ID>(\d+)<")
CLOSING = re.compile(r"\(?הישיבה (?:ננעלה|נפסקה|נסתיימה|הסתיימה|נתחדשה) בשעה\s*\d")
TALLY = r"(?:בעד|נגד|נמנעים|נמנע)\b.{0,120}?[–-] ?(?:\d+|אין|רוב|מיעוט|פה אחד|אחד)\.?$"
VOTE = re.compile(rf"ה ?צ ?ב ?ע ?ה(?: מס. ?\d+)?:?$|{TALLY}")
RESULT = re.compile("אושר|התקבל|נתקבל|נדח|עבר")
INVISIBLE = dict.fromkeys(map(ord, "<>\u200e\u200f\u202a\u202b\u202c"))
MAX_HEADER_CHARS = 160


@dataclass(frozen=True, slots=True)
class Line:
    raw: str  # with its markers
    text: str
    kind: str = ""  # "speaker" or the kind of note; empty for speech
    role: str = ""
    numbers: tuple[int, ...] = ()  # speaker ids in its bookmarks and content control
    marked: bool = False  # as a header, by more than its looks


def classify(paragraphs: Sequence[Paragraph]) -> list[Line]:
    lines = [_line(part) for paragraph in paragraphs for part in _parted(paragraph)]
    headers = {name_of(line.text)[0] for line in lines if line.kind == "speaker"}
    labels = Counter(line.text for line in lines if not line.kind and line.text.endswith(":"))
    formatted = sum(line.kind == "speaker" for line in lines) > labels.total()
    listed = {line.text.partition(" – ")[0] for line in lines if len(line.text) < 100}

    def is_header(label: str) -> bool:
        name, detail = name_of(label)
        if len(label) > MAX_HEADER_CHARS or not name:
            return False
        if CHAIR.match(label) or name in headers or name in ROLES:
            return True
        is_name = shape(name.replace(".", "")) is not Shape.PROSE and not re.search(r"\d", name)
        if (
            is_name
            and " " in name
            and (name in listed or (detail and not re.search(r"\d", detail)))
        ):
            return True
        return not formatted and bool(
            (is_name and (" " in name or labels[label] > 1)) or OFFICE.match(name)
        )

    unmarked = set(filter(is_header, labels))
    for at, line in enumerate(lines):
        if not line.kind and line.text in unmarked:
            lines[at] = replace(line, kind="speaker")
        elif not line.kind and at and _ends_vote(lines[at - 1], line):
            lines[at] = replace(line, kind="vote")
    return lines


def name_of(header: str) -> tuple[str, str]:
    """The bare name in a header, and what its brackets hold."""
    title = CHAIR.match(header) or MEMBER.match(header)
    name, _, detail = header[title.end() if title else 0 :].rstrip(": ").partition("(")
    return name.strip(), detail.removesuffix(")").strip()


def _parted(paragraph: Paragraph) -> Iterator[Paragraph]:
    """The paragraph, or its header and its speech where the clerk ran them together."""
    text = paragraph.text.strip()
    found = MARKED_HEADER.match(text)
    end = found.end() if found else text.find(":", 0, 50) + 1
    if text[end:].strip("> ") and (found or CHAIR.match(text[:end])):
        yield replace(paragraph, text=text[:end])
        yield Paragraph(text[end:])
    else:
        yield paragraph


def _line(paragraph: Paragraph) -> Line:
    raw = tidy(paragraph.text)
    text = tidy(MARKER.sub("", raw).translate(INVISIBLE))
    marker = MARKER.search(raw)
    marks = (marker[1] if marker else "", paragraph.control[0], paragraph.style)
    words = [re.split("[-_ ]", mark)[0] for mark in marks]
    word = next((word for word in words if word in ROLES or word in UNSPOKEN), "")
    hidden = raw.startswith("<") and raw.endswith(">")
    labelled = text.endswith(":") and len(text) <= MAX_HEADER_CHARS
    if VOTE.match(text):
        return Line(raw, text, "vote")
    if word in ROLES and (labelled or (words[0] in ROLES and 0 < len(text.split()) <= 4)):
        found = filter(None, map(NUMBER.search, (*paragraph.bookmarks, paragraph.control[1])))
        numbers = tuple(int(number[1] or number[2]) for number in found)
        return Line(raw, text, "speaker", ROLES[word], numbers, marked=True)
    if CLOSING.match(text):
        return Line(raw, text, "time")
    if word in UNSPOKEN and not CHAIR.match(text):
        return Line(raw, text, UNSPOKEN[word])
    if labelled and (hidden or paragraph.underlined) and not paragraph.centred:
        return Line(raw, text, "speaker")
    if re.fullmatch(r"\([^()]*\)\.?", text) or not text:
        return Line(raw, text, "note")
    return Line(
        raw, text, "heading" if hidden or (paragraph.centred and paragraph.underlined) else ""
    )


def _ends_vote(before: Line, line: Line) -> bool:
    counted = before.kind == "vote" and VOTE.match(before.text) and not line.text.endswith(":")
    return bool(counted and RESULT.search(line.text) and "תודה" not in line.text)
