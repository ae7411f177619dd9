"""The clips of a training set, and the fields that go with each."""

from collections.abc import Iterator
from functools import partial
from typing import Any

from onrecord.data.segment import Segment
from onrecord.exports import sound
from onrecord.exports.job import Job
from onrecord.exports.words import edges, located


def clips(job: Job) -> Iterator[tuple[Segment, bytes]]:
    return job.stream(_clips, sound.audible(job))


def in_recordings(job: Job, suffix: str) -> Iterator[Segment]:
    """The clips uncut: each recording that has one is written whole, in `audio/`."""
    return job.stream(partial(_in_recording, suffix), sound.audible(job))


def duration(segment: Segment) -> float:
    start, end = edges(segment)
    return round(end - start, 7)


def fields(job: Job, segment: Segment) -> dict[str, Any]:
    """All but the audio and the metadata. Words are placed in the clip and in `written`."""
    start, end = edges(segment)
    words = [
        {
            "text": word.text,
            "spoken": word.spoken,
            "char_start": char_start,
            "char_end": char_end,
            "start": None if word.start is None else round(word.start - start, 4),
            "end": None if word.end is None else round(word.end - start, 4),
            "score": word.score,
            "verdict": word.verdict,
        }
        for word, char_start, char_end in located(segment)
    ]
    return {
        "id": segment.id,
        "text": job.label(segment),
        "written": segment.text,
        "spoken": segment.spoken,
        "speaker": segment.speaker,
        "recording": segment.recording,
        "transcript": segment.transcript,
        "speech": segment.speech,
        "start": start,
        "end": end,
        "duration": duration(segment),
        "asr": segment.asr,
        "cer": segment.cer,
        "score": segment.score,
        "kept": segment.kept,
        "reason": segment.reason,
        "voice_matches": segment.voice_matches,
        "words": words,
    }


def _clips(job: Job, recording: str) -> Iterator[tuple[Segment, bytes]]:
    return sound.encoded(job, recording, job.labelled(recording), sound.flac)


def _in_recording(suffix: str, job: Job, recording: str) -> Iterator[Segment]:
    for index, segment in enumerate(job.labelled(recording)):
        if not index:
            sound.whole(job, recording, suffix, "audio")
        yield segment
