"""A TEI document for a record that came in another format."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator

from lxml.builder import ElementMaker

from onrecord.data.facts import fact, gender
from onrecord.data.transcript import Speech, Transcript
from onrecord.readers.markup import Element
from onrecord.readers.parlamint.people import ID, LANG
from onrecord.system.escaping import digest, one_line

NAMESPACE = "http://www.tei-c.org/ns/1.0"
E = ElementMaker(namespace=NAMESPACE, nsmap={None: NAMESPACE})  # type: ignore[dict-item]
NOT_IN_NAME = re.compile(r"[^A-Za-z\d._\xc0-\xd6\xd8-\xf6\xf8-\u02ff\u037f-\u1fff\u3001-\ud7ff-]+")


def minimal(transcript: Transcript, language: str) -> Element:
    """A `u` for each speech and a `seg` for each paragraph, with the speakers in the header."""
    speakers = {each.speaker: each for each in reversed(transcript.speeches) if each.speaker}
    persons = [_person(name, speakers[name]) for name in sorted(speakers)]
    about = E.fileDesc(
        E.titleStmt(E.title(one_line(fact(transcript.meta, "title") or transcript.name))),
        E.publicationStmt(E.p("Timed by onrecord. The terms of the record itself apply.")),
        E.sourceDesc(E.bibl(E.title(one_line(transcript.name)))),
    )
    profile = E.profileDesc()
    if date := fact(transcript.meta, "date"):
        profile.append(E.settingDesc(E.setting(E.date(when=one_line(date)))))
    if persons:
        profile.append(E.particDesc(E.listPerson(*_lines(persons))))
    speeches = E.div(*_lines(map(_speech, transcript.speeches)), type="debateSection")
    parts = E.teiHeader(*_lines([about, profile])), E.text(E.body(speeches))
    language = one_line(fact(transcript.meta, "language") or language)
    return E.TEI(*_lines(parts), {ID: _id(f"{transcript.name}.tei"), LANG: language})


def _id(name: str) -> str:
    """The name itself if XML allows it as an id; else what it allows, kept apart by a digest."""
    plain = NOT_IN_NAME.sub("_", name)
    return name if plain == name and name[:1].isalpha() else f"_{plain}-{digest(name)[:8]}"


def _person_id(name: str) -> str:
    return _id("person." + name)


def _person(name: str, speech: Speech) -> Element:
    sex = [E.sex(value=known.upper())] if (known := gender(speech.meta)) else []
    return E.person(E.persName(one_line(name)), *sex, {ID: _person_id(name)})


def _speech(speech: Speech) -> Element:
    notes = defaultdict(list)
    for note in speech.notes:
        notes[note.at].append(E.note(one_line(note.text), type=NOT_IN_NAME.sub("_", note.kind)))
    paragraphs = [E.seg()]
    breaks = {found.start() for found in re.finditer("\n", speech.text)}
    cuts = sorted({0, len(speech.text), *notes, *breaks})
    for start, end in zip(cuts, [*cuts[1:], len(speech.text)], strict=True):
        paragraphs[-1].extend(notes[start])
        if start in breaks:
            paragraphs.append(E.seg())
        seg, text = paragraphs[-1], one_line(f"|{speech.text[start + (start in breaks) : end]}|")
        if len(seg):
            seg[-1].tail = (seg[-1].tail or "") + text[1:-1]
        else:
            seg.text = (seg.text or "") + text[1:-1]
    made = E.u(*_lines(paragraphs), {ID: _id(speech.id)})
    if made.get(ID) != speech.id:
        made.set("n", one_line(speech.id))
    if speech.speaker:
        made.set("who", f"#{_person_id(speech.speaker)}")
    return made


def _lines(elements: Iterable[Element]) -> Iterator[Element | str]:
    yield "\n"
    for element in elements:
        yield from (element, "\n")
