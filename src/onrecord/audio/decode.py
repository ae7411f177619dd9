"""Any recording as one channel on one timeline: decoded samples, counted from the first."""

from collections.abc import Callable, Iterable, Iterator
from itertools import groupby
from pathlib import Path

import av
import numpy as np
import soundfile

from onrecord.audio.damage import Damage
from onrecord.audio.demux import claimed_seconds, frames
from onrecord.audio.vad import Vad
from onrecord.data.sound import RATE, Sound
from onrecord.errors import BadInput

BLOCK_SECONDS = 4
WILD = 1e6  # a sample beyond this, or one that is not a number, is rubbish

PART = 16_384  # samples for which the wiring is decided, at most
OPPOSED = 0.5  # correlation beyond which two channels are taken to carry one signal
DEAD = 1e-4  # power, relative to the strongest channel, below which a channel is left out
FADE = 512  # samples over which the mix changes


def decode(
    source: Path,
    flac: Path,
    *,
    track: int | None = None,
    progress: Callable[[float], None] | None = None,
) -> Sound:
    """Write `source` to `flac` at 16 kHz and measure it. `progress` gets the seconds just done."""
    damage = Damage()
    vad = Vad()
    with (
        flac.open("wb") as file,
        soundfile.SoundFile(
            file.fileno(), "w", RATE, 1, "PCM_16", format="FLAC", compression_level=0, closefd=False
        ) as copy,
    ):
        for block in _samples(source, RATE, damage, track):
            copy.write(np.rint(block * 32768).clip(-32768, 32767).astype(np.int16))
            vad.add(block)
            if progress:
                progress(len(block) / RATE)
    if not vad.length:
        raise BadInput(source, "it holds no audio that can be decoded")
    speech, levels = vad.finish()
    return Sound(vad.length, speech, levels, damage.sentences(), damage.clock())


def probe(source: Path) -> float | None:
    """The length in seconds that the header claims, which may be wrong."""
    try:
        return claimed_seconds(source)
    except BadInput:
        return None


def original_samples(source: Path, rate: int, track: int | None = None) -> Iterator[np.ndarray]:
    """Float32 blocks of `source` at `rate`, with the timeline and the downmix of `decode`."""
    return _samples(source, rate, Damage(), track)


def _samples(source: Path, rate: int, damage: Damage, track: int | None) -> Iterator[np.ndarray]:
    # A resampler is bound to one kind of frame, and files that were joined have several.
    for (_, _, native), alike in groupby(frames(source, damage, track), _kind):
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


class Downmix:
    """The mean of the live channels, after turning over any that is wired backwards.

    The mix follows the recording, since a cable may be changed during a sitting.
    """

    def __init__(self, channels: int) -> None:
        self.signs = np.ones(channels)
        self.weights: np.ndarray | None = None

    def __call__(self, block: np.ndarray) -> np.ndarray:
        """(samples, channels) to (samples,)."""
        if block.shape[1] == 1:
            return block[:, 0]
        return np.concatenate([*map(self._mix, np.array_split(block, len(block) // PART + 1))])

    def _mix(self, part: np.ndarray) -> np.ndarray:
        earlier, self.weights = self.weights, self._weigh(part)
        mono = part @ self.weights
        if earlier is not None and (earlier != self.weights).any():
            head = part[:FADE]
            mono[:FADE] += head @ (earlier - self.weights) * np.linspace(1, 0, len(head))
        return mono

    def _weigh(self, part: np.ndarray) -> np.ndarray:
        some = part[::7].T.astype(float, order="C")
        some -= some.mean(axis=1, keepdims=True)
        covariance = some @ some.T
        power = covariance.diagonal()
        strongest = power.argmax()
        live = power >= DEAD * power[strongest]
        shared = covariance[strongest]
        clear = np.abs(shared) > OPPOSED * np.sqrt(power * power[strongest])
        signs = np.where(clear, np.sign(shared) * self.signs[strongest], self.signs)
        self.signs = signs * signs[0]
        return (live * self.signs / live.sum()).astype(np.float32)
