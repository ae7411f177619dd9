"""The table of readers, and which of them takes a file, by its first bytes."""

import os
import re
from collections.abc import Callable
from dataclasses import dataclass
from typing import Protocol

from onrecord.data.transcript import Transcript
from onrecord.readers.document import Document
from onrecord.readers.mapping import built_in
from onrecord.readers.recognisers import is_recognised
from onrecord.system import plugins


class Reader(Protocol):
    """What an entry point of the group `onrecord.readers` names. A module will do."""

    def fits(self, document: Document) -> bool:
        """Asked of every input, recordings too, so look at the path or the head alone."""

    def read(self, document: Document) -> Transcript: ...


@dataclass(frozen=True, slots=True)
class _BuiltIn:
    """A reader of ours, which is imported only once a document needs it."""

    function: str
    test: Callable[[Document], object]

    def fits(self, document: Document) -> bool:
        return bool(self.test(document))

    def read(self, document: Document) -> Transcript:
        return plugins.load(f"onrecord.readers.{self.function}")(document)


def _starts(pattern: bytes) -> Callable[[Document], object]:
    compiled = re.compile(pattern, re.DOTALL)
    return lambda document: compiled.match(document.head)


def _is_sheet(document: Document) -> bool:
    if document.path.suffix.lower() in (".csv", ".tsv"):
        return True
    first = document.head.splitlines()[0].lower() if document.head else b""
    cells = {cell.strip(b'" ') for cell in re.split(rb"[\t,;|]", first)}
    return b"text" in cells and not cells.isdisjoint((b"speaker", b"id", b"name"))


def _is_parlamint_text(document: Document) -> bool:
    if re.match(rb"ParlaMint-\S+\t", document.head):
        return True
    tables = (document.path.with_name(f"{document.path.stem}-meta{end}.tsv") for end in ("-en", ""))
    return bool(re.match(rb"\S+\t", document.head)) and any(map(os.path.isfile, tables))


PROLOG = rb"(?:<\?.*?\?>\s*|<!--.*?-->\s*|<!DOCTYPE[^\[>]*(?:\[.*?\])?\s*>\s*)*+"
JSON = rb'(?=\{\s*["}]|\[\s*[{\]])'
HTML = rb"(?i:html|head|body|meta|title|div|p|h[1-6]|table|article|main|section|pre|span|b)"

TEI = PROLOG + rb"<(?:(?:\w+:)?(?:TEI|teiCorpus)\b|[^>]*tei-c\.org/ns)"
MINUTES = (
    PROLOG + rb"<(?:\w+:)?(?:Siirto|Poytakirja)|" + JSON + rb'.*"\w+:Poytakirja\w*(?::attrs)?"'
)
SPEECHES = JSON + rb'(?!.*"text":).*"(?:searchMetadata|puheenvuoro|puhuja)"\s*:'
CUES = rb"WEBVTT|(?:[^\r\n]*[\r\n]+){0,3}?\s*\d+:\d[\d:.,]*\s*-+>\s*\d+:\d"
CUES += rb"|\d+:\d\d:\d\d\.\d+,\d+:\d\d:\d\d\.\d+\s"  # SBV
PRAAT = rb'File type ?= ?"ooTextFile|ooBinaryFile|"Praat chronological'


def _is_json(document: Document) -> bool:
    named = document.path.suffix.lower() in (".jsonl", ".ndjson", ".json")
    return named or bool(re.match(JSON, document.head))


def _is_webpage(document: Document) -> bool:
    named = document.path.suffix.lower() in (".html", ".htm", ".xhtml")
    opening = rb"(?is)<!doctype html|" + PROLOG + b"<" + HTML + rb"[\s>]"
    return named or bool(re.match(opening, document.head))


def _is_not_xml(document: Document) -> bool:
    declared = document.head.startswith(b"<?xml") or document.path.suffix.lower() == ".xml"
    return not (declared and document.head.startswith(b"<"))


def _is_labels(document: Document) -> bool:
    htk = document.path.suffix.lower() == ".lab" and rb"[\d.]+\s+[\d.]+[ \t]+\S+.*\n[\d.]+\s+\d"
    return bool(re.match(htk or rb"\d+[.,]\d{6}\t\d+[.,]\d{6}\t", document.head))


def syntax_of(document: Document) -> str | None:
    """`json`, `html` or `xml`, or None if the document is no tree."""
    if _is_json(document):
        return "json"
    is_page = re.search(rb"(?i)<!doctype html", document.head)
    if _is_webpage(document) and (is_page or _is_not_xml(document)):
        return "html"
    return "xml" if document.head.startswith(b"<") else None


def _is_mapped(document: Document) -> bool:
    mappings = built_in().values() if syntax_of(document) else ()
    return any(mapping.is_signed(document.head) for mapping in mappings)


# In the order in which they are tried.
READERS: dict[str, Reader] = {
    "word": _BuiltIn("word:read", _starts(rb"PK\x03\x04|\xd0\xcf\x11\xe0|\{\\rtf")),
    "pdf": _BuiltIn("pdf:read", _starts(rb"%PDF-")),
    "parlamint.tei": _BuiltIn("parlamint.tei:read", _starts(TEI)),
    "eduskunta.minutes": _BuiltIn("eduskunta:read_minutes", _starts(MINUTES)),
    "eduskunta.speeches": _BuiltIn("eduskunta:read_speeches", _starts(SPEECHES)),
    "elan": _BuiltIn("tiers:read_elan", _starts(PROLOG + rb"<ANNOTATION_DOCUMENT\b")),
    "structured": _BuiltIn("structured:read", _is_mapped),
    "recognised": _BuiltIn("recognisers:refuse", is_recognised),
    "jsonl": _BuiltIn("jsonl:read", _is_json),
    "webpage": _BuiltIn("webpage:read", _is_webpage),
    "subtitles": _BuiltIn("subtitles:read", _starts(CUES)),
    "textgrid": _BuiltIn("tiers:read_textgrid", _starts(PRAAT)),
    "labels": _BuiltIn("tiers:read_labels", _is_labels),
    "parlamint.text": _BuiltIn("parlamint.text:read", _is_parlamint_text),
    "sheet": _BuiltIn("sheet:read", _is_sheet),
    "plain": _BuiltIn("prose:read_plain", _is_not_xml),
}


def readers() -> dict[str, Reader]:
    """Plug-ins come first, since a format of theirs is often a kind of JSON, HTML or text."""
    added = plugins.table("readers", {})
    return {n: plugins.load(place) for n, place in added.items() if n not in READERS} | READERS


def format_of(document: Document) -> str | None:
    """The name of the first reader that fits. None for XML of an unknown kind."""
    return next((name for name, reader in readers().items() if reader.fits(document)), None)
