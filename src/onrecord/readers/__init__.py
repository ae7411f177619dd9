"""A file becomes a `Transcript`. Each format has a module."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from onrecord.data.transcript import Transcript
from onrecord.readers import jsonl, plain
from onrecord.readers.jsonl import as_json
from onrecord.readers.source import Source

__all__ = ["as_json", "companions", "documents", "is_document", "read"]


def read(path: Path, *, name: str | None = None, speaker_pattern: str | None = None) -> Transcript:
    source = Source(path, name or path.stem, speaker_pattern)
    transcript = (jsonl if source.text.lstrip().startswith("{") else plain).read(source)
    if not any(speech.text.strip() for speech in transcript.speeches):
        raise source.error("holds no speech")
    numbered = enumerate(transcript.speeches, 1)
    speeches = tuple(replace(s, id=s.id or f"{source.name}.{n}") for n, s in numbered)
    return replace(transcript, speeches=speeches)


def is_document(path: Path) -> bool:
    return path.suffix.lower() in (".txt", ".jsonl")


def documents(paths: Sequence[Path]) -> list[Path]:
    return list(paths)


def companions(path: Path) -> list[Path]:
    return []
