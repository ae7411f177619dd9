"""Lhotse manifests over whole recordings."""

from itertools import groupby
from typing import Any

from onrecord.data.facts import gender
from onrecord.data.segment import Segment
from onrecord.data.sound import RATE
from onrecord.exports import sound
from onrecord.exports.cards import Tally, write_card
from onrecord.exports.clips import duration, fields, in_recordings
from onrecord.exports.job import Job
from onrecord.exports.manifests import Manifests
from onrecord.exports.words import tokens
from onrecord.system.escaping import file_name

CUSTOM = (
    *("written", "spoken", "transcript", "speech", "asr", "cer", "score", "kept", "reason"),
    "voice_matches",
)


def write(job: Job) -> None:
    tally = Tally(job)
    segments = in_recordings(job, ".flac")
    with (
        Manifests(job, "recordings.jsonl.gz") as recordings,
        Manifests(job, "supervisions.jsonl.gz") as supervisions,
    ):
        for name, own in groupby(segments, lambda segment: segment.recording or ""):
            splits = set()
            for segment in own:
                splits.add(split := tally.add(segment))
                supervisions.add(split, _supervision(job, segment))
            for split in splits:
                recordings.add(split, _recording(job, name))
    write_card(tally)


def _recording(job: Job, name: str) -> dict[str, Any]:
    rate, samples = job.sample_rate or RATE, sound.length(job, name)
    path = job.path / "audio" / f"{file_name(name)}.flac"
    return {
        "id": file_name(name),
        "sources": [{"type": "file", "channels": [0], "source": str(path)}],
        "sampling_rate": rate,
        "num_samples": samples,
        "duration": samples / rate,
        "channel_ids": [0],
    }


def _supervision(job: Job, segment: Segment) -> dict[str, Any]:
    own = fields(job, segment)
    words = [
        [token, round(start, 4), round(end - start, 4), score]
        for token, start, end, score in tokens(segment, job.text)
    ]
    return {
        "id": segment.id,
        "recording_id": file_name(segment.recording or ""),
        "start": segment.start,
        "duration": duration(segment),
        "channel": 0,
        "text": own["text"],
        "language": segment.meta.get("language"),
        "speaker": segment.speaker,
        "gender": gender(segment.meta),
        "custom": {name: own[name] for name in CUSTOM} | {"meta": segment.meta},
        "alignment": {"word": words},
    }
