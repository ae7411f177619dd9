"""One export: what is asked for, and the means that every writer shares."""

import pickle
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import partial
from operator import call
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar
from uuid import uuid4

from onrecord.data.segment import Segment, as_recorded
from onrecord.settings import Filters
from onrecord.store.selection import Selection
from onrecord.store.splits import Splits
from onrecord.system.escaping import digest
from onrecord.system.progress import Progress

if TYPE_CHECKING:
    from onrecord.store.reader import StoredCorpus
    from onrecord.system.workers import Workers
    from onrecord.text.language import Language

T = TypeVar("T")
Work = Callable[["Export", str], Iterable[T]]
Amounts = dict[str, tuple[int, float]]  # the clips and seconds of each recording


@dataclass(frozen=True, slots=True)
class Export:
    corpus: "StoredCorpus"
    format: str
    out: Path  # where the writer makes its file, or fills its folder
    path: Path  # where that will be once it is complete
    scratch: Path  # a folder that is thrown away
    earlier: bool  # whether `path` holds an export of this corpus in this format
    intact: bool  # and whether its files may be used again
    unit: str
    filters: Filters
    selection: Selection
    given: Path | None  # a folder of the user's own clips, which stand in for the corpus's
    all: bool
    text: str
    sample_rate: int | None
    splits: Splits
    name: str
    card: Mapping[str, str]  # what the user says of it: name, license, source and so on
    audio_url: str | None
    cue: Mapping[str, Any]  # changes to the limits on subtitles
    threads: int  # for each recording
    pool: "Workers | None"
    amounts: Amounts = field(default_factory=dict)  # of what the writer has been given

    @property
    def recordings(self) -> list[str]:
        """Those that hold anything selected."""
        return self.selection.names(self.corpus)

    def segments(self, recording: str) -> Iterator[Segment]:
        """The selected segments, with the text that was asked for."""
        if self.given:
            found = iter(sorted(_unspool(self.given / digest(recording)), key=lambda s: s.start))
        else:
            found = self.corpus.segments(recording, unit=self.unit, filters=self.filters, all=True)
            found = self.selection.chosen(found, self.all)
        clips, seconds = 0, 0.0
        for segment in found:
            if self.splits.by != "none" and segment.text and not self.splits.of(segment):
                continue
            segment = _with_record_text(segment) if self.text == "record" else segment
            if segment.text and segment.start is not None:
                clips, seconds = clips + 1, seconds + segment.duration
            yield segment
        self.amounts[recording] = clips, seconds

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

    def split(self, segment: Segment) -> str:
        return self.splits.of(segment) or "train"

    def language(self, recording: str) -> "Language":
        from onrecord.text import load_language

        meta = self.corpus.recordings[recording].meta
        return load_language(meta.get("language") or self.corpus.language)

    def stream(self, work: Work[T], names: Iterable[str] | None = None) -> Iterator[T]:
        """All that `work` yields for each recording, in order, made on every core."""
        names = list(self.recordings if names is None else names)
        if self.pool:
            alone = partial(replace, self, pool=None)
            tasks = (
                partial(_spool, alone(selection=self.selection.of(name), amounts={}), work, name)
                for name in names
            )
            results: Iterable[Iterable[T]] = map(self._collect, self.pool.map(call, tasks))
        else:
            results = (work(self, name) for name in names)
        for result in Progress().track(results, f"Exporting {self.format}", len(names)):
            yield from result

    def run(self, work: Callable[["Export", str], None]) -> None:
        """Have `work` write the files of each recording."""
        for _ in self.stream(partial(_quietly, work)):
            pass

    def _collect(self, spooled: tuple[Path, Amounts]) -> Iterator[Any]:
        path, amounts = spooled
        self.amounts.update(amounts)
        yield from _unspool(path)
        path.unlink()


def texts(segment: Segment) -> dict[str, str]:
    """A clip's two texts, whichever is its label. They are equal unless it was restored."""
    return {name: segment.meta.get(name, segment.text) for name in ("said_text", "record_text")}


def _with_record_text(segment: Segment) -> Segment:
    """As recorded. A clip that probably says something else is as unlikely to say this."""
    recorded = as_recorded(segment)
    if recorded.text == segment.text:
        return recorded
    score = min(segment.score, round(1 - segment.score, 4))
    return replace(recorded, score=score, meta=recorded.meta | {"said_text": segment.text})


def _quietly(work: Callable[[Export, str], None], export: Export, name: str) -> Iterable[None]:
    work(export, name)
    return ()


def _spool(export: Export, work: Work[Any], name: str) -> tuple[Path, Amounts]:
    """Results wait on disk, so that memory does not grow with a recording's length."""
    path = export.scratch / uuid4().hex
    with path.open("wb") as file:
        for result in work(export, name):
            pickle.dump(result, file)
    return path, export.amounts


def _unspool(path: Path) -> Iterator[Any]:
    with path.open("rb") as file:
        while file.peek(1):
            yield pickle.load(file)
