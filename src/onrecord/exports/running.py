"""Run an export."""

import logging
import pickle
from collections.abc import Iterable, Mapping
from dataclasses import replace
from functools import cache, partial
from itertools import groupby
from os import PathLike
from pathlib import Path
from typing import Any

from onrecord.data.segment import Segment
from onrecord.data.sound import RATE
from onrecord.errors import OnrecordError, UsageError
from onrecord.exports.destination import drafting
from onrecord.exports.export import Export
from onrecord.exports.formats import FORMATS, TEXTS, Format, load_format
from onrecord.settings import UNITS, Filters, Settings, load_recipe, recipe_names
from onrecord.store import splits
from onrecord.store.reader import StoredCorpus
from onrecord.store.selection import Changes, Selection, Where, select, with_limits
from onrecord.store.splits import Splits, Wish
from onrecord.system import plugins
from onrecord.system.escaping import digest
from onrecord.system.workers import cores, start_workers

CHOICES = {"text": TEXTS, "split_by": ("sitting", "speaker", "none")}
RANGES = {
    "sample_rate": (8_000, 192_000),
    **dict.fromkeys(("test_share", "validation_share"), (0, 1)),
    **dict.fromkeys(("test_hours", "validation_hours"), (0, 1_000_000)),
}
# Less audio than this is done before worker processes would have started.
WORTH_WORKERS = {"with audio": 20 * 60 * RATE, "without": 10 * 3600 * RATE}

log = logging.getLogger(__name__)


