"""A recording's speech with the silence spliced out, and the windows that a model hears it in."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from onrecord.audio.clips import read_samples
from onrecord.audio.vad import gate
from onrecord.data.sound import LEVEL_HOP, RATE, Audio


@dataclass(frozen=True, slots=True)
class Window:
    """Frames of voiced audio. The model hears from `start`; `first` to `last` are kept."""

    start: int
    first: int
    last: int

    @property
    def kept(self) -> slice:
        return slice(self.first - self.start, self.last - self.start)


@dataclass(frozen=True)
class VoicedAudio:
    flac: Path
    hop: int  # samples a frame
    positions: np.ndarray  # where each frame starts in the recording
    levels: np.ndarray  # its loudness
    seconds: float  # of the whole recording

    @classmethod
    def of(cls, audio: Audio, hop: int, level_floor: float | None) -> "VoicedAudio":
        sound = audio.sound
        voiced = np.zeros(sound.length // hop, bool)
        for start, end in gate(sound, level_floor):
            voiced[start // hop : -(-end // hop)] = True
        positions = np.flatnonzero(voiced) * hop
        levels = sound.levels[np.minimum(positions // LEVEL_HOP, len(sound.levels) - 1)]
        return cls(audio.flac, hop, positions, levels, sound.length / RATE)

    def read(self, start: int, end: int) -> np.ndarray:
        positions = self.positions[start:end]
        runs = np.split(positions, np.flatnonzero(np.diff(positions) != self.hop) + 1)
        return np.concatenate([read_samples(self.flac, r[0], r[-1] + self.hop) for r in runs])

    def part(self, window: Window) -> "VoicedAudio":
        kept = slice(window.first, window.last)
        positions, levels = self.positions[kept].copy(), self.levels[kept].copy()
        return VoicedAudio(self.flac, self.hop, positions, levels, self.share(window))

    def share(self, window: Window) -> float:
        """The seconds of the recording that a window stands for, silence included."""
        return self.seconds * (window.last - window.first) / len(self.positions)

    def windows(self, size: int, *, slack: int, margin: int = 0) -> list[Window]:
        """Cover the audio, with each seam at the quietest place in the last `slack` frames.

        The model hears `margin` frames or more on both sides of a seam.
        """
        windows, first, total = [], 0, len(self.positions)
        while first < total:
            start = max(first - margin, 0)
            last = total
            if start + size < total:
                last = self._quietest(start + size - margin - slack, slack)
            elif margin:
                start = max(total - size, 0)  # real context is better than padding
            windows.append(Window(start, first, last))
            first = last
        return windows

    def halves(self, window: Window) -> list[Window]:
        """Part a window at the quietest place in its middle third."""
        third = (window.last - window.first) // 3
        seam = self._quietest(window.first + third, third)
        return [Window(window.first, window.first, seam), Window(seam, seam, window.last)]

    def _quietest(self, first: int, frames: int) -> int:
        loudness = np.convolve(self.levels[first : first + frames], np.ones(7), "valid")
        return first + 3 + int(loudness.argmin())


def padded(samples: np.ndarray, length: int) -> np.ndarray:
    return np.pad(samples, (0, length - len(samples)))
