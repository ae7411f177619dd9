"""Pseudo-labels: the words of the record that a rough listener finds, where they can be trusted."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np
from rapidfuzz.distance import Levenshtein

from onrecord.align.timing import timed
from onrecord.data.alignment import Alignment
from onrecord.data.interval import Interval, split_at_pauses
from onrecord.data.passage import Match
from onrecord.data.recognition import Recognition
from onrecord.data.script import Script
from onrecord.data.sound import RATE, Audio
from onrecord.score.evidence import emissions_for, force, synthetic_examples
from onrecord.score.features import features
from onrecord.score.odds import edited, learn_odds
from onrecord.text import Language

TRUSTED = 0.2  # low, or the words that are hardest to hear would never be learned
WEAK, WEAK_CREDIT = 0.3, 10  # a character error rate, and how much more is then trusted
SHORTEST, LONGEST = RATE // 2, 5 * RATE
MARGIN = RATE // 5
LONG_PAUSE = RATE
CALIBRATED = 4  # one excerpt in so many gets synthetic edits

Alignments = Mapping[int, Alignment]  # by excerpt


@dataclass(frozen=True, slots=True)
class Found:
    """What was recognised in an excerpt, and where that stands in the transcripts."""

    recognition: Recognition
    match: Match
    scripts: Sequence[Script]
    audio: Audio


@dataclass(frozen=True, slots=True)
class PseudoLabel:
    span: Interval
    words: np.ndarray  # of the alignment


def align(excerpts: Mapping[int, Found], language: Language) -> Alignments:
    """The record's own words, scored by this listener's odds alone. Nothing is restored."""
    alignments: dict[int, Alignment] = {}
    rows, examples = {}, []
    for number, found in excerpts.items():
        if not (forced := force(found.recognition, found.match, found.scripts, language)):
            continue
        heard = emissions_for(found.recognition), *forced, language
        if len(alignments) % CALIBRATED == 0:
            examples.append(synthetic_examples(*heard, found.audio.sound, most_copies=4))
        rows[number] = features(*heard, found.audio.sound)[forced[1].found]
        alignments[number] = timed(found.recognition, *heard, found.audio, np.zeros((0, 2), int))
    if examples:
        examples = [replace(each, words=each.words[:0]) for each in examples]
        examples[0] = replace(examples[0], words=np.concatenate(list(rows.values())))
    odds = learn_odds(examples)
    # To a listener that mishears most words, most look edited. Only its worst doubts mean anything.
    credit = WEAK_CREDIT if error_rate(alignments) > WEAK else 1
    for number, alignment in alignments.items():
        alignment.words["score"] = (credit * (1 - edited(odds, rows[number]))).clip(max=1)
        alignment.extras["score"] **= 1 / credit
    return alignments


def pseudo_labels(alignment: Alignment) -> Iterator[PseudoLabel]:
    """Trusted words with nothing else between them, parted at their widest pauses."""
    timed = np.flatnonzero(alignment.words["start"] >= 0)
    words = alignment.words[timed]
    starts, ends, trusted = words["start"], words["end"], words["score"] > TRUSTED
    extras = alignment.extras[alignment.extras["score"] < 0.5]
    pauses = starts[1:] - ends[:-1]
    apart = np.diff(np.searchsorted(extras["start"], starts)) > 0
    apart |= (pauses > LONG_PAUSE) | ~trusted[1:] | ~trusted[:-1] | (np.diff(timed) > 1)
    margins = np.minimum(np.concatenate([[2 * MARGIN], pauses, [2 * MARGIN]]) // 2, MARGIN)

    def merit(run: Interval, places: np.ndarray, pauses: np.ndarray) -> np.ndarray:
        return (pauses + 320) * np.minimum(places - run.start, run.end - places)

    for a, b in split_at_pauses(starts, ends, apart, LONGEST, merit):
        if trusted[a] and SHORTEST <= ends[b - 1] - starts[a] <= LONGEST:
            span = Interval(int(starts[a] - margins[a]), int(ends[b - 1] + margins[b]))
            yield PseudoLabel(span, timed[a:b])


def minutes(alignments: Alignments) -> float:
    labels = (label for each in alignments.values() for label in pseudo_labels(each))
    return sum(label.span.length for label in labels) / RATE / 60


def error_rate(alignments: Alignments) -> float:
    """The share of the letters of the sentences found in which what was heard differs."""
    distance = length = 0
    for alignment in alignments.values():
        heard, words = alignment.heard, alignment.words
        middles = (heard.starts + heard.ends) // 2
        for a, b in pairwise(np.flatnonzero(np.diff(words["sentence"], prepend=-1, append=-1))):
            timed = words[a:b][words["start"][a:b] >= 0]
            first, last = np.searchsorted(middles, [timed["start"][0], timed["end"][-1]])
            written = " ".join(alignment.compared[a:b])
            distance += Levenshtein.distance(written, " ".join(heard.folded[first:last]))
            length += len(written)
    return distance / length if length else 1.0
