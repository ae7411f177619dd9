"""What decoding lost, as sentences for the user."""

from dataclasses import dataclass, field

from onrecord.audio.headers import Surplus

LISTED = 5  # places that are named, of each kind
SAME_PLACE = 1.0  # seconds within which faults count as one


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

    def note_unreadable(self) -> None:
        if not self.unreadable or self.length - self.unreadable[-1] > SAME_PLACE:
            self.unreadable.append(self.length)

    def note_gap(self, seconds: float) -> None:
        self.gaps.append(self.length)
        self.missing += seconds

    def sentences(self) -> tuple[str, ...]:
        said = []
        if self.unreadable:
            said.append(f"Data that could not be decoded was skipped at {_at(self.unreadable)}.")
        if self.gaps:
            said.append(
                f"The timestamps skip {self.missing:.1f} s at {_at(self.gaps)}. "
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
