"""Who speaks when in a recording."""

from dataclasses import dataclass


@dataclass(frozen=True, slots=True)
class Turn:
    start: int
    end: int
    voice: str  # a person's name, or an anonymous label
    named: bool


@dataclass(frozen=True, slots=True)
class NameCheck:
    """Whether a speech sounds like the person whom the record names."""

    transcript: str
    speech: int
    matches: bool
    likelier: str | None = None


@dataclass(frozen=True, slots=True)
class MissedHeading:
    """Part of a speech in another voice, after words that nobody spoke."""

    transcript: str
    speech: int
    start: int
    end: int


@dataclass(frozen=True, slots=True)
class Voices:
    turns: tuple[Turn, ...] = ()  # in order of time, never overlapping
    checks: tuple[NameCheck, ...] = ()  # none for a speech that cannot be judged
    missed: tuple[MissedHeading, ...] = ()
