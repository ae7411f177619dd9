"""A built corpus, for reading."""

import os
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from dataclasses import replace
from functools import cached_property, lru_cache, partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from onrecord import review
from onrecord.data.alignment import Alignment
from onrecord.data.script import Script
from onrecord.data.segment import Segment
from onrecord.data.sound import Sound
from onrecord.data.transcript import Transcript
from onrecord.data.voices import Voices
from onrecord.errors import BadInput, UsageError
from onrecord.review.judgements import SaidWord
from onrecord.review.recalibration import FEWEST
from onrecord.settings import Filters
from onrecord.store.catalogue import RecordingEntry
from onrecord.store.folder import ALIGNMENTS, EMISSIONS, SCRIPTS, SOUNDS, TRANSCRIPTS, VOICES, Store
from onrecord.system import files

if TYPE_CHECKING:
    from onrecord.store.figures import Census
    from onrecord.text import Language

OPEN_TRANSCRIPTS = 16  # how many stay in memory


class StoredCorpus:
    """A corpus folder as its last finished build left it, less the people who were removed."""

    def __init__(self, path: str | os.PathLike[str]) -> None:
        self.path = Path(path).absolute()
        self.store = Store(self.path)
        self._catalogue = catalogue = self.store.catalogue()
        if not catalogue.language:
            raise UsageError(f"{self.path} holds no finished build; run the build again")
        self.settings = catalogue.settings
        self.language = catalogue.language
        self.listener = catalogue.listener
        self.versions = catalogue.versions
        self.failures = catalogue.failures
        self.recordings = {name: entry.recording for name, entry in catalogue.recordings.items()}
        self._stamps: dict[str, str] = {}
        self._censuses: dict[tuple[str, Filters], Census] = {}
        self._review = lru_cache(1)(self._read_review)
        self._whole: Mapping[str, Transcript] = _Loading(catalogue.transcripts, self._transcript)
        self.transcripts, self._redacted = self._whole, None
        if catalogue.removed:
            from onrecord.store.redacted import Redacted

            self._redacted = Redacted(self.store, catalogue, self._whole)
            self.recordings = self._redacted.recordings()
            self.transcripts = _Loading(catalogue.transcripts, self._redacted.transcript)

    def __reduce__(self) -> tuple[Any, ...]:
        return _reopen, (type(self), self.path, self.store.version())

    def __repr__(self) -> str:
        return f"<Corpus {self.path}: {len(self.recordings)} recordings>"

    def script(self, name: str) -> Script:
        script = self.store.load(SCRIPTS, self._catalogue.transcripts[name].script)
        return self._redacted.script(name, script) if self._redacted else script

    def transcript_source(self, name: str) -> Path:
        """The file that a transcript was read from. It may have gone since, or be withheld."""
        path = Path(self._catalogue.transcripts[name].source)
        changed = self._redacted and self.transcripts[name] != self._whole[name]
        return self.store.withheld(path.name) if changed else path

    def alignment(self, name: str) -> Alignment:
        alignment = self.store.load(ALIGNMENTS, self._entry(name).alignment)
        return self._redacted.alignment(name, alignment) if self._redacted else alignment

    def sound(self, name: str) -> Sound | None:
        key = self._entry(name).sound
        return self.store.load(SOUNDS, key) if key else None

    def voices(self, name: str) -> Voices | None:
        if not (key := self._entry(name).voices):
            return None
        voices = self.store.load(VOICES, key)
        return self._redacted.voices(name, voices) if self._redacted else voices

    def audio(self, name: str) -> Path | None:
        """The 16 kHz FLAC copy that all times refer to."""
        if not (key := self._entry(name).sound):
            return None
        return self._redacted.audio(name, key) if self._redacted else self.store.audio(key)

    def original(self, name: str, rate: int) -> "Iterator[np.ndarray]":
        """The samples of a recording's input file, at any rate."""
        from onrecord.audio.decode import original_samples

        if not (source := Path(self._entry(name).recording.source)).is_file():
            raise BadInput(source, "the original is gone, and another sample rate is cut from it")
        blocks = original_samples(source, rate, self._entry(name).recording.track)
        return self._redacted.samples(name, blocks, rate) if self._redacted else blocks

    def is_silenced(self, name: str) -> bool:
        """Whether somebody who was removed is heard in this recording."""
        return bool(self._redacted and self._redacted.is_heard_in(name))

    def shows(self, judgement: review.Judgement) -> bool:
        """Whether a judgement is on a clip of a recording and a speaker that were not removed."""
        if judgement.recording not in self.recordings:
            return False
        return not (self._redacted and self._redacted.hides(judgement))

    def people(self, spellings: Iterable[str]) -> dict[str, str | None]:
        """Each spelling's person, with the user's corrections; None for a role."""
        from onrecord.speakers.names import people
        from onrecord.speakers.table import read_corrections

        return people(spellings, self.language, read_corrections(self.store.people))

    @cached_property
    def persons(self) -> dict[str, str | None]:
        """`people` for every spelling in the records."""
        speeches = (speech for each in self.transcripts.values() for speech in each.speeches)
        return self.people({speech.speaker for speech in speeches if speech.speaker})

    def person(self, segment: Segment) -> str | None:
        """Who speaks, however the name is spelt; None for a role or an unknown speaker."""
        return self.persons.get(segment.speaker or "")

    def spellings(self, name: str) -> set[str]:
        """Every way in which the records print this person or role."""
        persons, plain = self.persons, name.casefold().split()
        same = {
            s for s, p in persons.items() if plain in (t.casefold().split() for t in (s, p or s))
        }
        if not same and (guess := (joint := self.people({*persons, name}))[name]):
            same = {spelling for spelling in persons if joint[spelling] == guess}
        meant = {persons[spelling] for spelling in same} - {None}
        return same | {spelling for spelling, person in persons.items() if person in meant}

    def stamp(self, name: str, *, reviewed: bool = True) -> str:
        """Changes whenever the segments of this recording could, but for `recalibration`."""
        if name not in self._stamps:
            entry, transcripts = self._entry(name), self._catalogue.transcripts
            paired = [transcripts[each.transcript] for each in entry.recording.pairings]
            self._stamps[name] = files.digest(entry, paired, self._common_stamp)
        return self._stamps[name] + (self.judgements.stamp(name) if reviewed else "")

    def transcript_stamp(self, name: str) -> str:
        """Changes whenever this transcript, its script or its speakers' details could."""
        entry = self._catalogue.transcripts[name]
        return entry.transcript + entry.script + self._common_stamp

    def segments(
        self,
        recording: str | None = None,
        *,
        unit: str | None = None,
        filters: Filters | None = None,
        all: bool = False,
        reviewed: bool = True,
    ) -> Iterator[Segment]:
        """The kept segments of one recording or of every one, in order of time.

        `all` adds the rejected ones and, for the whole corpus, ends with the text never found.
        Unless `reviewed` is false, the user's judgements overrule the filters, and the sampled
        ones correct the scores of all other clips.
        """
        from onrecord.cut.units import limits

        unit, filters = unit or self.settings.unit, filters or self.settings.filters
        for name in self.recordings if recording is None else [recording]:
            segments = self._cut(name, unit, filters)
            if reviewed:
                correct = partial(self.recalibration().apply, limits=limits(unit, filters))
                segments = map(correct, segments)
                segments = review.honour(segments, self.judgements, limits(unit, filters))
            if self._redacted:
                segments = self._redacted.segments(name, segments, self.judgements.of(name))
            yield from (segment for segment in segments if all or segment.kept)
        if all and recording is None:
            yield from self.unfound()

    def unfound(self) -> Iterator[Segment]:
        """The sentences that no recording holds."""
        from onrecord.cut import unfound

        holders = defaultdict(list)
        for name, recording in self.recordings.items():
            for pairing in recording.pairings:
                holders[pairing.transcript].append(name)
        for name, transcript in self.transcripts.items():
            placed = {n for holder in holders[name] for n in self._placed(holder, name)}
            meta = {"language": self.language}
            segments = unfound(transcript, self.script(name), placed, meta=meta)
            yield from self._respelled(segments, self.language)

    @cached_property
    def judgements(self) -> review.Judgements:
        return review.load(self.path)

    def judge(
        self, clip: Segment, ruling: review.Ruling, correction: str | None = None, **options: Any
    ) -> review.Judgement:
        """Store a ruling on a clip of `segments(reviewed=False)`. A correction is aligned."""
        return self.judgements.record(clip, ruling, correction, align=self._align, **options)

    def sampled(self) -> list[str]:
        """The recordings that have judgements from the random sample."""
        return self._review(self.judgements.version())[0]

    def recalibration(self) -> review.Recalibration:
        """The correction of the scores that the sampled judgements call for."""
        return self._review(self.judgements.version())[1]

    def measured(
        self, *, unit: str | None = None, filters: Filters | None = None
    ) -> review.Share | None:
        """The share of the kept audio that review found exact, if it has sampled such clips."""
        return self.census(unit, filters).measured()

    def census(self, unit: str | None = None, filters: Filters | None = None) -> "Census":
        """Each recording's figures, which are kept between runs."""
        from onrecord.store.figures import Census

        options = unit or self.settings.unit, filters or self.settings.filters
        if options not in self._censuses:
            self._censuses[options] = Census(self, *options)
        return self._censuses[options]

    def _read_review(self, _version: str) -> tuple[list[str], review.Recalibration]:
        from onrecord.store.figures import recalibrate

        sample = [each.recording for each in self.judgements if each.sampled]
        names = sorted(self.recordings.keys() & sample)
        return names, recalibrate(self.census(), names if len(sample) >= FEWEST else [])

    def _align(self, clip: Segment, correction: str) -> list[SaidWord]:
        from onrecord.align.forced import emissions_of
        from onrecord.review.corrections import align

        entry = self._entry(name := clip.recording or "")
        language = self._language(entry.language)
        if entry.emissions and self.store.has(EMISSIONS, entry.emissions):
            return align(clip, correction, language, self.store.load(EMISSIONS, entry.emissions))
        return align(clip, correction, language, emissions_of(self.alignment(name).heard))

    @cached_property
    def _common_stamp(self) -> str:
        cutting = self.settings.unit, self.settings.filters, files.source_digest("cut", "review")
        removed = self._catalogue.removed
        return files.digest(cutting, removed and (removed.speakers, removed.mentions))

    def _entry(self, name: str) -> RecordingEntry:
        if name not in self.recordings:
            raise UsageError(f"{self.path} has no recording {name!r}")
        return self._catalogue.recordings[name]

    def _cut(self, name: str, unit: str, filters: Filters) -> Iterator[Segment]:
        """With nobody left out, so that a removal changes no other clip."""
        from onrecord.cut import cut

        entry = self._entry(name)
        segments = cut(
            entry.recording,
            self.store.load(ALIGNMENTS, entry.alignment),
            self._whole,
            sound=self.sound(name),
            voices=self.store.load(VOICES, entry.voices) if entry.voices else None,
            unit=unit,
            filters=filters,
            meta={"language": entry.language},
        )
        return self._respelled(segments, entry.language)

    def _respelled(self, segments: Iterable[Segment], code: str) -> Iterator[Segment]:
        from onrecord.cut.spelling import respelled

        language = self._language(code)
        return (respelled(segment, language) for segment in segments)

    def _language(self, code: str) -> "Language":
        from onrecord.text import load_language

        rules = self.settings.language_file
        own = rules and code == self.language and Path(rules).is_file()
        return load_language(code, Path(rules) if rules and own else None)

    def _placed(self, recording: str, transcript: str) -> list[int]:
        """Silenced sentences count too, or they would come back as never spoken."""
        alignment = self.store.load(ALIGNMENTS, self._entry(recording).alignment)
        if transcript not in alignment.transcripts:
            return []
        own = alignment.sentences["transcript"] == alignment.transcripts.index(transcript)
        numbers = alignment.sentences["sentence"][own]
        return (self._redacted.numbers(transcript, numbers) if self._redacted else numbers).tolist()

    def _transcript(self, name: str) -> Transcript:
        """With each speaker's row of the user's table in the speech's metadata."""
        transcript = self.store.load(TRANSCRIPTS, self._catalogue.transcripts[name].transcript)
        if not (table := self._catalogue.speakers):
            return transcript
        speeches = tuple(
            replace(
                speech, meta=speech.meta | table.get(" ".join((speech.speaker or "").split()), {})
            )
            for speech in transcript.speeches
        )
        return replace(transcript, speeches=speeches)


class _Loading(Mapping[str, Transcript]):
    """Transcripts, loaded on demand."""

    def __init__(self, names: Collection[str], load: Callable[[str], Transcript]) -> None:
        self._names, self._recent = names, lru_cache(OPEN_TRANSCRIPTS)(load)

    def __getitem__(self, name: str) -> Transcript:
        return self._recent(name)

    def __contains__(self, name: object) -> bool:
        return name in self._names

    def __iter__(self) -> Iterator[str]:
        return iter(self._names)

    def __len__(self) -> int:
        return len(self._names)


@lru_cache(1)
def _reopen(kind: type[StoredCorpus], path: Path, _version: object) -> StoredCorpus:
    """A worker opens the corpus once, however many tasks name it."""
    return kind(path)
