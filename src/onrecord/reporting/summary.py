"""The report as plain data, added up from each recording's figures."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict
from functools import partial
from typing import Any

import msgspec
import numpy as np

from onrecord.cut.reasons import REASONS
from onrecord.data.sound import RATE
from onrecord.reporting.habits import habits
from onrecord.store.figures import (
    OUTCOMES,
    UNJUDGED,
    Census,
    Figures,
    Group,
)
from onrecord.store.reader import StoredCorpus
from onrecord.store.selection import Changes, Selection, Where, select, with_limits
from onrecord.system import files
from onrecord.system.progress import OnProgress

# Where two recordings hold one word, the earlier of its classes counts.
CLASSES = (
    "kept",
    "not_selected",
    "silence",
    "not_in_record",
    "edited",
    "unsure",
    "too_long_or_short",
    "duplicate",
    "never_spoken",
)
GROUPINGS = ("speaker", "party", "gender")
THRESHOLDS = (0.0, 0.3, 0.5, 0.6, 0.7, 0.8, 0.9, 0.95, 0.98, 0.99)
BANDS = 10

Twice = tuple[str, list[int], list[int]]  # a recording, clips, and their words counted elsewhere

_CLASS = np.array([CLASSES.index(REASONS[each] if each else "kept") for each in OUTCOMES])
_KEPT, _SILENCE, _DUPLICATE, _NEVER = map(
    CLASSES.index, ("kept", "silence", "duplicate", "never_spoken")
)


def report(
    corpus: StoredCorpus,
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
    progress: OnProgress | None = None,
) -> dict[str, Any]:
    """Every second and every word in exactly one class, with yields, thresholds and doubts.

    The keywords select as in `Corpus.segments`. The result is ready for JSON.
    """
    limits = {"min_score": min_score, "max_cer": max_cer}
    limits |= {"min_duration": min_duration, "max_duration": max_duration}
    census = corpus.census(unit, with_limits(corpus.settings, filters, **limits))
    selection = select(corpus, census.unit, census.filters, where, max_speaker_minutes, max_repeats)
    survey = _Survey(census, census.all(progress), selection)
    measured, transcripts = census.measured(survey.clips), list(survey.transcripts())
    words = {name: sum(each["words"][name] for each in transcripts) for name in CLASSES}
    return {
        "unit": census.unit,
        "filters": asdict(census.filters),
        "selection": selection.described(),
        "total": survey.total() | {"words": words},
        "measured_exact": asdict(measured) if measured else None,
        "recalibrated_by": corpus.recalibration().judged,
        "reasons": survey.reasons(),
        "recordings": list(survey.recordings()),
        "transcripts": transcripts,
        "thresholds": survey.thresholds(),
        "scores": survey.bands(),
        "yield": survey.yields(),
        "habits": list(habits(census)),
        "doubted": [row for each in survey.figures.values() for row in each.doubted],
    }


class _Survey:
    """Sums over all clips, first by each recording's groups, and then over those."""

    def __init__(self, census: Census, figures: dict[str, Figures], selection: Selection) -> None:
        self.census, self.corpus, self.figures = census, census.corpus, figures
        self.clips = clips = census.selected(figures, selection)
        self.scores, self.outcomes = census.outcomes(clips)
        self.samples = clips["samples"].astype(float)
        self.groups = [group for each in figures.values() for group in each.groups]
        sizes = [len(each.clips) for each in figures.values()]
        self.bounds = np.cumsum([0, *(len(each.groups) for each in figures.values())])
        group = clips["group"] + np.repeat(self.bounds[:-1], sizes)
        cells = group * len(CLASSES) + _CLASS[self.outcomes]

        def by_class(amounts: np.ndarray) -> np.ndarray:
            table = np.bincount(cells, amounts, len(self.groups) * len(CLASSES))
            return table.reshape(-1, len(CLASSES))

        self.written = {name: census.written(name) for name in self.corpus.transcripts}
        named = {group[0] for groups in self.written.values() for group, _ in groups}
        self.people = self.corpus.people(filter(None, named))
        firsts = dict(zip(figures, np.cumsum([0, *sizes]).tolist(), strict=False))
        self.audio, self.words = by_class(self.samples), by_class(clips["words"])
        self.once = self.words.copy()
        for name, rows, words in self._recorded_twice():
            np.subtract.at(self.once.reshape(-1), cells[np.add(rows, firsts[name])], words)
        kept = np.flatnonzero(self.outcomes == 0)
        samples, restored, group = self.samples[kept], clips["restored"][kept], group[kept]
        amounts = None, samples * self.scores[kept], restored, restored * samples
        self.kept = np.column_stack([np.bincount(group, a, len(self.groups)) for a in amounts])

    def total(self) -> dict[str, Any]:
        length = sum(each.length for each in self.corpus.recordings.values())
        heard = {self.groups[at][1][0] for at in np.flatnonzero(self.kept[:, 0]).tolist()}
        speakers = {"speakers": len({self.people.get(name or "") for name in heard} - {None})}
        return _audio(length, self.audio.sum(0).tolist(), self.kept.sum(0).tolist()) | speakers

    def reasons(self) -> dict[str, float]:
        totals = np.bincount(self.outcomes, self.samples, len(OUTCOMES)).tolist()
        rejected = [(name, own / RATE) for name, own in zip(OUTCOMES, totals, strict=True) if name]
        return {name: own for name, own in sorted(rejected, key=lambda pair: -pair[1]) if own}

    def recordings(self) -> Iterator[dict[str, Any]]:
        def by_recording(table: np.ndarray) -> list[list[float]]:
            owners = np.repeat(np.arange(len(self.figures)), np.diff(self.bounds))
            return _summed(table, owners, len(self.figures)).tolist()

        tables = map(by_recording, (self.audio, self.kept, self.words))
        for name, audio, kept, words in zip(self.figures, *tables, strict=True):
            recording = self.corpus.recordings[name]
            yield {
                "name": name,
                **_audio(recording.length, audio, kept),
                "words": _by_class(words),
                "pairings": msgspec.to_builtins(list(recording.pairings)),
                "damage": list(recording.damage),
            }

    def transcripts(self) -> Iterator[dict[str, Any]]:
        numbers: dict[str | None, int] = {name: n for n, name in enumerate([None, *self.written])}
        owners = np.array([numbers[transcript] for transcript, _ in self.groups], int)
        table = _summed(self.once, owners, len(numbers))[1:].tolist()
        for (name, groups), words in zip(self.written.items(), table, strict=True):
            words[_NEVER] += sum(count for _, count in groups) - sum(words)
            yield {"name": name, "words": _by_class(words)}

    def thresholds(self) -> list[dict[str, Any]]:
        clips, thresholds = self.clips, sorted({*THRESHOLDS, self.census.filters.min_score})
        at_best = np.where(clips["ruled"] == UNJUDGED, clips["passing"], clips["ruled"])
        scores, seconds = self.scores[at_best == 0], self.samples[at_best == 0] / RATE
        reached = np.searchsorted(thresholds, scores, "right")
        sums = (
            np.bincount(reached, a, len(thresholds) + 1) for a in (None, seconds, seconds * scores)
        )
        passed = (np.cumsum(each[::-1])[-2::-1].tolist() for each in sums)
        return [
            {
                "min_score": threshold,
                "hours": round(own / 3600, 4),
                "clips": count,
                "estimated_exact": share(exact, own),
            }
            for threshold, count, own, exact in zip(thresholds, *passed, strict=True)
        ]

    def bands(self) -> list[dict[str, Any]]:
        bands = np.minimum((self.scores * BANDS).astype(int), BANDS - 1)
        bands[~self.clips["labelled"] | (self.outcomes == OUTCOMES.index("duplicate"))] = BANDS
        counts, samples = (np.bincount(bands, a, BANDS).tolist() for a in (None, self.samples))
        return [
            {
                "from": band / BANDS,
                "to": (band + 1) / BANDS,
                "clips": counts[band],
                "seconds": round(samples[band] / RATE, 3),
            }
            for band in range(BANDS)
        ]

    def yields(self) -> dict[str, list[dict[str, Any]]]:
        """The largest groups first. Whoever the record does not describe has the name None."""
        recordings = self.corpus.recordings.values()
        paired = {pairing.transcript for each in recordings for pairing in each.pairings}
        written: dict[Group, int] = defaultdict(int)
        for name in paired:  # a record without its audio says nothing about anyone's yield
            for group, words in self.written[name]:
                written[group] += words
        numbers = {group: n for n, group in enumerate(written, 1)}
        owners = np.array([numbers.get(who, 0) if name else 0 for name, who in self.groups], int)
        heard = self.audio.sum(1) - self.audio[:, _DUPLICATE]
        table = np.column_stack([self.once[:, _KEPT], heard / RATE, self.audio[:, _KEPT] / RATE])
        sums: list[dict[str | None, Counter[str]]] = [defaultdict(Counter) for _ in GROUPINGS]
        for ((speaker, *facts), words), (kept_words, seconds, kept_seconds) in zip(
            written.items(), _summed(table, owners, len(numbers) + 1)[1:].tolist(), strict=True
        ):
            person = self.people.get(speaker or "") or speaker
            for own, who in zip(sums, [person, *facts], strict=True):
                own[who].update(
                    words=words, kept_words=kept_words, seconds=seconds, kept_seconds=kept_seconds
                )
        return {
            grouping: sorted(
                (_yield(who, amounts) for who, amounts in own.items()),
                key=lambda row: (-row["words"], row["name"] or ""),
            )
            for grouping, own in zip(GROUPINGS, sums, strict=True)
        }

    def _recorded_twice(self) -> Iterator[Twice]:
        holders = defaultdict(list)
        for name, each in self.figures.items():
            for transcript in {transcript for transcript, _ in each.groups}:
                holders[transcript].append(name)
        for transcript, names in holders.items():
            if transcript and len(names) > 1:
                key = files.digest(
                    [*map(self.corpus.stamp, names)], files.source_digest("reporting")
                )
                find = partial(_twice, {name: self.figures[name] for name in names})
                yield from self.census.remember("twice", transcript, key, list[Twice], find)


