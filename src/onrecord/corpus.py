"""A built corpus and its clips, with the jobs that can be done on it."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import fields
from functools import cache, wraps
from operator import attrgetter
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar, Concatenate, ParamSpec, TypeVar

import msgspec
import numpy as np

from onrecord import reporting
from onrecord.data.segment import Segment
from onrecord.data.sound import RATE
from onrecord.errors import UsageError
from onrecord.exports import running, tables
from onrecord.store.reader import StoredCorpus
from onrecord.store.selection import Changes, Selection, Where, conditions, select, with_limits
from onrecord.system.progress import OnProgress

if TYPE_CHECKING:
    from onrecord.concordance import Hits

P = ParamSpec("P")
T = TypeVar("T")

_values = attrgetter(*(field.name for field in fields(Segment)))


class Clip(Segment):
    """A segment that knows where its audio is. Its fields are those of the JSON Lines export."""

    __slots__ = ()
    flac: ClassVar[Path | None] = None  # of its recording
    _person_of: ClassVar[Callable[[Any], str | None]] = {}.get  # a speaker

    @property
    def person(self) -> str | None:
        """Who speaks, however the name is spelt; None for a role or an unknown speaker."""
        return type(self)._person_of(self.speaker)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Segment) and _values(self) == _values(other)

    def __reduce__(self) -> tuple[Any, ...]:
        return _clip, (self.flac, _values(self), self.person)

    def load_audio(self) -> np.ndarray:
        """The clip's samples: mono, float32, at 16 kHz."""
        from onrecord.audio.clips import read_samples

        if not self.flac or self.start is None or self.end is None:
            raise UsageError(f"The clip {self.id} has no audio.")
        return read_samples(self.flac, round(self.start * RATE), round(self.end * RATE))

    def to_dict(self) -> dict[str, Any]:
        """Its line of the JSON Lines export."""
        return msgspec.json.decode(tables.json_row(self, self.person))


def _clip_class(flac: Path | None, person_of: Callable[[Any], str | None]) -> type[Clip]:
    """The class holds these, which so survive `dataclasses.replace` and yet are no fields."""
    return type("Clip", (Clip,), {"__slots__": (), "flac": flac, "_person_of": person_of})


@cache
def _unpickled_class(flac: Path | None, person: str | None) -> type[Clip]:
    return _clip_class(flac, lambda _: person)


def _clip(flac: Path | None, values: tuple[Any, ...], person: str | None = None) -> Clip:
    return _unpickled_class(flac, person)(*values)


class Corpus(StoredCorpus):
    """A corpus folder as its last finished build left it."""

    summary = ""  # of the build that returned this object

    export = running.export
    report = reporting.report

    def segments(
        self,
        recording: str | None = None,
        *,
        unit: str | None = None,
        min_score: float | None = None,
        max_cer: float | None = None,
        min_duration: float | None = None,
        max_duration: float | None = None,
        filters: Changes | None = None,
        where: Where | None = None,
        max_speaker_minutes: float | None = None,
        max_repeats: int | None = None,
        all: bool = False,
        reviewed: bool = True,
    ) -> Iterator[Clip]:
        """The kept clips of one recording or of every one, in order of time.

        A `Filters` replaces the corpus's filters; a dictionary, like the keywords, changes some.
        `where` is as in `["party!=Blue", "date>=2020-03"]` or `{"speaker": ["Ann Lee", "Bo"]}`.
        The caps count over the whole corpus. `all` adds the rejected clips and the text that was
        never found. The user's judgements overrule the filters unless `reviewed` is false.
        """
        limits = {"min_score": min_score, "max_cer": max_cer}
        limits |= {"min_duration": min_duration, "max_duration": max_duration}
        unit, filters = unit or self.settings.unit, with_limits(self.settings, filters, **limits)
        caps = max_speaker_minutes, max_repeats
        if recording is not None and caps == (None, None):
            selection = Selection(conditions(self, where))
        else:
            selection = select(self, unit, filters, where, *caps)
        found = super().segments(recording, unit=unit, filters=filters, all=all, reviewed=reviewed)
        return self._clips(selection.chosen(found, all))

    def search(
        self,
        query: str,
        *,
        kept: bool | None = None,
        unrecorded: bool = True,
        where: Mapping[str, str] | None = None,
        sort: str = "corpus",
        timeout: float = 30.0,
        progress: OnProgress | None = None,
    ) -> "Hits":
        """The hits of some words or of a CQL query."""
        from onrecord.concordance import search

        return search(
            self,
            query,
            kept=kept,
            unrecorded=unrecorded,
            where=where,
            sort=sort,
            timeout=timeout,
            progress=progress,
        )

    def _clips(self, segments: Iterator[Segment]) -> Iterator[Clip]:
        def person_of(speaker: str | None) -> str | None:
            return self.persons.get(speaker or "")

        name, own = None, _clip_class(None, person_of)
        for segment in segments:
            if segment.recording and segment.recording != name:
                name, own = segment.recording, _clip_class(self.audio(segment.recording), person_of)
            yield own(*_values(segment))


def _also_by_path(
    method: Callable[Concatenate[Corpus, P], T],
) -> Callable[Concatenate[Corpus | str | PathLike[str], P], T]:
    @wraps(method)
    def job(corpus: Corpus | str | PathLike[str], *args: P.args, **options: P.kwargs) -> T:
        return method(corpus if isinstance(corpus, Corpus) else Corpus(corpus), *args, **options)

    return job


export = _also_by_path(Corpus.export)
report = _also_by_path(Corpus.report)
search = _also_by_path(Corpus.search)
