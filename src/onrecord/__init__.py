"""Turn long recordings and their official records into word-aligned speech corpora."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from onrecord.errors import BadInput, OnrecordError, UsageError

if TYPE_CHECKING:
    from onrecord.corpus import Clip, Corpus, export, report, search
    from onrecord.fetchers import fetch
    from onrecord.jobs import (
        annotate,
        build,
        demo,
        plan,
        prune,
        read,
        remove,
        serve,
    )
    from onrecord.listen import ngram
    from onrecord.settings import Filters, Settings

__all__ = [
    "BadInput",
    "Clip",
    "Corpus",
    "Filters",
    "OnrecordError",
    "Settings",
    "UsageError",
    "annotate",
    "build",
    "demo",
    "export",
    "fetch",
    "ngram",
    "plan",
    "prune",
    "read",
    "remove",
    "report",
    "search",
    "serve",
]

# Each name is imported on first use, so that the command line starts at once.
_HOMES = {
    **dict.fromkeys(("Clip", "Corpus", "export", "report", "search"), "corpus"),
    "Filters": "settings",
    "Settings": "settings",
    "fetch": "fetchers",
    **dict.fromkeys(("build", "demo", "plan", "prune", "remove"), "jobs"),
    **dict.fromkeys(("annotate", "read", "serve"), "jobs"),
}


def __getattr__(name: str) -> Any:
    if name == "ngram":
        return import_module(f"{__name__}.listen.ngram")
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
