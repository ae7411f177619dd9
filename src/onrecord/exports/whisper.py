"""Whisper's JSON, with the fields that stable-ts saves."""

from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

import msgspec

from onrecord.data.segment import Segment, edges, pieces, placed
from onrecord.exports.export import Export
from onrecord.system.escaping import file_name
from onrecord.text.language import Language

Json = dict[str, Any]

MODEL_FIELDS = ("seek", "tokens", "temperature", "avg_logprob", "compression_ratio")


def write(export: Export) -> None:
    export.run(_write)


def word(text: str, start: float, end: float, probability: float | None) -> Json:
    times = {"start": round(start, 3), "end": round(end, 3)}
    return {"word": text, **times, "probability": probability, "tokens": None}


def written_words(segment: Segment, space: str) -> list[Json]:
    """The text in words that join up to it again. One that was never said takes no time."""
    parts = pieces(segment)
    times = placed([each for each, _ in parts], edges(segment)[0])
    return [
        word(space * (index == 0) + text.replace("\n", " "), *span, each.score)
        for index, ((each, text), span) in enumerate(zip(parts, times, strict=True))
    ]


def from_words(words: Sequence[Json]) -> Json:
    return {
        "start": words[0]["start"],
        "end": words[-1]["end"],
        "text": "".join(each["word"] for each in words),
        **dict.fromkeys((*MODEL_FIELDS, "no_speech_prob")),
        "words": words,
    }


def save(path: Path, segments: Iterable[Json], language: Language) -> None:
    segments = list(segments)
    result = {
        "text": "".join(segment["text"] for segment in segments),
        "segments": segments,
        "language": language.code,
        "ori_dict": {},
        "regroup_history": "",
        "nonspeech_sections": [],
        "unfinished": -1.0,
    }
    path.write_bytes(msgspec.json.encode(result))


def word_space(language: Language) -> str:
    return " " if language.spaced else ""


def _write(export: Export, recording: str) -> None:
    language, found = export.language(recording), []
    space = word_space(language)
    for segment in export.timed(recording):
        heard = (word(space + w.spoken, *edges(w), None) for w in segment.words if w.spoken)
        if words := written_words(segment, space) or list(heard):
            found.append(from_words(words))
    save(export.out / f"{file_name(recording)}.json", found, language)
