"""How many hours each threshold on the score would keep, and how pure they would be."""

from dataclasses import replace
from typing import Any

import numpy as np

from onrecord.cut.reasons import objection
from onrecord.data.segment import Segment
from onrecord.settings import Filters

THRESHOLDS = (0.0, 0.3, 0.5, 0.6, 0.7, 0.8, 0.9, 0.95, 0.98, 0.99)
BANDS = 10


class Purity:
    def __init__(self, filters: Filters) -> None:
        self._others = replace(filters, min_score=0)
        self._thresholds = sorted({*THRESHOLDS, filters.min_score})
        self._passed = np.zeros((len(self._thresholds), 3))  # clips, seconds, exact seconds
        self._bands = np.zeros((BANDS, 2))

    def add(self, segment: Segment, seconds: float) -> None:
        """Take in a segment that has both times and text."""
        self._bands[min(int(segment.score * BANDS), BANDS - 1)] += 1, seconds
        if segment.kept or self._fails_only_by_score(segment, seconds):
            reached = sum(segment.score >= threshold for threshold in self._thresholds)
            self._passed[:reached] += 1, seconds, seconds * segment.score

    def thresholds(self) -> list[dict[str, Any]]:
        return [
            {
                "min_score": threshold,
                "hours": round(seconds / 3600, 4),
                "clips": int(clips),
                "estimated_exact": share(exact, seconds),
            }
            for threshold, (clips, seconds, exact) in zip(
                self._thresholds, self._passed.tolist(), strict=True
            )
        ]

    def scores(self) -> list[dict[str, Any]]:
        return [
            {
                "from": band / BANDS,
                "to": (band + 1) / BANDS,
                "clips": int(clips),
                "seconds": round(seconds, 3),
            }
            for band, (clips, seconds) in enumerate(self._bands.tolist())
        ]

    def _fails_only_by_score(self, segment: Segment, seconds: float) -> bool:
        return segment.reason in ("edited", "unsure") and not objection(
            segment.text, segment.words, seconds, segment.score, segment.cer or 0, self._others
        )


def share(part: float, whole: float) -> float | None:
    return round(part / whole, 4) if whole else None
