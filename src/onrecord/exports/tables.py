"""A segment a line: JSON Lines and CSV."""

import csv as csvlib
import io
from collections.abc import Iterable, Iterator
from functools import partial
from itertools import chain

import msgspec

from onrecord.data.facts import as_text
from onrecord.data.segment import Segment
from onrecord.exports.job import Job
from onrecord.system.escaping import cell

COLUMNS = (
    *("id", "recording", "transcript", "speech", "speaker", "start", "end", "text", "spoken"),
    *("asr", "cer", "score", "kept", "reason", "voice_matches", "char_start", "char_end"),
)


def jsonl(job: Job) -> None:
    with job.out.open("wb") as file:
        file.writelines(job.stream(_json_lines))
        file.writelines(map(json_line, _unfound(job)))


def csv(job: Job) -> None:
    extra = meta_columns(job, COLUMNS)
    keys = tuple(extra.values())
    with job.out.open("w", encoding="utf-8-sig", newline="") as file:  # Excel needs the mark
        file.write(csv_line([*COLUMNS, *extra]))
        file.writelines(job.stream(partial(_csv_lines, keys)))
        file.writelines(_csv_row(keys, segment) for segment in _unfound(job))


def json_line(value: object) -> bytes:
    # Some readers split lines at these too.
    encoded = msgspec.json.encode(value)
    for breaking in "\x85\u2028\u2029":
        encoded = encoded.replace(breaking.encode(), b"\\u%04x" % ord(breaking))
    return encoded + b"\n"


def csv_line(values: Iterable[object]) -> str:
    line = io.StringIO()
    csvlib.writer(line).writerow(map(cell, values))
    return line.getvalue()


def meta_columns(job: Job, taken: Iterable[str]) -> dict[str, str]:
    """A column name for each metadata key in the corpus."""
    corpus, used = job.corpus, set(taken)
    keys = {"language", *chain.from_iterable(each.meta for each in corpus.recordings.values())}
    keys.update(job.stream(_transcript_keys, corpus.transcripts))
    columns = {}
    for key in sorted(keys):
        name = key
        while name in used or (name != key and name in keys):
            name = f"meta_{name}"
        used.add(name)
        columns[name] = key
    return columns


def _transcript_keys(job: Job, name: str) -> set[str]:
    transcript = job.corpus.transcripts[name]
    own = {key for key, value in transcript.meta.items() if not isinstance(value, dict | list)}
    return own.union(*(speech.meta for speech in transcript.speeches))


def _unfound(job: Job) -> Iterable[Segment]:
    return job.corpus.unfound() if job.all else ()


def _json_lines(job: Job, recording: str) -> Iterator[bytes]:
    return map(json_line, job.segments(recording))


def _csv_lines(keys: tuple[str, ...], job: Job, recording: str) -> Iterator[str]:
    return (_csv_row(keys, segment) for segment in job.segments(recording))


def _csv_row(keys: tuple[str, ...], segment: Segment) -> str:
    own = (getattr(segment, column) for column in COLUMNS)
    return csv_line(chain(own, (as_text(segment.meta.get(key)) for key in keys)))
