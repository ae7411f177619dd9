"""From evidence to scores and verdicts, by what this corpus's own decoys showed."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from onrecord.align.evidence import Evidence, Look
from onrecord.align.features import CONTEXT, COST, unheard
from onrecord.align.odds import Odds, fit
from onrecord.data.alignment import Alignment, Verdict

ENOUGH_WORDS = 20_000
FEWEST_DECOYS = 10


@dataclass(frozen=True, slots=True)
class Calibration:
    odds: tuple[Odds, ...]  # for each look that had enough to learn from
    words: int

    @property
    def complete(self) -> bool:
        return self.words >= ENOUGH_WORDS // 2


def calibrate(evidences: Iterable[Evidence]) -> Calibration:
    by_depth: dict[int, list[Look]] = {}
    for evidence in evidences:
        for depth, look in enumerate(evidence.looks):
            by_depth.setdefault(depth, []).append(look)
    odds: list[Odds] = []
    for looks in by_depth.values():
        rows = np.concatenate([look.rows for look in looks])
        decoys = np.concatenate([look.decoys for look in looks])
        if len(decoys) < FEWEST_DECOYS or not len(rows):
            break
        odds.append(fit(_seen(rows, odds), _seen(decoys, odds), 1 if odds else CONTEXT))
    return Calibration(tuple(odds), sum(len(look.rows) for look in by_depth.get(0, [])))


def judge(evidence: Evidence, calibration: Calibration) -> Alignment:
    words = evidence.alignment.words.copy()
    edited = np.full(len(words), 0.5)  # where nothing could be learned
    for depth, (look, odds) in enumerate(zip(evidence.looks, calibration.odds, strict=False)):
        edited[look.words] = odds.edited(_seen(look.rows, calibration.odds[:depth]))
    wrong = edited > 0.5
    if len(words):
        rows, sentence = evidence.looks[0].rows, words["sentence"]
        absent = (wrong & unheard(rows)) | (words["start"] < 0)
        absent &= (np.bincount(sentence, ~absent) > 0)[sentence]  # a sentence keeps some time
        words["start"][absent] = words["end"][absent] = -1
        wrong &= rows[:, COST] > 0  # else the fault is a word left out beside this one
    unspoken = words["start"] < 0
    words["score"] = np.where(unspoken, 0, 1 - edited)
    words["verdict"] = np.select([unspoken, wrong], [Verdict.UNSPOKEN, Verdict.CHANGED])
    return replace(evidence.alignment, words=words)


def _seen(rows: np.ndarray, earlier: Sequence[Odds]) -> np.ndarray:
    """A second look has few examples, so it takes the first one's many features as one verdict."""
    if not earlier:
        return rows
    first, second = np.split(rows, [len(earlier[0].centre)], axis=1)
    return np.column_stack([second, earlier[0].logits(first) / 2])
