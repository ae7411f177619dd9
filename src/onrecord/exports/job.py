"""One export: what is asked for, and the means that every writer shares."""

import shutil
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, BinaryIO, TypeVar

if TYPE_CHECKING:
    from onrecord.corpus import Corpus
    from onrecord.cut import Filters
    from onrecord.data.segment import Segment

T = TypeVar("T")
R = TypeVar("R")


@dataclass(frozen=True, slots=True)
class Job:
    corpus: "Corpus"
    out: Path  # where the writer makes its file, or fills its folder
    path: Path  # where that will be once it is complete
    scratch: Path  # a folder that is thrown away
    unit: str | None
    filters: "Filters | None"
    all: bool

    def segments(self, recording: str) -> Iterator["Segment"]:
        return self.corpus.segments(recording, unit=self.unit, filters=self.filters, all=self.all)

    def map(self, work: Callable[["Job", T], R], items: Iterable[T]) -> Iterator[R]:
        return (work(self, item) for item in items)


def append(file: BinaryIO, parts: Iterable[Path]) -> None:
    """Move the parts' bytes to the end of a file."""
    for part in parts:
        with part.open("rb") as source:
            shutil.copyfileobj(source, file)
        part.unlink()
