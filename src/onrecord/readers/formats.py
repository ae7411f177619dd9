"""Which reader takes a file, by its first bytes."""

import re
from collections.abc import Callable

from onrecord.readers.source import Source


def _starts(pattern: bytes) -> Callable[[Source], object]:
    compiled = re.compile(pattern, re.DOTALL)
    return lambda source: compiled.match(source.head)


def _is_sheet(source: Source) -> bool:
    if source.path.suffix.lower() in (".csv", ".tsv"):
        return True
    first = source.head.splitlines()[0].lower() if source.head else b""
    cells = {cell.strip(b'" ') for cell in re.split(rb"[\t,;|]", first)}
    return b"text" in cells and not cells.isdisjoint((b"speaker", b"id", b"name"))


def _is_parlamint_text(source: Source) -> bool:
    if re.match(rb"ParlaMint-\S+\t", source.head):
        return True
    tables = (source.path.with_name(f"{source.path.stem}-meta{end}.tsv") for end in ("-en", ""))
    return bool(re.match(rb"\S+\t", source.head)) and any(table.is_file() for table in tables)


PROLOG = rb"(?:<\?.*?\?>\s*|<!--.*?-->\s*|<!DOCTYPE[^\[>]*(?:\[.*?\])?\s*>\s*)*+"
JSON = rb'(?=\{\s*["}]|\[\s*[{\]])'
HTML = rb"(?i:html|head|body|meta|title|div|p|h[1-6]|table|article|main|section|pre|span|b)"

# The module of each format, in the order in which they are tried.
FORMATS: dict[str, Callable[[Source], object]] = {
    "word": _starts(rb"PK\x03\x04|\xd0\xcf\x11\xe0|\{\\rtf"),
    "pdf": _starts(rb"%PDF-"),
    "parlamint.tei": _starts(PROLOG + rb"<(?:(?:\w+:)?(?:TEI|teiCorpus)\b|[^>]*tei-c\.org/ns)"),
    "eduskunta.minutes": _starts(
        PROLOG + rb"<(?:\w+:)?(?:Siirto|Poytakirja)|" + JSON + rb'.*"\w+:Poytakirja\w*(?::attrs)?"'
    ),
    "eduskunta.speeches": _starts(
        JSON + rb'(?!.*"text":).*"(?:searchMetadata|puheenvuoro|puhuja)"\s*:'
    ),
    "jsonl": lambda source: (
        re.match(JSON, source.head) or source.path.suffix.lower() in (".jsonl", ".ndjson", ".json")
    ),
    "webpage": lambda source: (
        re.match(rb"(?is)<!doctype html|" + PROLOG + b"<" + HTML + rb"[\s>]", source.head)
        or source.path.suffix.lower() in (".html", ".htm", ".xhtml")
    ),
    "subtitles": _starts(rb"WEBVTT|(?:[^\r\n]*[\r\n]+){0,3}?\s*\d+:\d[\d:.,]*\s*-+>\s*\d+:\d"),
    "parlamint.text": _is_parlamint_text,
    "sheet": _is_sheet,
}


def format_of(source: Source) -> str | None:
    """The name of the reader's module. None for XML of an unknown kind."""
    if name := next((name for name, fits in FORMATS.items() if fits(source)), None):
        return name
    is_xml = source.head.startswith(b"<?xml") or source.path.suffix.lower() == ".xml"
    return None if is_xml and source.head.startswith(b"<") else "plain"
