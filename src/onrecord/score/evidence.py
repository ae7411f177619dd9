"""Placing a recording's words and gathering the evidence on each."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from onrecord.align.chain import chain
from onrecord.align.forced import place
from onrecord.align.letters import frames_of
from onrecord.align.timing import timed, unmatched
from onrecord.data.alignment import Alignment
from onrecord.data.passage import Match
from onrecord.data.recognition import Recognition
from onrecord.data.script import Script
from onrecord.data.sound import RATE, Audio
from onrecord.score.features import AROUND, doubtful, features
from onrecord.score.synthetic_edits import SPACING, Decoy, plant
from onrecord.text import Language

WANTED_DECOYS = 2000  # from one recording, so a short one is copied several times
MOST_COPIES = 24
LOOKED_COPIES = 4  # the second look sees one in so many: each costs a pass of Whisper's decoder


@dataclass(frozen=True, slots=True)
class Look:
    """Rows of features for some of a recording's words, and for edits planted among them."""

    words: np.ndarray
    rows: np.ndarray
    decoys: np.ndarray
    kinds: np.ndarray


@dataclass(frozen=True, slots=True)
class Evidence:
    alignment: Alignment  # with no word judged yet
    looks: tuple[Look, ...]  # the listener's and, where it was in doubt, a second one


def examine(
    hearing: Recognition,
    match: Match,
    scripts: Sequence[Script],
    language: Language,
    *,
    source: Audio | None = None,
    second_look: str | None = None,
    whisper_scores: bool = False,
    decoys: bool = False,
    progress: Callable[[float], None] = lambda seconds: None,
) -> Evidence:
    line = chain(match, hearing.heard, scripts)
    if not len(line.words):
        return Evidence(unmatched(hearing.heard), ())
    if not hearing.frames:  # recognisers print `km` for a word that is written, and said, in full
        line = replace(line, forms=tuple(form + language.shortened(form) for form in line.forms))
    frames = hearing.frames or frames_of(hearing.heard)
    sound = source.sound if source else None

    placed = place(frames, line, language)
    alignment, spans = timed(hearing, frames, line, placed, language, source)
    copies = min(-(-WANTED_DECOYS * SPACING // len(line.words)), MOST_COPIES) if decoys else 0
    planted = [plant(line, seed) for seed in range(copies)]
    rows = [features(frames, line, placed, language, sound)]
    for decoy in planted:
        row = features(frames, decoy.line, place(frames, decoy.line, language), language, sound)
        row[:, AROUND] = rows[0][decoy.slots, AROUND]  # or the other decoys would give one away
        rows.append(row)
    first = _look(rows, planted, placed.found)
    if not (second_look and source):
        return Evidence(alignment, (first,))

    from onrecord.score import second_look as second

    planted = planted[: -(-copies // LOOKED_COPIES)]
    chosen = second.stretches(line, spans, placed.found if whisper_scores else doubtful(rows[0]))
    seconds = source.sound.length / RATE
    surprises = second.look(
        second_look,
        source.flac,
        chosen,
        line,
        planted,
        scripts,
        language,
        lambda share: progress(share * seconds),
    )
    both = [np.hstack([r, second.columns(s)]) for r, s in zip(rows, surprises, strict=False)]
    if whisper_scores:
        probabilities = np.nan_to_num(surprises[0]["probability"][placed.found])
        alignment = replace(alignment, probabilities=tuple(probabilities.tolist()))
    return Evidence(alignment, (first, _look(both, planted, placed.found)))


def _look(rows: list[np.ndarray], planted: list[Decoy], found: np.ndarray) -> Look:
    """`rows` are those of the chain and then of each decoy, NaN for a word not looked at."""
    own = rows[0][found]
    decoys, kinds = [own[:0]], [np.zeros(0, np.int8)]
    for decoy, edited in zip(planted, rows[1:], strict=True):
        usable = (found[decoy.slots] & ~np.isnan(edited[:, -1]))[decoy.sites]
        decoys.append(edited[decoy.sites[usable]])
        kinds.append(decoy.kinds[usable])
    words = np.flatnonzero(~np.isnan(own[:, -1])).astype(np.int32)
    planted_rows = np.concatenate(decoys, dtype=np.float16)
    return Look(words, own[words].astype(np.float16), planted_rows, np.concatenate(kinds))
