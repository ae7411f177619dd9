"""Alignments become clips. It is cheap, so a new unit or threshold never listens again."""

from onrecord.cut.segments import cut, unfound

__all__ = ["cut", "unfound"]
