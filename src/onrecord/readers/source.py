"""A document on disk, within the limits on its size."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from onrecord.errors import BadInput

MAX_DOCUMENT_BYTES = 512 * 2**20


@dataclass(frozen=True)
class Source:
    path: Path
    name: str = ""
    speaker_pattern: str | None = None

    def error(self, cause: str) -> BadInput:
        return BadInput(self.path, cause)

    @cached_property
    def data(self) -> bytes:
        try:
            with self.path.open("rb") as file:
                self.check_size(self.path.stat().st_size, "is")
                return file.read()
        except OSError as error:
            raise self.error(f"cannot be read ({error.strerror})") from error

    @cached_property
    def text(self) -> str:
        from charset_normalizer import from_bytes

        match = from_bytes(self.data).best()
        if match is None:
            raise self.error("is neither text nor a document of a known format")
        return str(match)

    def check_size(self, size: int, verb: str) -> None:
        if size > MAX_DOCUMENT_BYTES:
            limit = MAX_DOCUMENT_BYTES >> 20
            raise self.error(f"{verb} {size >> 20} MiB, and a document may have {limit} MiB")
