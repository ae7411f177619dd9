"""JSON Lines, a speech a line: what `onrecord read` prints and takes back."""

import json
from collections.abc import Iterator
from typing import Any

import msgspec

from onrecord.data.transcript import Speech, Transcript
from onrecord.readers.source import Source

LAYERS = ("notes", "sentences", "tags")
SHARED = "transcript_meta"  # on the first line only


def read(source: Source) -> Transcript:
    speeches, meta = [], {}
    for number, line in enumerate(source.text.split("\n"), 1):
        if not line.strip():
            continue
        try:
            record = json.loads(line)
        except json.JSONDecodeError as error:
            raise source.error(f"line {number} is not JSON ({error.msg})") from error
        if not isinstance(record, dict) or not isinstance(record.get("text"), str):
            raise source.error(f'line {number} has no "text"')
        meta |= record.pop(SHARED, {})
        speeches.append(_speech(record))
    return Transcript(source.name, tuple(speeches), meta)


def _speech(record: dict[str, Any]) -> Speech:
    id, speaker, text = record.pop("id", None), record.pop("speaker", None), record.pop("text")
    return Speech("" if id is None else str(id), str(speaker) if speaker else None, text, record)


def as_json(transcript: Transcript) -> Iterator[dict[str, Any]]:
    """One object a speech. Reading them back gives the same transcript."""
    shared = {SHARED: transcript.meta} if transcript.meta else {}
    for speech in transcript.speeches:
        own = {"id": speech.id, "speaker": speech.speaker, "text": speech.text}
        layers = {key: getattr(speech, key) for key in LAYERS if getattr(speech, key)}
        yield own | speech.meta | msgspec.to_builtins(layers) | shared
        shared = {}
