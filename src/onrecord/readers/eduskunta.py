"""Eduskunta: the minutes (PTK) as XML or as the webcast's JSON, and the API's speeches."""

import re
from collections.abc import Iterator
from datetime import datetime
from typing import Any
from zoneinfo import ZoneInfo

from lxml import etree

from onrecord.data.transcript import Transcript
from onrecord.readers import asides, jsonl
from onrecord.readers.document import Document
from onrecord.readers.draft import Draft, finish, known, tidy
from onrecord.readers.markup import Element, local, parse, text_of

ITEMS = ("Asiakohta", "MuuAsiakohta")
PARAGRAPHS = ("KappaleKooste", "SisennettyKappaleKooste")
NOTES = {
    "KohtaNimeke": "heading",
    "OtsikkoTeksti": "heading",
    "ValiotsikkoTeksti": "heading",
    "AanestysKappaleKooste": "vote",
    "KappaleKooste": "clerk",
    "SisennettyKappaleKooste": "clerk",
}

CHAIR = re.compile(r"(?i)(.*?(?:puhemies|talman(?:nen)?))\s*(.*)")
SPEECH_TYPES = {"T": "ordinary", "V": "reply", "E": "introduction"}


def read_minutes(document: Document) -> Transcript:
    root = _tree(document) if document.head.startswith((b"{", b"[")) else parse(document)
    minutes = next(root.iter("{*}Poytakirja", "{*}PoytakirjaAsiakohta"), root)
    sitting = _Sitting(document.name)
    sitting.walk(minutes)
    title = text_of(minutes.find("{*}IdentifiointiOsa//{*}NimekeTeksti"))
    meta = {
        "format": "eduskunta",
        "language": "fi",
        "date": _attribute(minutes, "kokousAloitusHetki")[:10] or _date(title),
        "title": title,
        "session": _attribute(minutes, "eduskuntaTunnus"),
    }
    return Transcript(document.name, finish(sitting.drafts), known(meta))


class _Sitting:
    def __init__(self, name: str) -> None:
        self.name, self.count = name, 0
        self.drafts = [Draft()]
        self.item: dict[str, str] = {}

    def walk(self, parent: Element) -> None:
        for element in parent:
            tag = local(element.tag)
            if tag in ITEMS:
                title = element.find("{*}KohtaNimeke")
                self.item = {
                    "agenda_item": text_of(element.find("{*}KohtaNumero")),
                    "agenda_title": text_of(title) or text_of(element.find("{*}OtsikkoTeksti")),
                }
            if tag == "PuheenjohtajaRepliikki":
                self.speak(element, _chair(element))
            elif tag in ("PuheenvuoroToimenpide", "PuhujaRepliikki"):
                self.speak(element, _member(element))
            elif tag in NOTES:
                self.drafts[-1].note(NOTES[tag], " ".join(element.itertext()))
            else:
                self.walk(element)

    def speak(self, turn: Element, first: Draft) -> None:
        """Add a turn. Where somebody cuts in, the turn goes on as a new speech after them."""
        first.meta |= self.item
        draft: Draft | None = first
        for element in _contents(turn):
            if local(element.tag) not in PARAGRAPHS:
                is_chair = local(element.tag) == "PuheenjohtajaRepliikki"
                other = _chair(element) if is_chair else _member(element)
                other.meta["inside"] = first.id
                self.speak(element, other)
                draft = draft if draft is first and not first.id else None
            elif text := text_of(element):
                if draft is None:
                    draft = Draft(first.speaker, **first.meta, continues=first.id)
                if not draft.id:
                    self.count += 1
                    draft.id = f"{self.name}.{self.count}"
                    self.drafts.append(draft)
                _say(draft, text)


def _contents(parent: Element) -> list[Element]:
    """The paragraphs of a turn, and the remarks of others between them."""
    leaves = (*PARAGRAPHS, "PuheenjohtajaRepliikki", "PuhujaRepliikki")
    return [
        leaf
        for child in parent
        for leaf in ([child] if local(child.tag) in leaves else _contents(child))
    ]


def _chair(remark: Element) -> Draft:
    return _chair_turn(text_of(remark.find("{*}PuheenjohtajaTeksti")))


def _member(turn: Element) -> Draft:
    person = turn.find("{*}Toimija/{*}Henkilo")
    first, last, party, position = (
        text_of(turn.find(f"{{*}}Toimija//{{*}}{tag}"))
        for tag in ("EtuNimi", "SukuNimi", "LisatietoTeksti", "AsemaTeksti")
    )
    draft = _member_turn(first, last, _attribute(person, "muuTunnus"), party, position)
    parts = turn.findall("{*}PuheenvuoroOsa") or [turn]
    code, start = _attribute(turn, "puheenvuoroLuokitusKoodi"), "puheenvuoroAloitusHetki"
    draft.meta |= {
        "speech_type": SPEECH_TYPES.get(code, code),
        "start_time": helsinki(_attribute(parts[0], start) or _attribute(turn, start)),
        "end_time": helsinki(_attribute(parts[-1], "puheenvuoroLopetusHetki")),
        "other_language": max(_attribute(part, "toinenKieliKoodi") for part in (turn, *parts)),
    }
    return draft


