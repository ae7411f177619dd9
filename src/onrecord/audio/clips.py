"""Exact slices of a decoded recording."""

from pathlib import Path

import numpy as np
import soundfile


def read_samples(flac: Path, start: int, end: int) -> np.ndarray:
    """Samples `start` to `end` as float32. Whatever lies outside the recording is silence."""
    samples = np.zeros(max(end - start, 0), np.float32)
    with flac.open("rb") as file, soundfile.SoundFile(file.fileno(), closefd=False) as sound:
        first, last = max(start, 0), min(end, sound.frames)
        if first < last:
            sound.seek(first)
            sound.read(out=samples[first - start : last - start])
    return samples
