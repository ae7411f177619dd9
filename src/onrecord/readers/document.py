"""What a reader is given: a file within the limit on its size, and a paragraph of one."""

import re
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from onrecord.errors import BadInput

MAX_DOCUMENT_BYTES = 256 * 2**20  # also what a zipped document may expand to
HEAD_BYTES = 16_384
# A byte-order mark, also one that was read as Latin-1 and saved as UTF-8.
MARKS = re.compile(rb"(?:\xef\xbb\xbf|\xc3\xaf\xc2\xbb\xc2\xbf|\s)*")
CONTROL = re.compile(r"\x1b\[[\d;]*m|[\x00-\x08\x0e-\x1f\x7f\ufeff]")


@dataclass(frozen=True)
class Document:
    path: Path
    name: str = ""
    speaker_pattern: str | None = None

    def error(self, cause: str) -> BadInput:
        return BadInput(self.path, cause)

    @cached_property
    def head(self) -> bytes:
        """The first bytes, in which ASCII looks the same whatever the encoding."""
        start = self._read(HEAD_BYTES).replace(b"\0", b"").lstrip(b"\xff\xfe")
        return MARKS.sub(b"", start, 1)

    @cached_property
    def data(self) -> bytes:
        return self._read()

    @cached_property
    def text(self) -> str:
        import chardet

        encoding = chardet.detect(self.data, max_bytes=len(self.data) + 1)["encoding"]
        if encoding is None:
            raise self.error("is neither text nor a document of a known format")
        try:
            return self.data.decode(encoding).removeprefix("\ufeff").removeprefix("ï»¿")
        except UnicodeError as error:
            raise self.error(f"is not valid {encoding}: save it as UTF-8") from error

    @cached_property
    def printable(self) -> str:
        """The text without control characters and a terminal's colour codes."""
        return CONTROL.sub("", self.text)

    def check_size(self, size: int, verb: str = "is") -> None:
        if size > MAX_DOCUMENT_BYTES:
            limit = MAX_DOCUMENT_BYTES >> 20
            raise self.error(f"{verb} {size >> 20} MiB, and a document may have {limit} MiB")

    def _read(self, count: int | None = None) -> bytes:
        try:
            if count is None:
                self.check_size(self.path.stat().st_size)
            with self.path.open("rb") as file:
                return file.read(count or MAX_DOCUMENT_BYTES)
        except OSError as error:
            raise self.error(f"cannot be read ({error.strerror})") from error


@dataclass(frozen=True, slots=True)
class Paragraph:
    text: str
    style: str = ""  # Word's name for it; titles of any format have "heading"
    underlined: bool = False
    centred: bool = False
    bookmarks: tuple[str, ...] = ()
    control: tuple[str, str] = ("", "")  # alias and tag of the Word content control around it
    line_starts: tuple[int, ...] = ()  # of the lines that were joined to its first
    bold: int = 0  # how many of its first characters are
    runs_on: bool = False  # by the layout it belongs to the paragraph before, unless it is a turn
