"""Every export format. A writer is imported only when it is used."""

from dataclasses import dataclass


@dataclass(frozen=True, slots=True)
class Format:
    writer: str  # "module:function", called with a `Job`
    summary: str
    options: tuple[str, ...] = ()  # those of `export` that it takes
    file: bool = False  # one file, not a folder
    opening: bytes | None = None  # a pattern that its file starts with, and no other tool's


_CUT = ("unit", "filters", "all")

FORMATS = {
    "jsonl": Format(
        "jsonl:write",
        "every field, a segment a line",
        _CUT,
        file=True,
        opening=rb'\{"id":"[^"]*","recording":.*,"voice_matches":\w+,"words":\[',
    ),
}
