"""What a corpus kept and lost, and why."""

from onrecord.reporting.summary import report
from onrecord.reporting.tables import show

__all__ = ["report", "show"]
