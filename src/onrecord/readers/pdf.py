"""PDF with a text layer."""

import ctypes
import re
import zlib
from base64 import a85decode
from collections.abc import Iterator
from contextlib import closing, suppress
from dataclasses import replace
from itertools import accumulate
from threading import Lock

import pypdfium2

from onrecord.data.transcript import Transcript
from onrecord.readers import lines, pages, prose
from onrecord.readers.document import Document, Paragraph

MAX_STREAM_BYTES = 16 * 2**20  # once inflated; a page of text takes a thousandth of this
STREAM = re.compile(rb">>\s*stream\r?\n?")
UNREAD = re.compile(rb"/Subtype\s*/Image|/EmbeddedFile|/Length1|/(?:CIDFont)?Type[01]C|/OpenType")
# PDFium puts a mark of its own for a hyphen that ends a line.
LINE = re.compile(r"([^\r\n\ufffe\x02]+)([\ufffe\x02])?")
BOLD_FONT = re.compile(rb"bold|black|demi|heavy", re.IGNORECASE)
RIGHT_TO_LEFT = re.compile("[\\u0590-\\u06ff]")
MIRROR = str.maketrans("()[]<>", ")(][><")
NUMBER = re.compile(r"([.,:;?!]?)(\d+(?:[.,:/]\d+)*%?)(-(?!\d))?")
PDFIUM = Lock()  # the library is not thread-safe


def read(document: Document) -> Transcript:
    _check_streams(document)
    printed = _pages(document)
    if not any(printed):
        raise document.error("has no text layer: run OCR on it first")
    starts = list(accumulate(map(len, printed)))
    body = pages.body([line for page in printed for line in page], starts)
    body = _unmirrored([line for line in body if line.text.strip()])
    return prose.transcript(document, lines.unwrap(body, document.speaker_pattern, typeset=True))


def _check_streams(document: Document) -> None:
    """PDFium inflates a page's contents whole, so they are measured first, one at a time."""
    data, total, done = document.data, 0, 0
    while found := STREAM.search(data, done):
        header = data[done : found.start()].rpartition(b" obj")[2]
        done = end if (end := data.find(b"endstream", found.end())) >= 0 else len(data)
        if UNREAD.search(header):
            continue
        stream = data[found.end() : done]
        with suppress(zlib.error, ValueError):  # damage is for PDFium to report
            for name in re.findall(rb"/(Fl|A85|ASCII85)(?:ate)?(?:Decode)?\b", header):
                if name == b"Fl":
                    stream = zlib.decompressobj().decompress(stream, MAX_STREAM_BYTES + 1)
                else:
                    stream = a85decode(stream.strip(), adobe=True)
        if len(stream) > MAX_STREAM_BYTES:
            limit = MAX_STREAM_BYTES >> 20
            raise document.error(f"has a page that expands to over {limit} MiB, the limit for one")
        total += len(stream)
        document.check_size(total, "expands to")


def _pages(document: Document) -> list[list[Paragraph]]:
    printed, size = [], 0
    try:
        with PDFIUM, closing(pypdfium2.PdfDocument(document.data)) as pdf:
            for page in pdf:
                with closing(page), closing(page.get_textpage()) as layer:
                    size += layer.count_chars()
                    document.check_size(size, "expands to")
                    printed.append(list(_lines(layer)))
    except pypdfium2.PdfiumError as error:
        raise document.error(f"is a damaged or encrypted PDF ({error})") from error
    return printed


def _lines(layer: pypdfium2.PdfTextPage) -> Iterator[Paragraph]:
    font = ctypes.create_string_buffer(128)

    def is_bold(at: int) -> bool:
        index = pypdfium2.raw.FPDFText_GetCharIndexFromTextIndex(layer, at)
        known = pypdfium2.raw.FPDFText_GetFontInfo(layer, index, font, len(font), None)
        return bool(known and BOLD_FONT.search(font.value))

    for line in LINE.finditer(layer.get_text_range()):
        # Half of a dash that ends a line comes as a soft hyphen.
        text = re.sub(r"(?<=-)\xad", "-", line[1].rstrip()) + ("-" if line[2] else "")
        words = list(re.finditer(r"\S+", text))
        plain = (word.start() for word in words if not is_bold(line.start() + word.start()))
        if words:
            bold = len(text[: next(plain, len(text))].rstrip())
            yield Paragraph(text, bold=bold)


def _unmirrored(body: list[Paragraph]) -> list[Paragraph]:
    """In right-to-left lines, brackets and the marks around numbers may come as they look."""
    text = " ".join(line.text for line in body if RIGHT_TO_LEFT.search(line.text))
    brackets = len(re.findall(r" \)\w", text)) > len(re.findall(r" \(\w", text))
    numbers = len(re.findall(r"[^\d][.,]\d|\d-(?!\d)", text)) > len(
        re.findall(r"\d[.,] |\w-\d", text)
    )

    def mended(line: str) -> str:
        line = line.translate(MIRROR) if brackets else line
        return NUMBER.sub(r"\3\2\1", line) if numbers else line

    return [
        replace(line, text=mended(line.text)) if RIGHT_TO_LEFT.search(line.text) else line
        for line in body
    ]
