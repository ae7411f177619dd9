"""Dataset cards. Every figure on one is counted from what was written."""

import logging
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import msgspec
import yaml

from onrecord.data.facts import fact
from onrecord.data.segment import Segment, edges
from onrecord.exports.export import NO_CLIPS, Export
from onrecord.exports.splits import SPLITS, Splitter, sitting
from onrecord.system.escaping import file_name, markdown

SIZES = ("n<1K", "1K<n<10K", "10K<n<100K", "100K<n<1M", "1M<n<10M", "10M<n<100M")

log = logging.getLogger(__name__)


@dataclass(slots=True)
class Count:
    clips: int = 0
    seconds: float = 0
    exact_clips: float = 0  # expected, by the scores
    exact_seconds: float = 0
    speakers: set[str | None] = field(default_factory=set)
    sittings: set[str | None] = field(default_factory=set)


class Tally:
    """Counts of the clips written, by split and in all."""

    def __init__(self, export: Export) -> None:
        self.export, self.total, self.splitter = export, Count(), Splitter(export)
        self.dates: set[str] = set()
        self.languages: set[str] = set()
        self._splits: dict[str, Count] = defaultdict(Count)

    @property
    def splits(self) -> dict[str, Count]:
        return {name: self._splits[name] for name in SPLITS if name in self._splits}

    def add(self, segment: Segment) -> str:
        """Count a clip, and return its split."""
        split, speaker = self.splitter.split(segment), self.splitter.person(segment)
        start, end = edges(segment)
        for count in (self.total, self._splits[split]):
            count.clips += 1
            count.seconds += end - start
            count.exact_clips += segment.score
            count.exact_seconds += segment.score * (end - start)
            count.speakers.add(speaker)
            count.sittings.add(sitting(segment))
        self.languages.add(fact(segment.meta, "language") or self.export.corpus.language)
        if date := fact(segment.meta, "date"):
            self.dates.add(date)
        return split


def write_card(
    tally: Tally,
    *sections: str,
    header: Mapping[str, Any] | None = None,
    folder: Path | None = None,
) -> None:
    """Write README.md: the overview, the format's own sections, and how it all was made."""
    export = tally.export
    _warn_of_empty(tally)
    front = {
        "pretty_name": export.name,
        "language": sorted(tally.languages) or [export.corpus.language],
        **_license(export.license),
        "task_categories": ["automatic-speech-recognition"],
        "size_categories": [SIZES[min(max(len(str(tally.total.clips)) - 3, 0), len(SIZES) - 1)]],
        **(header or {}),
    }
    unstated = "Not stated. The recordings and the records keep the terms of their publishers."
    parts = [
        f"---\n{yaml.safe_dump(front, allow_unicode=True, sort_keys=False)}---",
        f"# {markdown(export.name)}",
        *_overview(tally),
        *sections,
        *_provenance(export),
        "## Licence",
        markdown(export.license) if export.license else unstated,
    ]
    text = "\n\n".join(parts) + "\n"
    ((folder or export.out) / "README.md").write_text(text, encoding="utf-8", newline="\n")


def table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    lines = [header, ["---"] * len(header), *([_figure(value) for value in row] for row in rows)]
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)


def share(part: float, whole: float) -> str:
    return f"{part / whole:.1%}" if whole else "-"


def _figure(value: object) -> str:
    if isinstance(value, int | float):
        return f"{value:,.{0 if isinstance(value, int) else 3 if value < 1 else 2}f}"
    return markdown(value)


def _overview(tally: Tally) -> list[str]:
    export, total = tally.export, tally.total
    counts = {**tally.splits, "all": total} if len(tally.splits) > 1 else tally.splits
    rows = [
        (name, each.clips, each.seconds / 3600, len(each.speakers - {None}), len(each.sittings))
        for name, each in counts.items()
    ]
    about = "Speech aligned with its official record, word by word."
    if tally.dates:
        about += f" Dated {markdown(min(tally.dates))} to {markdown(max(tally.dates))}."
    if export.split_by != "none":
        about += (
            f" Split by {export.split_by}: each is in the test set with a chance of"
            f" {export.test_share:.0%}, drawn from its name, and stays there as the corpus grows."
        )
    if not total.clips:
        return [about, "It has no clips: none passed the filters."]
    exact = (
        f"An estimated **{share(total.exact_clips, total.clips)}** of the clips"
        f" ({share(total.exact_seconds, total.seconds)} by duration) say exactly their text."
        " That is the mean of their calibrated scores, not a count by a listener."
    )
    return [about, table(("Split", "Clips", "Hours", "Speakers", "Sittings"), rows), exact]


def _provenance(export: Export) -> list[str]:
    corpus = export.corpus
    settings = replace(corpus.settings, unit=export.unit, filters=export.filters)
    options = ("format", "all", "text", "sample_rate", "split_by", "test_share")
    used = {"settings": settings, "export": {name: getattr(export, name) for name in options}}
    return [
        "## How it was made",
        table(("Part", "Version"), [("listener", corpus.listener), *corpus.versions.items()]),
        f"```json\n{msgspec.json.format(msgspec.json.encode(used)).decode()}\n```",
    ]


def _license(license: str | None) -> dict[str, str]:
    """The Hub knows licences by ids such as `cc-by-4.0`, and any other by its name."""
    if not license:
        return {}
    if file_name(license) == license:
        return {"license": license.lower()}
    name = "-".join("".join(c if c.isalnum() else " " for c in license.lower()).split())
    link = {"license_link": license} if license.startswith("http") else {}
    return {"license": "other", "license_name": name, **link}


def _warn_of_empty(tally: Tally) -> None:
    export = tally.export
    if not tally.total.clips:
        log.warning(NO_CLIPS)
    elif export.split_by != "none" and 0 < export.test_share < 1 and len(tally.splits) == 1:
        log.warning(
            "Every %s was drawn for the %s split: there are too few to fill both.",
            export.split_by,
            *tally.splits,
        )
