"""From evidence to scores and verdicts, by what this corpus's own decoys showed."""

from collections.abc import Iterable
from dataclasses import dataclass, replace

import numpy as np

from onrecord.align.decoys import DROPPED, KINDS
from onrecord.align.evidence import Evidence, Look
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
    odds = []
    for looks in by_depth.values():
        rows, decoys, kinds = (
            np.concatenate([getattr(look, part) for look in looks])
            for part in ("rows", "decoys", "kinds")
        )
        if len(decoys) < FEWEST_DECOYS or not len(rows):
            break
        odds.append(fit(rows, decoys, kinds))
    return Calibration(tuple(odds), sum(len(look.rows) for look in by_depth.get(0, [])))


def judge(evidence: Evidence, calibration: Calibration) -> Alignment:
    words = evidence.alignment.words.copy()
    edits = np.full((len(words), len(KINDS)), 0.5 / len(KINDS))  # with nothing learned, even odds
    for look, odds in zip(evidence.looks, calibration.odds, strict=False):
        edits[look.words] = odds.edits(look.rows)
    unspoken = words["start"] < 0
    changed = edits.sum(axis=1) - edits[:, DROPPED] > 0.5
    words["score"] = np.where(unspoken, 0, (1 - edits.sum(axis=1)).clip(0, 1))
    words["verdict"] = np.select([unspoken, changed], [Verdict.UNSPOKEN, Verdict.CHANGED])
    return replace(evidence.alignment, words=words)
