"""A release like ivrit.ai's Knesset committees: a folder for each sitting, and a manifest."""

import logging
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import datetime
from functools import partial
from itertools import accumulate, chain
from pathlib import Path
from statistics import median
from typing import Any

import msgspec

from onrecord.data.facts import fact
from onrecord.data.segment import Segment, as_recorded
from onrecord.data.sound import RATE
from onrecord.data.transcript import Transcript
from onrecord.exports import whisper
from onrecord.exports.cards import Tally, share, table, write_card
from onrecord.exports.export import Export
from onrecord.exports.knesset.transcripts import (
    Protocol,
    aligned_record,
    prealigned,
    refined_record,
)
from onrecord.exports.sound import write_m4a
from onrecord.exports.whisper import Json
from onrecord.system.escaping import csv_line, digest, file_name

MANIFEST = (
    *("source_type", "source_id", "source_entry_id", "language", "quality_score"),
    *("min_segment_quality_score", "avg_words_per_segment", "avg_segment_duration"),
    *("avg_words_per_minute", "segments_count", "words_count", "session_id", "duration"),
    *("session_date", "knesset_num", "committee_name", "start_date"),
)
GOOD = 0.7  # the quality that the original release trains on

log = logging.getLogger(__name__)

ABOUT_COMMITTEE = (
    *("knesset_num", "category", "committee_type", "committee_name", "main_category_name"),
    "session_number",
)


@dataclass(frozen=True, slots=True)
class Sitting:
    metadata: Json
    segments: Sequence[Segment] = ()  # one for each of its scores, without the words


def write(export: Export) -> None:
    corpus, export = export.corpus, replace(export, all=True)
    if corpus.settings.listen.word_scores != "whisper":
        log.warning(
            "This corpus was not built with the knesset recipe, so its word probabilities are "
            "not Whisper's, and the original's thresholds do not carry over."
        )
    taken = {"manifest.csv", "readme.md"}
    paired = {pair.transcript for each in corpus.recordings.values() for pair in each.pairings}
    heard = {name: _claim(_session_id(export, name), taken) for name in corpus.recordings}
    unheard = {name: _claim(name, taken) for name in corpus.transcripts if name not in paired}
    failed = [
        Sitting(metadata(_claim(each.name, taken), {}, corpus.language, None, ()))
        for each in corpus.failures
        if each.kind == "recording" and each.name not in corpus.recordings
    ]
    if export.selection.recordings is not None:
        unheard, failed = {}, []
    totals = _Totals(export)
    with (export.out / "manifest.csv").open("w", encoding="utf-8", newline="") as manifest:
        manifest.write(csv_line(MANIFEST))
        for sitting in chain(
            export.stream(partial(_recorded, heard)),
            export.stream(partial(_unrecorded, unheard), unheard),
            failed,
        ):
            scores = [s["probability"] for s in sitting.metadata["per_segment_quality_scores"]]
            row = sitting.metadata | {"min_segment_quality_score": min(scores, default=None)}
            manifest.write(csv_line(row[column] for column in MANIFEST))
            totals.add(sitting)
    write_card(totals.tally, *totals.sections())


def _session_id(export: Export, recording: str) -> str:
    return fact(export.corpus.recordings[recording].meta, "session_id") or recording


def _claim(name: str, taken: set[str]) -> str:
    """A folder name that no other sitting has, in any letter case."""
    folder = file_name(name)
    while folder.lower() in taken:
        folder = f"{file_name(name)}-{digest(folder)[:8]}"
    taken.add(folder.lower())
    return folder


def _recorded(folders: dict[str, str], export: Export, name: str) -> Iterator[Sitting]:
    corpus, folder, language = export.corpus, export.out / folders[name], export.language(name)
    recording, alignment = corpus.recordings[name], corpus.alignment(name)
    space = whisper.word_space(language)
    folder.mkdir(exist_ok=True)
    if copy := corpus.audio(name):
        write_m4a(recording, copy, folder / "audio.m4a")
    heard = prealigned(alignment.heard, space)
    whisper.save(folder / "prealign.transcript.json", heard, language)

    transcripts = [corpus.transcripts[each] for each in alignment.transcripts]
    protocol = Protocol(transcripts)
    # This release times the protocol's own words. Only a reviewer overrules them.
    segments = [s if "review" in s.meta else as_recorded(s) for s in export.timed(name)]
    aligned = aligned_record(segments, space)
    if transcripts:
        protocol.write(export, folder)
    if aligned:
        refined = refined_record(aligned, segments, protocol, corpus.sound(name))
        for kind, stretches in (("aligned", aligned), ("refined", refined)):
            result = (whisper.from_words(each.words) for each in stretches)
            whisper.save(folder / f"transcript.{kind}.json", result, language)
            places = [protocol.place(each.first, each.last) for each in stretches]
            _save(folder / f"transcript.{kind}.map.json", places)

    meta = _meta(transcripts) | recording.meta
    scored = [whisper.from_words(each.words) for each in aligned]
    about = metadata(folder.name, meta, language.code, round(recording.length / RATE, 3), scored)
    _save(folder / "metadata.json", about)
    yield Sitting(about, [replace(each.first, words=()) for each in aligned])


