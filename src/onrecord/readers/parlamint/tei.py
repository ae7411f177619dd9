"""A TEI component, or a corpus root with all its components."""

import re
from collections.abc import Iterator
from dataclasses import replace
from functools import cache

from onrecord.data.transcript import Speech, Transcript
from onrecord.readers.draft import Draft, finish
from onrecord.readers.markup import Element, local, parse, text_of
from onrecord.readers.parlamint import columns, layout, people, utterance
from onrecord.readers.parlamint.columns import Row
from onrecord.readers.parlamint.people import ID, LANG, Register
from onrecord.readers.source import Source

UNITS = ("Term", "Session", "Meeting", "Sitting", "Agenda")
BODIES = ("#parla.uni", "#parla.lower", "#parla.upper", "#parla.committee")
SUBCORPORA = ("#reference", "#covid", "#war")
ROLES = ("#chair", "#regular", "#guest")


def read(source: Source) -> Transcript:
    root = parse(source)
    if local(root.tag) != "teiCorpus":
        own = root.find("{*}teiHeader//{*}person") is not None
        register = Register([root]) if own else people.register(layout.headers(source.path))
        return _component(source, root, register)
    register = people.register([source.path, *layout.included(source.path)])
    sittings = [_component(source, tei, register) for tei in root.iterfind("{*}TEI")]
    for part in map(Source, layout.components(source.path)):
        sittings.append(_component(part, parse(part), register))
    if not sittings:
        raise source.error("is a corpus root, and none of the components that it lists is there")
    speeches = tuple(speech for sitting in sittings for speech in _dated(sitting))
    return Transcript(source.name, speeches, {"format": "parlamint"})


def _dated(sitting: Transcript) -> list[Speech]:
    return [replace(speech, meta=sitting.meta | speech.meta) for speech in sitting.speeches]


def _component(source: Source, tei: Element, register: Register) -> Transcript:
    published = columns.published(source.path)
    sitting = _sitting(tei, register)
    facts = cache(lambda who: register.speaker(who, sitting["Date"]))
    drafts: list[Draft] = []
    opening = Draft()  # gathers what is printed before the next speech
    for element, topic in _contents(tei):
        if local(element.tag) in utterance.COMMENTS:
            announces = local(element.tag) == "head" or element.get("type") == "speaker"
            utterance.comment(
                opening if announces or opening.notes or not drafts else drafts[-1], element
            )
            continue
        id, languages = element.get(ID, ""), _languages(element)
        language = languages[0] if len(languages) == 1 else None
        row = sitting | facts(element.get("who", "").lstrip("#")) | _own(element, register)
        row["Lang"] = (
            "Multilingual" if language is None else register.languages.get(language, language)
        )
        row = columns.complete(row, published.get(id, {}))
        draft, opening = opening, Draft()
        draft.id, draft.speaker = id, columns.speaker(row)
        draft.meta = columns.speech_meta(row, agenda_item=topic, language=language)
        (utterance.sentence if local(element.tag) == "s" else utterance.speak)(draft, element)
        drafts.append(draft)
    whole = columns.complete(sitting, next(iter(published.values()), {}))
    meta = columns.transcript_meta(whole, people.language_of(tei))
    return Transcript(source.name, finish([*drafts, opening]), meta)


def _contents(element: Element, topic: str = "") -> Iterator[tuple[Element, str]]:
    """The speeches and the comments between them, each with the heading of its section."""
    tag = local(element.tag)
    if tag in ("u", "p", "seg", "s", *utterance.COMMENTS):
        yield element, topic
    elif tag not in ("teiHeader", "front", "back"):
        for child in element:
            if local(child.tag) == "head" and child.get("type") != "chairman":
                topic = text_of(child)
            yield from _contents(child, topic)


def _sitting(tei: Element, register: Register) -> Row:
    statement = "{*}teiHeader/{*}fileDesc/{*}titleStmt/"
    titles = tei.findall(statement + "{*}title[@type='sub']") or tei.findall(statement + "{*}title")
    meetings = [(m, m.get("ana", "").split()) for m in tei.iterfind(statement + "{*}meeting")]
    bodies = dict.fromkeys(ana for _, anas in meetings for ana in anas if ana in BODIES)
    date = tei.find("{*}teiHeader//{*}settingDesc//{*}date")
    row = {
        "Text_ID": tei.get(ID, "").removesuffix(".ana"),
        "Title": re.sub(r" ?\[ParlaMint[^]]*]$", "", text_of(people.english(titles))),
        "Date": "" if date is None else date.get("when") or date.get("from", ""),
        "Body": "|".join(map(register.label, bodies)),
        "Subcorpus": ",".join(
            register.label(a) for a in tei.get("ana", "").split() if a in SUBCORPORA
        ),
    }
    for unit in UNITS:
        pointer = f"#parla.{unit.lower()}"
        meeting = people.english(
            m for m, anas in meetings if any(a.startswith(pointer) for a in anas)
        )
        row[unit] = "" if meeting is None else text_of(meeting) or meeting.get("n", "")
    return row


def _own(speech: Element, register: Register) -> Row:
    pointers = speech.get("ana", "").split()
    return {
        "ID": speech.get(ID, ""),
        "Speaker_role": ";".join(register.label(p) for p in pointers if p in ROLES),
        "Topic": "|".join(register.label(p) for p in sorted(pointers) if p.startswith("topic:")),
    }


def _languages(speech: Element) -> list[str]:
    inherited = people.language_of(speech)
    return list({seg.get(LANG, inherited) for seg in speech.iterchildren("{*}seg")} or {inherited})
