"""What decoding lost, as sentences for the user, with faults that FFmpeg passes over in silence."""

import re
from dataclasses import dataclass, field
from enum import Enum
from pathlib import Path

from onrecord.data.sound import Clock

OGG_PAGE = 65_307  # bytes, at most
UNKNOWN = 0x7FFF_0000  # from here on, a size is what recorders write while they do not know it
CHUNKS = 100  # looked through for a WAV file's samples
SLACK = 4096  # bytes of padding or tags that may trail a file
XING = re.compile(rb"(?s)(?:Xing|Info)\0\0\0[\x03\x07\x0b\x0f].{4}(.{4})")  # flags, frames, bytes
FORMAT = slice(8, 36)  # the bytes of a WAV file that give its rate, channels and sample type

LISTED = 5  # places that are named, of each kind
SAME_PLACE = 1.0  # seconds within which faults count as one
GAP = 0.1  # seconds; timestamps that are out by less are only jitter
SKIPS = "The timestamps skip"


class Surplus(Enum):
    SAMPLES = "The audio goes on past the end that the header gives, and was all read."
    OTHER_FILE = "A WAV file of another format is appended to this one, and was not read."


def is_cut_short(source: Path, format_name: str) -> bool:
    size = source.stat().st_size
    if format_name == "wav" and (samples := _wav_samples(source)):
        start, declared = samples
        return size - start < declared < UNKNOWN
    if format_name == "mp3":
        return size + SLACK < _mp3_size(source)
    return format_name == "ogg" and not _ogg_is_closed(source)


def surplus(source: Path) -> Surplus | None:
    """What follows the stated end of a WAV file's samples, if it is more than tags."""
    if not (samples := _wav_samples(source)):
        return None
    start, declared = samples
    end = start + declared + declared % 2
    rest = source.stat().st_size - end
    with source.open("rb") as file:
        first = file.read(FORMAT.stop)
        file.seek(end)
        next_ = file.read(FORMAT.stop)
    name, size = next_[:4], int.from_bytes(next_[4:8], "little")
    if name == b"RIFF":
        return Surplus.SAMPLES if next_[FORMAT] == first[FORMAT] else Surplus.OTHER_FILE
    is_chunk = name.replace(b" ", b"").replace(b"_", b"").isalnum() and size <= rest
    return None if rest <= SLACK or is_chunk or name.startswith(b"ID3") else Surplus.SAMPLES


def _mp3_size(source: Path) -> int:
    """The bytes that the encoder says it wrote, or 0."""
    with source.open("rb") as file:
        head = file.read(10)
        tag = sum(byte << 7 * place for place, byte in enumerate(head[:5:-1]))
        file.seek(10 + tag if head.startswith(b"ID3") else 0)
        found = XING.search(file.read(64))
    return int.from_bytes(found[1], "big") if found else 0


def _ogg_is_closed(source: Path) -> bool:
    with source.open("rb") as file:
        file.seek(max(source.stat().st_size - OGG_PAGE, 0))
        tail = file.read()
    page = tail[tail.rfind(b"OggS\0") :]
    if len(page) < 27:
        return False
    is_last, table_end = bool(page[5] & 4), 27 + page[26]
    return is_last and len(page) >= table_end + sum(page[27:table_end])


def _wav_samples(source: Path) -> tuple[int, int] | None:
    """Where the samples start and how many bytes the header gives them."""
    with source.open("rb") as file:
        head = file.read(12)
        if head[:4] + head[8:] != b"RIFFWAVE":
            return None
        for _ in range(CHUNKS):
            name, size = file.read(4), int.from_bytes(file.read(4), "little")
            if name == b"data":
                return file.tell(), size
            file.seek(size + size % 2, 1)
    return None


@dataclass
class Damage:
    """Times are seconds on the decoded timeline."""

    length: float = 0
    claimed: float = 0  # by the header
    leeway: float = 1  # by which a sound header may be out
    cut_short: bool = False
    surplus: Surplus | None = None
    unreadable: list[float] = field(default_factory=list)
    gaps: list[float] = field(default_factory=list)
    missing: float = 0
    shifts: list[tuple[float, float]] = field(default_factory=list)
    _ahead: float = 0  # how far a player's clock is ahead of the decoded timeline

    def note_unreadable(self) -> None:
        if not self.unreadable or self.length - self.unreadable[-1] > SAME_PLACE:
            self.unreadable.append(self.length)

    def note_step(self, seconds: float) -> None:
        """The next frame's timestamp is so much later than the last frame's end.

        Steps too small to be gaps add up all the same. One far backwards starts a joined file,
        which a player goes straight on to.
        """
        if seconds > GAP and self.length:
            self.gaps.append(self.length)
            self.missing += seconds
        if seconds >= -GAP:
            self._ahead += seconds
        if abs(self._ahead - (self.shifts[-1][1] if self.shifts else 0)) > GAP:
            self.shifts.append((round(self.length, 3), round(self._ahead, 3)))

    def clock(self) -> Clock:
        return Clock(tuple(self.shifts))

    def sentences(self) -> tuple[str, ...]:
        said = []
        if self.unreadable:
            said.append(f"Data that could not be decoded was skipped at {_at(self.unreadable)}.")
        if self.gaps:
            said.append(
                f"{SKIPS} {self.missing:.1f} s at {_at(self.gaps)}. "
                "Times count only the audio that is there."
            )
        if self.cut_short:
            said.append(f"The file is cut short at {_clock(self.length)}.")
        elif self.length + self.missing + self.leeway < self.claimed:
            said.append(
                f"The audio lasts {_clock(self.length)}, {self.claimed - self.length:.1f} s less "
                "than the header implies: the file is incomplete, or its header is wrong."
            )
        if self.surplus:
            said.append(self.surplus.value)
        return tuple(said)


def _at(times: list[float]) -> str:
    more = f" and {len(times) - LISTED} more" if len(times) > LISTED else ""
    return ", ".join(map(_clock, times[:LISTED])) + more


def _clock(seconds: float) -> str:
    minutes, second = divmod(round(seconds), 60)
    return f"{minutes // 60}:{minutes % 60:02}:{second:02}"
