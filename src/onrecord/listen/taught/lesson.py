"""What teaching leaves behind."""

from dataclasses import dataclass, field
from pathlib import Path

import msgspec

LESSON = "lesson.json"
HEADS = "heads.safetensors"


@dataclass(frozen=True, slots=True)
class Lesson:
    taught: bool
    complete: bool  # whether there was as much audio as teaching can use
    summary: str
    digest: str = ""
    encoder: str = ""
    heads: int = 0
    alphabet: tuple[str, ...] = ()
    # For each recording taught from: (start, end, the head that never trained on that stretch).
    held_out: dict[str, list[tuple[int, int, int]]] = field(default_factory=dict)
    whisper_is_better: bool = False  # then it takes a second look at doubtful clips


def save(folder: Path, lesson: Lesson) -> None:
    (folder / LESSON).write_bytes(msgspec.json.encode(lesson))


def load(folder: Path) -> Lesson:
    return msgspec.json.decode((folder / LESSON).read_bytes(), type=Lesson)
