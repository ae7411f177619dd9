"""How much disk a build takes."""

import shutil
from pathlib import Path

from onrecord.errors import OnrecordError
from onrecord.system.wording import spell_bytes

BYTES_A_SECOND = 24_000  # of new audio: its FLAC copy, frame scores and words
USUAL_BYTE_RATE, LOWEST_BYTE_RATE = 8000, 100  # of an input file


def free(path: Path) -> int:
    return shutil.disk_usage(next(p for p in (path, *path.parents) if p.exists())).free


def require(root: Path, seconds: float) -> None:
    """Refuse a build that cannot fit, before hours are spent on it."""
    if seconds and (needed := seconds * BYTES_A_SECOND) > (left := free(root)):
        raise OnrecordError(
            f"{seconds / 3600:,.1f} hours of new audio need about {spell_bytes(needed)} in {root}, "
            f"where {spell_bytes(left)} is free; make room, or build in another place"
        )


def likely_seconds(audio: Path) -> float:
    """The length that the header claims, if the file's size allows it, or else a guess."""
    from onrecord.audio.decode import probe

    size = audio.stat().st_size if audio.exists() else 0
    return min(probe(audio) or size / USUAL_BYTE_RATE, size / LOWEST_BYTE_RATE)
