"""XML, parsed without entities, DTDs or the network."""

from typing import TypeAlias

from lxml import etree

from onrecord.readers.document import Document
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
        root = etree.fromstring((document.data if part is None else part).lstrip(), parser)
    except etree.XMLSyntaxError as error:
        cause = TOO_DEEP if "depth" in error.msg else f"is not well-formed XML ({error.msg})"
        raise document.error(cause) from error
    if root.getroottree().docinfo.doctype and next(root.iter(etree.Entity), None) is not None:
        raise document.error("uses XML entities, which are not expanded: write their text out")
    return root


def local(name: str) -> str:
    return name.rpartition("}")[2]


def text_of(element: Element | None) -> str:
    return "" if element is None else tidy("".join(element.itertext()))
