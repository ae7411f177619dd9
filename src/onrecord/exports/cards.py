"""Dataset cards. Every figure on one is counted from what was written."""

import logging
import re
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from textwrap import indent
from typing import Any
from urllib.parse import urlsplit

import msgspec
import yaml

from onrecord.data.facts import fact, gender
from onrecord.data.segment import Segment
from onrecord.data.sound import RATE
from onrecord.errors import BadInput
from onrecord.exports.destination import CARD, CARD_END, CARD_START, card_parts
from onrecord.exports.export import Export, texts
from onrecord.review import Share
from onrecord.store.splits import SPLITS, sitting
from onrecord.system.escaping import file_name, markdown
from onrecord.system.wording import count

SIZES = ("n<1K", "1K<n<10K", "10K<n<100K", "100K<n<1M", "1M<n<10M", "10M<n<100M")
FRONT_MATTER = re.compile(r"---\n(.*?\n)---\n", re.DOTALL)
LICENSE_KEYS = ("license", "license_name", "license_link")

log = logging.getLogger(__name__)


@dataclass(slots=True)
class Totals:
    clips: int = 0
    seconds: float = 0
    exact_seconds: float = 0  # expected, by the scores
    speakers: set[str] = field(default_factory=set)  # people: not roles, and not spellings
    sittings: set[str | None] = field(default_factory=set)

    def add(self, segment: Segment, person: str | None) -> None:
        self.clips += 1
        self.seconds += segment.duration
        self.exact_seconds += segment.duration * segment.score
        self.speakers.update([person] if person else [])
        self.sittings.add(sitting(segment))

    @property
    def purity(self) -> float | None:
        """The estimated share of the audio that lies in clips which say exactly their text."""
        return round(self.exact_seconds / self.seconds, 4) if self.seconds else None


class Tally:
    """Counts of the clips written, by split and in all."""

    def __init__(self, export: Export) -> None:
        self.export, self.total = export, Totals()
        self.dates: set[str] = set()
        self.languages: set[str] = set()
        self.recordings: set[str] = set()
        self.restored = 0  # clips
        self.by_person: dict[str | None, float] = defaultdict(float)  # seconds
        self.by_gender: dict[str | None, float] = defaultdict(float)
        self._splits: dict[str, Totals] = defaultdict(Totals)

    @property
    def splits(self) -> dict[str, Totals]:
        return {name: self._splits[name] for name in SPLITS if name in self._splits}

    def add(self, segment: Segment) -> str:
        """Count a clip, and return its split."""
        split, person = self.export.split(segment), self.export.corpus.person(segment)
        self.total.add(segment, person)
        self._splits[split].add(segment, person)
        self.by_person[person] += segment.duration
        self.by_gender[gender(segment.meta)] += segment.duration
        self.restored += len(set(texts(segment).values())) > 1
        self.recordings.add(segment.recording or "")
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
    """Write README.md around the format's own sections, keeping what the user added to the last."""
    export, path = tally.export, (folder or tally.export.out) / CARD
    _warn_of_one_split(tally)
    old, above, below = _earlier(export, export.path / path.relative_to(export.out))
    front = _front_matter(tally, old) | dict(header or {})
    licence = export.card.get("license") or next(
        (front[key] for key in reversed(LICENSE_KEYS) if front.get(key)), None
    )
    unstated = "Not stated. The recordings and the records keep the terms of their publishers."
    parts = [
        CARD_START,
        f"# {markdown(front['pretty_name'])}",
        *_overview(tally),
        *_source(tally),
        *sections,
        *_limitations(tally),
        *_provenance(export),
        "## Licence",
        markdown(licence) if licence else unstated,
        "## Citation",
        indent(export.card.get("citation") or _citation(tally, front), "    "),
        CARD_END,
    ]
    matter = yaml.safe_dump(front, allow_unicode=True, sort_keys=False)
    text = f"---\n{matter}---\n{above}" + "\n\n".join(parts) + below
    path.write_text(text, encoding="utf-8", newline="\n")


def table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    lines = [header, ["---"] * len(header), *([_figure(value) for value in row] for row in rows)]
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)


def share(part: float, whole: float) -> str:
    return f"{part / whole:.1%}" if whole else "-"


def _figure(value: object) -> str:
    if isinstance(value, int | float):
        return f"{value:,.{0 if isinstance(value, int) else 3 if value < 1 else 2}f}"
    return markdown(value)


def _earlier(export: Export, path: Path) -> tuple[dict[str, Any], str, str]:
    """The last card's front matter, and the user's text above and below our part."""
    try:
        parts = export.earlier and path.is_file() and card_parts(path.read_text("utf-8-sig"))
        above, _, below = parts or ("\n", "", "\n")
        if not (matter := FRONT_MATTER.match(above)):
            return {}, above, below
        return dict(yaml.safe_load(matter[1]) or {}), above[matter.end() :], below
    except (yaml.YAMLError, ValueError, TypeError) as error:
        raise BadInput(path, f"cannot be read as a card in UTF-8: {error}") from error


def _front_matter(tally: Tally, old: Mapping[str, Any]) -> dict[str, Any]:
    """The options overrule what the card had, and that overrules the defaults."""
    export, given = tally.export, tally.export.card
    front: dict[str, Any] = {"pretty_name": export.name, "language": []}
    front |= {"task_categories": ["automatic-speech-recognition"], **old}
    if given.get("name"):
        front["pretty_name"] = given["name"]
    if "license" in given:
        front = {key: value for key, value in front.items() if key not in LICENSE_KEYS}
        front |= _license(given["license"])
    listed = front["language"] if isinstance(front["language"], list) else [front["language"]]
    front["language"] = sorted({*map(str, listed), *(tally.languages or [export.corpus.language])})
    size = SIZES[min(max(len(str(tally.total.clips)) - 3, 0), len(SIZES) - 1)]
    return front | {"size_categories": [size]}


