"""Word times, verdicts and scores: `examine` each recording, `calibrate` once, then `judge`."""

from onrecord.score.calibration import Calibration, calibrate, judge
from onrecord.score.evidence import Evidence, examine

__all__ = ["Calibration", "Evidence", "calibrate", "examine", "judge"]
