"""Shards of whole recordings, of which a later export rewrites only those that changed.

A recording stays in the shard that it first went into, and new ones go into new shards. A shard's
fingerprint is a digest of all that it is made from, so an unchanged one is never encoded again.
"""

import os
import shutil
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager, ExitStack, suppress
from dataclasses import dataclass, field
from itertools import count
from pathlib import Path
from typing import TypeVar

import msgspec

from onrecord.data.segment import Segment
from onrecord.data.sound import RATE
from onrecord.exports.cards import Tally
from onrecord.exports.export import Export, Work
from onrecord.exports.sound import audible
from onrecord.system import files

T = TypeVar("T")
Opener = Callable[[Path], AbstractContextManager[Callable[[T], None]]]

SHARD_SAMPLES = 8 * 3600 * RATE  # about 500 MB of FLAC
INDEX = ".onrecord-shards"


@dataclass(frozen=True, slots=True)
class Index:
    numbers: dict[str, dict[str, int]] = field(default_factory=dict)  # by split and recording
    fingerprints: dict[str, str] = field(default_factory=dict)  # by file


@dataclass(slots=True)
class _Part:
    """What one recording gives to one split."""

    seconds: float = 0
    fingerprint: str = ""


def counted(tally: Tally) -> Iterator[Segment]:
    """The clips that have audio, each added to the tally."""
    for segment in tally.export.stream(Export.labelled, audible(tally.export)):
        tally.add(segment)
        yield segment


def write_shards(
    export: Export,
    pattern: str,
    planned: Iterable[Segment],
    rows: Work[tuple[Segment, T]],
    opener: Opener[T],
    layout: object = None,
) -> None:
    """Write the files named by `pattern`, such as `data/{}.parquet`.

    `planned` is what the shards will hold, and `rows` makes the same for a recording with its
    audio. `layout` is anything else on which their bytes depend.
    """
    parts = _parts(export, planned)
    old = _earlier(export)
    index, members = Index(_numbers(export, parts, old)), defaultdict(list)
    for split, recording in parts:
        name = pattern.format(f"{split}-{index.numbers[split][recording]:05}")
        members[name].append((split, recording))
    common = layout, export.text, export.sample_rate, files.source_digest("exports", "data/segment")
    stale: dict[tuple[str, str], str] = {}
    for name, own in members.items():
        index.fingerprints[name] = files.digest(common, [parts[key].fingerprint for key in own])
        (export.out / name).parent.mkdir(exist_ok=True)
        same = export.intact and old.fingerprints.get(name) == index.fingerprints[name]
        if not (same and _reuse(export.path / name, export.out / name)):
            stale |= dict.fromkeys(own, name)

    needed = {recording for _, recording in stale}
    names = [name for name in export.recordings if name in needed]
    with ExitStack() as stack:
        closers: dict[str, ExitStack] = {}
        adders: dict[str, Callable[[T], None]] = {}
        last: dict[str, tuple[tuple[str, str], str]] = {}  # of each split
        for segment, row in export.stream(rows, names):
            key = export.split(segment), segment.recording or ""
            if key not in stale:
                continue
            before, name = last.get(key[0]), stale[key]
            if before and before[0] != key and before[0] == members[before[1]][-1]:
                closers.pop(before[1]).close()
                del adders[before[1]]
            if name not in adders:
                closers[name] = stack.enter_context(ExitStack())
                adders[name] = closers[name].enter_context(opener(export.out / name))
            adders[name](row)
            last[key[0]] = key, name
    (export.out / INDEX).write_bytes(msgspec.json.encode(index, order="sorted"))


def _parts(export: Export, planned: Iterable[Segment]) -> dict[tuple[str, str], _Part]:
    parts: dict[tuple[str, str], _Part] = {}
    for segment in planned:
        recording = segment.recording or ""
        if (key := (export.split(segment), recording)) not in parts:
            parts[key] = _Part(0, _audio_key(export, recording))
        parts[key].seconds += segment.duration
        parts[key].fingerprint = files.digest(parts[key].fingerprint, segment)
    return parts


def _audio_key(export: Export, recording: str) -> str:
    """The corpus names its copy by a digest of the original."""
    copy = export.corpus.audio(recording)
    return files.digest(copy.name, copy.stat().st_size) if copy else ""


def _numbers(
    export: Export, parts: dict[tuple[str, str], _Part], old: Index
) -> dict[str, dict[str, int]]:
    numbers: dict[str, dict[str, int]] = defaultdict(dict)
    unused: dict[str, Iterator[int]] = {}
    filling: dict[str, tuple[int, float]] = {}  # each split's newest shard, and its samples
    for (split, recording), part in parts.items():
        known = old.numbers.get(split, {})
        if recording in known:
            numbers[split][recording] = known[recording]
            continue
        if split not in unused:
            unused[split] = count(max(known.values(), default=-1) + 1)
        samples = part.seconds * (export.sample_rate or RATE)
        if split not in filling or filling[split][1] + samples > SHARD_SAMPLES:
            filling[split] = next(unused[split]), 0
        filling[split] = filling[split][0], filling[split][1] + samples
        numbers[split][recording] = filling[split][0]
    return dict(numbers)


def _earlier(export: Export) -> Index:
    if export.intact:
        with suppress(FileNotFoundError):
            return msgspec.json.decode((export.path / INDEX).read_bytes(), type=Index)
    return Index()


def _reuse(earlier: Path, path: Path) -> bool:
    if not earlier.is_file():
        return False
    try:
        os.link(earlier, path)
    except OSError:  # a file system without hard links
        shutil.copy2(earlier, path)
    return True
