"""Run an export."""

import logging
from collections.abc import Iterable, Mapping
from functools import cache
from os import PathLike
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING, Any

from onrecord.data.sound import RATE
from onrecord.errors import OnrecordError, UsageError
from onrecord.exports.export import NO_CLIPS, Export
from onrecord.exports.formats import FORMATS, Format, load_format
from onrecord.settings import UNITS, Filters, Settings, load_recipe, recipe_names
from onrecord.system import plugins
from onrecord.system.files import DRAFT
from onrecord.system.outputs import replacing
from onrecord.system.workers import cores, start_workers

if TYPE_CHECKING:
    from onrecord.store.reader import StoredCorpus

TEST_SHARE = 0.1
CHOICES = {"text": ("written", "spoken"), "split_by": ("sitting", "speaker", "none")}
RANGES = {"sample_rate": (8_000, 192_000), "test_share": (0, 1)}
# Less audio than this is done before worker processes would have started.
WORTH_WORKERS = {"with audio": 20 * 60 * RATE, "without": 10 * 3600 * RATE}

log = logging.getLogger(__name__)


def export(
    corpus: "StoredCorpus",
    format: str,
    path: str | PathLike[str],
    *,
    unit: str | None = None,
    filters: Filters | None = None,
    all: bool = False,
    kept: bool = False,
    cue: Mapping[str, Any] | None = None,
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
    """Write a corpus at `path` in one of `FORMATS` or a plug-in's; return where it is.

    `text` is "written" or "spoken". `sample_rate` cuts the audio from the original recordings.
    `split_by` is "sitting", "speaker" or "none". `name` and `license` go on the card.
    Tiers and subtitles hold the whole sitting, unless `kept` or `filters` selects clips.
    `cue` changes the limits on subtitles, as in `{"line_length": 37}`.
    `audio_url` is where a concordancer will find the release.
    """
    given: dict[str, Any] = {"unit": unit, "filters": filters, "all": all or None, "text": text}
    given |= {"sample_rate": sample_rate, "split_by": split_by, "test_share": test_share}
    given |= {"name": name, "license": license, "audio_url": audio_url}
    given |= {"kept": kept or None, "cue": cue or None}
    chosen = load_format(format)
    _check(format, chosen, corpus, given)
    if kept and all:
        raise UsageError("Choose either 'kept' or 'all'.")
    all = all or ("kept" in chosen.options and not kept and not filters)
    _check_storable(Path(path))
    path, settings = Path(path).resolve(), _settings(corpus, format)
    _check_apart(path, corpus.path, _inputs(corpus))
    write = plugins.load(chosen.writer)
    signed = plugins.load(chosen.signed) if chosen.signed else None
    if workers is None:
        length = sum(recording.length for recording in corpus.recordings.values())
        enough = WORTH_WORKERS["without" if chosen.file else "with audio"]
        workers = cores() if length >= enough else 0
    alone = workers == 1 or (workers > 0 and len(corpus.recordings) < 2)
    try:
        with (
            replacing(path, file=chosen.file, signed=signed) as out,
            TemporaryDirectory(prefix=DRAFT, dir=out.parent) as scratch,
            start_workers(0 if alone else workers, scheduler) as pool,
        ):
            asked = Export(
                corpus=corpus,
                format=format,
                out=out,
                path=path,
                scratch=Path(scratch),
                unit=unit or (*chosen.units, settings.unit)[0],
                filters=filters or settings.filters,
                all=all,
                text=text or "written",
                sample_rate=sample_rate,
                split_by=split_by or ("sitting" if test_share else chosen.split_by),
                test_share=TEST_SHARE if test_share is None else test_share,
                name=name or corpus.path.name,
                license=license,
                audio_url=audio_url,
                cue=cue or {},
                threads=max(workers // max(len(corpus.recordings), 1), 1),
                pool=pool if pool.width > 1 else None,
            )
            write(asked)
    except OSError as error:
        raise OnrecordError(f"{path} could not be written: {error}") from error
    uncounted = "filters" in chosen.options and "name" not in chosen.options  # it has no card
    unit = None if asked.unit in chosen.units else asked.unit
    if uncounted and not all and not any(corpus.segments(unit=unit, filters=asked.filters)):
        log.warning(NO_CLIPS)
    return path


def _check(format: str, chosen: Format, corpus: "StoredCorpus", options: dict[str, Any]) -> None:
    choices = CHOICES | {"unit": (*chosen.units, *UNITS)}
    for name, value in options.items():
        if value is None or (name == "filters" and value == corpus.settings.filters):
            continue
        shown = name.replace("_", " ")
        if name not in chosen.options:
            takers = ", ".join(key for key, each in FORMATS.items() if name in each.options)
            raise UsageError(f"The {format} format has no option '{shown}'. These do: {takers}.")
        if name in choices and value not in choices[name]:
            raise UsageError(f"'{shown}' cannot be {value!r}: choose {', '.join(choices[name])}.")
        if name in RANGES and not RANGES[name][0] <= value <= RANGES[name][1]:
            raise UsageError("'{}' must be from {} to {}.".format(shown, *RANGES[name]))


def _settings(corpus: "StoredCorpus", format: str) -> Settings:
    """A release is cut as its recipe says, unless the corpus has a unit or filters of its own."""
    own = corpus.settings
    if format in recipe_names() and (own.unit, own.filters) in _stock_cuts():
        return load_recipe(format)
    return own


@cache
def _stock_cuts() -> list[tuple[str, Filters]]:
    return [(each.unit, each.filters) for each in (Settings(), *map(load_recipe, recipe_names()))]


def _inputs(corpus: "StoredCorpus") -> list[Path]:
    sources = [each.source for each in corpus.recordings.values()]
    sources += [each.source for each in corpus.failures]
    return [*map(Path, sources), *map(corpus.transcript_source, corpus.transcripts)]


def _check_storable(path: Path) -> None:
    if str(path) == "-" or path.is_fifo() or path.is_char_device():
        raise UsageError(f"An export cannot go to a stream such as {path}. Name a file or folder.")


def _check_apart(path: Path, corpus: Path, inputs: Iterable[Path]) -> None:
    """Refuse a path that overlaps the corpus or one of its input files."""
    corpus = corpus.resolve()
    if path.is_relative_to(corpus) or corpus.is_relative_to(path):
        raise UsageError(f"{path} overlaps the corpus {corpus}. Export to a path outside it.")
    for source in inputs if path.exists() else ():
        if source.resolve().is_relative_to(path):
            raise UsageError(f"{path} would replace {source}, an input. Choose another path.")