def export(
    corpus: StoredCorpus,
    format: str,
    path: str | PathLike[str],
    *,
    unit: str | None = None,
    min_score: float | None = None,
    max_cer: float | None = None,
    min_duration: float | None = None,
    max_duration: float | None = None,
    filters: Changes | None = None,
    where: Where | None = None,
    max_speaker_minutes: float | None = None,
    max_repeats: int | None = None,
    segments: Iterable[Segment] | None = None,
    all: bool = False,
    kept: bool = False,
    cue: Mapping[str, Any] | None = None,
    text: str | None = None,
    sample_rate: int | None = None,
    split_by: str | None = None,
    test: str | Iterable[str] | None = None,
    test_hours: float | None = None,
    test_share: float | None = None,
    validation: str | Iterable[str] | None = None,
    validation_hours: float | None = None,
    validation_share: float | None = None,
    resplit: bool = False,
    name: str | None = None,
    license: str | None = None,
    source: str | None = None,
    citation: str | None = None,
    limitations: str | None = None,
    audio_url: str | None = None,
    force: bool = False,
    workers: int | None = None,
    scheduler: str | None = None,
) -> Path:
    """Write a corpus at `path` in one of `FORMATS` or a plug-in's; return where it is.

    The keywords are the options of `onrecord export`, and select as in `Corpus.segments`.
    `segments` are your own choice of clips, which are written as they are.
    Tiers and subtitles hold the whole sitting, unless `kept`, a filter or a cap selects clips.
    `cue` changes the limits on subtitles, as in `{"line_length": 37}`.
    """
    chosen, path = load_format(format), Path(path)
    settings = _settings(corpus, format)
    limits = {"min_score": min_score, "max_cer": max_cer}
    limits |= {"min_duration": min_duration, "max_duration": max_duration}
    filtered = bool(filters) or any(limit is not None for limit in limits.values())
    filters = with_limits(settings, filters, **limits)
    capped = max_speaker_minutes is not None or max_repeats is not None
    wishes = _wishes(
        test=(test, test_hours, test_share),
        validation=(validation, validation_hours, validation_share),
    )
    card = {"name": name, "license": license, "source": source}
    card |= {"citation": citation, "limitations": limitations}
    given: dict[str, Any] = {
        "unit": unit,
        "filters": filters if filtered and filters != corpus.settings.filters else None,
        **{"all": all or None, "kept": kept or None, "cue": cue or None, "text": text},
        **{"sample_rate": sample_rate, "split_by": split_by, "resplit": resplit or None},
        **{"test": test or None, "test_hours": test_hours, "test_share": test_share},
        **{"validation": validation or None, "validation_hours": validation_hours},
        **{"validation_share": validation_share, "audio_url": audio_url, **card},
    }
    _check(format, chosen, given)
    if kept and all:
        raise UsageError("Choose either 'kept' or 'all'.")
    if capped and "filters" not in chosen.options:
        raise UsageError(f"The {format} format holds no clips, so none can be capped.")
    if segments is not None and "filters" not in chosen.options:
        raise UsageError(f"The {format} format holds whole recordings, so it takes no segments.")
    if capped and "unit" not in chosen.options:
        raise UsageError(f"The {format} format holds no clips, so it takes no cap on them.")
    if segments is not None and (unit or filtered or where or capped or all):
        raise UsageError("Segments are written as they are: select them in Corpus.segments.")
    if split_by == "none" and (any(wish != Wish(share=0) for wish in wishes.values()) or resplit):
        raise UsageError("Nothing can be held out of an export that is split by 'none'.")
    split_by = split_by or (
        _kind_of_split(corpus, wishes) if wishes or resplit else chosen.split_by
    )
    _check_path(path, corpus)

    path, write = path.resolve(), plugins.load(chosen.writer)
    workers = _workers(corpus, chosen) if workers is None else workers
    alone = workers == 1 or (workers > 0 and len(corpus.recordings) < 2)
    unit = unit or (*chosen.units, settings.unit)[0]
    if chosen.longest:
        longest = min(filters.max_duration, chosen.longest)
        filters = replace(filters, max_duration=longest, max_turn_duration=longest)
    try:
        with (
            drafting(path, corpus, format, file=chosen.file, force=force) as draft,
            start_workers(0 if alone else workers, scheduler) as pool,
        ):
            if segments is None:
                cut = "sentence" if unit in chosen.units else unit
                caps = max_speaker_minutes, max_repeats
                selection = select(corpus, cut, filters, where, *caps, each=pool.map)
            else:
                selection = _set_aside(corpus, segments, draft.scratch / "given")
            whole = "kept" in chosen.options and not (kept or filtered or capped)
            asked = Export(
                corpus=corpus,
                format=format,
                out=draft.out,
                path=path,
                scratch=draft.scratch,
                earlier=draft.earlier,
                intact=draft.earlier and not force,
                unit=unit,
                filters=filters,
                selection=selection,
                given=None if segments is None else draft.scratch / "given",
                all=all or (whole and segments is None),
                text=text or "written",
                sample_rate=sample_rate,
                splits=Splits(),
                name=name or corpus.path.name,
                card=draft.remember(card),
                audio_url=audio_url,
                cue=cue or {},
                threads=max(workers // max(len(corpus.recordings), 1), 1),
                pool=pool if pool.width > 1 else None,
            )
            if split_by != "none":
                parts = asked.stream(partial(_parts, split_by))
                made = splits.assign(corpus, split_by, parts, wishes, anew=resplit)
                asked = replace(asked, splits=made, amounts={})
            elif "split_by" in chosen.options and not given["split_by"] and segments is None:
                _warn_of_held_out(corpus, selection)
            write(asked)
            if asked.amounts or not asked.recordings:
                draft.count(asked.amounts.values())
    except OSError as error:
        raise OnrecordError(f"{path} could not be written: {error}") from error
    return path


def _check(format: str, chosen: Format, options: dict[str, Any]) -> None:
    choices = CHOICES | {"unit": (*chosen.units, *UNITS)}
    for name, value in options.items():
        if value is None:
            continue
        shown = name.replace("_", " ")
        if name not in chosen.options and name != "text":
            takers = ", ".join(key for key, each in FORMATS.items() if name in each.options)
            raise UsageError(f"The {format} format has no option '{shown}'. These do: {takers}.")
        if name in choices and value not in choices[name]:
            raise UsageError(f"'{shown}' cannot be {value!r}: choose {', '.join(choices[name])}.")
        if name in RANGES and not RANGES[name][0] <= value <= RANGES[name][1]:
            raise UsageError("'{}' must be from {} to {}.".format(shown, *RANGES[name]))
    if options["text"] == "spoken" and "text" not in chosen.options:
        raise UsageError(f"The {format} format has no option 'text' but 'written' and 'record'.")


def _wishes(
    **asked: tuple[str | Iterable[str] | None, float | None, float | None],
) -> dict[str, Wish]:
    wishes = {}
    for split, (names, hours, share) in asked.items():
        if hours is not None and share is not None:
            raise UsageError(f"Give the {split} split either hours or a share.")
        wish = Wish((names,) if isinstance(names, str) else tuple(names or ()), hours, share)
        if wish != Wish():
            wishes[split] = wish
    if len(wishes) > 1 and sum(wish.share or 0 for wish in wishes.values()) > 1:
        raise UsageError("The test and validation shares add up to more than 1.")
    return wishes


def _kind_of_split(corpus: StoredCorpus, wishes: Mapping[str, Wish]) -> str:
    names = [name for wish in wishes.values() for name in wish.names]
    if names:
        return "speaker" if any(map(corpus.spellings, names)) else "sitting"
    return "sitting" if set(wishes.values()) != {Wish(share=0)} else "none"


def _parts(by: str, export: Export, recording: str) -> Iterable[splits.Part]:
    return splits.parts(export.labelled(recording), by)


def _warn_of_held_out(corpus: StoredCorpus, selection: Selection) -> None:
    named = any(condition.split for condition in selection.where)
    if not named and any(split != "train" for _, split in splits.stored_splits(corpus).values()):
        log.warning("This export is not split, so it holds the corpus's held-out clips too.")


def _set_aside(corpus: StoredCorpus, segments: Iterable[Segment], folder: Path) -> Selection:
    """Sort the user's clips into a file for each recording, and select those recordings."""
    folder.mkdir()
    found: set[str] = set()
    for name, own in groupby(segments, lambda segment: getattr(segment, "recording", "")):
        if name is None:  # never spoken
            continue
        if name not in corpus.recordings:
            raise UsageError(f"One of the segments is no clip of {corpus.path}.")
        found.add(name)
        with (folder / digest(name)).open("ab") as file:
            file.writelines(map(pickle.dumps, own))
    return Selection(recordings={name: {} for name in corpus.recordings if name in found})


def _workers(corpus: StoredCorpus, chosen: Format) -> int:
    length = sum(recording.length for recording in corpus.recordings.values())
    return cores() if length >= WORTH_WORKERS["without" if chosen.file else "with audio"] else 0


def _settings(corpus: StoredCorpus, format: str) -> Settings:
    """A release is cut as its recipe says, unless the corpus has a unit or filters of its own."""
    own = corpus.settings
    if format in recipe_names() and (own.unit, own.filters) in _stock_cuts():
        return load_recipe(format)
    return own


@cache
def _stock_cuts() -> list[tuple[str, Filters]]:
    return [(each.unit, each.filters) for each in (Settings(), *map(load_recipe, recipe_names()))]


def _check_path(path: Path, corpus: StoredCorpus) -> None:
    """Refuse a stream, and a path that overlaps the corpus or one of its input files."""
    if str(path) == "-" or path.is_fifo() or path.is_char_device():
        raise UsageError(f"An export cannot go to a stream such as {path}. Name a file or folder.")
    path, home = path.resolve(), corpus.path.resolve()
    if path.is_relative_to(home) or home.is_relative_to(path):
        raise UsageError(f"{path} overlaps the corpus {home}. Export to a path outside it.")
    sources = [each.source for each in corpus.recordings.values()]
    sources += [each.source for each in corpus.failures]
    inputs = *map(Path, sources), *map(corpus.transcript_source, corpus.transcripts)
    for source in inputs if path.exists() else ():
        if source.resolve().is_relative_to(path):
            raise UsageError(f"{path} would replace {source}, an input. Choose another path.")
