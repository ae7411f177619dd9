"""Word documents: DOCX directly, older kinds through antiword or LibreOffice."""

import io
import re
import shutil
import subprocess
import zlib
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory
from zipfile import BadZipFile, ZipFile

from onrecord.data.transcript import Transcript
from onrecord.readers import meetings, prose
from onrecord.readers.document import Document, Paragraph
from onrecord.readers.markup import Element, local, parse

CONVERSION_SECONDS = 120
MAX_EXPANSION = 64  # times, of a part that is not small
SMALL_PART_BYTES = 16 * 2**20
CHARACTERS = {"tab": "\t", "br": "\n", "cr": "\n", "noBreakHyphen": "-"}
UNSEEN = ("{*}del", "{*}moveFrom", "{*}Fallback", "{*}txbxContent")  # revisions and text boxes


def read(document: Document) -> Transcript:
    if document.head.startswith(b"PK") and b"opendocument.text" not in document.head:
        paragraphs = _docx(document, document.data)
    elif document.head.startswith(b"\xd0\xcf") and shutil.which("antiword"):
        paragraphs = _antiword(document)
    else:
        paragraphs = _docx(document, _libreoffice(document))
    lines = list(paragraphs)
    return meetings.transcript(document, lines) or prose.transcript(document, lines)


def _docx(document: Document, data: bytes) -> Iterator[Paragraph]:
    body = _part(document, data, "word/document.xml")
    if body is None:
        raise document.error("is a zip archive but no Word document: unpack it, or save it as CSV")
    styles = _part(document, data, "word/styles.xml")
    names = {
        _value(style, "styleId"): _value(style.find("{*}name"))
        for style in (() if styles is None else styles.iter("{*}style"))
    }
    for unseen in list(body.iter(*UNSEEN)):
        unseen.clear()
    for paragraph in body.iter("{*}p"):
        style = _value(paragraph.find("{*}pPr/{*}pStyle"))
        yield from _lines(paragraph, names.get(style, style))


def _part(document: Document, data: bytes, name: str) -> Element | None:
    try:
        with ZipFile(io.BytesIO(data)) as archive:
            if name not in archive.namelist():
                return None
            size, packed = (entry := archive.getinfo(name)).file_size, entry.compress_size
            document.check_size(size, "expands to")
            if size > max(SMALL_PART_BYTES, MAX_EXPANSION * min(packed, len(data))):
                cause = f"over {MAX_EXPANSION} times its size, which no record does"
                raise document.error(f"expands to {size >> 20} MiB, {cause}")
            with archive.open(name) as part:
                return parse(document, part.read(size))
    except (BadZipFile, zlib.error, EOFError, RuntimeError, ValueError) as error:
        raise document.error(f"is a damaged or encrypted Word document ({error})") from error


def _lines(paragraph: Element, style: str) -> Iterator[Paragraph]:
    """The paragraph, parted at its line breaks."""
    pieces, underlined = [], True
    weights = []  # for each character: bold, plain, or a space, which is neither
    for run in paragraph.iter("{*}r"):
        text = "".join(
            child.text or "" if (tag := local(child.tag)) == "t" else CHARACTERS.get(tag, "")
            for child in run
        )
        pieces.append(text)
        bold = run.find("{*}rPr/{*}b")
        is_bold = bold is not None and _value(bold) not in ("0", "false")
        weights.append(re.sub(r"\S", "b" if is_bold else "p", text))
        if underlined and any(map(str.isalpha, text)):
            underline = run.find("{*}rPr/{*}u")
            underlined = underline is not None and _value(underline) != "none"
    centred = _value(paragraph.find("{*}pPr/{*}jc")) == "center"
    bookmarks = tuple(_value(mark, "name") for mark in paragraph.iter("{*}bookmarkStart"))
    control = ("", "")
    for sdt in (*paragraph.iterancestors("{*}sdt"), *paragraph.iter("{*}sdt")):
        if alias := _value(sdt.find("{*}sdtPr/{*}alias")):
            control = (alias, _value(sdt.find("{*}sdtPr/{*}tag")))
    for line, weight in zip(
        *("".join(each).split("\n") for each in (pieces, weights)), strict=True
    ):
        lead = len(weight.partition("p")[0].rstrip())
        yield Paragraph(line, style, underlined, centred, bookmarks, control, bold=lead)


def _value(element: Element | None, attribute: str = "val") -> str:
    if element is None:
        return ""
    return str(element.get(element.tag.removesuffix(local(element.tag)) + attribute, ""))


def _antiword(document: Document) -> Iterator[Paragraph]:
    output = _run(document, "antiword", "-m", "UTF-8.txt", "-w", "0", document.path.resolve())
    for line in output.decode(errors="replace").splitlines():
        yield from map(Paragraph, line.split("|") if line.startswith("|") else [line])


def _libreoffice(document: Document) -> bytes:
    program = shutil.which("soffice") or shutil.which("libreoffice")
    if program is None:
        binary = document.head.startswith(b"\xd0\xcf")
        kind = "an old binary Word file" if binary else "an RTF or OpenDocument file"
        tools = "antiword or LibreOffice" if binary else "LibreOffice"
        raise document.error(f"is {kind}: install {tools} to read it, or save it as DOCX")
    with TemporaryDirectory() as scratch:
        copy = Path(scratch, "record.doc")
        copy.write_bytes(document.data)
        profile = f"-env:UserInstallation={Path(scratch, 'profile').as_uri()}"
        options = ("--headless", "--convert-to", "docx", "--outdir", scratch)
        _run(document, program, profile, *options, copy)
        if not copy.with_suffix(".docx").is_file():
            raise document.error("could not be converted by LibreOffice")
        return Document(copy.with_suffix(".docx")).data


def _run(document: Document, program: str, *arguments: str | Path) -> bytes:
    try:
        done = subprocess.run(
            [program, *arguments], capture_output=True, timeout=CONVERSION_SECONDS, check=False
        )
    except (OSError, subprocess.TimeoutExpired) as error:
        raise document.error(f"could not be converted ({error})") from error
    if done.returncode:
        said = " ".join(done.stderr.decode(errors="replace").split())
        raise document.error(f"could not be converted by {Path(program).name} ({said})")
    return done.stdout