def _unrecorded(folders: dict[str, str], export: Export, name: str) -> Iterator[Sitting]:
    transcript, folder = export.corpus.transcripts[name], export.out / folders[name]
    folder.mkdir(exist_ok=True)
    Protocol([transcript]).write(export, folder)
    about = metadata(folder.name, transcript.meta, export.corpus.language, None, ())
    _save(folder / "metadata.json", about)
    yield Sitting(about)


def _meta(transcripts: Sequence[Transcript]) -> Json:
    return {key: value for each in reversed(transcripts) for key, value in each.meta.items()}


def _save(path: Path, value: object) -> None:
    path.write_bytes(msgspec.json.format(msgspec.json.encode(value), indent=2))


class _Totals:
    """The card's figures. Its overview counts the segments of good quality."""

    def __init__(self, export: Export) -> None:
        self.tally = Tally(export)
        self._sittings = self._skipped = 0
        self._recorded = 0.0
        self._milliseconds: Counter[int] = Counter()  # by tenth of quality

    def add(self, sitting: Sitting) -> None:
        self._sittings += 1
        self._skipped += not sitting.segments
        self._recorded += sitting.metadata["duration"] or 0
        scores = sitting.metadata["per_segment_quality_scores"]
        for segment, score in zip(sitting.segments, scores, strict=True):
            tenth = int(score["probability"] * 10 + 0.5)
            self._milliseconds[tenth] += round((score["end"] - score["start"]) * 1000)
            if score["probability"] >= GOOD:
                self.tally.add(replace(segment, start=score["start"], end=score["end"]))

    def sections(self) -> list[str]:
        tenths = range(10, -1, -1)
        hours = [self._milliseconds[tenth] / 3_600_000 for tenth in tenths]
        rows = [
            (f"{tenth / 10:.1f}", share(so_far, sum(hours)), f"{own:,.3f}")
            for tenth, own, so_far in zip(tenths, hours, accumulate(hours), strict=True)
        ]
        whispers = self.tally.export.corpus.settings.listen.word_scores == "whisper"
        source = "from forcing the record through Whisper" if whispers else "calibrated ones"
        return [
            f"The figures above are for the segments of quality {GOOD} or more."
            " The folders hold every segment, whatever its quality.",
            "## Hours by quality",
            f"Sittings: {self._sittings:,}, of which skipped and unscored: {self._skipped:,}."
            f" Hours recorded: {self._recorded / 3600:,.2f}."
            f" Hours at quality {GOOD} or more: {self.tally.total.seconds / 3600:,.2f}.",
            f"A segment's quality is the median of its words' probabilities ({source})."
            " The table rounds it to the nearest tenth.",
            table(("Segment quality", "Share down to here", "Hours at this quality"), rows),
            "## Contents",
            "`manifest.csv` lists the sittings, and each has a folder: its audio, the original"
            " document, the protocol's text and speakers, what was heard (`prealign`), the aligned"
            " and the refined transcript with their maps, and `metadata.json`. Offsets into"
            " `raw.protocol.txt` count characters, not bytes.",
        ]


def metadata(
    session: str,
    meta: Mapping[str, Any],
    language: str,
    duration: float | None,
    segments: Sequence[Json],
) -> Json:
    """With no segments, the sitting is a skipped one and has no scores."""
    began = _beginning(meta)
    return {
        "source_type": fact(meta, "source_type") or "knesset",
        "source_id": fact(meta, "source_id") or "committee",
        "source_entry_id": session,
        **_figures(segments, duration),
        "session_id": session,
        "duration": duration,
        "title": fact(meta, "title"),
        "session_date": began and f"{began:%Y-%m-%d %H:%M:%S}",
        "language": language,
        **{key: fact(meta, key) for key in ABOUT_COMMITTEE},
        "start_date": began and f"{began:%Y-%m-%dT%H:%M}",
        "day_of_week": began and str(began.isoweekday() % 7),
        **{key: fact(meta, key) for key in ("session_type", "comments", "discussed_topics")},
    }


def _figures(segments: Sequence[Json], duration: float | None) -> Json:
    words = [word for segment in segments for word in segment["words"]]
    seconds = sum(segment["end"] - segment["start"] for segment in segments)
    return {
        "quality_score": _quality(words) if words else None,
        "per_segment_quality_scores": [
            {"start": each["start"], "end": each["end"], "probability": _quality(each["words"])}
            for each in segments
        ],
        "segments_count": len(segments) or None,
        "words_count": len(words) or None,
        "avg_words_per_segment": round(len(words) / len(segments), 4) if words else None,
        "avg_segment_duration": round(seconds / len(segments), 4) if words else None,
        "avg_words_per_minute": round(len(words) / duration * 60, 4)
        if words and duration
        else None,
    }


def _quality(words: Sequence[Json]) -> float:
    return round(median(word["probability"] for word in words), 4)


def _beginning(meta: Mapping[str, Any]) -> datetime | None:
    for key in ("session_date", "start_date", "date"):
        with suppress(ValueError):
            return datetime.fromisoformat(fact(meta, key) or "")
    return None
