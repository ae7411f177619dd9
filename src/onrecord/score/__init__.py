"""Verdicts and scores: `gather_evidence` on each recording, `calibrate` once, then `judge`."""

from onrecord.score.calibration import Calibration, calibrate, judge
from onrecord.score.evidence import Evidence, gather_evidence, with_second_look

__all__ = ["Calibration", "Evidence", "calibrate", "gather_evidence", "judge", "with_second_look"]
