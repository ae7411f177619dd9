"""Alignments become clips. It is cheap, so a new unit or threshold never listens again."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from onrecord.cut.filters import Filters

if TYPE_CHECKING:
    from onrecord.cut.segments import cut, unfound

UNITS = ("sentence", "turn", "phrase", "chunk", "verbatim", "stretch")

__all__ = ["UNITS", "Filters", "cut", "unfound"]


def __getattr__(name: str) -> Any:
    # The settings and `--help` need the filters, and should not wait for NumPy.
    if name in ("cut", "unfound"):
        return getattr(import_module("onrecord.cut.segments"), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
