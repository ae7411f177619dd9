"""Any recording as one channel on one timeline: decoded samples, counted from the first."""

from collections.abc import Callable, Iterable, Iterator
from itertools import groupby
from pathlib import Path

import av
import numpy as np
import soundfile

from onrecord.audio.activity import Activity
from onrecord.audio.damage import Damage
from onrecord.audio.downmix import Downmix
from onrecord.audio.source import claimed_seconds, frames
from onrecord.data.sound import RATE, Sound
from onrecord.errors import BadInput

BLOCK_SECONDS = 4
WILD = 1e6  # a sample beyond this, or one that is not a number, is rubbish


def decode(source: Path, flac: Path, *, progress: Callable[[float], None] | None = None) -> Sound:
    """Write `source` to `flac` at 16 kHz and measure it. `progress` gets the seconds just done."""
    damage = Damage()
    activity = Activity()
    with (
        flac.open("wb") as file,
        soundfile.SoundFile(
            file.fileno(), "w", RATE, 1, "PCM_16", format="FLAC", compression_level=0, closefd=False
        ) as copy,
    ):
        for block in _samples(source, RATE, damage):
            copy.write(np.rint(block * 32768).clip(-32768, 32767).astype(np.int16))
            activity.add(block)
            if progress:
                progress(len(block) / RATE)
    if not activity.length:
        raise BadInput(source, "it holds no audio that can be decoded")
    speech, levels = activity.finish()
    return Sound(activity.length, speech, levels, damage.sentences())


def probe(source: Path) -> float | None:
    """The length in seconds that the header claims, which may be wrong."""
    try:
        return claimed_seconds(source)
    except BadInput:
        return None


def original_samples(source: Path, rate: int) -> Iterator[np.ndarray]:
    """Float32 blocks of `source` at `rate`, with the timeline and the downmix of `decode`."""
    return _samples(source, rate, Damage())


def _samples(source: Path, rate: int, damage: Damage) -> Iterator[np.ndarray]:
    # A resampler is bound to one kind of frame, and files that were joined have several.
    for (_, _, native), alike in groupby(frames(source, damage), _kind):
        yield from _resample(_mono(alike), native, rate)


def _kind(frame: av.AudioFrame) -> tuple[str, str, int]:
    return frame.format.name, frame.layout.name, frame.sample_rate


def _mono(alike: Iterable[av.AudioFrame]) -> Iterator[np.ndarray]:
    to_float = av.AudioResampler("flt")
    downmix = None
    for block in _gather(alike):
        channels = block.layout.nb_channels
        downmix = downmix or Downmix(channels)
        for floats in to_float.resample(block):
            samples = floats.to_ndarray().reshape(-1, channels)
            if not np.abs(samples).max() < WILD:
                samples = np.where(np.abs(samples) < WILD, samples, 0)
            yield downmix(samples)


def _gather(alike: Iterable[av.AudioFrame]) -> Iterator[av.AudioFrame]:
    """Join a codec's frames of a few milliseconds into blocks that are worth a NumPy call."""
    queue = av.AudioFifo()
    for frame in alike:
        frame.pts = None
        queue.write(frame)
        if queue.samples >= BLOCK_SECONDS * frame.sample_rate and (block := queue.read()):
            yield block
    if block := queue.read():
        yield block


def _resample(blocks: Iterable[np.ndarray], native: int, rate: int) -> Iterator[np.ndarray]:
    resampler = av.AudioResampler("flt", "mono", rate)
    for block in blocks:
        frame = av.AudioFrame.from_ndarray(np.ascontiguousarray(block)[None], "flt", "mono")
        frame.sample_rate = native
        yield from (done.to_ndarray()[0] for done in resampler.resample(frame))
    yield from (done.to_ndarray()[0] for done in resampler.resample(None))
