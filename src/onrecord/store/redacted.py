"""Applies a redaction to the parts of one corpus, and remembers where it cut."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from functools import lru_cache
from pathlib import Path

import numpy as np

from onrecord.data.alignment import Alignment
from onrecord.data.recording import Recording
from onrecord.data.script import Script
from onrecord.data.segment import Segment
from onrecord.data.sound import RATE
from onrecord.data.transcript import Transcript
from onrecord.data.voices import Voices
from onrecord.review.honouring import covers
from onrecord.review.judgements import Judgement
from onrecord.store import redaction
from onrecord.store.catalogue import Catalogue
from onrecord.store.folder import ALIGNMENTS, SCRIPTS, VOICES, Store
from onrecord.system import files

EDGE = redaction.MARGIN / RATE  # so much of a neighbouring clip's pause may be silenced
REMEMBERED = 256  # transcripts, and recordings


class Redacted:
    def __init__(self, store: Store, catalogue: Catalogue, whole: Mapping[str, Transcript]) -> None:
        assert catalogue.removed
        self._store, self._catalogue, self._whole = store, catalogue, whole
        self._rules, known = redaction.Redaction(catalogue.removed), catalogue.removed.recordings
        self._heard_in = set(catalogue.recordings if known is None else known)
        self._hidden = lru_cache(REMEMBERED)(self._find_hidden)
        self._silenced = lru_cache(REMEMBERED)(self._find_silenced)

    def recordings(self) -> dict[str, Recording]:
        """The input file of one in which they are heard is withheld, as if it were gone."""
        found = {}
        for name, entry in self._catalogue.recordings.items():
            source, meta = entry.recording.source, self._rules.meta(entry.recording.meta)
            if name in self._heard_in:
                source = str(self._store.withheld(Path(source).name))
            found[name] = replace(entry.recording, source=source, meta=meta)
        return found

    def transcript(self, name: str) -> Transcript:
        return self._rules.transcript(self._whole[name], self._hidden(name))

    def script(self, name: str, script: Script) -> Script:
        if not (hidden := self._hidden(name)):
            return script
        return redaction.script_without(script, hidden, self.transcript(name))

    def numbers(self, name: str, sentences: np.ndarray) -> np.ndarray:
        """Those of these sentences that the redacted script has, by their numbers there."""
        shown = ~redaction.touched(self._script(name).sentences, self._hidden(name))
        return np.flatnonzero(np.isin(np.flatnonzero(shown), sentences))

    def alignment(self, name: str, alignment: Alignment) -> Alignment:
        scripts = [(self._script(each), self._hidden(each)) for each in alignment.transcripts]
        return redaction.alignment_without(alignment, self._silenced(name), scripts)

    def voices(self, name: str, voices: Voices) -> Voices:
        return self._rules.voices(voices, self._silenced(name))

    def segments(
        self, name: str, segments: Iterable[Segment], judgements: Iterable[Judgement]
    ) -> Iterator[Segment]:
        """A reviewer's correction may name them where neither record nor recogniser does."""
        naming = [each for each in judgements if self._is_named_in(each)]
        segments = (clip for clip in segments if not any(covers(clip, each) for each in naming))
        hidden = {
            (pair.transcript, self._whole[pair.transcript].speeches[number].id): spans
            for pair in self._catalogue.recordings[name].recording.pairings
            for number, spans in self._hidden(pair.transcript).items()
        }
        return self._rules.segments(segments, self._silenced(name), hidden)

    def audio(self, name: str, key: str) -> Path:
        """A silenced copy, which is made when it is first asked for."""
        if not len(spans := self._silenced(name)):
            return self._store.audio(key)
        if not (copy := self._store.silenced(files.digest(key, spans))).exists():
            redaction.write_silenced(self._store.audio(key), spans, copy)
        return copy

    def samples(self, name: str, blocks: Iterable[np.ndarray], rate: int) -> Iterator[np.ndarray]:
        return redaction.silence(blocks, self._silenced(name), rate)

    def hides(self, judgement: Judgement) -> bool:
        starts, ends = self._silenced(judgement.recording).T / RATE
        shared = np.minimum(ends, judgement.end) - np.maximum(starts, judgement.start)
        return bool((shared > EDGE).any()) or self._is_named_in(judgement)

    def is_heard_in(self, name: str) -> bool:
        return bool(len(self._silenced(name)))

    def _is_named_in(self, judgement: Judgement) -> bool:
        return any(map(self._rules.names, (judgement.text, judgement.correction)))

    def _script(self, name: str) -> Script:
        return self._store.load(SCRIPTS, self._catalogue.transcripts[name].script)

    def _find_hidden(self, name: str) -> redaction.Hidden:
        return self._rules.hidden(self._whole[name], self._script(name))

    def _find_silenced(self, name: str) -> np.ndarray:
        if name not in self._heard_in:
            return np.empty((0, 2), np.int64)
        entry = self._catalogue.recordings[name]
        alignment = self._store.load(ALIGNMENTS, entry.alignment)
        voices = self._store.load(VOICES, entry.voices) if entry.voices else None
        return self._rules.silenced(
            alignment, list(map(self._hidden, alignment.transcripts)), voices
        )
