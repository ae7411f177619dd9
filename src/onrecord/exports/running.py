"""Run an export."""

from importlib import import_module
from os import PathLike
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING

from onrecord.errors import UsageError
from onrecord.exports.formats import FORMATS
from onrecord.exports.job import Job
from onrecord.exports.target import replacing
from onrecord.files import DRAFT

if TYPE_CHECKING:
    from onrecord.corpus import Corpus
    from onrecord.cut import Filters


def export(
    corpus: "Corpus",
    format: str,
    path: str | PathLike[str],
    *,
    unit: str | None = None,
    filters: "Filters | None" = None,
    all: bool = False,
    text: str | None = None,
    sample_rate: int | None = None,
    split_by: str | None = None,
    test_share: float | None = None,
    name: str | None = None,
    license: str | None = None,
    audio_url: str | None = None,
    workers: int | None = None,
    scheduler: str | None = None,
) -> Path:
    """Write a corpus at `path` in one of `FORMATS`."""
    if format not in FORMATS:
        raise UsageError(f"There is no format {format!r}. Choose from {', '.join(FORMATS)}.")
    chosen, path = FORMATS[format], Path(path).resolve()
    module, function = chosen.writer.split(":")
    write = getattr(import_module(f"onrecord.exports.{module}"), function)
    with replacing(path, chosen) as out, TemporaryDirectory(prefix=DRAFT, dir=out.parent) as spare:
        write(Job(corpus, out, path, Path(spare), unit, filters, all))
    return path
