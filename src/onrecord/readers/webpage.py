"""HTML, read as a stream of tags, so that unclosed ones may pile up to any depth."""

import re
from collections import Counter
from collections.abc import Mapping
from dataclasses import replace

from lxml import etree

from onrecord.data.transcript import Transcript
from onrecord.readers import lines, pages, prose
from onrecord.readers.document import Document, Paragraph
from onrecord.readers.draft import tidy

TITLES = {f"h{level}" for level in range(1, 7)}
SECTIONS = {"main", "article", "section", "div"}
BLOCKS = TITLES | SECTIONS | {"p", "li", "dt", "dd", "td", "th", "tr", "blockquote", "pre", "hr"}
BLOCKS |= {"header", "caption", "figcaption", "body", "center"}
FURNITURE = {"head", "script", "style", "noscript", "template", "nav", "aside", "footer"}
FURNITURE |= {"button", "select", "svg"}
BOLD = re.compile(r"\bbold\b|font-weight: ?[6-9]00")  # in a class or a style
TITLE = re.compile(r"(?:^|[\s_-])(?:sub)?(?:title|heading)(?:$|[\s_-])", re.IGNORECASE)


def read(document: Document) -> Transcript:
    page = _Page()
    parser = etree.HTMLParser(encoding="utf-8", target=page, huge_tree=True)  # type: ignore[call-overload]
    etree.fromstring(document.text.encode(), parser)
    printed = pages.body(page.main or page.lines)
    paragraphs = lines.unwrap_blocks(printed, document.speaker_pattern)
    return prose.transcript(document, paragraphs, title=tidy(page.title))


class _Page:
    """Gathers the lines of a page. An empty one ends each block."""

    def __init__(self) -> None:
        self.title = ""
        self.lines: list[Paragraph] = []
        self.main: list[Paragraph] = []
        self._open: list[list[str]] = []  # what each open element means for its text
        self._within: Counter[str] = Counter()
        self._pieces: list[str] = []
        self._bold = 0
        self._leading = True  # nothing but bold type so far in the line

    def start(self, tag: str, attributes: Mapping[str, str]) -> None:
        if tag in BLOCKS:
            self._end_block()
        elif tag == "br":
            self._end_line(always=True)
        looks = f"{attributes.get('class', '')} {attributes.get('style', '')}"
        meanings = {
            tag: True,
            "furniture": tag in FURNITURE
            or "hidden" in attributes
            or attributes.get("role") in ("navigation", "banner")
            or (tag == "header" and not any(self._within[each] for each in SECTIONS)),
            "bold": tag in ("b", "strong") or BOLD.search(looks),
            "heading": tag in TITLES or (tag in ("p", "td") and TITLE.search(looks)),
            "anchor": tag == "a" and attributes.get("href", "").startswith("#"),
        }
        self._open.append([meaning for meaning, holds in meanings.items() if holds])
        self._within.update(self._open[-1])

    def end(self, tag: str) -> None:
        if tag in BLOCKS:
            self._end_block()
        if self._open:
            self._within.subtract(self._open.pop())

    def data(self, text: str) -> None:
        within = self._within
        if within["title"] and not within["svg"]:
            self.title += text
        elif not within["furniture"] and not (within["sup"] and within["anchor"]):  # a footnote
            first, *others = text.split("\n") if within["pre"] else [re.sub(r"\s+", " ", text)]
            self._add(first)
            for line in others:
                self._end_line(always=True)
                self._add(line)

    def close(self) -> None:
        self._end_block()

    def _add(self, text: str) -> None:
        if not self._within["pre"] and (not self._pieces or self._pieces[-1].endswith(" ")):
            text = text.lstrip(" ")
        if not text:
            return
        self._pieces.append(text)
        if self._leading and (self._within["bold"] or not text.strip()):
            self._bold += len(text)
        else:
            self._leading = False

    def _end_line(self, *, always: bool = False) -> None:
        if self._pieces or always:
            line = Paragraph("".join(self._pieces), bold=self._bold)
            self._keep(replace(line, style="heading") if self._within["heading"] else line)
        self._pieces, self._bold, self._leading = [], 0, True

    def _end_block(self) -> None:
        self._end_line()
        if self.lines and self.lines[-1] is not lines.BLOCK_END:
            self._keep(lines.BLOCK_END)

    def _keep(self, line: Paragraph) -> None:
        self.lines.append(line)
        if self._within["main"]:
            self.main.append(line)
