"""A recording's audio stream in an M4A file, without re-encoding."""

from contextlib import suppress
from fractions import Fraction
from pathlib import Path

import av

from onrecord.audio.demux import open_audio
from onrecord.data.recording import Recording
from onrecord.data.sound import RATE
from onrecord.errors import BadInput

CODECS = {"aac", "alac", "flac", "mp3", "mp3float", "opus"}  # that MP4 holds and players read
TOLERANCE = 0.15  # seconds; an encoder's delay and padding are counted in its packets


def write_m4a(recording: Recording, copy: Path, path: Path) -> None:
    """The original's stream if the corpus's times hold for it, else that of the corpus's copy."""
    if not recording.damage:
        with suppress(BadInput, av.FFmpegError):
            if abs(_remux(Path(recording.source), path) - recording.length / RATE) <= TOLERANCE:
                return
    _remux(copy, path)


def _remux(source: Path, path: Path) -> float:
    """Copy the packets one straight after another, and return how many seconds they hold."""
    with open_audio(source) as (container, stream):
        rate = stream.cctx.sample_rate
        if stream.cctx.name not in CODECS or not stream.time_base or not rate:
            raise BadInput(source, "its audio does not go into an M4A file")
        options = {"fflags": "+bitexact", "strict": "experimental", "movie_timescale": str(rate)}
        with path.open("wb") as file, av.open(file, "w", "mp4", options=options) as output:
            target = output.add_stream_from_template(stream)
            target.time_base = Fraction(1, rate)
            now = None
            for packet in container.demux(stream):
                if not packet.size:
                    continue
                if now is None:
                    now = -_skipped(packet)
                count = round((packet.duration or 0) * stream.time_base * rate)
                packet.stream, packet.time_base = target, Fraction(1, rate)
                packet.pts = packet.dts = now
                packet.duration = count
                output.mux(packet)
                now += count
    return (now or 0) / rate


def _skipped(packet: av.Packet) -> int:
    """The samples of encoder delay, which a decoder drops from the start."""
    if not packet.has_sidedata("skip_samples"):
        return 0
    return int.from_bytes(bytes(packet.get_sidedata("skip_samples"))[:4], "little")
