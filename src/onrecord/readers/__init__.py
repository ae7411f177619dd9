"""A file becomes a `Transcript`. Each format has a module, and a line in `formats`."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from onrecord.data.transcript import Speech, Transcript
from onrecord.readers.dates import ISO
from onrecord.readers.document import Document
from onrecord.readers.formats import Reader, format_of, readers
from onrecord.readers.inventory import companions, documents, is_document
from onrecord.readers.jsonl import as_json

__all__ = ["Document", "Reader", "as_json", "companions", "documents", "is_document", "read"]

SITTING_KEYS = ("date", "title", "session", "language")


def read(path: Path, *, name: str | None = None, speaker_pattern: str | None = None) -> Transcript:
    """Read a record of any known format, or raise `BadInput`.

    `speaker_pattern` is a regular expression for the heading that opens a turn in running text.
    Its group named `speaker`, else its first group, is the name.
    """
    document = Document(path, name or path.stem, speaker_pattern)
    if not document.head:
        raise document.error("is empty")
    if (format := format_of(document)) is None:
        raise document.error("is XML, but neither ParlaMint TEI nor Eduskunta's minutes")
    try:
        transcript = readers()[format].read(document)
    except RecursionError as error:
        raise document.error("is nested too deeply") from error
    if not any(speech.text.strip() for speech in transcript.speeches):
        raise document.error("holds no speech")
    speeches = tuple(_identified(transcript.speeches, document.name))
    return Transcript(document.name, speeches, _shared(speeches) | transcript.meta)


def _identified(speeches: Sequence[Speech], name: str) -> Iterator[Speech]:
    """Number the speeches that have no id, and tell apart those that share one."""
    given = {speech.id for speech in speeches}
    taken: set[str] = set()
    repeats: Counter[str] = Counter()
    for number, speech in enumerate(speeches, 1):
        id = stem = speech.id or f"{name}.{number}"
        while id in taken or (id in given and id != speech.id):
            repeats[stem] += 1
            id = f"{stem}-{repeats[stem] + 1}"
        taken.add(id)
        yield speech if id == speech.id else replace(speech, id=id)


def _shared(speeches: Sequence[Speech]) -> dict[str, Any]:
    """The facts of the sitting on which all its speeches agree."""
    first = {key: speeches[0].meta.get(key) for key in SITTING_KEYS}
    shared = {
        key: value
        for key, value in first.items()
        if isinstance(value, str) and all(speech.meta.get(key) == value for speech in speeches)
    }
    day = ISO.match(shared.pop("date", ""))
    return shared | ({"date": day[0]} if day else {})