def _overview(tally: Tally) -> list[str]:
    by, total = tally.export.splits.by, tally.total
    counts = {**tally.splits, "all": total} if len(tally.splits) > 1 else tally.splits
    rows = [
        (name, each.clips, each.seconds / 3600, len(each.speakers), len(each.sittings))
        for name, each in counts.items()
    ]
    about = "Speech aligned with its official record, word by word."
    if by != "none":
        about += f" Split by {by}: each is in one split, and stays there as the corpus grows."
    if not total.clips:
        return [about, "It has no clips: none passed the filters."]
    exact = (
        f"An estimated **{total.purity or 0:.1%}** of the audio is in clips that say exactly their"
        " text. That is the mean of their calibrated scores, weighted by duration, and not a count"
        " by ear."
    )
    if measured := _measured(tally.export):
        exact += f" Review measured {measured}."
    return [about, table(("Split", "Clips", "Hours", "Speakers", "Sittings"), rows), exact]


def _measured(export: Export) -> Share | None:
    """What the report gives for the same clips, if it can describe them."""
    if export.given or export.all or export.text == "record" or not export.corpus.sampled():
        return None
    census = export.corpus.census(export.unit, export.filters)
    return census.measured(census.selected(census.all(), export.selection))


def _source(tally: Tally) -> list[str]:
    export = tally.export
    metas = (export.corpus.recordings[name].meta for name in tally.recordings)
    addresses = (fact(meta, "url", "source_url", "webpage_url") or "" for meta in metas)
    hosts = set(filter(None, map(_host, addresses)))
    found = f"{count(len(tally.recordings), 'recording')} with the official record"
    if hosts:
        found += f", from {', '.join(markdown(host) for host in sorted(hosts))}"
    if tally.dates:
        found += f". Period: {markdown(min(tally.dates))} to {markdown(max(tally.dates))}"
    return ["## Source", *filter(None, [export.card.get("source")]), f"{found}."]


def _host(address: str) -> str | None:
    try:
        return urlsplit(address).hostname
    except ValueError:
        return None


def _limitations(tally: Tally) -> list[str]:
    export, total = tally.export, tally.total
    recorded = sum(export.corpus.recordings[name].length for name in tally.recordings) / RATE
    lines = [
        "Alignments, scores and any restored words are model-labelled.",
        f"The clips are {share(total.seconds, recorded)} of their recordings. Filters favour speech"
        " that is clear and close to the record, so they are not a random sample of it.",
    ]
    if tally.restored:
        label = "the record's text all the same" if export.text == "record" else "what was said"
        lines.append(
            f"{share(tally.restored, total.clips)} of the clips differ from the record."
            f" Their label is {label}."
        )
    if named := [seconds for person, seconds in tally.by_person.items() if person]:
        lines.append(
            f"The speaker who is heard most has {share(max(named), total.seconds)} of the audio;"
            f" {share(tally.by_person.get(None, 0), total.seconds)} has only a role, or no name."
        )
    if tally.by_gender.keys() - {None}:
        women, men = (share(tally.by_gender.get(key, 0), total.seconds) for key in "fm")
        lines.append(f"By the records, women speak {women} of the audio and men {men}.")
    if export.splits.by == "sitting":
        lines.append("One speaker may be heard in several splits.")
    computed = "\n".join(f"- {line}" for line in lines)
    return ["## Limitations", *filter(None, [export.card.get("limitations")]), computed]


def _citation(tally: Tally, front: Mapping[str, Any]) -> str:
    title = " ".join(re.sub(r"[{}\\]", "", str(front["pretty_name"])).split())
    key = re.sub(r"[^a-z0-9]+", "-", title.lower()).strip("-") or "corpus"
    note = f"Speech corpus made with onrecord {tally.export.corpus.versions.get('onrecord', '')}"
    return f"@misc{{{key},\n  title = {{{title}}},\n  note = {{{note.strip()}}}\n}}"


def _provenance(export: Export) -> list[str]:
    corpus = export.corpus
    options = {name: getattr(export, name) for name in ("format", "all", "text", "sample_rate")}
    options |= {"split_by": export.splits.by, **export.selection.described()}
    settings = replace(corpus.settings, unit=export.unit, filters=export.filters)
    used = msgspec.json.encode({"settings": settings, "export": options})
    own = "The clips were chosen by a program, which may have used another unit and other filters."
    return [
        "## How it was made",
        table(("Part", "Version"), [("listener", corpus.listener), *corpus.versions.items()]),
        *[own] * bool(export.given),
        f"```json\n{msgspec.json.format(used).decode()}\n```",
    ]


def _license(license: str) -> dict[str, str]:
    """The Hub knows licences by ids such as `cc-by-4.0`, and any other by its name."""
    if not license:
        return {}
    if file_name(license) == license:
        return {"license": license.lower()}
    name = "-".join("".join(c if c.isalnum() else " " for c in license.lower()).split())
    link = {"license_link": license} if license.startswith("http") else {}
    return {"license": "other", "license_name": name, **link}


def _warn_of_one_split(tally: Tally) -> None:
    if (by := tally.export.splits.by) != "none" and len(tally.splits) == 1:
        log.warning(
            "Every %s is in the %s split. With so few, name those to hold out, and add --resplit.",
            by,
            *tally.splits,
        )
