"""Which files of a ParlaMint corpus belong together."""

import os
import re
from collections.abc import Iterator, Sequence
from functools import lru_cache
from pathlib import Path
from urllib.parse import unquote

from onrecord.errors import BadInput
from onrecord.readers.document import Document
from onrecord.readers.markup import Element, parse

INCLUDE = "{http://www.w3.org/2001/XInclude}include"
ROOT = re.compile(rb"<(?:\w+:)?teiCorpus[\s>]")
CORPUS = re.compile(r"ParlaMint-[A-Za-z-]+(?=_)")

Stamp = tuple[Path, int, int]


def stamp(path: Path) -> Stamp:
    """A key under which to remember something about a file until it changes."""
    status = path.stat()
    return path, status.st_mtime_ns, status.st_size


def text_id(path: Path) -> str:
    return path.stem.removesuffix(".ana")


def components(root: Path) -> list[Path]:
    """The components that a corpus root includes, less those that are absent."""
    return [path for path in _includes(stamp(root))[1] if path.is_file()]


def included(root: Path) -> list[Path]:
    """The lists and taxonomies that a corpus root includes, less those that are absent."""
    return [path for path in _includes(stamp(root))[0] if path.is_file()]


def headers(component: Path) -> list[Path]:
    """The corpus root and the lists and taxonomies that describe a component."""
    folders = component.absolute().parents[:2]
    corpus = _corpus(component)
    found: list[Path] = []
    if root := next(_roots(component, corpus, folders), None):
        found += [root, *included(root)]
    if corpus:
        lists = (f"{corpus}-listPerson.xml", f"{corpus}-listOrg.xml")
        found += [folder / name for folder in folders for name in lists]
    return [path for path in dict.fromkeys(found) if path.is_file()]


def table(component: Path) -> Path | None:
    """The TSV of a component's metadata, with English labels if there is a choice."""
    names = (f"{text_id(component)}-meta{language}.tsv" for language in ("-en", ""))
    return next(filter(os.path.isfile, map(component.with_name, names)), None)


def _corpus(component: Path) -> str | None:
    found = CORPUS.match(component.name) or CORPUS.search(
        Document(component).head.decode("latin-1")
    )
    return found[0] if found else None


def _roots(component: Path, corpus: str | None, folders: Sequence[Path]) -> Iterator[Path]:
    for folder in folders if corpus else ():
        yield from filter(Path.is_file, (folder / f"{corpus}{end}" for end in (".xml", ".ana.xml")))
    for folder in folders:
        for root in _other_roots(stamp(folder)):
            if component.absolute() in _includes(stamp(root))[1]:
                yield root


@lru_cache(maxsize=64)
def _other_roots(folder: Stamp) -> list[Path]:
    """The sound corpus roots in a folder, whatever their names."""
    roots = []
    for path in sorted(folder[0].glob("*.xml")):
        try:
            if not CORPUS.match(path.name) and ROOT.search(Document(path).head):
                _includes(stamp(path))
                roots.append(path)
        except BadInput:
            continue  # reported when it is read itself
    return roots


@lru_cache(maxsize=16)
def _includes(root: Stamp) -> tuple[list[Path], dict[Path, None]]:
    """What a root includes in its header, and as components."""
    document = Document(root[0])
    corpus = parse(document)
    header = corpus.iterfind(f"{{*}}teiHeader//{INCLUDE}")
    return (
        [_target(document, include) for include in header],
        dict.fromkeys(_target(document, include) for include in corpus.iterchildren(INCLUDE)),
    )


def _target(root: Document, include: Element) -> Path:
    href = include.get("href", "")
    path = root.path.parent / unquote(href)
    if (
        ":" in href
        or "%00" in href
        or not path.resolve().is_relative_to(root.path.parent.resolve())
    ):
        raise root.error(f"includes {href!r}, which is outside the corpus folder")
    return path
