"""Restoration and scores. On each recording `gather_evidence` and find its `lattices_of`
candidates; `calibrate` once; then `judge`."""

from onrecord.score.evidence import Evidence, gather_evidence, lattices_of
from onrecord.score.judging import Calibration, calibrate, judge
from onrecord.score.lattice import Lattice

Lattices = list[Lattice]
MaybeEvidence = Evidence | None  # none where no sentence was found

__all__ = [
    "Calibration",
    "Evidence",
    "Lattice",
    "calibrate",
    "gather_evidence",
    "judge",
    "lattices_of",
]
