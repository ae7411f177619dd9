"""The report as plain data, gathered one recording at a time."""

from collections import Counter, defaultdict
from dataclasses import asdict, dataclass, field
from typing import TYPE_CHECKING, Any

import numpy as np

from onrecord.cut.units import limits
from onrecord.data.alignment import Alignment
from onrecord.data.recording import Recording
from onrecord.data.sound import RATE
from onrecord.reporting.counts import (
    CLASSES,
    Fates,
    Purity,
    Span,
    Yields,
    by_class,
    class_of,
    share,
    speech_of_words,
)
from onrecord.settings import Filters

if TYPE_CHECKING:
    from onrecord.store.reader import StoredCorpus


def report(
    corpus: "StoredCorpus", *, unit: str | None = None, filters: Filters | None = None
) -> dict[str, Any]:
    """Every second and every word in exactly one class, with yields, thresholds and doubts.

    The unit and the filters default to the corpus's own. The result is ready for JSON.
    """
    unit, filters = unit or corpus.settings.unit, filters or corpus.settings.filters
    survey = _Survey(corpus, unit, filters)
    recordings = [survey.recording(recording) for recording in corpus.recordings.values()]
    transcripts = [survey.transcript(name) for name in corpus.transcripts]
    words = {name: sum(each["words"][name] for each in transcripts) for name in CLASSES}
    return {
        "unit": unit,
        "filters": asdict(filters),
        "total": survey.total.summary() | {"words": words},
        "reasons": {reason: samples / RATE for reason, samples in survey.reasons.most_common()},
        "recordings": recordings,
        "transcripts": transcripts,
        "thresholds": survey.purity.thresholds(),
        "scores": survey.purity.scores(),
        "yield": survey.yields.tables(corpus),
        "doubted": survey.doubted,
    }


@dataclass
class _Audio:
    length: int = 0
    samples: Counter[str] = field(default_factory=Counter)  # of segments, by class
    clips: int = 0  # that are kept
    exact: float = 0  # kept samples that are expected to be

    def add(self, name: str, samples: int, score: float) -> None:
        self.samples[name] += samples
        if name == "kept":
            self.clips += 1
            self.exact += samples * score

    def summary(self) -> dict[str, Any]:
        samples = {**self.samples, "silence": self.length - self.samples.total()}
        return {
            "duration": self.length / RATE,
            "clips": self.clips,
            "estimated_exact": share(self.exact, self.samples["kept"]),
            "seconds": {name: samples.get(name, 0) / RATE for name in CLASSES},
        }


class _Survey:
    """Gathers the totals while it describes each recording, and then each transcript."""

    def __init__(self, corpus: "StoredCorpus", unit: str, filters: Filters) -> None:
        self.corpus, self.unit, self.filters = corpus, unit, filters
        self.total, self.reasons = _Audio(), Counter[str]()
        self.purity, self.yields, self.fates = (
            Purity(limits(unit, filters)),
            Yields(),
            Fates(corpus),
        )
        self.doubted: list[dict[str, Any]] = []
        self.paired: set[str] = set()

    def recording(self, recording: Recording) -> dict[str, Any]:
        audio, alignment = _Audio(recording.length), self.corpus.alignment(recording.name)
        self.total.length += recording.length
        self.paired.update(pairing.transcript for pairing in recording.pairings)
        words = np.zeros(len(CLASSES), int)
        for name, spans in self._spans(recording.name, alignment, audio).items():
            words += self.fates.add(name, spans)
        self._doubts(recording.name, alignment)
        return {
            "name": recording.name,
            **audio.summary(),
            "words": by_class(words),
            "pairings": [asdict(pairing) for pairing in recording.pairings],
            "damage": list(recording.damage),
        }

    def transcript(self, name: str) -> dict[str, Any]:
        script = self.corpus.script(name)
        classes = self.fates.of(name, script)
        if name in self.paired:  # a record without its audio says nothing about anyone's yield
            speeches, spoken_in = self.corpus.transcripts[name].speeches, speech_of_words(script)
            kept_in = spoken_in[classes == CLASSES.index("kept")]
            words = np.bincount(spoken_in, minlength=len(speeches)).tolist()
            kept = np.bincount(kept_in, minlength=len(speeches)).tolist()
            for speech, count, kept_count in zip(speeches, words, kept, strict=True):
                self.yields.add(speech.speaker, speech.meta, words=count, kept_words=kept_count)
        return {"name": name, "words": by_class(np.bincount(classes, minlength=len(CLASSES)))}

    def _spans(self, name: str, alignment: Alignment, audio: _Audio) -> dict[str, list[Span]]:
        """Count a recording's segments, and return the text that they cover in each transcript."""
        speeches = {
            (transcript, speech.id): (number, speech)
            for transcript in alignment.transcripts
            for number, speech in enumerate(self.corpus.transcripts[transcript].speeches)
        }
        spans = defaultdict(list)
        for segment in self.corpus.segments(name, unit=self.unit, filters=self.filters, all=True):
            kind, samples = class_of(segment), 0
            if segment.start is not None and segment.end is not None:
                samples = round((segment.end - segment.start) * RATE)
                audio.add(kind, samples, segment.score)
                self.total.add(kind, samples, segment.score)
                if segment.reason:
                    self.reasons[segment.reason] += samples
            if segment.transcript is None or segment.speech is None:
                continue
            number, speech = speeches[segment.transcript, segment.speech]
            start, end = segment.char_start, segment.char_end
            if start is None or end is None:  # a reviewer has corrected its text
                start, end = segment.meta["record_span"]
            spans[segment.transcript].append((number, start, end, kind))
            if samples and kind != "duplicate":
                seconds = samples / RATE
                self.purity.add(segment, seconds)
                kept = seconds * segment.kept
                self.yields.add(speech.speaker, speech.meta, seconds=seconds, kept_seconds=kept)
        return spans

    def _doubts(self, name: str, alignment: Alignment) -> None:
        voices = self.corpus.voices(name)
        doubted = {
            (check.transcript, check.speech): check.likelier
            for check in (voices.checks if voices else ())
            if not check.matches
        }
        timed = alignment.words[alignment.words["start"] >= 0]
        starts = timed["start"][np.unique(timed["sentence"], return_index=True)[1]].tolist()
        for (source, _, number, *_), start in zip(
            alignment.sentences.tolist(), starts, strict=True
        ):
            transcript = alignment.transcripts[source]
            if (transcript, number) in doubted:
                speech = self.corpus.transcripts[transcript].speeches[number]
                self.doubted.append(
                    {
                        "recording": name,
                        "transcript": transcript,
                        "speech": speech.id,
                        "speaker": speech.speaker,
                        "likelier": doubted.pop((transcript, number)),
                        "start": start / RATE,
                    }
                )
