"""The facts printed before the first turn of a protocol."""

import re
from collections import Counter
from collections.abc import Sequence
from datetime import date
from typing import Any

from onrecord.readers.draft import known
from onrecord.readers.knesset.marks import CHAIR, Line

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


def end(lines: Sequence[Line]) -> int:
    """The index of the first turn. Lists of guests have labels that look like headers."""
    headers = [at for at, line in enumerate(lines) if line.kind == "speaker" and not _section(line)]
    uses = Counter(lines[at].text for at in headers)
    sure = next((at for at in headers if lines[at].marked or CHAIR.match(lines[at].text)), None)
    last = max((at for at, line in enumerate(lines[:sure]) if _section(line)), default=-1)
    complete = last < 0 or _section(lines[last]) in ("reporters", "managers")
    turns = (at for at in headers if at == sure or complete or uses[lines[at].text] > 1)
    return next((at for at in turns if at > last), len(lines))


def facts(lines: Sequence[Line]) -> dict[str, Any]:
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
