"""XML, parsed without entities, DTDs or the network."""

from html.entities import html5
from typing import TypeAlias

from lxml import etree

from onrecord.readers.document import MARKS, Document
from onrecord.readers.draft import tidy

Element: TypeAlias = etree._Element

MAX_DEPTH = 256  # libxml2's own limit
TOO_DEEP = f"nests its elements more than {MAX_DEPTH} deep"


def parse(document: Document, part: bytes | None = None) -> Element:
    """The root of the document, or of a `part` unzipped from it."""
    parser = etree.XMLParser(
        resolve_entities=False,
        no_network=True,
        remove_comments=True,
        remove_pis=True,
        collect_ids=False,
    )
    try:
        root = etree.fromstring(MARKS.sub(b"", document.data if part is None else part, 1), parser)
    except etree.XMLSyntaxError as error:
        cause = TOO_DEEP if "depth" in error.msg else f"is not well-formed XML ({tidy(error.msg)})"
        raise document.error(cause) from error
    if root.getroottree().docinfo.doctype:
        _spell_entities(document, root)
    return root


def _spell_entities(document: Document, root: Element) -> None:
    """Older records declare HTML's names for characters, such as `&pound;`. No other is read."""
    for parent in {entity.getparent() for entity in root.iter(etree.Entity)}:
        runs = [(parent, [parent.text or ""])]
        for child in parent:
            if child.tag is not etree.Entity:
                runs.append((child, [child.tail or ""]))
            elif character := html5.get(f"{child.name};"):
                runs[-1][1].extend((character, child.tail or ""))
            else:
                cause = "uses XML entities, which are not expanded: write their text out"
                raise document.error(cause)
        for element, pieces in runs:
            setattr(element, "text" if element is parent else "tail", "".join(pieces))
        for entity in list(parent.iterchildren(etree.Entity)):
            parent.remove(entity)


def local(name: str) -> str:
    return name.rpartition("}")[2]


def text_of(element: Element | None) -> str:
    return "" if element is None else tidy("".join(element.itertext()))
