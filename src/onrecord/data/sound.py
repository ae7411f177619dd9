"""What is known of a recording before any word is heard."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

MAX_HOURS = 100  # of a recording
RATE = 16_000  # samples a second
LEVEL_HOP = 160  # samples between loudness readings


@dataclass(frozen=True, slots=True)
class Sound:
    length: int  # samples
    speech: np.ndarray  # (n, 2) starts and ends of voice activity, in order, apart
    levels: np.ndarray  # int8 dB RMS below full scale, one for each LEVEL_HOP
    damage: tuple[str, ...] = ()  # what decoding lost or mended, as sentences


@dataclass(frozen=True, slots=True)
class Audio:
    """A decoded recording, ready to be listened to."""

    flac: Path
    sound: Sound
    key: str  # a digest of the input's content
