"""`corpus.json`: what a corpus holds. A build replaces it in one step, when all else is written."""

from dataclasses import dataclass, field
from typing import Any

from onrecord.data.recording import Recording
from onrecord.settings import Settings

FORMAT = 2  # raised whenever an earlier release would misread the folder


@dataclass(frozen=True, slots=True)
class RecordingEntry:
    """A recording, and the keys of its results in the store."""

    recording: Recording
    language: str
    alignment: str
    sound: str | None = None  # also the key of its audio
    voices: str | None = None
    emissions: str | None = None  # a cache, on which corrections are aligned while it lasts


@dataclass(frozen=True, slots=True)
class TranscriptEntry:
    source: str
    transcript: str
    script: str
    rows: str = ""  # a digest of what the table of speakers says of its speakers


@dataclass(frozen=True, slots=True)
class Failure:
    """An input that could not be used, or a recording that no transcript fits."""

    name: str
    source: str
    cause: str
    kind: str  # recording, transcript or other

    def __str__(self) -> str:
        return f"{self.source}: {self.cause}"


@dataclass(frozen=True, slots=True)
class Removed:
    """The people whom a reader of the corpus must not meet."""

    speakers: tuple[str, ...] = ()  # as the records spell them, and as their voices are named
    mentions: tuple[str, ...] = ()  # the names by which others may speak of them
    recordings: tuple[str, ...] | None = None  # in which they are heard; None until that is known


@dataclass(frozen=True, slots=True)
class Catalogue:
    format: int
    language: str = ""  # empty until a build has finished
    listener: str = ""
    settings: Settings = field(default_factory=Settings)
    versions: dict[str, str] = field(default_factory=dict)
    recordings: dict[str, RecordingEntry] = field(default_factory=dict)
    transcripts: dict[str, TranscriptEntry] = field(default_factory=dict)
    speakers: dict[str, dict[str, Any]] = field(default_factory=dict)  # the user's table
    failures: tuple[Failure, ...] = ()
    removed: Removed | None = None
