"""Audio for exports: clips and whole recordings, from the corpus's copy or from the original."""

import io
import logging
import shutil
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from fractions import Fraction
from pathlib import Path
from uuid import uuid4

import av
import numpy as np
import soundfile

from onrecord.audio.demux import open_audio
from onrecord.data.recording import Recording
from onrecord.data.segment import Segment, edges
from onrecord.data.sound import RATE
from onrecord.errors import BadInput, UsageError
from onrecord.exports.export import Export
from onrecord.system.escaping import file_name
from onrecord.system.threads import thread_map

Codec = Callable[[np.ndarray, int], bytes]  # 16-bit samples and their rate to a file's bytes

BLOCK = 1 << 20  # samples
LONGEST_WAV = (1 << 31) - 1024  # samples; a longer file needs RF64
LENGTH_TOLERANCE = 0.05  # seconds, between two decodings of one file
FADE = 0.01  # seconds

log = logging.getLogger(__name__)

CODECS = {"aac", "alac", "flac", "mp3", "mp3float", "opus"}  # that MP4 holds and players read
PACKET_TOLERANCE = 0.15  # seconds; an encoder's delay and padding are counted in its packets


def audible(export: Export) -> list[str]:
    """The recordings that have audio, for a format that is nothing without it."""
    corpus, recordings = export.corpus, export.recordings
    names = [name for name in recordings if corpus.audio(name)]
    if recordings and not names:
        raise UsageError(
            f"The {export.format} format needs audio, and {corpus.path} was built without any."
        )
    if silent := sorted({*recordings} - {*names}):
        log.warning("Left out, as they have no audio: %s", ", ".join(silent))
    return names


def encoded(
    export: Export, recording: str, segments: Iterable[Segment], codec: Codec
) -> Iterator[tuple[Segment, bytes]]:
    """Each segment with its audio. Cores that have no recording of their own help to encode."""

    def cut(segment: Segment) -> tuple[Segment, np.ndarray]:
        start, end = (round(edge * sound.samplerate) for edge in edges(segment))
        sound.seek(min(start, sound.frames - 1))
        return segment, sound.read(max(end - start, 1), "int16", fill_value=0)

    def encode(clip: tuple[Segment, np.ndarray]) -> tuple[Segment, bytes]:
        return clip[0], codec(clip[1], rate)

    with _opened(export, recording) as sound:
        clips, rate = map(cut, segments), sound.samplerate
        yield from (
            thread_map(encode, clips, export.threads) if export.threads > 1 else map(encode, clips)
        )


def flac(samples: np.ndarray, rate: int) -> bytes:
    buffer = io.BytesIO()
    soundfile.write(buffer, samples, rate, "PCM_16", format="FLAC")
    return buffer.getvalue()


def faded_opus(samples: np.ndarray, rate: int) -> bytes:
    ramp = np.linspace(0, 1, min(round(FADE * rate), len(samples) // 2), endpoint=False)
    faded = samples.astype(np.float32) / 32768
    faded[: len(ramp)] *= ramp
    faded[len(faded) - len(ramp) :] *= ramp[::-1]
    frame = av.AudioFrame.from_ndarray(faded[None], "flt", "mono")
    frame.sample_rate, frame.pts = rate, 0
    buffer = io.BytesIO()
    with av.open(buffer, "w", "ogg", options={"fflags": "+bitexact"}) as container:
        stream = container.add_stream("libopus", rate, {"compression_level": "5"})
        assert isinstance(stream, av.AudioStream)
        stream.cctx.layout, stream.cctx.format, stream.cctx.bit_rate = "mono", "flt", 32_000
        container.mux([*stream.encode(frame), *stream.encode(None)])
    return buffer.getvalue()


def whole(export: Export, recording: str, suffix: str, folder: str = "") -> Path | None:
    """Write a recording as `.flac` or `.wav`, and say where in the export, if it has audio."""
    if not (copy := export.corpus.audio(recording)):
        return None
    relative = Path(folder, file_name(recording) + suffix)
    path = export.out / relative
    path.parent.mkdir(parents=True, exist_ok=True)
    if export.sample_rate:
        _from_original(export, recording, path, export.sample_rate)
    elif suffix == ".flac":
        shutil.copyfile(copy, path)
    else:
        with copy.open("rb") as file, soundfile.SoundFile(file.fileno(), closefd=False) as sound:
            _write(path, sound.blocks(BLOCK, dtype="int16"), RATE, sound.frames)
    return relative


def length(export: Export, recording: str) -> int:
    """How many samples `whole` writes."""
    return round(export.corpus.recordings[recording].length * (export.sample_rate or RATE) / RATE)


@contextmanager
def _opened(export: Export, recording: str) -> Iterator[soundfile.SoundFile]:
    spare = export.scratch / f"{uuid4().hex}.wav"
    if export.sample_rate:
        _from_original(export, recording, spare, export.sample_rate)
    path = spare if export.sample_rate else export.corpus.audio(recording)
    assert path
    with path.open("rb") as file, soundfile.SoundFile(file.fileno(), closefd=False) as sound:
        yield sound
    spare.unlink(missing_ok=True)


def _from_original(export: Export, recording: str, path: Path, rate: int) -> None:
    source, wanted = Path(export.corpus.recordings[recording].source), length(export, recording)
    original = export.corpus.original(recording, rate)

    def blocks() -> Iterator[np.ndarray]:
        count = 0
        for block in original:
            fitting = block[: max(wanted - count, 0)]
            yield np.rint(fitting * 32768).clip(-32768, 32767).astype(np.int16)
            count += len(block)
        if abs(count - wanted) > LENGTH_TOLERANCE * rate:
            raise BadInput(source, "it has changed since the corpus was built; build again")
        yield np.zeros(max(wanted - count, 0), np.int16)

    _write(path, blocks(), rate, wanted)


def _write(path: Path, blocks: Iterable[np.ndarray], rate: int, count: int) -> None:
    kind = "FLAC" if path.suffix == ".flac" else "WAV" if count <= LONGEST_WAV else "RF64"
    with (
        path.open("wb") as file,
        soundfile.SoundFile(
            file.fileno(), "w", rate, 1, "PCM_16", format=kind, closefd=False
        ) as sound,
    ):
        for block in blocks:
            sound.write(block)


def write_m4a(recording: Recording, copy: Path, path: Path) -> None:
    """The original's stream if the corpus's times hold for it, else that of the corpus's copy."""
    if not recording.damage:
        with suppress(BadInput, av.FFmpegError):
            if (
                abs(_remux(Path(recording.source), path) - recording.length / RATE)
                <= PACKET_TOLERANCE
            ):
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
