"""From evidence to scores and verdicts, by what this corpus's own decoys showed.

Each kind of edit has odds of its own, since one record's clerks mend endings and another's drop
words. A word is as doubtful as the kind that explains it best.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from onrecord.data.alignment import Alignment, Verdict
from onrecord.score.evidence import Evidence, Look
from onrecord.score.features import SETTING, feature, unheard
from onrecord.score.odds import Odds, fit
from onrecord.score.synthetic_edits import ADDED, DROPPED, INFLECTED, KINDS, REPLACED

FEWEST_EDITS = 3
# The share of each kind's decoys that no slip rivals: of the first listener, and of both at once.
PLAIN = {ADDED: (0.45, 0.7), DROPPED: (0.45, 0.7), REPLACED: (0.9, 0.9), INFLECTED: (0.45, 0.7)}


@dataclass(frozen=True, slots=True)
class Calibration:
    odds: tuple[tuple[Odds, ...], ...]  # by kind of edit, for each look that could be learned
    words: int


def calibrate(evidences: Iterable[Evidence]) -> Calibration:
    by_depth: dict[int, list[Look]] = {}
    for evidence in evidences:
        for depth, look in enumerate(evidence.looks):
            by_depth.setdefault(depth, []).append(look)
    odds = (_learn(kind, by_depth.values()) for kind in KINDS)
    words = sum(len(look.rows) for look in by_depth.get(0, []))
    return Calibration(tuple(filter(None, odds)), words)


def judge(evidence: Evidence, calibration: Calibration) -> Alignment:
    words = evidence.alignment.words.copy()
    if not len(words):
        return evidence.alignment
    by_kind = [_edited(evidence.looks, odds) for odds in calibration.odds]
    edited = np.max(by_kind or [np.full(len(words), 0.5)], axis=0)  # even, if nothing was learned
    rows, sentence, wrong = evidence.looks[0].rows, words["sentence"], edited > 0.5

    unspoken = wrong & unheard(rows)
    unspoken &= (np.bincount(sentence, ~unspoken & (words["start"] >= 0)) > 0)[sentence]
    unspoken |= words["start"] < 0
    changed = wrong & (
        feature(rows, "cost") > 0
    )  # else the fault is a word left out beside this one
    words["start"][unspoken] = words["end"][unspoken] = -1
    words["score"] = np.where(unspoken, 0, 1 - edited)
    words["verdict"] = np.select([unspoken, changed], [Verdict.UNSPOKEN, Verdict.CHANGED])
    letters = evidence.alignment.letters
    return replace(evidence.alignment, words=words, letters=letters[~unspoken[letters["word"]]])


def _learn(kind: int, by_depth: Iterable[Sequence[Look]]) -> tuple[Odds, ...]:
    odds: list[Odds] = []
    for looks in by_depth:
        rows = np.concatenate([look.rows for look in looks])
        decoys = np.concatenate([look.decoys[look.kinds == kind] for look in looks])
        if len(decoys) < FEWEST_EDITS or not len(rows):
            break
        context, plain = 1 if odds else len(SETTING), PLAIN[kind][len(odds)]
        odds.append(fit(_seen(rows, odds), _seen(decoys, odds), context=context, plain=plain))
    return tuple(odds)


def _edited(looks: Sequence[Look], odds: Sequence[Odds]) -> np.ndarray:
    edited = np.zeros(len(looks[0].rows))
    for depth, look in enumerate(looks[: len(odds)]):
        edited[look.words] = odds[depth].edited(_seen(look.rows, odds[:depth]))
    return edited


def _seen(rows: np.ndarray, earlier: Sequence[Odds]) -> np.ndarray:
    """A second look has few examples, so it takes the first one's many features as one verdict."""
    if not earlier:
        return rows
    first, second = np.split(rows, [len(earlier[0].centre)], axis=1)
    return np.column_stack([second, earlier[0].logits(first) / 2])
