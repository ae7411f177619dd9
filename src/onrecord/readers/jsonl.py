"""JSON Lines, a speech a line: what `onrecord read` prints and takes back."""

import json
import re
from collections.abc import Iterator
from typing import Any

import msgspec

from onrecord.data.transcript import Note, Speech, Tag, Transcript
from onrecord.readers import dates
from onrecord.readers.document import Document
from onrecord.readers.mapping import ADVICE

LAYERS: dict[str, Any] = {
    "notes": tuple[Note, ...],
    "sentences": tuple[tuple[int, int], ...],
    "tags": tuple[Tag, ...],
}
OWN = ("id", "speaker", "text")
SHARED = "transcript_meta"  # on the first line only
BETWEEN = re.compile(r"[\s,\ufeff]*")
SURROGATE = re.compile(r"\\u[dD][89a-fA-F]")


def read(document: Document) -> Transcript:
    speeches: list[Speech] = []
    meta: dict[str, Any] = {}
    days: list[tuple[int, str, dict[str, Any]]] = []
    for line, value in values(document):
        for record in value if isinstance(value, list) else [value]:
            advice = "" if speeches else f". If this is JSON of another layout, {ADVICE}"
            if not isinstance(record, dict):
                raise document.error(f'line {line} is not an object with a "text"{advice}')
            record = {_key(key, record): value for key, value in record.items()}
            if not isinstance(record.get("text", 0), str | None):
                raise document.error(f'line {line} has no "text" that is a string{advice}')
            if isinstance(record.get(SHARED), dict):
                meta |= record.pop(SHARED)
            speeches.append(_speech(record))
            if isinstance(day := record.get("date"), str) and dates.is_respelled(day):
                days.append((line, day, record))
    iso = dates.to_iso(document, ((line, day) for line, day, _ in days))
    for _, day, record in days:
        record["date"] = iso[day]
    return Transcript(document.name, tuple(speeches), meta)


def as_json(transcript: Transcript) -> Iterator[dict[str, Any]]:
    """One object a speech. Reading them back gives the same transcript."""
    shared = {SHARED: transcript.meta} if transcript.meta else {}
    for speech in transcript.speeches:
        own = {key: getattr(speech, key) for key in OWN}
        layers = {key: getattr(speech, key) for key in LAYERS if getattr(speech, key)}
        yield own | speech.meta | msgspec.to_builtins(layers) | shared
        shared = {}


def values(document: Document) -> Iterator[tuple[int, Any]]:
    """Each JSON value in the file, with the line on which it starts."""
    text, decoder = document.text, json.JSONDecoder(parse_constant=lambda _: None, strict=False)
    line, start, end = 1, 0, 0
    while (gap := BETWEEN.match(text, end)) and gap.end() < len(text):
        line, start = line + text.count("\n", start, gap.end()), gap.end()
        try:
            value, end = decoder.raw_decode(text, start)
            if SURROGATE.search(text, start, end):
                json.dumps(value, ensure_ascii=False).encode()
        except json.JSONDecodeError as error:
            where = f"{error.msg}: line {error.lineno}, column {error.colno}"
            raise document.error(f"line {line} does not start valid JSON ({where})") from error
        except UnicodeError as error:
            raise document.error(f"line {line} holds half of a surrogate pair") from error
        except (RecursionError, ValueError) as error:
            raise document.error(f"line {line} is nested too deeply or is too long") from error
        yield line, value


def _key(key: str, record: dict[str, Any]) -> str:
    plain = key.strip().lower()
    return plain if plain in OWN and plain not in record else key


def _speech(record: dict[str, Any]) -> Speech:
    id, speaker, text = (record.pop(key, None) for key in OWN)
    text = text or ""
    layers = {key: _layer(record, key, len(text)) for key in LAYERS if key in record}
    speaker = None if speaker in (None, "") else str(speaker)
    return Speech("" if id is None else str(id), speaker, text, record, **layers)


def _layer(record: dict[str, Any], key: str, length: int) -> Any:
    """Take a layer out of the record. A value of another shape is the user's metadata."""
    try:
        layer = msgspec.convert(record[key], LAYERS[key])
    except msgspec.ValidationError:
        return ()
    if not all(0 <= start <= end <= length for start, end in map(_span, layer)):
        return ()
    del record[key]
    return layer


def _span(item: Note | Tag | tuple[int, int]) -> tuple[int, int]:
    if isinstance(item, Note):
        return item.at, item.at
    return (item.start, item.end) if isinstance(item, Tag) else item
