"""The sittings' folders, the manifest and the card."""

import logging
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import accumulate, chain
from pathlib import Path

import msgspec

from onrecord.data.facts import fact
from onrecord.data.segment import Segment
from onrecord.data.sound import RATE
from onrecord.data.transcript import Transcript
from onrecord.exports import whisper
from onrecord.exports.cards import Tally, share, table, write_card
from onrecord.exports.job import Job
from onrecord.exports.knesset import results
from onrecord.exports.knesset.metadata import metadata
from onrecord.exports.knesset.protocol import Protocol
from onrecord.exports.knesset.stream import write_m4a
from onrecord.exports.tables import csv_line
from onrecord.exports.whisper import Json
from onrecord.system.escaping import digest, file_name

MANIFEST = (
    *("source_type", "source_id", "source_entry_id", "language", "quality_score"),
    *("min_segment_quality_score", "avg_words_per_segment", "avg_segment_duration"),
    *("avg_words_per_minute", "segments_count", "words_count", "session_id", "duration"),
    *("session_date", "knesset_num", "committee_name", "start_date"),
)
GOOD = 0.7  # the quality that the original release trains on

log = logging.getLogger(__name__)


@dataclass(frozen=True, slots=True)
class Sitting:
    metadata: Json
    segments: Sequence[Segment] = ()  # one for each of its scores, without the words


def write(job: Job) -> None:
    corpus, job = job.corpus, replace(job, all=True)
    if corpus.settings.listen.word_scores != "whisper":
        log.warning(
            "This corpus was not built with the knesset recipe, so its word probabilities are "
            "not Whisper's, and the original's thresholds do not carry over."
        )
    taken = {"manifest.csv", "readme.md"}
    paired = {pair.transcript for each in corpus.recordings.values() for pair in each.pairings}
    heard = {name: _claim(_session_id(job, name), taken) for name in corpus.recordings}
    unheard = {name: _claim(name, taken) for name in corpus.transcripts if name not in paired}
    failed = (
        Sitting(metadata(_claim(each.name, taken), {}, corpus.language, None, ()))
        for each in corpus.failures
        if each.kind == "recording" and each.name not in corpus.recordings
    )
    totals = _Totals(job)
    with (job.out / "manifest.csv").open("w", encoding="utf-8", newline="") as manifest:
        manifest.write(csv_line(MANIFEST))
        for sitting in chain(
            job.stream(partial(_recorded, heard)),
            job.stream(partial(_unrecorded, unheard), unheard),
            failed,
        ):
            scores = [s["probability"] for s in sitting.metadata["per_segment_quality_scores"]]
            row = sitting.metadata | {"min_segment_quality_score": min(scores, default=None)}
            manifest.write(csv_line(row[column] for column in MANIFEST))
            totals.add(sitting)
    write_card(totals.tally, *totals.sections())


def _session_id(job: Job, recording: str) -> str:
    return fact(job.corpus.recordings[recording].meta, "session_id") or recording


def _claim(name: str, taken: set[str]) -> str:
    """A folder name that no other sitting has, in any letter case."""
    folder = file_name(name)
    while folder.lower() in taken:
        folder = f"{file_name(name)}-{digest(folder)[:8]}"
    taken.add(folder.lower())
    return folder


def _recorded(folders: dict[str, str], job: Job, name: str) -> Iterator[Sitting]:
    corpus, folder, language = job.corpus, job.out / folders[name], job.language(name)
    recording, alignment = corpus.recordings[name], corpus.alignment(name)
    space = whisper.word_space(language)
    folder.mkdir(exist_ok=True)
    if copy := corpus.audio(name):
        write_m4a(recording, copy, folder / "audio.m4a")
    heard = results.prealigned(alignment.heard, space)
    whisper.save(folder / "prealign.transcript.json", heard, language)

    transcripts = [corpus.transcripts[each] for each in alignment.transcripts]
    protocol, segments = Protocol(transcripts), list(job.timed(name))
    aligned = results.aligned(segments, space)
    if transcripts:
        protocol.write(job, folder)
    if aligned:
        refined = results.refined(aligned, segments, protocol, corpus.sound(name))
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


def _unrecorded(folders: dict[str, str], job: Job, name: str) -> Iterator[Sitting]:
    transcript, folder = job.corpus.transcripts[name], job.out / folders[name]
    folder.mkdir(exist_ok=True)
    Protocol([transcript]).write(job, folder)
    about = metadata(folder.name, transcript.meta, job.corpus.language, None, ())
    _save(folder / "metadata.json", about)
    yield Sitting(about)


def _meta(transcripts: Sequence[Transcript]) -> Json:
    return {key: value for each in reversed(transcripts) for key, value in each.meta.items()}


def _save(path: Path, value: object) -> None:
    path.write_bytes(msgspec.json.format(msgspec.json.encode(value), indent=2))


class _Totals:
    """The card's figures. Its overview counts the segments of good quality."""

    def __init__(self, job: Job) -> None:
        self.tally = Tally(job)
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
        whispers = self.tally.job.corpus.settings.listen.word_scores == "whisper"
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
