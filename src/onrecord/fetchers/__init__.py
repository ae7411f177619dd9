"""Download records and recordings into a folder that `build` takes as it is."""

import os
from importlib import import_module
from pathlib import Path
from typing import Any

from onrecord.errors import UsageError
from onrecord.fetchers.folder import Fetched, opened

__all__ = ["SOURCES", "Fetched", "fetch"]

SOURCES = ("eduskunta", "knesset", "urls")  # each is a module with a `fetch` function


def fetch(
    source: str, output: str | os.PathLike[str], *, quiet: bool = False, **options: Any
) -> Fetched:
    """Fetch what `output` lacks. An item that fails is listed in the result; the rest go on."""
    if source not in SOURCES:
        raise UsageError(f"Unknown source {source!r}. The sources are {', '.join(SOURCES)}.")
    with opened(Path(output), quiet=quiet) as folder:
        import_module(f"{__name__}.{source}").fetch(folder, **options)
    return folder.result
