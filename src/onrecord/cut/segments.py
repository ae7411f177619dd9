"""The segments of a recording, and of the text that no recording holds."""

from collections.abc import Collection, Iterator, Mapping
from types import MappingProxyType
from typing import Any

import numpy as np

from onrecord.cut.clips import Clips
from onrecord.cut.texts import scalars, unspoken
from onrecord.cut.units import limits, pieces
from onrecord.data.alignment import Alignment
from onrecord.data.recording import Recording
from onrecord.data.script import Script
from onrecord.data.segment import Segment, Word
from onrecord.data.sound import Sound
from onrecord.data.transcript import Transcript
from onrecord.data.voices import Voices
from onrecord.settings import Filters

_NO_META: Mapping[str, Any] = MappingProxyType({})


def cut(
    recording: Recording,
    alignment: Alignment,
    transcripts: Mapping[str, Transcript],
    *,
    sound: Sound | None,
    voices: Voices | None,
    unit: str = "sentence",
    filters: Filters = Filters(),  # noqa: B008 (frozen)
    meta: Mapping[str, Any] = _NO_META,
) -> Iterator[Segment]:
    """Every segment of a recording in order of time, kept or not, recorded or not.

    Each word of the alignment is in exactly one. Unspoken words that were cut out of a sentence
    make a segment without times or recording, like those of `unfound`.
    """
    filters = limits(unit, filters)
    clips = Clips(recording, alignment, transcripts, sound, voices or Voices(), filters, meta)
    return (clips.segment(*piece) for piece in pieces(clips.track, unit, filters))


def unfound(
    transcript: Transcript,
    script: Script,
    placed: Collection[int],
    *,
    meta: Mapping[str, Any] = _NO_META,
) -> Iterator[Segment]:
    """The sentences of a script that no recording holds."""
    placed, common = set(placed), {**meta, **scalars(transcript.meta)}
    bounds = np.searchsorted(script.words["sentence"], np.arange(len(script.sentences) + 1))
    for index, (number, char_start, char_end) in enumerate(script.sentences.tolist()):
        if index in placed:
            continue
        speech = transcript.speeches[number]
        words = tuple(
            Word(
                speech.text[start:end],
                script.forms[form][0],
                start,
                end,
                None,
                None,
                0.0,
                "unspoken",
            )
            for _, start, end, form in script.words[bounds[index] : bounds[index + 1]].tolist()
        )
        yield unspoken(transcript, speech, char_start, char_end, words, common | speech.meta)
