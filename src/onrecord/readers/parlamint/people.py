"""Who a speaker was on a date, from the lists of persons and organisations."""

from collections.abc import Iterable
from functools import lru_cache
from pathlib import Path

from onrecord.readers.document import Document
from onrecord.readers.markup import Element, local, parse, text_of
from onrecord.readers.parlamint import layout
from onrecord.readers.parlamint.columns import LABELS, LANGUAGES, Row

ID = "{http://www.w3.org/XML/1998/namespace}id"
LANG = "{http://www.w3.org/XML/1998/namespace}lang"
MEMBER = ("member", "candidateMP", "president", "vicePresident", "secretary", "representative")


class Register:
    """The persons, organisations and labels in the headers of a corpus."""

    def __init__(self, headers: Iterable[Element]) -> None:
        self.persons: dict[str, Element] = {}
        self.orgs: dict[str, Element] = {}
        self.relations: list[Element] = []
        self.labels, self.languages = dict(LABELS), dict(LANGUAGES)
        for header in headers:
            self.persons |= {person.get(ID): person for person in header.iter("{*}person")}
            self.orgs |= {org.get(ID): org for org in header.iter("{*}org")}
            self.relations += header.iter("{*}relation")
            for category in header.iter("{*}category"):
                term = english(category.iterfind("{*}catDesc/{*}term"))
                self.labels.setdefault(category.get(ID), text_of(term))
            for name in header.iter("{*}language"):
                if language_of(name) == "en":
                    self.languages[name.get("ident")] = text_of(name)

    def label(self, pointer: str) -> str:
        id = pointer.lstrip("#").rpartition(":")[2]
        return self.labels.get(id, id)

    def speaker(self, id: str, date: str) -> Row:
        if (person := self.persons.get(id)) is None:
            return {"Speaker_ID": id}
        affiliations = _on(date, person.iterfind("{*}affiliation"))
        roles = {affiliation.get("role") for affiliation in affiliations}
        memberships = dict.fromkeys(
            a.get("ref", "").lstrip("#") for a in affiliations if a.get("role") in MEMBER
        )
        parliaments, groups, parties = (
            [self.orgs[ref] for ref in memberships if self._role(ref) == role]
            for role in ("parliament", "parliamentaryGroup", "politicalParty")
        )
        sex, birth = person.find("{*}sex"), person.find("{*}birth")
        names = person.findall("{*}persName")
        return {
            "Speaker_ID": id,
            "Speaker_name": _name(english(_on(date, names) or names)),
            "Speaker_gender": "" if sex is None else sex.get("value", ""),
            "Speaker_birth": "" if birth is None else birth.get("when", "")[:4],
            "Speaker_MP": "MP" if parliaments or "MP" in roles else "notMP",
            "Speaker_minister": "Minister" if "minister" in roles else "notMinister",
            "Speaker_party": _org_names(groups or parties, date, "abb", "init"),
            "Speaker_party_name": _org_names(groups or parties, date, "yes"),
            "Party_status": self._status({f"#{ref}" for ref in memberships}, date),
            "Party_orientation": self._orientation(groups) or self._orientation(parties),
        }

    def _role(self, ref: str) -> str | None:
        return self.orgs[ref].get("role") if ref in self.orgs else None

    def _status(self, memberships: set[str], date: str) -> str:
        for name, side in (("coalition", "mutual"), ("opposition", "active")):
            for relation in _on(date, self.relations):
                if relation.get("name") == name and memberships & {*relation.get(side, "").split()}:
                    return name.capitalize()
        return ""

    def _orientation(self, orgs: list[Element]) -> str:
        labels = []
        for org in orgs:
            states = org.findall("{*}state[@type='politicalOrientation']/{*}state[@ana]")
            states.sort(key=lambda state: state.get("type") != "Wikipedia")
            states += org.iterfind("{*}state[@type='politicalOrientation'][@ana]")  # version 3
            labels += [self.label(state.get("ana")) for state in states[:1]]
        return ";".join(dict.fromkeys(labels))


def register(paths: Iterable[Path]) -> Register:
    """The register of these files. It is parsed once for all the components of a corpus."""
    return _register(tuple(map(layout.stamp, paths)))


@lru_cache(maxsize=2)
def _register(stamps: tuple[layout.Stamp, ...]) -> Register:
    return Register(parse(Document(path)) for path, *_ in stamps)


def language_of(element: Element) -> str:
    return next((str(e.get(LANG)) for e in (element, *element.iterancestors()) if e.get(LANG)), "")


def english(elements: Iterable[Element]) -> Element | None:
    """The one in English, else in Latin letters, else the first."""

    def rank(element: Element) -> int:
        language = language_of(element)
        return 0 if language == "en" else 1 if language.endswith("-Latn") else 2

    return min(elements, key=rank, default=None)


def _on(date: str, elements: Iterable[Element]) -> list[Element]:
    """Those whose range holds the date. Without a date, only those that have no range."""
    if not date:
        return [e for e in elements if not e.get("from") and not e.get("to")]
    day = _day(date)
    return [e for e in elements if _day(e.get("from", day)) <= day <= _day(e.get("to", day))]


def _day(date: str) -> str:
    return f"{date}-01-01"[:10]


def _name(name: Element | None) -> str:
    if name is None:
        return ""
    family, given = [], []
    for part in name:
        tag = local(part.tag)
        if tag == "forename" or part.get("type") == "patronym":
            given.append(text_of(part))
        elif tag in ("surname", "nameLink"):
            family.append(text_of(part))
    return ", ".join(" ".join(names) for names in (family, given) if names) or text_of(name)


def _org_names(orgs: list[Element], date: str, *lengths: str) -> str:
    found = []
    for org in orgs:
        names = [name for name in org.iterfind("{*}orgName") if name.get("full") in lengths]
        found.append(text_of(english(_on(date, names) or names)) or org.get(ID).rpartition(".")[2])
    return ";".join(dict.fromkeys(found))