def _twice(rivals: dict[str, Figures], name: str) -> list[Twice]:
    """Where several recordings hold one transcript, each word counts with its best clip."""
    claims = []
    for rival, figures in rivals.items():
        clips = figures.clips
        judged = clips["ruled"] != UNJUDGED
        classes = _CLASS[np.where(judged, clips["ruled"], clips["passing"])].tolist()
        scores = np.where(judged, clips["approved"], clips["score"]).tolist()
        for row, (group, first, words) in enumerate(clips[["group", "first", "words"]].tolist()):
            if figures.groups[group][0] == name:
                claims.append((classes[row], -scores[row], rival, row, slice(first, first + words)))
    taken = np.zeros(max(span.stop for *_, span in claims), bool)
    twice: dict[str, tuple[list[int], list[int]]] = defaultdict(lambda: ([], []))
    for *_, rival, row, span in sorted(claims):
        if repeated := int(taken[span].sum()):
            twice[rival][0].append(row)
            twice[rival][1].append(repeated)
        taken[span] = True
    return [(rival, *found) for rival, found in twice.items()]


def _summed(table: np.ndarray, owners: np.ndarray, count: int) -> np.ndarray:
    """The rows of a table, added up for each owner."""
    return np.column_stack([np.bincount(owners, column, count) for column in table.T])


