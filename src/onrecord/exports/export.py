"""One export: what is asked for, and the means that every writer shares."""

import pickle
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar
from uuid import uuid4

from onrecord.data.segment import Segment
from onrecord.settings import Filters
from onrecord.system.progress import Progress

if TYPE_CHECKING:
    from onrecord.store.reader import StoredCorpus
    from onrecord.system.workers import Workers
    from onrecord.text.language import Language

NO_CLIPS = "No clip passed the filters, so the export is empty."

T = TypeVar("T")
Work = Callable[["Export", str], Iterable[T]]


@dataclass(frozen=True, slots=True)
class Export:
    corpus: "StoredCorpus"
    format: str
    out: Path  # where the writer makes its file, or fills its folder
    path: Path  # where that will be once it is complete
    scratch: Path  # a folder that is thrown away
    unit: str
    filters: Filters
    all: bool
    text: str
    sample_rate: int | None
    split_by: str
    test_share: float
    name: str
    license: str | None
    audio_url: str | None
    cue: Mapping[str, Any]  # changes to the limits on subtitles
    threads: int  # for each recording
    pool: "Workers | None"

    def segments(self, recording: str) -> Iterator[Segment]:
        return self.corpus.segments(recording, unit=self.unit, filters=self.filters, all=self.all)

    def timed(self, recording: str) -> Iterator[Segment]:
        """The segments that have times, less those that another recording also holds."""
        segments = self.segments(recording)
        return (s for s in segments if s.start is not None and s.reason != "duplicate")

    def labelled(self, recording: str) -> Iterator[Segment]:
        """The segments that have both audio and text."""
        return (segment for segment in self.timed(recording) if segment.text)

    def label(self, segment: Segment) -> str:
        """The text to train on."""
        return " ".join((segment.spoken if self.text == "spoken" else segment.text).split())

    def language(self, recording: str) -> "Language":
        from onrecord.text import load_language

        meta = self.corpus.recordings[recording].meta
        return load_language(meta.get("language") or self.corpus.language)

    def stream(self, work: Work[T], names: Iterable[str] | None = None) -> Iterator[T]:
        """All that `work` yields for each recording, in order, made on every core."""
        names = list(self.corpus.recordings if names is None else names)
        if self.pool:
            spools = self.pool.map(partial(_spool, replace(self, pool=None), work), names)
            results: Iterable[Iterable[T]] = map(_unspool, spools)
        else:
            results = (work(self, name) for name in names)
        for result in Progress().track(results, f"Exporting {self.format}", len(names)):
            yield from result

    def run(self, work: Callable[["Export", str], None]) -> None:
        """Have `work` write the files of each recording."""
        for _ in self.stream(partial(_quietly, work)):
            pass


def _quietly(work: Callable[[Export, str], None], export: Export, name: str) -> Iterable[None]:
    work(export, name)
    return ()


def _spool(export: Export, work: Work[Any], name: str) -> Path:
    """Results wait on disk, so that memory does not grow with a recording's length."""
    path = export.scratch / uuid4().hex
    with path.open("wb") as file:
        for result in work(export, name):
            pickle.dump(result, file)
    return path


def _unspool(path: Path) -> Iterator[Any]:
    with path.open("rb") as file:
        while file.peek(1):
            yield pickle.load(file)
    path.unlink()