def _attribute(element: Element | None, name: str) -> str:
    attributes = () if element is None else element.items()
    return next((str(value).strip() for key, value in attributes if local(key) == name), "")


def _date(title: str) -> str | None:
    found = re.search(r"(\d\d?)\.(\d\d?)\.(\d{4})", title)
    return f"{found[3]}-{found[2]:0>2}-{found[1]:0>2}" if found else None


def _tree(document: Document) -> Element:
    """The XML from which the webcast made its JSON."""
    root = etree.Element("root")
    try:
        for _, value in jsonl.values(document):
            _fill(root, value)
    except (ValueError, AttributeError) as error:
        raise document.error(f"is not shaped like Eduskunta's minutes ({error})") from error
    return root


def _fill(element: Element, content: Any) -> None:
    if isinstance(content, list):
        for part in content:
            _fill(element, part)
    elif isinstance(content, dict):
        for key, value in content.items():
            if key in ("text", "#text"):
                _fill(element, value)
            elif not key.endswith(":attrs"):
                child = etree.SubElement(element, key.rpartition(":")[2])
                for name, attribute in content.get(f"{key}:attrs", {}).items():
                    child.set(name.rpartition(":")[2], str(attribute))
                _fill(child, value)
    elif content is not None:
        # The conversion trimmed the text around inline markup.
        text = str(content)
        text = text if text.startswith(tuple(".,;:!?)]")) else f" {text}"
        if len(element):
            element[-1].tail = (element[-1].tail or "") + text
        else:
            element.text = (element.text or "") + text


def read_speeches(document: Document) -> Transcript:
    try:
        records = [record for _, value in jsonl.values(document) for record in _records(value)]
        drafts = [draft for record in records for draft in _drafts(record)]
    except (AttributeError, TypeError) as error:
        raise document.error(f"is not shaped like Eduskunta's speeches ({error})") from error
    return Transcript(document.name, finish(drafts), {"format": "eduskunta", "language": "fi"})


def _records(value: Any) -> Iterator[dict[str, Any]]:
    """The speeches in a response, a list of responses or a list of results."""
    if isinstance(value, list):
        for item in value:
            yield from _records(item)
    elif isinstance(value, dict) and "puhuja" in value:
        yield value
    elif isinstance(value, dict):
        yield from _records(value.get("results") or value.get("puheenvuoro"))


def _drafts(record: dict[str, Any]) -> Iterator[Draft]:
    """The speech, and the remark of the chair that follows it."""
    person = record["puhuja"] or {}
    item = (record.get("poytakirjanasiankohta") or {}).get("fi") or {}
    start, code = helsinki(record.get("aloitushetki")), record.get("puheenvuorotyyppikoodi")
    shared = {
        "date": start and start[:10],
        "session": (record.get("tunnus") or {}).get("fi"),
        "agenda_item": item.get("kohtanumero"),
        "agenda_title": tidy(item.get("nimeketeksti")),
    }
    speech = _member_turn(
        *map(person.get, ("etunimi", "sukunimi", "henkilonro", "lisatieto", "asema"))
    )
    speech.id = str(record.get("id") or "")
    speech.meta |= shared | {
        "speech_type": SPEECH_TYPES.get(code or "", code),
        "start_time": start,
        "end_time": helsinki(record.get("lopetushetki")),
    }
    for paragraph in re.split(r"[\r\n]+", record.get("puheenvuoro") or ""):
        _say(speech, paragraph)
    yield speech
    remark = record.get("puheenjohtajanRepliikki") or {}
    if remark.get("repliikki"):
        chair = _chair_turn(remark.get("puheenjohtaja"))
        chair.id = speech.id and f"{speech.id}.chair"
        chair.meta |= shared | {"inside": speech.id}
        _say(chair, remark["repliikki"])
        yield chair


def _member_turn(
    first: str | None, last: str | None, number: Any, party: str | None, position: str | None
) -> Draft:
    number = str(number or "").strip()
    return Draft(
        tidy(f"{first or ''} {last or ''}") or None,
        speaker_id=int(number) if number.isdecimal() else None,
        party=tidy(party),
        position=tidy(position),
        role="Regular",
    )


def _chair_turn(label: str | None) -> Draft:
    """The chair, from a label such as "Toinen varapuhemies Maija Virtanen"."""
    label = tidy(label).strip('":')
    position, name = found.groups() if (found := CHAIR.match(label)) else ("", label)
    return Draft(name.strip("() ") or None, position=position, role="Chairperson")


def _say(draft: Draft, paragraph: str) -> None:
    asides.say(draft, paragraph, _insert)
    draft.paragraph()


def helsinki(moment: str | None) -> str | None:
    """The time in Helsinki with its offset. Times without one are local already."""
    try:
        time, zone = datetime.fromisoformat(moment or ""), ZoneInfo("Europe/Helsinki")
    except ValueError:
        return None
    return (time.astimezone(zone) if time.tzinfo else time.replace(tzinfo=zone)).isoformat()


def _insert(bracket: str) -> str | None:
    """Inserts are in square brackets, but in round ones until 2016."""
    heckle = re.match(r".[A-ZÅÄÖ][\w .-]{0,50}: ", bracket)
    return "interruption" if heckle else asides.editorial(bracket)
