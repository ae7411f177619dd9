"""A release like the Finnish Parliament ASR Dataset: Opus clips in Parquet, in twelve columns."""

import re
from bisect import bisect_left
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from itertools import accumulate
from typing import TextIO
from uuid import UUID, uuid5

from onrecord.data.facts import fact
from onrecord.data.segment import Segment, edges
from onrecord.data.sound import RATE
from onrecord.exports.cards import Tally, share, table, write_card
from onrecord.exports.export import Export, texts
from onrecord.exports.parquet import LOADING, PATTERN, Row, header, shard
from onrecord.exports.shards import write_shards
from onrecord.exports.sound import FADE, audible, encoded, faded_opus
from onrecord.system.escaping import csv_line

COLUMNS = {
    "audio": "audio",
    "transcription": "string",
    "asr": "string",
    "cer": "float64",
    "speaker": "string",
    "party": "string",
    "session": "string",
    "date": "string",
    "start_time": "float64",
    "end_time": "float64",
    "duration": "float64",
    "uuid": "string",
}
NAMESPACE = UUID("3b0f6c52-8a1d-4e57-9d3a-6f2c1e7b5a90")  # never changes, so no clip's name does
CER_BANDS = (0.05, 0.10, 0.15, 0.20, 0.30)  # where each ends
SOURCES = (
    *("uuid", "id", "split", "recording", "speech", "agenda_item", "agenda_title", "score"),
    *("said_text", "record_text"),
)

ABOUT = """\
## Columns

| Column | Meaning |
| --- | --- |
| audio | Opus, 16 kHz mono, padded by 10 ms that fade in and out |
| transcription | the official record's text or, where it was restored, what was said |
| asr | what the recogniser heard |
| cer | the character error rate between the two |
| speaker, party | as the record gives them |
| session, date | the sitting |
| start_time, end_time, duration | the clip, in seconds of the recording |
| uuid | the clip's name, the same in every later release |

`segments.csv` gives each clip's recording, speech, agenda item, score and both its texts."""


def write(export: Export) -> None:
    tally = Tally(export)
    parties: Counter[str | None] = Counter()
    bands: Counter[int] = Counter()

    def planned(sources: TextIO) -> Iterator[Segment]:
        sources.write(csv_line(SOURCES))
        for clip in export.stream(_padded, audible(export)):
            agenda = fact(clip.meta, "agenda_item"), fact(clip.meta, "agenda_title")
            place = clip.id, tally.add(clip), clip.recording, clip.speech
            both = texts(clip).values()
            sources.write(csv_line([_name(clip), *place, *agenda, clip.score, *both]))
            parties[fact(clip.meta, "party")] += 1
            if clip.cer is not None:
                bands[bisect_left(CER_BANDS, clip.cer)] += 1
            yield clip

    with (export.out / "segments.csv").open("w", encoding="utf-8-sig", newline="") as sources:
        write_shards(export, PATTERN, planned(sources), _rows, partial(shard, COLUMNS, RATE))
    sections = ABOUT, *_parties(parties), *_error_rates(export, bands), LOADING
    write_card(tally, *sections, header=header(export.out, COLUMNS, RATE))


def _padded(export: Export, recording: str) -> Iterator[Segment]:
    last = export.corpus.recordings[recording].length / RATE
    for segment in export.labelled(recording):
        start, end = edges(segment)
        start, end = round(max(start - FADE, 0.0), 7), round(min(end + FADE, last), 7)
        yield replace(segment, start=start, end=end)


def _rows(export: Export, recording: str) -> Iterator[tuple[Segment, Row]]:
    clips = encoded(export, recording, _padded(export, recording), faded_opus)
    return ((segment, _row(segment, audio)) for segment, audio in clips)


def _name(segment: Segment) -> str:
    return str(uuid5(NAMESPACE, segment.id))


def _row(segment: Segment, audio: bytes) -> Row:
    name = _name(segment)
    minutes = re.fullmatch(r"PTK (\d+)/(\d+).*", fact(segment.meta, "session") or "")
    return {
        "audio": {"bytes": audio, "path": f"{name}.opus"},
        "transcription": " ".join(segment.text.split()),
        "asr": segment.asr,
        "cer": segment.cer,
        "speaker": segment.speaker,
        "party": fact(segment.meta, "party"),
        "session": minutes.expand(r"session_\1_\2") if minutes else segment.transcript,
        "date": fact(segment.meta, "date"),
        "start_time": segment.start,
        "end_time": segment.end,
        "duration": segment.duration,
        "uuid": name,
    }


def _parties(counts: Counter[str | None]) -> list[str]:
    named = [(party, count) for party, count in counts.most_common() if party]
    unnamed = f"Clips with no party: {counts[None]:,}."
    return ["## Parties", table(("Party", "Clips"), named), unnamed]


def _error_rates(export: Export, counts: Counter[int]) -> list[str]:
    ends = (0, *CER_BANDS)
    names = [f"{ends[index]:.2f} - {high:.2f}" for index, high in enumerate(CER_BANDS)]
    names += [f"over {ends[-1]:.2f}"] * bool(counts[len(CER_BANDS)])
    own, total = [counts[index] for index in range(len(names))], counts.total()
    rows = [
        (name, count, share(count, total), share(so_far, total))
        for name, count, so_far in zip(names, own, accumulate(own), strict=True)
    ]
    over = "longer of the two texts" if export.filters.cer_over == "longer" else "record's text"
    about = f"The edits between `asr` and `transcription`, over the length of the {over}."
    if export.filters.max_cer is not None:
        about += f" Clips above {export.filters.max_cer:.2f} are left out."
    headings = "CER", "Clips", "Share", "Cumulative"
    return ["## Character error rate", about, table(headings, rows)]
