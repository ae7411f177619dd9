"""Knesset protocols, from the paragraphs of a Word, PDF or text file.

Clerks have used underlining, hidden brackets, content controls, styles and markers, and they
mix them within one file, so every signal is weighed.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import date
from itertools import count
from typing import Any

from onrecord.data.transcript import Transcript
from onrecord.readers.document import Paragraph
from onrecord.readers.draft import Draft, finish, known, tidy
from onrecord.readers.labels import Shape, shape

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

SYNTHETIC_IDS = 10_000_000
OPENING_PARAGRAPHS = 40
UNNAMED = ("קריאה", "קריאות", "דובר", "דוברת", "קריאת ביניים")

SECTIONS = {
    "agenda": r"(?:על )?סדר[ -]ה?יום",
    "present": "נכחו|נוכחים",
    "members": "חברי הו?ועד(?:ה|ות)",
    "knesset_members": "חברי ה?כנסת",
    "guests": "מוזמנים|משתתפים[^:]{0,30}",
    "legal_advisers": "ייעוץ משפטי|ה?יוע(?:ץ|צת|צים|צות) ה?משפטי[^:]{0,15}",
    "managers": r"(?:מנהל|מזכיר)\S{0,3} הו?ועד(?:ה|ות)",
    "reporters": r"רישום פרלמנטרי|רש[מם]\S{0,2} פרלמנטרי\S{0,2}|קצרנ\S{1,3}|נרשם על.ידי|רשמה",
}
SECTION = re.compile(f"(?:{'|'.join(f'(?P<{k}>{v})' for k, v in SECTIONS.items())}) ?(?::|$)")
MONTHS = "ינואר פברואר מר[ץס] אפריל מאי יוני יולי אוגוסט ספטמבר אוקטובר נובמבר דצמבר"
DATE = re.compile(rf"(\d\d?) [בל]?-?(?:({MONTHS.replace(' ', ')|(')})),? (\d{{4}})")
UNITS = "(?:ראשונה|אחת) (?:שני|שתי) של[וי]*ש (?:רביע|ארבע) חמי?ש שי?ש שבי?ע (?:שמינ|שמונ) תשי?ע"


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


def is_protocol(paragraphs: Sequence[Paragraph]) -> bool:
    opening = [paragraph.text.strip("<> \t") for paragraph in paragraphs[:OPENING_PARAGRAPHS]]
    titles = ("הכנסת ה", "דברי הכנסת", "פרוטוקול", "מישיבת ", "מושב ", "סדר היום", "נכחו")
    found = sum(any(text.startswith(title) for text in opening) for title in titles)
    return found > 1 or any(MARKER.search(text) or CHAIR.match(text) for text in opening)


def transcript(name: str, paragraphs: Sequence[Paragraph]) -> Transcript:
    lines = classify(paragraphs)
    start = _preamble_end(lines)
    ids = _speaker_ids([line for line in lines[start:] if line.kind == "speaker"])
    meta = _preamble_facts(lines[:start])
    topic = next((line.text for line in lines[:start][::-1] if line.kind == "heading"), None)
    drafts = [Draft()]
    for line in lines[:start]:
        drafts[0].note("preamble", line.raw)
    for line in lines[start:]:
        if line.kind == "speaker":
            drafts.append(_turn(line, ids, topic))
        elif line.kind == "heading":
            topic = line.text
        if line.kind:
            drafts[-1].note(line.kind, line.raw)
        else:
            drafts[-1].say(line.text)
        drafts[-1].paragraph()
    return Transcript(name, finish(drafts), meta)


def paragraphs(protocol: Transcript) -> list[str]:
    """Every paragraph of the protocol in order, spoken or not, with its markers."""
    pieces = []
    for speech in protocol.speeches:
        done = 0
        for note in speech.notes:
            pieces += [speech.text[done : note.at], note.text]
            done = note.at
        pieces.append(speech.text[done:])
    return [line for piece in pieces for line in piece.split("\n") if line]


def _turn(header: Line, ids: dict[str, int], topic: str | None) -> Draft:
    name, detail = name_of(header.text)
    is_position = any(word in detail for word in ('יו"ר', "יו”ר", "יושב", "בשם", "תרגום", "שר "))
    is_party = not is_position and header.role != "Guest"
    return Draft(
        None if name in UNNAMED else name,
        speaker_id=ids[name],
        heading=header.text.rstrip(": "),
        role="Chairperson" if CHAIR.match(header.text) else header.role,
        agenda_item=topic,
        **{"party" if is_party else "position": detail},
    )


def _speaker_ids(headers: Sequence[Line]) -> dict[str, int]:
    """An id for each name. Bookmarks get copied with the text, so the majority decides."""
    numbers: dict[str, Counter[int]] = defaultdict(Counter)
    owners: dict[int, Counter[str]] = defaultdict(Counter)
    for header in headers:
        name = name_of(header.text)[0]
        numbers[name].update(header.numbers if name not in UNNAMED else ())
        for number in header.numbers if name not in UNNAMED else ():
            owners[number][name] += 1

    def owns(name: str, number: int) -> bool:
        owner = set(owners[number].most_common(1)[0][0].split())
        return len(owner & set(name.split())) >= min(2, len(owner))

    synthetic = count(SYNTHETIC_IDS)
    return {
        name: next((n for n, _ in own.most_common() if owns(name, n)), None) or next(synthetic)
        for name, own in numbers.items()
    }


def _preamble_end(lines: Sequence[Line]) -> int:
    """The index of the first turn. Lists of guests have labels that look like headers."""
    headers = [at for at, line in enumerate(lines) if line.kind == "speaker" and not _section(line)]
    uses = Counter(lines[at].text for at in headers)
    sure = next((at for at in headers if lines[at].marked or CHAIR.match(lines[at].text)), None)
    last = max((at for at, line in enumerate(lines[:sure]) if _section(line)), default=-1)
    complete = last < 0 or _section(lines[last]) in ("reporters", "managers")
    turns = (at for at in headers if at == sure or complete or uses[lines[at].text] > 1)
    return next((at for at in turns if at > last), len(lines))


def _preamble_facts(lines: Sequence[Line]) -> dict[str, Any]:
    sections: dict[str, list[str]] = {"title": []}
    section = "title"
    for line in lines:
        text = line.text
        if found := SECTION.match(text):
            section, text = str(found.lastgroup), text[found.end() :].strip()
        elif section == "reporters" and (sections.get(section) or line.kind):
            break  # the title, again
        entries = sections.setdefault(section, [])
        if entries and (text in ("–", "-") or entries[-1].endswith((" –", " -"))):
            entries[-1] += f" {text}"  # the cells of a row: name, dash, position
        elif text:
            entries.append(text)
    title, topics = "\n".join(sections.pop("title")), "; ".join(sections.pop("agenda", []))
    day, time = _date(title), re.search(r"שעה:? ?(\d\d?)[:.](\d\d)", title)
    committee = "; ".join(re.findall(r"(?m)^ו?מישיב[תה] (.+)", title))
    number = _group(r"פרוטוקול מס\S* ?(\d+)", title)
    return known(
        {
            "format": "knesset",
            "language": "he",
            "date": day,
            "title": topics or committee,
            "session": number,
            "session_number": number,
            "knesset_num": _knesset_number(_group(r"הכנסת ה-?(\S+(?:[ -]+(?:עשרה|ו\S+))?)", title)),
            "committee_name": committee,
            "start_date": day and time and f"{day}T{time[1]:0>2}:{time[2]}",
            "discussed_topics": topics,
            "attendance": known(sections) or None,
        }
    )


def _section(line: Line) -> str | None:
    found = SECTION.match(line.text)
    return found.lastgroup if found else None


def _group(pattern: str, text: str) -> str:
    found = re.search(pattern, text)
    return found[1] if found else ""


def _date(text: str) -> str | None:
    if not (found := DATE.search(text)):
        return None
    day, *months, year = found.groups()
    try:
        return date(
            int(year), [bool(name) for name in months].index(True) + 1, int(day)
        ).isoformat()
    except ValueError:
        return None


def _knesset_number(words: str) -> str:
    """A number from 1 to 39, in digits or in Hebrew words."""
    if digits := _group(r"^(\d+)", words):
        return digits
    tens = 30 if "שלושים" in words else 20 if "עשרים" in words else 10 if "עש" in words else 0
    rest = words.replace("שלושים", "")
    units = next((n for n, unit in enumerate(UNITS.split(), 1) if re.search(unit, rest)), 0)
    return str(tens + units or "")
