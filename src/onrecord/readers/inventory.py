"""Which of the files in a folder are transcripts, and what else each one depends on."""

import re
from collections.abc import Iterator, Sequence
from pathlib import Path

from onrecord.errors import BadInput
from onrecord.readers.document import MAX_DOCUMENT_BYTES, Document
from onrecord.readers.formats import format_of, syntax_of
from onrecord.readers.mapping import Mapping
from onrecord.readers.sheet import find_tables

SUFFIXES = {".txt", ".text", ".md", ".jsonl", ".ndjson", ".xml", ".tei", ".csv", ".tsv", ".pdf"}
SUFFIXES |= {".doc", ".docx", ".rtf", ".odt", ".html", ".htm", ".xhtml", ".srt", ".vtt"}
SUFFIXES |= {".sbv", ".textgrid", ".eaf", ".lab", ".conllu", ".vert"}
SUPPORT = re.compile(
    r"(?:\.|~\$).*|(?i:\d*readme|licen[cs]e|copying)(?:\.\w+)?|.*-meta(?:-en)?\.tsv"
    r"|.*\.(?:conllu|vert)|.*-(?:listPerson|listOrg|taxonomy-.*)\.xml"
)
BINARY = re.compile(rb"[\x01-\x08\x0e-\x19]")
LIST = re.compile(rb"(?:<[?!][^>]*>\s*)*<(?:listPerson|listOrg|taxonomy)\b")
SPEECHES_JSON = re.compile(rb'(?i:\[.*"text")|\{[^\n]*\}\s*\n\s*\{', re.DOTALL)


def is_document(path: Path, *, named: bool = False) -> bool:
    """Could this be a transcript, or a file that comes with one, rather than a recording?

    Text of any kind is, if the user `named` the file: reading it will say what is wrong.
    """
    if path.suffix.lower() in SUFFIXES:
        return True
    document = Document(path)
    try:
        kind = format_of(document)
    except BadInput:
        return False
    if kind == "recognised":
        return False
    if kind == "jsonl":  # folders hold JSON of all kinds
        return named or bool(SPEECHES_JSON.match(document.head))
    if kind == "word":  # most zip archives are something else
        return not document.head.startswith(b"PK") or b"word/" in document.head
    return kind not in ("plain", None) or (named and not BINARY.search(document.head))


def is_mapped(path: Path, mappings: Sequence[Mapping]) -> bool:
    """Does one of the user's mappings find a speech in a file that its suffix makes no record?"""
    if not mappings or path.suffix.lower() in SUFFIXES:
        return False
    from onrecord.readers.structured import fitting

    try:
        return fitting(Document(path), mappings) is not None
    except BadInput:
        return False


def applicable(path: Path, mappings: Sequence[Mapping]) -> list[Mapping]:
    """The mappings that can affect what is read from `path`, as far as its first bytes tell."""
    document = Document(path)
    try:
        return [each for each in mappings if syntax_of(document) and each.is_signed(document.head)]
    except BadInput:
        return []


def documents(paths: Sequence[Path]) -> list[Path]:
    """The transcripts to build among these documents, one for each sitting."""
    tables = {table for kind in find_tables(paths) for table in kind}
    best: dict[object, tuple[int, Path]] = {}
    for path in paths:
        if path not in tables and not SUPPORT.fullmatch(path.name):
            for sitting, richness, form in _sittings(path):
                if sitting not in best or richness > best[sitting][0]:
                    best[sitting] = richness, form
    return [path for _, path in best.values()]


def companions(path: Path) -> list[Path]:
    """The other files whose content affects what is read from `path`."""
    try:
        document = Document(path)
        kind = format_of(document) or ""
        if kind not in ("parlamint.tei", "parlamint.text"):
            return []
        from onrecord.readers.parlamint import layout

        if layout.ROOT.search(document.head):
            parts = layout.components(path)
            return [*layout.included(path), *parts, *filter(None, map(layout.table, parts))]
        headers = layout.headers(path) if kind == "parlamint.tei" else []
        return [*headers, *filter(None, [layout.table(path)])]
    except BadInput:
        return []  # reading it will say what is wrong


def _sittings(path: Path) -> Iterator[tuple[object, int, Path]]:
    """What a file is a form of, how rich a form, and the file; for a root, of its components."""
    try:
        document = Document(path)
        head = document.head if path.suffix.lower() in (".xml", ".tei") else b""
        if LIST.match(head) or (b"_PlenarySessionMainPage_" in head and _is_contents(document)):
            return
        parts = []
        if b"teiCorpus" in head:
            from onrecord.readers.parlamint import layout

            parts = layout.components(path)
    except BadInput:
        head, parts = b"", []  # reading it will say what is wrong
    for part in parts or [path]:
        name = part.stem.removesuffix(".ana")
        richness = (part.suffix == ".xml") + (name != part.stem)
        if name != part.stem and part.is_file() and part.stat().st_size > MAX_DOCUMENT_BYTES:
            richness = -1  # too large to read, so a plainer form serves better
        if name.startswith("ParlaMint-") and part.suffix in (".xml", ".txt"):
            yield name, richness, part  # each form is published in a folder of its own
        else:
            yield (part.absolute().parent, name, part.suffix), richness, part


def _is_contents(document: Document) -> bool:
    """Is this only the table of contents of an Eduskunta sitting?"""
    return b"Repliikki" not in document.data and b"PuheenvuoroOsa" not in document.data
