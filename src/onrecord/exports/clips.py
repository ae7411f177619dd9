"""The clips of a training set with their fields, and the formats of one FLAC file a clip."""

import gzip
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from functools import partial
from pathlib import Path
from typing import Any, BinaryIO

from onrecord.data.segment import Segment, edges, located
from onrecord.exports import sound
from onrecord.exports.cards import Tally, write_card
from onrecord.exports.export import Export, texts
from onrecord.system.escaping import file_name, json_line


def with_flac(export: Export, recording: str) -> Iterator[tuple[Segment, bytes]]:
    return sound.encoded(export, recording, export.labelled(recording), sound.flac)


def in_recordings(export: Export, suffix: str) -> Iterator[Segment]:
    """The clips uncut: each recording that has one is written whole, in `audio/`."""
    return export.stream(partial(_in_recording, suffix), sound.audible(export))


def fields(export: Export, segment: Segment) -> dict[str, Any]:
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
            "kind": word.kind,
            "written": word.written,
        }
        for word, char_start, char_end in located(segment)
    ]
    return {
        "id": segment.id,
        "text": export.label(segment),
        "written": segment.text,
        "spoken": segment.spoken,
        **texts(segment),
        "speaker": segment.speaker,
        "person": export.corpus.person(segment),
        "recording": segment.recording,
        "transcript": segment.transcript,
        "speech": segment.speech,
        "start": start,
        "end": end,
        "duration": segment.duration,
        "asr": segment.asr,
        "cer": segment.cer,
        "score": segment.score,
        "kept": segment.kept,
        "reason": segment.reason,
        "voice_matches": segment.voice_matches,
        "words": words,
    }


def _in_recording(suffix: str, export: Export, recording: str) -> Iterator[Segment]:
    for index, segment in enumerate(export.labelled(recording)):
        if not index:
            sound.whole(export, recording, suffix, "audio")
        yield segment


class Manifests(ExitStack):
    """Writes `name`, or `train_name` and so on if the export is split."""

    def __init__(self, export: Export, name: str) -> None:
        super().__init__()
        self._export, self._name = export, name
        self._files: dict[str, BinaryIO | gzip.GzipFile] = {}
        if export.splits.by == "none":
            self._open("train")

    def add(self, split: str, value: object) -> None:
        if split not in self._files:
            self._open(split)
        self._files[split].write(json_line(value))

    def _open(self, split: str) -> None:
        export = self._export
        path = export.out / (self._name if export.splits.by == "none" else f"{split}_{self._name}")
        packed = path.suffix == ".gz"
        self._files[split] = (
            self.enter_context(gzip.GzipFile(path, "wb", compresslevel=3, mtime=0))
            if packed
            else self.enter_context(path.open("wb"))
        )


def flac(export: Export) -> None:
    def line(segment: Segment, path: str) -> dict[str, Any]:
        return {"file_name": path, **fields(export, segment), "meta": segment.meta}

    _write(export, "metadata.jsonl", line)


def nemo(export: Export) -> None:
    def line(segment: Segment, path: str) -> dict[str, Any]:
        own = fields(export, segment)
        del own["words"]
        language = segment.meta.get("language")
        return {"audio_filepath": path, **own, "lang": language, "meta": segment.meta}

    _write(export, "manifest.jsonl", line)


def save(path: Path, audio: bytes) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(audio)


def _write(export: Export, name: str, line: Callable[[Segment, str], dict[str, Any]]) -> None:
    tally = Tally(export)
    with Manifests(export, name) as manifests:
        for segment, audio in export.stream(with_flac, sound.audible(export)):
            path = f"clips/{file_name(segment.recording or '')}/{segment.id}.flac"
            save(export.out / path, audio)
            manifests.add(tally.add(segment), line(segment, path))
    write_card(tally)
