"""HTML."""

from collections.abc import Iterator

from lxml import etree

from onrecord.data.transcript import Transcript
from onrecord.readers import prose
from onrecord.readers.document import Document, Paragraph
from onrecord.readers.draft import tidy
from onrecord.readers.markup import TOO_DEEP, Element, text_of

TITLES = {f"h{level}" for level in range(1, 7)}
BLOCKS = TITLES | {"p", "div", "li", "dt", "dd", "td", "th", "tr", "blockquote", "pre", "hr"}
BLOCKS |= {"section", "article", "header", "caption", "figcaption", "body", "main"}
FURNITURE = etree.XPath(
    "//head | //script | //style | //noscript | //template | //nav | //aside | //footer"
    " | //button | //select | //svg | //*[@hidden or @role='navigation' or @role='banner']"
    " | //sup[a[starts-with(@href, '#')]] | //a[starts-with(@href, '#')][sup]"  # footnote marks
    " | //header[not(ancestor::main or ancestor::article or ancestor::section or ancestor::div)]"
)


def read(document: Document) -> Transcript:
    parser = etree.HTMLParser(encoding="utf-8", remove_comments=True, remove_pis=True)
    root = etree.fromstring(document.text.encode(), parser)
    if any("depth" in entry.message for entry in parser.error_log):
        raise document.error(TOO_DEEP)
    if root is None:
        return Transcript(document.name, ())
    title = text_of(root.find(".//title"))
    for element in FURNITURE(root):
        element.clear(keep_tail=True)
    main = root.find(".//main")
    paragraphs = _paragraphs(root if main is None else main, document.speaker_pattern)
    return prose.transcript(document, paragraphs, title=title)


def _paragraphs(root: Element, pattern: str | None) -> Iterator[Paragraph]:
    pieces: list[str] = []
    preformatted = 0
    for event, element in etree.iterwalk(root, events=("start", "end")):
        if element.tag in BLOCKS or element is root:
            text, pieces = "".join(pieces), []
            if event == "end" and element.tag in TITLES:
                yield Paragraph(tidy(text), "heading")
            elif text.strip():
                yield from prose.unwrap(text.split("\n"), pattern)
        if element.tag == "pre":
            preformatted += 1 if event == "start" else -1
        elif element.tag == "br" and event == "start":
            pieces.append("\n")
        text = (element.text if event == "start" else element.tail) or ""
        pieces.append(text if preformatted else text.replace("\n", " "))
