"""Each recording's clips as rows of numbers, which are kept so that no report cuts them again.

A row holds what its clip becomes on either side of the threshold. So when judgements correct the
scores of the whole corpus, only arithmetic on the rows is done again.
"""

from collections import Counter
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING, Any, TypeVar

import msgspec
import numpy as np

from onrecord.cut.reasons import REASONS
from onrecord.cut.units import limits
from onrecord.data.facts import fact
from onrecord.data.script import Script
from onrecord.data.segment import Segment, as_recorded
from onrecord.data.sound import RATE
from onrecord.data.transcript import Speech
from onrecord.review.honouring import covers, ruled
from onrecord.review.judgements import is_same_clip
from onrecord.review.recalibration import (
    EDGES,
    Recalibration,
    Share,
    band_of,
    measure,
    reason_if,
)
from onrecord.settings import Filters
from onrecord.store.edits import Edits, count_edits
from onrecord.system import files
from onrecord.system.progress import OnProgress
from onrecord.system.workers import start_workers
from onrecord.text import load_language

if TYPE_CHECKING:
    from onrecord.store.reader import StoredCorpus
    from onrecord.store.selection import Selection

T = TypeVar("T")

OUTCOMES = (None, *REASONS)  # a row gives a reason by its place here, so 0 means kept
UNJUDGED = -1
CLIP = np.dtype(
    [
        ("score", "f8"),  # as built
        ("samples", "i4"),
        ("group", "i4"),  # in `Figures.groups`
        ("first", "i4"),  # word of its transcript's script
        ("words", "i4"),
        ("passing", "i1"),  # its outcome if the score passes the threshold
        ("failing", "i1"),
        ("ruled", "i1"),  # its outcome by a judgement, which overrules those; or UNJUDGED
        ("approved", "?"),  # by that judgement
        ("exact", "i1"),  # whether it was found to be, if it is in the sample; or UNJUDGED
        ("restored", "?"),
        ("labelled", "?"),  # has both text and audio
    ],
    align=True,
)
_WORTH_WORKERS = 30 * 3600 * RATE  # less audio is counted before processes would have started

Group = tuple[str | None, str | None, str | None]  # speaker, party and gender


@dataclass(frozen=True, slots=True)
class Figures:
    clips: np.ndarray  # CLIP, for every segment
    groups: list[tuple[str | None, Group]]  # each with its transcript
    doubted: list[dict[str, Any]]  # speeches that do not sound like the person named
    holding: list[str]  # the revisions of the judgements that still bear on a clip


def _group_of(speech: Speech) -> Group:
    named = speech.speaker, fact(speech.meta, "party"), fact(speech.meta, "gender")
    speaker, party, gender = ((name or "").strip() or None for name in named)
    return speaker, party, gender


def _speech_of_words(script: Script) -> np.ndarray:
    return script.sentences["speech"][script.words["sentence"]]


