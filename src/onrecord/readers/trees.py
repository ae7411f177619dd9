"""XML, HTML and JSON as one kind of tree, so that XPath serves for all three."""

import json
import re
from typing import Any

from lxml import etree

from onrecord.readers import jsonl, markup
from onrecord.readers.document import CONTROL, Document
from onrecord.readers.formats import syntax_of
from onrecord.readers.markup import Element

ESCAPED_HTML = re.compile(r"</(?:p|div|li)>|<br\s*/?>", re.IGNORECASE)
NOT_A_NAME = re.compile(r"[^\w.-]|^(?=[\d.-])|^$")
NOT_XML = re.compile("[\x0b\x0c\ufffe\uffff]")


def tree_of(document: Document) -> Element:
    """The root, with no namespaces. That of JSON is `json`, and a key is an element."""
    syntax = syntax_of(document)
    if syntax == "html":
        return _html(document, document.text)
    if syntax == "json":
        root = etree.Element("json")
        values = [value for _, value in jsonl.values(document)]
        _fill(root, values[0] if len(values) == 1 else values)
        return root
    root = markup.parse(document)
    for element in root.iter(etree.Element):
        element.tag = markup.local(element.tag)
        for name in [name for name in element.attrib if name[0] == "{"]:
            element.set(markup.local(name), element.attrib.pop(name))
    return root


def unescape(document: Document, element: Element) -> None:
    """Make elements of HTML that is held as a string, as many services deliver a speech."""
    if not len(element) and ESCAPED_HTML.search(element.text or ""):
        page, element.text = _html(document, f"<div>{element.text}</div>"), None
        element.extend(page.iterfind("body/*"))


def _html(document: Document, text: str) -> Element:
    parser = etree.HTMLParser(encoding="utf-8", remove_comments=True, remove_pis=True)
    root = etree.fromstring(text.encode(), parser)
    if any("depth" in entry.message for entry in parser.error_log):
        raise document.error(markup.TOO_DEEP)
    return etree.Element("html") if root is None else root


def _fill(element: Element, value: Any) -> None:
    if isinstance(value, list):
        value = {"item": value}
    if isinstance(value, dict):
        for key, inner in value.items():
            for item in inner if isinstance(inner, list) else [inner]:
                if item is not None:
                    _fill(_child(element, key), item)
    else:
        text = value if isinstance(value, str) else json.dumps(value)
        element.text = NOT_XML.sub(" ", CONTROL.sub("", text))


def _child(parent: Element, key: str) -> Element:
    try:
        return etree.SubElement(parent, NOT_A_NAME.sub("_", key))
    except ValueError:  # a few of Unicode's letters and digits cannot stand in XML's names
        return etree.SubElement(parent, "_")
