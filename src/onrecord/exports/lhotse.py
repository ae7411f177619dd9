"""Lhotse manifests over whole recordings."""

from itertools import groupby
from typing import Any

from onrecord.data.facts import gender
from onrecord.data.segment import Segment, tokens
from onrecord.data.sound import RATE
from onrecord.exports import sound
from onrecord.exports.cards import Tally, write_card
from onrecord.exports.clips import Manifests, fields, in_recordings
from onrecord.exports.export import Export
from onrecord.system.escaping import file_name

CUSTOM = (
    *("written", "spoken", "transcript", "speech", "asr", "cer", "score", "kept", "reason"),
    *("voice_matches", "said_text", "record_text", "person"),
)


def write(export: Export) -> None:
    tally = Tally(export)
    segments = in_recordings(export, ".flac")
    with (
        Manifests(export, "recordings.jsonl.gz") as recordings,
        Manifests(export, "supervisions.jsonl.gz") as supervisions,
    ):
        for name, own in groupby(segments, lambda segment: segment.recording or ""):
            splits = set()
            for segment in own:
                splits.add(split := tally.add(segment))
                supervisions.add(split, _supervision(export, segment))
            for split in splits:
                recordings.add(split, _recording(export, name))
    write_card(tally)


def _recording(export: Export, name: str) -> dict[str, Any]:
    rate, samples = export.sample_rate or RATE, sound.length(export, name)
    path = export.path / "audio" / f"{file_name(name)}.flac"
    return {
        "id": file_name(name),
        "sources": [{"type": "file", "channels": [0], "source": str(path)}],
        "sampling_rate": rate,
        "num_samples": samples,
        "duration": samples / rate,
        "channel_ids": [0],
    }


def _supervision(export: Export, segment: Segment) -> dict[str, Any]:
    own = fields(export, segment)
    words = [
        [token, round(start, 4), round(end - start, 4), score]
        for token, start, end, score in tokens(segment, export.text)
    ]
    return {
        "id": segment.id,
        "recording_id": file_name(segment.recording or ""),
        "start": segment.start,
        "duration": segment.duration,
        "channel": 0,
        "text": own["text"],
        "language": segment.meta.get("language"),
        "speaker": segment.speaker,
        "gender": gender(segment.meta),
        "custom": {name: own[name] for name in CUSTOM} | {"meta": segment.meta},
        "alignment": {"word": words},
    }
