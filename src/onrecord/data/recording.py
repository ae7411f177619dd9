"""A recording's entry in a corpus."""

from dataclasses import dataclass, field
from typing import Any

from onrecord.data.passage import Pairing

MEDIA = {  # the suffixes of audio and video files
    *(".wav", ".flac", ".mp3", ".ogg", ".oga", ".opus", ".m4a", ".aac", ".wma", ".mka", ".sph"),
    *(".mp4", ".m4v", ".mkv", ".webm", ".mov", ".avi", ".wmv", ".flv", ".mpg", ".mpeg", ".ts"),
}


@dataclass(frozen=True, slots=True)
class Repeat:
    """A stretch that another recording also holds, and exports."""

    start: int
    end: int
    original: str


@dataclass(frozen=True, slots=True)
class Recording:
    name: str
    source: str  # the input file
    length: int  # samples
    meta: dict[str, Any] = field(default_factory=dict)
    pairings: tuple[Pairing, ...] = ()
    repeats: tuple[Repeat, ...] = ()
    damage: tuple[str, ...] = ()
    track: int | None = None  # the source's audio track, from 1, unless it is the default
