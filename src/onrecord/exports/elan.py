"""ELAN documents, each beside its recording. A speaker has a tier, and its words lie under it."""

from collections import defaultdict
from itertools import count
from pathlib import Path

from lxml.etree import Element, ElementTree, SubElement, _Element

from onrecord.data.facts import as_text
from onrecord.exports import sound
from onrecord.exports.export import Export
from onrecord.exports.tiers import Said, Utterance, utterances
from onrecord.system.escaping import file_name, one_line

SCHEMA = {
    "{http://www.w3.org/2001/XMLSchema-instance}noNamespaceSchemaLocation": (
        "http://www.mpi.nl/tools/elan/EAFv2.8.xsd"
    )
}
NO_DATE = "1970-01-01T00:00:00Z"  # one is required, and the same corpus must give the same file
TYPES = {"utterance": None, "word": "Included_In", "note": "Symbolic_Association"}


def write(export: Export) -> None:
    export.run(_write)


def _write(export: Export, recording: str) -> None:
    root = Element("ANNOTATION_DOCUMENT", SCHEMA, AUTHOR="onrecord", DATE=NO_DATE)
    root.attrib.update({"FORMAT": "2.8", "VERSION": "2.8"})
    _header(root, export, recording, sound.whole(export, recording, ".wav"))
    found, _ = utterances(export, recording)
    body = _Body(root, found)
    speakers = defaultdict(list)
    for each in found:
        speakers[each.speaker].append(each)
    for speaker, own in speakers.items():
        said = [word for each in own for word in each.words]
        texts = body.timed(body.tier(speaker, "text"), own)
        body.timed(body.tier(speaker, "words", "word"), said)
        spoken = [one_line(each.segment.spoken) for each in own]
        body.notes(body.tier(speaker, "spoken", "note"), texts, spoken)
        body.notes(body.tier(speaker, "verdict", "note"), texts, [each.verdict for each in own])
        body.notes(body.tier(speaker, "record", "note"), texts, [each.record for each in own])
    for name, constraint in TYPES.items():
        kind = SubElement(root, "LINGUISTIC_TYPE", LINGUISTIC_TYPE_ID=name)
        kind.set("TIME_ALIGNABLE", str(name != "note").lower())
        kind.set("GRAPHIC_REFERENCES", "false")
        if constraint:
            kind.set("CONSTRAINTS", constraint)
    for constraint in filter(None, TYPES.values()):
        SubElement(root, "CONSTRAINT", STEREOTYPE=constraint, DESCRIPTION=constraint)
    with (export.out / f"{file_name(recording)}.eaf").open("wb") as file:
        ElementTree(root).write(file, encoding="UTF-8", xml_declaration=True, pretty_print=True)


def _header(root: _Element, export: Export, recording: str, audio: Path | None) -> None:
    header = SubElement(root, "HEADER", MEDIA_FILE="", TIME_UNITS="milliseconds")
    if audio:  # ELAN takes these addresses as they stand, and decodes no percent signs
        SubElement(
            header,
            "MEDIA_DESCRIPTOR",
            MEDIA_URL="file:///" + (export.path / audio).as_posix().lstrip("/"),
            RELATIVE_MEDIA_URL=f"./{audio.name}",
            MIME_TYPE="audio/x-wav",
        )
    for key, value in export.corpus.recordings[recording].meta.items():
        SubElement(header, "PROPERTY", NAME=one_line(key)).text = one_line(as_text(value) or "")


class _Body:
    """Numbers the time slots and the annotations. Each edge has a slot of its own, in order."""

    def __init__(self, root: _Element, found: list[Utterance]) -> None:
        self._root, self._ids = root, count(1)
        order = SubElement(root, "TIME_ORDER")
        self._slots: dict[tuple[int, str], str] = {}
        for each in found:
            inner = [(word, edge) for word in each.words for edge in ("start", "end")]
            for timed, edge in [(each, "start"), *inner, (each, "end")]:
                slot = self._slots[id(timed), edge] = f"ts{len(self._slots) + 1}"
                time = str(getattr(timed, edge))
                SubElement(order, "TIME_SLOT", TIME_SLOT_ID=slot, TIME_VALUE=time)

    def tier(self, speaker: str, name: str, kind: str = "utterance") -> _Element:
        tier = SubElement(self._root, "TIER", TIER_ID=f"{name}@{speaker}", PARTICIPANT=speaker)
        tier.set("LINGUISTIC_TYPE_REF", kind)
        if TYPES[kind]:
            tier.set("PARENT_REF", f"text@{speaker}")
        return tier

    def timed(self, tier: _Element, items: list[Utterance] | list[Said]) -> list[str]:
        return [
            self._add(
                tier,
                "ALIGNABLE_ANNOTATION",
                item.text,
                TIME_SLOT_REF1=self._slots[id(item), "start"],
                TIME_SLOT_REF2=self._slots[id(item), "end"],
            )
            for item in items
        ]

    def notes(self, tier: _Element, parents: list[str], texts: list[str]) -> None:
        for parent, text in zip(parents, texts, strict=True):
            if text:
                self._add(tier, "REF_ANNOTATION", text, ANNOTATION_REF=parent)

    def _add(self, tier: _Element, tag: str, text: str, **links: str) -> str:
        name = f"a{next(self._ids)}"
        annotation = SubElement(SubElement(tier, "ANNOTATION"), tag, links, ANNOTATION_ID=name)
        SubElement(annotation, "ANNOTATION_VALUE").text = text
        return name
