"""Forced alignment of a recording, and the evidence on each."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from onrecord.align.chain import chain
from onrecord.align.forced import emissions_of, forced_align
from onrecord.align.timing import timed, unmatched
from onrecord.data.alignment import Alignment
from onrecord.data.passage import Match
from onrecord.data.recognition import Recognition
from onrecord.data.rescoring import WORD_COSTS, Answers, Query
from onrecord.data.script import Script
from onrecord.data.sound import Audio
from onrecord.score import second_look as second
from onrecord.score.features import COLUMN, doubtful, features
from onrecord.score.synthetic_edits import SPACING, EditedCopy, plant
from onrecord.text import Language

WANTED_EDITS = 2000  # from one recording, so a short one is copied several times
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
class Asked:
    """What is kept of the first look until the second has answered."""

    rows: list[np.ndarray]  # of the chain, and then of each edited copy
    words: list[np.ndarray]  # of each, those that were asked about
    planted: list[EditedCopy]
    found: np.ndarray
    whisper_scores: bool


@dataclass(frozen=True, slots=True)
class Evidence:
    alignment: Alignment  # with no word judged yet
    looks: tuple[Look, ...]  # the listener's and, where it was in doubt, a second one
    queries: tuple[Query, ...] = ()
    asked: Asked | None = None


def gather_evidence(
    recognition: Recognition,
    match: Match,
    scripts: Sequence[Script],
    language: Language,
    *,
    audio: Audio | None = None,
    second_look: bool = False,
    whisper_scores: bool = False,
    synthetic: bool = False,
) -> Evidence:
    line = chain(match, recognition.heard, scripts)
    if not len(line.words):
        return Evidence(unmatched(recognition.heard), ())
    if (
        not recognition.frames
    ):  # recognisers print `km` for a word that is written, and said, in full
        line = replace(line, forms=tuple(form + language.shortened(form) for form in line.forms))
    emissions = recognition.frames or emissions_of(recognition.heard)
    sound = audio.sound if audio else None

    aligned = forced_align(emissions, line, language)
    alignment, spans = timed(recognition, emissions, line, aligned, language, audio)
    copies = min(-(-WANTED_EDITS * SPACING // len(line.words)), MOST_COPIES) if synthetic else 0
    planted = [plant(line, seed) for seed in range(copies)]
    rows = [features(emissions, line, aligned, language, sound)]
    for decoy in planted:
        row = features(
            emissions, decoy.line, forced_align(emissions, decoy.line, language), language, sound
        )
        around = COLUMN["around"]  # as in the original, or the other edits would give one away
        row[:, around] = rows[0][decoy.slots, around]
        rows.append(row)
    first = _look(rows, planted, aligned.found)
    if not (second_look and audio):
        return Evidence(alignment, (first,))

    planted = planted[: -(-copies // LOOKED_COPIES)]
    chosen = second.stretches(line, spans, aligned.found if whisper_scores else doubtful(rows[0]))
    queries, words = second.queries(chosen, line, planted, scripts, language)
    asked = Asked(rows[: len(words)], words, planted, aligned.found, whisper_scores)
    return Evidence(alignment, (first,), tuple(queries), asked)


def with_second_look(evidence: Evidence, answers: Answers) -> Evidence:
    """The evidence, with a rescorer's answers to its queries."""
    if not (asked := evidence.asked):
        return evidence
    costs = [np.full(len(rows), np.nan, WORD_COSTS) for rows in asked.rows]
    for version, words in enumerate(asked.words if answers else ()):
        costs[version][words] = np.concatenate([answer[version] for answer in answers])
    both = [np.hstack([r, second.columns(c)]) for r, c in zip(asked.rows, costs, strict=True)]
    alignment = evidence.alignment
    if asked.whisper_scores:
        probabilities = np.nan_to_num(costs[0]["probability"][asked.found])
        alignment = replace(alignment, probabilities=tuple(probabilities.tolist()))
    return Evidence(alignment, (evidence.looks[0], _look(both, asked.planted, asked.found)))


def _look(rows: list[np.ndarray], planted: list[EditedCopy], found: np.ndarray) -> Look:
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
