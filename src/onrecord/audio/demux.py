"""Demuxing: the audio frames of any file that FFmpeg reads."""

import math
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

import av
from av.container import InputContainer
from av.stream import Discard, Disposition

from onrecord.audio.damage import GAP, Damage, Surplus, is_cut_short, surplus
from onrecord.data.sound import MAX_HOURS, Clock
from onrecord.errors import BadInput

# FLAC counts its samples. The length of raw AAC, and often of MP3, is a guess from the bit rate.
LEEWAY = {"flac": 0.01, "aac": math.inf, "mp3": math.inf}
TAGS = (b"ID3", b"TAG", b"APETAGEX")  # found inside MP3 files that were joined
RETRIES = 1000  # failures in a row to read a packet, after which the rest is given up


def frames(source: Path, damage: Damage, track: int | None = None) -> Iterator[av.AudioFrame]:
    """Every frame that can be decoded, in the file's order. What cannot is noted in `damage`."""
    _check_length(source)
    with open_audio(source, track) as (container, stream):
        damage.claimed = _claimed(container, stream) or 0
        kind = container.format.name
        damage.leeway = LEEWAY.get(kind, damage.leeway)
        damage.cut_short, damage.surplus = is_cut_short(source, kind), surplus(source)
        tick = float(stream.time_base or 0)
        expected: float | None = (container.start_time or 0) / av.time_base
        for packet in _packets(container, stream, damage):
            try:
                decoded = stream.decode(packet)
            except av.FFmpegError:
                if not bytes(packet or b"").startswith(TAGS):
                    damage.note_unreadable()
                continue
            for frame in decoded:
                seconds = frame.samples / frame.sample_rate
                at = None if frame.pts is None else frame.pts * tick
                if at is not None and expected is not None:
                    damage.note_step(at - expected)
                expected = None if at is None else at + seconds
                damage.length += seconds
                if damage.length > MAX_HOURS * 3600:
                    raise _too_long(source)
                yield frame


def measure_clock(source: Path, seconds: float) -> Clock | None:
    """The clock of a file that once gave so much audio, or None if it no longer does."""
    with open_audio(source) as (container, _):
        if abs((container.duration or 0) / av.time_base - seconds) <= GAP:
            return Clock()  # it plays for as long as its audio lasts
    damage = Damage()
    for _ in frames(source, damage):
        pass
    return damage.clock() if abs(damage.length - seconds) <= GAP else None


def claimed_seconds(source: Path) -> float | None:
    with open_audio(source) as (container, stream):
        return _claimed(container, stream)


def track_tags(source: Path) -> list[tuple[int, str]]:
    """The number, from 1, and the language tag of each usable audio track; the default first."""
    with open_audio(source) as (container, default):
        tracks = sorted(enumerate(container.streams.audio, 1), key=lambda t: t[1] is not default)
        return [(n, each.language or "") for n, each in tracks if each.cctx and each.cctx.rate]


@contextmanager
def open_audio(
    source: Path, track: int | None = None
) -> Iterator[tuple[InputContainer, av.AudioStream]]:
    """FFmpeg is handed the file's bytes, and may open no file or address that they name."""
    with ExitStack() as stack:
        try:
            file = stack.enter_context(source.open("rb"))
            if not file.peek(1):
                raise BadInput(source, "the file is empty")
            options = {"protocol_whitelist": "none"}
            if surplus(source) is Surplus.SAMPLES:
                options["ignore_length"] = "1"
            container = av.open(file, "r", container_options=options)
        except av.FFmpegError as error:
            cause = "not audio or video, or too damaged or incomplete to open"
            raise BadInput(source, cause) from error
        except OSError as error:
            raise BadInput(source, error.strerror or str(error)) from error
        stack.enter_context(container)
        if not container.streams.audio:
            raise BadInput(source, "it has no audio stream")
        known = [stream for stream in container.streams.audio if stream.cctx]
        if not known:
            raise BadInput(source, "FFmpeg has no decoder for its audio")
        chosen = max(known, key=lambda s: (s.cctx.rate > 0, Disposition.default in s.disposition))
        if track is not None:
            if track > len(container.streams.audio):
                raise BadInput(source, f"it has no audio track {track}")
            chosen = container.streams.audio[track - 1]
        for stream in container.streams:
            if stream is not chosen:
                stream.discard = Discard.all
        yield container, chosen


def _packets(
    container: InputContainer, stream: av.AudioStream, damage: Damage
) -> Iterator[av.Packet | None]:
    """The stream's packets, then None, which empties the decoder."""
    failures = 0
    while failures < RETRIES:
        try:
            for packet in container.demux(stream):
                if not packet.size and packet.dts is None:
                    break
                if packet.is_corrupt and container.format.name != "wav":  # there, merely short
                    damage.note_unreadable()
                if packet.size:
                    failures = 0
                    yield packet
            break
        except av.FFmpegError:
            damage.note_unreadable()
            failures += 1
    yield None


def _claimed(container: InputContainer, stream: av.AudioStream) -> float | None:
    if stream.duration and stream.time_base:
        return float(stream.duration * stream.time_base)
    return container.duration / av.time_base if container.duration else None


def _check_length(source: Path) -> None:
    """Refuse without decoding, but only if the packets bear out the header."""
    limit = MAX_HOURS * 3600
    with open_audio(source) as (container, stream):
        if not stream.time_base or (_claimed(container, stream) or 0) <= limit:
            return
        ticks = int(limit / stream.time_base)
        for packet in filter(None, _packets(container, stream, Damage())):
            ticks -= packet.duration or 0
            if ticks < 0:
                raise _too_long(source)


def _too_long(source: Path) -> BadInput:
    return BadInput(source, f"it is longer than the limit of {MAX_HOURS} hours")
