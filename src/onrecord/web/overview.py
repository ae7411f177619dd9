"""The overview as one file that needs no server."""

import os
from pathlib import Path
from typing import Any

from onrecord.errors import UsageError
from onrecord.reporting import report
from onrecord.store.reader import StoredCorpus
from onrecord.system.files import atomic
from onrecord.web.rendering import render

STATIC = Path(__file__).parent / "static"
_SIGNATURE = b'<meta name="generator" content="onrecord">'


def write_report(corpus: StoredCorpus, path: str | os.PathLike[str], **options: Any) -> Path:
    """Write the report as HTML. The options are those of `Corpus.report`."""
    path = Path(path)
    if path.exists() and not _is_replaceable(path):
        raise UsageError(f"{path} exists and is not a report of ours; choose another name")
    style = "".join((STATIC / name).read_text("utf-8") for name in ("base.css", "overview.css"))
    page = render("overview.html", corpus, report=report(corpus, **options), style=style)
    with atomic(path) as draft:
        draft.write_text(page, "utf-8")
    return path


def _is_replaceable(path: Path) -> bool:
    if not path.is_file():
        return False
    with path.open("rb") as file:
        opening = file.read(1000)
    return not opening or _SIGNATURE in opening
