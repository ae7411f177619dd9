"""A segment a line: JSON Lines and CSV."""

from collections.abc import Iterable, Iterator
from functools import partial
from itertools import chain

from onrecord.data.facts import as_text
from onrecord.data.segment import Segment
from onrecord.exports.export import Export, texts
from onrecord.system.escaping import csv_line, json_line

RATES = ("speech_rate", "articulation_rate")
COLUMNS = (
    *("id", "recording", "transcript", "speech", "speaker", "start", "end", "text", "spoken"),
    *("asr", "cer", "score", "kept", "reason", "voice_matches", "char_start", "char_end"),
    *RATES,
)
LAST = ("said_text", "record_text", "person")  # the columns after the metadata


def jsonl(export: Export) -> None:
    with export.out.open("wb") as file:
        file.writelines(export.stream(_json_lines))
        file.writelines(_json_rows(export, _unfound(export)))


def csv(export: Export) -> None:
    extra = meta_columns(export, (*COLUMNS, *LAST))
    keys = tuple(extra.values())
    with export.out.open("w", encoding="utf-8-sig", newline="") as file:  # Excel needs the mark
        file.write(csv_line([*COLUMNS, *extra, *LAST]))
        file.writelines(export.stream(partial(_csv_lines, keys)))
        file.writelines(_csv_row(keys, export, segment) for segment in _unfound(export))


def meta_columns(export: Export, taken: Iterable[str]) -> dict[str, str]:
    """A column name for each metadata key in the corpus."""
    corpus, used = export.corpus, set(taken)
    keys = {"language", *chain.from_iterable(each.meta for each in corpus.recordings.values())}
    keys.update(export.stream(_transcript_keys, corpus.transcripts))
    columns = {}
    for key in sorted(keys):
        name = key
        while name in used or (name != key and name in keys):
            name = f"meta_{name}"
        used.add(name)
        columns[name] = key
    return columns


def _transcript_keys(export: Export, name: str) -> set[str]:
    transcript = export.corpus.transcripts[name]
    own = {key for key, value in transcript.meta.items() if not isinstance(value, dict | list)}
    return own.union(*(speech.meta for speech in transcript.speeches))


def _unfound(export: Export) -> Iterable[Segment]:
    return export.selection.chosen(export.corpus.unfound(), all=True) if export.all else ()


def _json_lines(export: Export, recording: str) -> Iterator[bytes]:
    return _json_rows(export, export.segments(recording))


def _json_rows(export: Export, segments: Iterable[Segment]) -> Iterator[bytes]:
    return (json_row(segment, export.corpus.person(segment)) for segment in segments)


def json_row(segment: Segment, person: str | None) -> bytes:
    own = {key: getattr(segment, key) for key in (*Segment.__match_args__, *RATES)}
    return json_line(own | {"person": person})


def _csv_lines(keys: tuple[str, ...], export: Export, recording: str) -> Iterator[str]:
    return (_csv_row(keys, export, segment) for segment in export.segments(recording))


def _csv_row(keys: tuple[str, ...], export: Export, segment: Segment) -> str:
    own = (getattr(segment, column) for column in COLUMNS)
    meta = (as_text(segment.meta.get(key)) for key in keys)
    return csv_line(chain(own, meta, texts(segment).values(), [export.corpus.person(segment)]))