def _audio(length: int, samples: list[float], kept: Sequence[float]) -> dict[str, Any]:
    clips, exact, restored, restored_samples = kept
    samples[_SILENCE] = length - sum(samples)
    return {
        "duration": length / RATE,
        "clips": int(clips),
        "estimated_exact": share(exact, samples[_KEPT]),
        "restored": {"clips": int(restored), "seconds": restored_samples / RATE},
        "seconds": {name: own / RATE for name, own in zip(CLASSES, samples, strict=True)},
    }


def _by_class(counts: Sequence[float]) -> dict[str, int]:
    return dict(zip(CLASSES, map(int, counts), strict=True))


def _yield(name: str | None, amounts: Counter[str]) -> dict[str, Any]:
    return {
        "name": name,
        "words": amounts["words"],
        "kept_words": int(amounts["kept_words"]),
        "share": share(amounts["kept_words"], amounts["words"]),
        "seconds": round(amounts["seconds"], 3),
        "kept_seconds": round(amounts["kept_seconds"], 3),
    }


def lost(amounts: Mapping[str, float]) -> float:
    """Of seconds or words by class, those that might have been kept and were not."""
    spared = "kept", "not_selected", "silence", "duplicate"
    return sum(amount for name, amount in amounts.items() if name not in spared)


def share(part: float, whole: float) -> float | None:
    return round(part / whole, 4) if whole else None
