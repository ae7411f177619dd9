"""Which heard words are which written words, across a whole archive."""

from onrecord.match.index import Index, build_index, candidates, extend_index
from onrecord.match.matcher import match
from onrecord.match.repeats import find_repeats, footprint

__all__ = [
    "Index",
    "build_index",
    "candidates",
    "extend_index",
    "find_repeats",
    "footprint",
    "match",
]
