"""What the report counts: the class of every word, each group's yield, and purity by score."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import numpy as np

from onrecord.cut.reasons import REASONS, objection
from onrecord.data.facts import fact
from onrecord.data.script import Script
from onrecord.data.segment import Segment
from onrecord.settings import Filters

if TYPE_CHECKING:
    from onrecord.store.reader import StoredCorpus

# Where two recordings hold one word, the earlier of its classes counts.
CLASSES = (
    "kept",
    "silence",
    "not_in_record",
    "edited",
    "unsure",
    "too_long_or_short",
    "duplicate",
    "never_spoken",
)

Span = tuple[int, int, int, str]  # a speech's number, characters of its text, and their class

_ABSENT = len(CLASSES)  # from one recording

GROUPINGS = ("speaker", "party", "gender")

THRESHOLDS = (0.0, 0.3, 0.5, 0.6, 0.7, 0.8, 0.9, 0.95, 0.98, 0.99)
BANDS = 10


def class_of(segment: Segment) -> str:
    return REASONS[segment.reason] if segment.reason else "kept"


class Fates:
    """The class of every word: one byte each, and counted once however often it was recorded."""

    def __init__(self, corpus: "StoredCorpus") -> None:
        self._corpus = corpus
        self._classes: dict[str, np.ndarray] = {}

    def add(self, transcript: str, spans: Iterable[Span]) -> np.ndarray:
        """Take in one recording's segments. Returns its words in each class."""
        script = self._corpus.script(transcript)
        places = speech_of_words(script).astype(np.int64) << 32 | script.words["char_start"]
        classes = np.full(len(places), _ABSENT, np.uint8)
        for speech, start, end, name in spans:
            first, last = places.searchsorted([speech << 32 | start, speech << 32 | end])
            classes[first:last] = CLASSES.index(name)
        self._classes[transcript] = np.minimum(self.of(transcript, script), classes)
        return np.bincount(classes, minlength=_ABSENT + 1)[:_ABSENT]

    def of(self, transcript: str, script: Script) -> np.ndarray:
        never = np.full(len(script.words), CLASSES.index("never_spoken"), np.uint8)
        return self._classes.get(transcript, never)


def speech_of_words(script: Script) -> np.ndarray:
    return script.sentences["speech"][script.words["sentence"]]


def by_class(counts: Sequence[int] | np.ndarray) -> dict[str, int]:
    return dict(zip(CLASSES, map(int, counts), strict=True))


class Yields:
    def __init__(self) -> None:
        self._groups: dict[str, dict[str | None, Counter[str]]] = {
            grouping: defaultdict(Counter) for grouping in GROUPINGS
        }

    def add(self, speaker: str | None, meta: Mapping[str, Any], **amounts: float) -> None:
        for grouping, groups in self._groups.items():
            name = speaker if grouping == "speaker" else fact(meta, grouping)
            groups[(name or "").strip() or None].update(amounts)

    def tables(self, corpus: "StoredCorpus") -> dict[str, list[dict[str, Any]]]:
        """The largest groups first. Whoever the record does not describe has the name None."""
        spelled, merged = self._groups["speaker"], defaultdict[str | None, Counter[str]](Counter)
        people = corpus.people(filter(None, spelled))
        for spelling, amounts in spelled.items():
            merged[people.get(spelling or "") or spelling].update(amounts)
        return {
            grouping: sorted(
                (_row(name, amounts) for name, amounts in groups.items()),
                key=lambda row: (-row["words"], row["name"] or ""),
            )
            for grouping, groups in (self._groups | {"speaker": merged}).items()
        }


def _row(name: str | None, amounts: Counter[str]) -> dict[str, Any]:
    return {
        "name": name,
        "words": amounts["words"],
        "kept_words": amounts["kept_words"],
        "share": share(amounts["kept_words"], amounts["words"]),
        "seconds": round(amounts["seconds"], 3),
        "kept_seconds": round(amounts["kept_seconds"], 3),
    }


class Purity:
    def __init__(self, filters: Filters) -> None:
        self._others = replace(filters, min_score=0)
        self._thresholds = sorted({*THRESHOLDS, filters.min_score})
        self._passed = np.zeros((len(self._thresholds), 3))  # clips, seconds, exact seconds
        self._bands = np.zeros((BANDS, 2))

    def add(self, segment: Segment, seconds: float) -> None:
        """Take in a segment that has both times and text."""
        self._bands[min(int(segment.score * BANDS), BANDS - 1)] += 1, seconds
        if segment.kept or self._fails_only_by_score(segment, seconds):
            reached = sum(segment.score >= threshold for threshold in self._thresholds)
            self._passed[:reached] += 1, seconds, seconds * segment.score

    def thresholds(self) -> list[dict[str, Any]]:
        return [
            {
                "min_score": threshold,
                "hours": round(seconds / 3600, 4),
                "clips": int(clips),
                "estimated_exact": share(exact, seconds),
            }
            for threshold, (clips, seconds, exact) in zip(
                self._thresholds, self._passed.tolist(), strict=True
            )
        ]

    def scores(self) -> list[dict[str, Any]]:
        return [
            {
                "from": band / BANDS,
                "to": (band + 1) / BANDS,
                "clips": int(clips),
                "seconds": round(seconds, 3),
            }
            for band, (clips, seconds) in enumerate(self._bands.tolist())
        ]

    def _fails_only_by_score(self, segment: Segment, seconds: float) -> bool:
        return segment.reason in ("edited", "unsure") and not objection(
            segment.text, segment.words, seconds, segment.score, segment.cer or 0, self._others
        )


def share(part: float, whole: float) -> float | None:
    return round(part / whole, 4) if whole else None
