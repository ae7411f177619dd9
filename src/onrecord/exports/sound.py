"""Audio for exports: clips and whole recordings, from the corpus's copy or from the original."""

import io
import logging
import shutil
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path
from uuid import uuid4

import numpy as np
import soundfile

from onrecord.data.segment import Segment
from onrecord.data.sound import RATE
from onrecord.errors import BadInput, UsageError
from onrecord.exports.job import Job
from onrecord.exports.words import edges
from onrecord.system.escaping import file_name

Codec = Callable[[np.ndarray, int], bytes]  # 16-bit samples and their rate to a file's bytes

BLOCK = 1 << 20  # samples
LONGEST_WAV = (1 << 31) - 1024  # samples; a longer file needs RF64
LENGTH_TOLERANCE = 0.05  # seconds, between two decodings of one file
FADE = 0.01  # seconds

log = logging.getLogger(__name__)


def audible(job: Job) -> list[str]:
    """The recordings that have audio, for a format that is nothing without it."""
    recordings = job.corpus.recordings
    names = [name for name in recordings if job.corpus.audio(name)]
    if recordings and not names:
        raise UsageError(
            f"The {job.format} format needs audio, and {job.corpus.path} was built without any."
        )
    if silent := sorted(recordings.keys() - names):
        log.warning("Left out, as they have no audio: %s", ", ".join(silent))
    return names


def encoded(
    job: Job, recording: str, segments: Iterable[Segment], codec: Codec
) -> Iterator[tuple[Segment, bytes]]:
    """Each segment with its audio. Cores that have no recording of their own help to encode."""
    threads = job.threads
    waiting: deque[tuple[Segment, Future[bytes]]] = deque()
    with _opened(job, recording) as sound, ThreadPoolExecutor(threads) as pool:
        for segment in segments:
            start, end = (round(edge * sound.samplerate) for edge in edges(segment))
            sound.seek(min(start, sound.frames - 1))
            samples = sound.read(max(end - start, 1), "int16", fill_value=0)
            if threads == 1:
                yield segment, codec(samples, sound.samplerate)
                continue
            waiting.append((segment, pool.submit(codec, samples, sound.samplerate)))
            if len(waiting) > 2 * threads:
                done, audio = waiting.popleft()
                yield done, audio.result()
        yield from ((done, audio.result()) for done, audio in waiting)


def flac(samples: np.ndarray, rate: int) -> bytes:
    buffer = io.BytesIO()
    soundfile.write(buffer, samples, rate, "PCM_16", format="FLAC")
    return buffer.getvalue()


def faded_opus(samples: np.ndarray, rate: int) -> bytes:
    import av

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


def whole(job: Job, recording: str, suffix: str, folder: str = "") -> Path | None:
    """Write a recording as `.flac` or `.wav`, and say where in the export, if it has audio."""
    if not (copy := job.corpus.audio(recording)):
        return None
    relative = Path(folder, file_name(recording) + suffix)
    path = job.out / relative
    path.parent.mkdir(parents=True, exist_ok=True)
    if job.sample_rate:
        _from_original(job, recording, path, job.sample_rate)
    elif suffix == ".flac":
        shutil.copyfile(copy, path)
    else:
        with copy.open("rb") as file, soundfile.SoundFile(file.fileno(), closefd=False) as sound:
            _write(path, sound.blocks(BLOCK, dtype="int16"), RATE, sound.frames)
    return relative


def length(job: Job, recording: str) -> int:
    """How many samples `whole` writes."""
    return round(job.corpus.recordings[recording].length * (job.sample_rate or RATE) / RATE)


@contextmanager
def _opened(job: Job, recording: str) -> Iterator[soundfile.SoundFile]:
    spare = job.scratch / f"{uuid4().hex}.wav"
    if job.sample_rate:
        _from_original(job, recording, spare, job.sample_rate)
    path = spare if job.sample_rate else job.corpus.audio(recording)
    assert path
    with path.open("rb") as file, soundfile.SoundFile(file.fileno(), closefd=False) as sound:
        yield sound
    spare.unlink(missing_ok=True)


def _from_original(job: Job, recording: str, path: Path, rate: int) -> None:
    from onrecord.audio.decode import original_samples

    source, wanted = Path(job.corpus.recordings[recording].source), length(job, recording)
    if not source.is_file():
        raise BadInput(source, "the original is gone, and another sample rate is cut from it")

    def blocks() -> Iterator[np.ndarray]:
        count = 0
        for block in original_samples(source, rate):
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
