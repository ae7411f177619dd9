"""The minutes of a sitting, or of one of its agenda items."""

import re
from typing import Any

from lxml import etree

from onrecord.data.transcript import Transcript
from onrecord.readers import jsonl
from onrecord.readers.draft import Draft, finish, known
from onrecord.readers.eduskunta import turns
from onrecord.readers.markup import Element, local, parse, text_of
from onrecord.readers.source import Source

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


def read(source: Source) -> Transcript:
    root = _tree(source) if source.head.startswith((b"{", b"[")) else parse(source)
    minutes = next(root.iter("{*}Poytakirja", "{*}PoytakirjaAsiakohta"), root)
    sitting = _Sitting(source.name)
    sitting.walk(minutes)
    title = text_of(minutes.find("{*}IdentifiointiOsa//{*}NimekeTeksti"))
    meta = {
        "format": "eduskunta",
        "language": "fi",
        "date": _attribute(minutes, "kokousAloitusHetki")[:10] or _date(title),
        "title": title,
        "session": _attribute(minutes, "eduskuntaTunnus"),
    }
    return Transcript(source.name, finish(sitting.drafts), known(meta))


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
                turns.say(draft, text)


def _contents(parent: Element) -> list[Element]:
    """The paragraphs of a turn, and the remarks of others between them."""
    leaves = (*PARAGRAPHS, "PuheenjohtajaRepliikki", "PuhujaRepliikki")
    return [
        leaf
        for child in parent
        for leaf in ([child] if local(child.tag) in leaves else _contents(child))
    ]


def _chair(remark: Element) -> Draft:
    return turns.chair(text_of(remark.find("{*}PuheenjohtajaTeksti")))


def _member(turn: Element) -> Draft:
    person = turn.find("{*}Toimija/{*}Henkilo")
    first, last, party, position = (
        text_of(turn.find(f"{{*}}Toimija//{{*}}{tag}"))
        for tag in ("EtuNimi", "SukuNimi", "LisatietoTeksti", "AsemaTeksti")
    )
    draft = turns.member(first, last, _attribute(person, "muuTunnus"), party, position)
    parts = turn.findall("{*}PuheenvuoroOsa") or [turn]
    code, start = _attribute(turn, "puheenvuoroLuokitusKoodi"), "puheenvuoroAloitusHetki"
    draft.meta |= {
        "speech_type": turns.SPEECH_TYPES.get(code, code),
        "start_time": turns.helsinki(_attribute(parts[0], start) or _attribute(turn, start)),
        "end_time": turns.helsinki(_attribute(parts[-1], "puheenvuoroLopetusHetki")),
        "other_language": max(_attribute(part, "toinenKieliKoodi") for part in (turn, *parts)),
    }
    return draft


def _attribute(element: Element | None, name: str) -> str:
    attributes = () if element is None else element.items()
    return next((str(value).strip() for key, value in attributes if local(key) == name), "")


def _date(title: str) -> str | None:
    found = re.search(r"(\d\d?)\.(\d\d?)\.(\d{4})", title)
    return f"{found[3]}-{found[2]:0>2}-{found[1]:0>2}" if found else None


def _tree(source: Source) -> Element:
    """The XML from which the webcast made its JSON."""
    root = etree.Element("root")
    try:
        for _, value in jsonl.values(source):
            _fill(root, value)
    except (ValueError, AttributeError) as error:
        raise source.error(f"is not shaped like Eduskunta's minutes ({error})") from error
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
