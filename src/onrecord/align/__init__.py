"""Word times, verdicts and scores: `examine` each recording, `calibrate` once, then `judge`."""

from onrecord.align.calibration import Calibration, calibrate, judge
from onrecord.align.evidence import Evidence, examine

__all__ = ["Calibration", "Evidence", "calibrate", "examine", "judge"]
