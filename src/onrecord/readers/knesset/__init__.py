"""Knesset protocols, from the paragraphs of a Word, PDF or text file."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from itertools import count

from onrecord.data.transcript import Transcript
from onrecord.readers.draft import Draft, finish
from onrecord.readers.knesset import preamble
from onrecord.readers.knesset.marks import CHAIR, MARKER, Line, classify, name_of
from onrecord.readers.paragraph import Paragraph

SYNTHETIC_IDS = 10_000_000
OPENING_PARAGRAPHS = 40
UNNAMED = ("קריאה", "קריאות", "דובר", "דוברת", "קריאת ביניים")


def is_protocol(paragraphs: Sequence[Paragraph]) -> bool:
    opening = [paragraph.text.strip("<> \t") for paragraph in paragraphs[:OPENING_PARAGRAPHS]]
    titles = ("הכנסת ה", "דברי הכנסת", "פרוטוקול", "מישיבת ", "מושב ", "סדר היום", "נכחו")
    found = sum(any(text.startswith(title) for text in opening) for title in titles)
    return found > 1 or any(MARKER.search(text) or CHAIR.match(text) for text in opening)


def transcript(name: str, paragraphs: Sequence[Paragraph]) -> Transcript:
    lines = classify(paragraphs)
    start = preamble.end(lines)
    ids = _speaker_ids([line for line in lines[start:] if line.kind == "speaker"])
    meta = preamble.facts(lines[:start])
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