class Census:
    """The figures of a corpus in one unit and under one set of filters."""

    def __init__(self, corpus: "StoredCorpus", unit: str, filters: Filters) -> None:
        self.corpus, self.unit, self.filters = corpus, unit, filters
        self.limits = limits(unit, filters)
        self._options = files.digest(unit, filters)
        self._open: dict[tuple[str, str], tuple[str, Any]] = {}

    def of(self, name: str) -> Figures:
        return self.remember("clips", name, self.corpus.stamp(name), Figures, self._count)

    def edits(self, name: str) -> Edits:
        """What restoration did in a recording. Large, so not held in memory."""
        key = self.corpus.stamp(name, reviewed=False)
        if (edits := self._load("edits", name, key, Edits)) is None:
            self._save("edits", name, key, edits := count_edits(self._segments(name)))
        return edits

    def written(self, transcript: str) -> list[tuple[Group, int]]:
        """The words that each group has in a transcript."""
        key, kind = self.corpus.transcript_stamp(transcript), list[tuple[Group, int]]
        return self.remember("written", transcript, key, kind, partial(_written, self.corpus))

    def all(self, progress: OnProgress | None = None) -> dict[str, Figures]:
        """Every recording's figures. Those that are out of date are counted in parallel."""
        keys = {name: self.corpus.stamp(name) for name in self.corpus.recordings}
        found = {name: self._recall("clips", name, key, Figures) for name, key in keys.items()}
        stale = [name for name, figures in found.items() if figures is None]
        length = sum(self.corpus.recordings[name].length for name in stale)
        work = partial(_figures, self.corpus, self.unit, self.filters)
        with start_workers(None if len(stale) > 1 and length > _WORTH_WORKERS else 0) as workers:
            for done, figures in enumerate(workers.map(work, stale)):
                found[stale[done]] = figures
                if progress:
                    progress(done + 1, len(stale))
        return {name: figures for name, figures in found.items() if figures}

    def selected(self, figures: dict[str, Figures], selection: "Selection") -> np.ndarray:
        """The clips of all recordings, with what the selection leaves out ruled out."""
        clips = together(list(figures.values()))
        if selection.recordings is None:
            return clips
        clips, first = clips.copy(), 0
        for name, each in figures.items():
            reasons = selection.reasons(self.corpus, name, self.unit, self.filters)
            own, first = clips[first : first + len(each.clips)], first + len(each.clips)
            outcomes = np.resize([OUTCOMES.index(reason) for reason in reasons], len(own))
            out = outcomes != 0
            own["ruled"][out] = own["passing"][out] = outcomes[out]
            own["labelled"][out] = False
        return clips

    def outcomes(self, clips: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The score and the outcome of each clip, as `StoredCorpus.segments` gives them."""
        scores = self.corpus.recalibration()(clips["score"], clips["samples"] / RATE)
        outcomes = np.where(scores >= self.limits.min_score, clips["passing"], clips["failing"])
        judged = clips["ruled"] != UNJUDGED
        return np.where(judged, clips["approved"], scores), np.where(
            judged, clips["ruled"], outcomes
        )

    def kept(self) -> tuple[int, float]:
        """How many clips are kept, and their seconds."""
        clips = together(list(self.all().values()))
        samples = clips["samples"][self.outcomes(clips)[1] == 0]
        return len(samples), int(samples.sum(dtype="i8")) / RATE

    def measured(self, clips: np.ndarray | None = None) -> Share | None:
        """The share of the kept audio that is exact, by the sampled judgements alone."""
        if self.unit != self.corpus.settings.unit or not self.corpus.sampled():
            return None
        clips = together(list(self.all().values())) if clips is None else clips
        seconds, built = clips["samples"] / RATE, clips["score"]
        passes = self.corpus.recalibration()(built, seconds) >= self.limits.min_score
        kept, sampled = passes & (clips["passing"] == 0), clips["exact"] != UNJUDGED
        bands = 2 * band_of(built) + (built >= self.corpus.settings.filters.min_score)
        rest = seconds * (kept & ~sampled)
        unheard = np.bincount(bands, rest, 2 * len(EDGES))
        heard = np.flatnonzero(sampled)
        sure = heard[clips["ruled"][heard] == 0]
        # A rejected clip that was approved is kept, but says nothing of the other kept ones.
        heard = np.union1d(heard[kept[heard]], sure)
        strata = np.where(kept[heard], bands[heard], len(unheard) - 1)
        sample = strata, seconds[heard], clips["exact"][heard]
        return measure(unheard, *sample, seconds[sure].sum(), np.square(rest).sum())

    def remember(self, topic: str, name: str, key: str, kind: Any, make: Callable[[str], T]) -> T:
        """`make(name)`, from memory or from the corpus's folder for as long as `key` holds."""
        if (value := self._recall(topic, name, key, kind)) is None:
            self._save(topic, name, key, value := make(name))
            self._open[topic, name] = key, value
        return value

    def _recall(self, topic: str, name: str, key: str, kind: Any) -> Any:
        held, value = self._open.get((topic, name), ("", None))
        if held != key and (value := self._load(topic, name, key, kind)) is not None:
            self._open[topic, name] = key, value
        return value

    def _load(self, topic: str, name: str, key: str, kind: Any) -> Any:
        with suppress(OSError, ValueError, msgspec.DecodeError):
            file = self.corpus.store.figures / files.digest(topic, name, self._options)
            held, value = files.load(file, tuple[str, kind])
            return value if held == key + _code() else None
        return None

    def _save(self, topic: str, name: str, key: str, value: object) -> None:
        with suppress(OSError):  # a corpus that cannot be written is counted each time
            file = self.corpus.store.figures / files.digest(topic, name, self._options)
            files.save(file, (key + _code(), value))

    def _segments(self, name: str) -> list[Segment]:
        options: dict[str, Any] = {"unit": self.unit, "filters": self.filters}
        return list(self.corpus.segments(name, all=True, reviewed=False, **options))

    def _count(self, name: str) -> Figures:
        corpus, segments = self.corpus, self._segments(name)
        if not (judgements := corpus.judgements.of(name)):
            self._save("edits", name, corpus.stamp(name, reviewed=False), count_edits(segments))
        fillers = load_language(corpus.language).fillers if judgements else ()
        places = _Places(corpus)
        rows, holding = [], []
        for clip in segments:
            own = [each for each in judgements if covers(clip, each)]
            holding += [each.revision for each in own]
            judged = ruled(clip, own, self.limits)
            heard = [each for each in own if each.sampled and is_same_clip(clip, each)]
            rows.append(
                (
                    clip.score,
                    round(((clip.end or 0) - (clip.start or 0)) * RATE),
                    *places.of(as_recorded(clip)),
                    OUTCOMES.index(reason_if(clip, self.limits, passes=True)),
                    OUTCOMES.index(reason_if(clip, self.limits, passes=False)),
                    UNJUDGED if judged is clip else OUTCOMES.index(judged.reason),
                    judged.score == 1,
                    heard[-1].finds_exact(fillers) if heard else UNJUDGED,
                    "record_text" in judged.meta and judged.meta.get("review") != "corrected",
                    bool(clip.text) and clip.start is not None,
                )
            )
        for transcript in {transcript for transcript, _ in places.groups if transcript}:
            self.written(transcript)  # now, while it is in memory
        return Figures(np.array(rows, CLIP), list(places.groups), _doubted(corpus, name), holding)


def together(figures: Sequence[Figures]) -> np.ndarray:
    """The clips of several recordings. Joining bytes is far quicker than joining fields."""
    return np.frombuffer(b"".join(each.clips.data for each in figures), CLIP)


def recalibrate(census: Census, recordings: Sequence[str]) -> Recalibration:
    """Fit these recordings' sampled judgements against the scores that their clips have now."""
    tables = (census.of(name).clips for name in recordings)
    sample = np.concatenate([np.empty(0, CLIP), *(t[t["exact"] != UNJUDGED] for t in tables)])
    return Recalibration.fit(sample["score"], sample["samples"] / RATE, sample["exact"])


def _figures(corpus: "StoredCorpus", unit: str, filters: Filters, name: str) -> Figures:
    return corpus.census(unit, filters).of(name)


def _code() -> str:
    return files.source_digest("store/figures", "store/edits")


class _Places:
    """Finds a segment's group, and its words in the script."""

    def __init__(self, corpus: "StoredCorpus") -> None:
        self._corpus = corpus
        self.groups: dict[tuple[str | None, Group], int] = {}
        self._speeches: dict[str, dict[str, tuple[int, Speech]]] = {}
        self._words: dict[str, np.ndarray] = {}
        self._group: dict[tuple[str, int], int] = {}

    def of(self, segment: Segment) -> tuple[int, int, int]:
        if (name := segment.transcript) is None or segment.speech is None:
            return self.groups.setdefault((None, (None, None, None)), len(self.groups)), 0, 0
        if name not in self._words:
            script, speeches = self._corpus.script(name), self._corpus.transcripts[name].speeches
            self._words[name] = (
                _speech_of_words(script).astype("i8") << 32 | script.words["char_start"]
            )
            self._speeches[name] = {each.id: (n, each) for n, each in enumerate(speeches)}
        number, speech = self._speeches[name][segment.speech]
        if (name, number) not in self._group:
            group = self.groups.setdefault((name, _group_of(speech)), len(self.groups))
            self._group[name, number] = group
        span = [number << 32 | (at or 0) for at in (segment.char_start, segment.char_end)]
        first, last = self._words[name].searchsorted(span).tolist()
        return self._group[name, number], first, last - first


def _written(corpus: "StoredCorpus", name: str) -> list[tuple[Group, int]]:
    speeches, groups = corpus.transcripts[name].speeches, Counter[Group]()
    counts = np.bincount(_speech_of_words(corpus.script(name)), minlength=len(speeches))
    for speech, words in zip(speeches, counts.tolist(), strict=True):
        groups[_group_of(speech)] += words
    return list(groups.items())


def _doubted(corpus: "StoredCorpus", name: str) -> list[dict[str, Any]]:
    voices = corpus.voices(name)
    checks = voices.checks if voices else ()
    doubted = {(each.transcript, each.speech): each.likelier for each in checks if not each.matches}
    if not doubted:
        return []
    alignment, rows = corpus.alignment(name), []
    timed = alignment.words[alignment.words["start"] >= 0]
    starts = timed["start"][np.unique(timed["sentence"], return_index=True)[1]].tolist()
    for (source, _, number, *_), start in zip(alignment.sentences.tolist(), starts, strict=True):
        transcript = alignment.transcripts[source]
        if (transcript, number) in doubted:
            speech = corpus.transcripts[transcript].speeches[number]
            rows.append(
                {
                    "recording": name,
                    "transcript": transcript,
                    "speech": speech.id,
                    "speaker": speech.speaker,
                    "likelier": doubted.pop((transcript, number)),
                    "start": start / RATE,
                }
            )
    return rows
