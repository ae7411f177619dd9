"""Praat TextGrids, each beside its recording."""

import logging
from collections.abc import Iterator

import numpy as np

from onrecord.data.textgrid import Label, apart, grid
from onrecord.exports import sound
from onrecord.exports.export import Export
from onrecord.exports.tiers import (
    NO_LETTERS,
    Said,
    Utterance,
    lacks_letters,
    letters,
    pauses,
    utterances,
)
from onrecord.system.escaping import file_name

log = logging.getLogger(__name__)


def write(export: Export) -> None:
    if unlettered := sum(export.stream(_write)):
        log.warning(NO_LETTERS, unlettered, "their `letters` tier is")


def _write(export: Export, recording: str) -> Iterator[bool]:
    found, length = utterances(export, recording)
    alignment = export.corpus.alignment(recording)
    words = [word for each in found for word in each.words]
    # Praat's scripts name tiers by number, so every grid has them all, in this order.
    tiers = {
        "speaker": [(each.start, each.end, each.speaker) for each in found],
        "text": [(each.start, each.end, each.text) for each in found],
        "words": [(word.start, word.end, word.text) for word in words],
        "spoken": [(word.start, word.end, word.spoken) for word in words],
        "verdict": [(each.start, each.end, each.verdict) for each in found],
        "word verdict": [(word.start, word.end, word.verdict) for word in words],
        "record": [(each.start, each.end, each.record) for each in found if each.record],
        "letters": [label for word in words for label in _letters(word, alignment.letters)],
        # What lies between two kept clips may be a rejected one, and no pause.
        "pauses": sorted(pauses(found) if export.all else (p for e in found for p in pauses([e]))),
        "disfluencies": [(w.start, w.end, w.word.kind) for w in words if w.word.kind],
        "speech rate": _rates(found, "speech_rate"),
        "articulation rate": _rates(found, "articulation_rate"),
    }
    path = export.out / f"{file_name(recording)}.TextGrid"
    with path.open("w", encoding="utf-8", newline="\n") as file:
        file.writelines(grid(tiers, length))
    sound.whole(export, recording, ".flac")
    yield lacks_letters(alignment)


def _letters(said: Said, placed: np.ndarray) -> list[Label]:
    own = letters(said.word, placed)
    if not 0 < len(own) <= said.end - said.start:  # each needs a millisecond
        return []
    spans = apart([letter[:2] for letter in own], [1] * len(own), said.start, said.end)
    return [(*span, letter[2]) for span, letter in zip(spans, own, strict=True)]


def _rates(found: list[Utterance], name: str) -> list[Label]:
    return [(e.start, e.end, str(rate)) for e in found if (rate := getattr(e.segment, name))]
