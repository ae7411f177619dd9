"""What the user decided about clips by ear, and what that does to segments and their scores."""

from onrecord.review.honouring import JUDGED_WRONG, honour
from onrecord.review.judgements import Conflict, Judgement, Judgements, Ruling, is_same_clip, load
from onrecord.review.recalibration import Recalibration, Share

__all__ = [
    "JUDGED_WRONG",
    "Conflict",
    "Judgement",
    "Judgements",
    "Recalibration",
    "Ruling",
    "Share",
    "honour",
    "is_same_clip",
    "load",
]
