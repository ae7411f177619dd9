"""Keyword-in-context search over every timed word of a corpus."""

from onrecord.concordance.annotation import Annotations, annotate

__all__ = ["Annotations", "annotate"]
