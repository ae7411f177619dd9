"""Recordings made for tests."""

import av
import numpy as np

from onrecord.audio.clips import read_samples
from onrecord.audio.decode import decode

CODECS = {
    "wav": "pcm_s16le",
    "flac": "flac",
    "mp3": "libmp3lame",
    "m4a": "aac",
    "aac": "aac",
    "opus": "libopus",
    "webm": "libopus",
    "mka": "flac",
    "ts": "mp2",
}


def sweep(seconds, rate):
    """A rising tone, in which no two moments look alike."""
    t = np.arange(round(seconds * rate)) / rate
    return 0.3 * np.sin(2 * np.pi * (200 * t + 1500 * t**2 / seconds))


def write(path, samples, rate, *, gap=0, options=None, **tags):
    """Encode (samples,) or (samples, channels), skipping `gap` seconds of timestamps halfway."""
    samples = np.asarray(samples, np.float32).reshape(len(samples), -1)
    layout = {1: "mono", 2: "stereo", 6: "5.1", 8: "7.1"}[samples.shape[1]]
    with av.open(str(path), "w", options=options or {}) as container:
        container.metadata.update(tags)
        stream = container.add_stream(CODECS[path.suffix[1:]], rate, layout=layout)
        frame = av.AudioFrame.from_ndarray(samples.reshape(1, -1), "flt", layout)
        frame.sample_rate, frame.pts = rate, 0
        packets = [*stream.encode(frame), *stream.encode(None)]
        for packet in packets[len(packets) // 2 :]:
            packet.pts = packet.dts = packet.pts + round(gap / packet.time_base)
        container.mux(packets)
    return path


def decoded(source):
    flac = source.with_name("copy.flac")
    sound = decode(source, flac)
    return sound, read_samples(flac, 0, sound.length)
