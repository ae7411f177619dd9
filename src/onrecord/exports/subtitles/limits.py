"""What a cue may be like. The defaults are those of broadcast practice."""

from collections.abc import Mapping
from typing import Annotated, Any, Self

import msgspec
from msgspec import Meta

from onrecord.errors import UsageError


class Limits(msgspec.Struct, frozen=True):
    """Characters are counted as they are wide: a Chinese one as two, a combining mark as none."""

    line_length: Annotated[int, Meta(ge=8, le=200)] = 42
    lines: Annotated[int, Meta(ge=1, le=4)] = 2
    min_duration: Annotated[float, Meta(ge=0, le=60)] = 1.0  # seconds
    max_duration: Annotated[float, Meta(ge=0.5, le=3600)] = 7.0
    reading_speed: Annotated[float, Meta(ge=1)] = 20.0  # characters a second
    names: bool = True  # show the name at a change of speaker

    @classmethod
    def from_changes(cls, changes: Mapping[str, Any]) -> Self:
        for name in changes.keys() - cls.__struct_fields__:
            known = ", ".join(cls.__struct_fields__)
            raise UsageError(f"A cue has no setting {name!r}. There are {known}.")
        try:
            limits = msgspec.convert(changes, cls)
        except msgspec.ValidationError as error:
            raise UsageError(f"A cue's setting is wrong: {error}") from error
        if limits.min_duration > limits.max_duration:
            raise UsageError("A cue's min_duration is more than its max_duration.")
        return limits
