"""An official record, as a reader found it."""

from dataclasses import dataclass, field
from typing import Any


@dataclass(frozen=True, slots=True)
class Note:
    """Something printed but not said, such as applause or a heading."""

    at: int  # offset into the speech's text
    kind: str
    text: str


@dataclass(frozen=True, slots=True)
class Tag:
    """The linguistic annotation of `text[start:end]`."""

    start: int
    end: int
    lemma: str
    pos: str = ""
    feats: str = ""


@dataclass(frozen=True, slots=True)
class Speech:
    id: str
    speaker: str | None
    text: str
    meta: dict[str, Any] = field(default_factory=dict)
    notes: tuple[Note, ...] = ()
    sentences: tuple[tuple[int, int], ...] = ()  # only where the record marks them itself
    tags: tuple[Tag, ...] = ()
    # Where a cue or a wrapped line begins inside a paragraph. It is layout, not content.
    line_starts: tuple[int, ...] = field(default=(), compare=False)


@dataclass(frozen=True, slots=True)
class Transcript:
    name: str
    speeches: tuple[Speech, ...]
    meta: dict[str, Any] = field(default_factory=dict)  # `date` is ISO 8601
