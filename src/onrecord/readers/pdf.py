"""PDF with a text layer."""

import re
from collections import Counter
from contextlib import closing
from threading import Lock

import pypdfium2

from onrecord.data.transcript import Transcript
from onrecord.readers import headings, prose
from onrecord.readers.document import Document

EDGE_LINES = 3  # at the top and at the foot of a page
RECURRING = 0.4  # of the pages; left and right pages may differ
PAGE_NUMBER = re.compile(r"\W*(?:(?:page|p|sivu|seite|str|עמוד)\W*)?#(?:\s*(?:/|of|\()\s*#)?\W*")
RIGHT_TO_LEFT = re.compile("[\\u0590-\\u06ff]")
MIRROR = str.maketrans("()[]<>", ")(][><")
NUMBER = re.compile(r"([.,:;?!]?)(\d+(?:[.,:/]\d+)*%?)(-(?!\d))?")
PDFIUM = Lock()  # the library is not thread-safe


def read(document: Document) -> Transcript:
    pages = _pages(document)
    if not any(pages):
        raise document.error("has no text layer: run OCR on it first")
    body = [line for page in _without_furniture(pages) for line in _unnumbered(page)]
    paragraphs = prose.unwrap(_unmirrored(body), document.speaker_pattern, typeset=True)
    return prose.transcript(document, paragraphs)


def _pages(document: Document) -> list[list[str]]:
    pages, size = [], 0
    try:
        with PDFIUM, closing(pypdfium2.PdfDocument(document.data)) as pdf:
            for page in pdf:
                with closing(page), closing(page.get_textpage()) as layer:
                    # PDFium puts a mark of its own for a hyphen that ends a line.
                    text = re.sub(r"[\ufffe\x02]\s*", "-\n", layer.get_text_range())
                size += len(text)
                document.check_size(size, "expands to")
                pages.append([line.strip() for line in text.splitlines() if line.strip()])
    except pypdfium2.PdfiumError as error:
        raise document.error(f"is a damaged or encrypted PDF ({error})") from error
    return pages


def _without_furniture(pages: list[list[str]]) -> list[list[str]]:
    """Drop page numbers, and the lines that recur at the edges of pages."""
    edges = Counter(
        form for page in pages for form in set(map(_form, page[:EDGE_LINES] + page[-EDGE_LINES:]))
    )
    inner = Counter(_form(line) for page in pages for line in page[EDGE_LINES:-EDGE_LINES])

    def is_furniture(line: str) -> bool:
        form = _form(line)
        recurs = edges[form] >= max(2, RECURRING * len(pages)) and edges[form] > inner[form]
        spoken = headings.opens_turn(line) and line.endswith(tuple(".?!:"))
        return bool(PAGE_NUMBER.fullmatch(form)) or (recurs and not spoken)

    def trimmed(page: list[str]) -> list[str]:
        edge = page[:EDGE_LINES]
        return page[next((i for i, line in enumerate(edge) if not is_furniture(line)), len(edge)) :]

    return [trimmed(trimmed(page)[::-1])[::-1] for page in pages]


def _unmirrored(body: list[str]) -> list[str]:
    """In right-to-left lines, brackets and the marks around numbers may come as they look."""
    text = " ".join(filter(RIGHT_TO_LEFT.search, body))
    brackets = len(re.findall(r" \)\w", text)) > len(re.findall(r" \(\w", text))
    numbers = len(re.findall(r"[^\d][.,]\d|\d-(?!\d)", text)) > len(
        re.findall(r"\d[.,] |\w-\d", text)
    )

    def mended(line: str) -> str:
        line = line.translate(MIRROR) if brackets else line
        return NUMBER.sub(r"\3\2\1", line) if numbers else line

    return [mended(line) if RIGHT_TO_LEFT.search(line) else line for line in body]


def _form(line: str) -> str:
    return re.sub(r"\d+", "#", line.lower())


def _unnumbered(page: list[str]) -> list[str]:
    """Drop the line numbers that court reporters print in the margin."""
    parts = [line.partition(" ") for line in page]
    numbers = [int(first) for first, _, _ in parts if first.isdecimal() and len(first) < 3]
    if len(numbers) < max(10, 0.9 * len(page)) or numbers != sorted(set(numbers)):
        return page
    return [rest if first.isdecimal() else first + gap + rest for first, gap, rest in parts]
