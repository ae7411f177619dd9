"""Turn long recordings and their official records into word-aligned speech corpora."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from onrecord.errors import BadInput, OnrecordError, UsageError

if TYPE_CHECKING:
    from onrecord.corpus import Corpus
    from onrecord.cut.filters import Filters
    from onrecord.settings import Settings

# Each is imported on first use, so that the command line starts at once.
_HOMES = {
    "Corpus": "corpus",
    "Filters": "cut.filters",
    "Settings": "settings",
}

__all__ = ["BadInput", "Corpus", "Filters", "OnrecordError", "Settings", "UsageError"]


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)
