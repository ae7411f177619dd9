"""A FLAC file for each clip, listed in a manifest: ours, or NeMo's."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

from onrecord.data.segment import Segment
from onrecord.exports.cards import Tally, write_card
from onrecord.exports.clips import clips, fields
from onrecord.exports.job import Job
from onrecord.exports.manifests import Manifests
from onrecord.system.escaping import file_name


def flac(job: Job) -> None:
    def line(segment: Segment, path: str) -> dict[str, Any]:
        return {"file_name": path, **fields(job, segment), "meta": segment.meta}

    _write(job, "metadata.jsonl", line)


def nemo(job: Job) -> None:
    def line(segment: Segment, path: str) -> dict[str, Any]:
        own = fields(job, segment)
        del own["words"]
        language = segment.meta.get("language")
        return {"audio_filepath": path, **own, "lang": language, "meta": segment.meta}

    _write(job, "manifest.jsonl", line)


def save(path: Path, audio: bytes) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(audio)


def _write(job: Job, name: str, line: Callable[[Segment, str], dict[str, Any]]) -> None:
    tally = Tally(job)
    with Manifests(job, name) as manifests:
        for segment, audio in clips(job):
            path = f"clips/{file_name(segment.recording or '')}/{segment.id}.flac"
            save(job.out / path, audio)
            manifests.add(tally.add(segment), line(segment, path))
    write_card(tally)
