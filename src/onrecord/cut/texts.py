"""What a segment takes from the record alone."""

import re
from collections.abc import Mapping
from hashlib import blake2b
from typing import Any

from onrecord.data.segment import Segment, Word, joined
from onrecord.data.transcript import Speech, Transcript


def unspoken(
    transcript: Transcript,
    speech: Speech,
    char_start: int,
    char_end: int,
    words: tuple[Word, ...],
    meta: dict[str, Any],
) -> Segment:
    return Segment(
        id=identifier(transcript.name, speech.id, char_start, char_end),
        recording=None,
        transcript=transcript.name,
        speech=speech.id,
        speaker=speech.speaker,
        text=speech.text[char_start:char_end],
        char_start=char_start,
        char_end=char_end,
        spoken=joined(word.spoken for word in words),
        meta=meta,
        start=None,
        end=None,
        asr="",
        cer=None,
        score=0.0,
        kept=False,
        reason="never_spoken",
        voice_matches=None,
        words=words,
    )


def identifier(name: str, *parts: object) -> str:
    """Readable, and safe as a file name or a Kaldi key."""
    digest = blake2b(ascii((name, *parts)).encode(), digest_size=8).hexdigest()
    return re.sub(r"\W+", "_", name)[-48:] + "-" + digest


def scalars(meta: Mapping[str, Any]) -> dict[str, Any]:
    return {key: value for key, value in meta.items() if not isinstance(value, dict | list | tuple)}
