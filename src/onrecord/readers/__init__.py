"""A file becomes a `Transcript`. Each format has a module, and a line in `formats`."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from onrecord.data.transcript import Speech, Transcript
from onrecord.readers.dates import ISO, within
from onrecord.readers.document import Document
from onrecord.readers.formats import Reader, format_of, readers
from onrecord.readers.inventory import applicable, companions, documents, is_document, is_mapped
from onrecord.readers.jsonl import as_json
from onrecord.readers.mapping import ADVICE, Mapping, load_mappings

__all__ = [
    "Document",
    "Mapping",
    "Reader",
    "applicable",
    "as_json",
    "companions",
    "documents",
    "is_document",
    "is_mapped",
    "load_mappings",
    "read",
]

SITTING_KEYS = ("date", "title", "session", "language")


def read(
    path: Path,
    *,
    name: str | None = None,
    speaker_pattern: str | None = None,
    mappings: Sequence[Mapping] = (),
) -> Transcript:
    """Read a record of any known format, or raise `BadInput`.

    `speaker_pattern` is a regular expression for the heading that opens a turn in running text.
    Its group named `speaker`, else its first group, is the name. `mappings` are tried first.
    """
    document = Document(path, name or path.stem, speaker_pattern)
    if not document.head:
        raise document.error("is empty")
    try:
        transcript = _read(document, mappings)
    except RecursionError as error:
        raise document.error("is nested too deeply") from error
    if not any(speech.text.strip() for speech in transcript.speeches):
        raise document.error("holds no speech")
    speeches = tuple(_identified(transcript.speeches, document.name))
    meta = _shared(speeches) | transcript.meta
    if "date" not in meta and (day := within(str(meta.get("title", "")))):
        meta["date"] = day
    return Transcript(document.name, speeches, meta)


def _read(document: Document, mappings: Sequence[Mapping]) -> Transcript:
    if mappings:
        from onrecord.readers.structured import read_mapped

        if transcript := read_mapped(document, mappings):
            return transcript
    if format := format_of(document):
        return readers()[format].read(document)
    from onrecord.readers import markup

    layout = f"XML of an unknown layout (<{markup.local(markup.parse(document).tag)}>)"
    misfit = ", in which no mapping that was given finds a speech" if mappings else ""
    raise document.error(f"is {layout}{misfit}: {ADVICE}")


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
