"""Which clips are wanted, beyond the filters: conditions on their metadata, and caps.

Exports, the report and the web app all select through this module.
"""

import logging
import operator
import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any, NamedTuple
from unicodedata import normalize

import numpy as np

from onrecord.data.facts import as_text, fact
from onrecord.data.segment import Segment
from onrecord.errors import UsageError
from onrecord.settings import Filters, Settings
from onrecord.store.reader import StoredCorpus
from onrecord.store.splits import Splits, sitting, stored_splits
from onrecord.system.escaping import digest

Where = str | Iterable[str] | Mapping[str, Any]
Changes = Filters | Mapping[str, Any]  # all the filters, or only those that change

NOT_SELECTED = "not_selected"
REASONS = (NOT_SELECTED, "too_many_repeats", "speaker_has_enough")
FIELDS = ("id", "recording", "transcript", "speech", "speaker", "voice_matches")
ORDERS = {">=": operator.ge, "<=": operator.le, ">": operator.gt, "<": operator.lt}
CONDITION = re.compile(r"\s*([^=<>!]+?)\s*(!=|>=|<=|=|>|<)\s*(.*?)\s*", re.DOTALL)
DATE = re.compile(r"\d{4}(-(0[1-9]|1[0-2])(-[0-3]\d)?)?")
NUMBER = re.compile(r"-?\d+(\.\d+)?")
CANDIDATE = np.dtype(  # a kept clip; all but its figures are hashes
    [(name, "u8") for name in ("id", "text", "speaker", "sitting")]
    + [("score", "f8"), ("seconds", "f8")]
)

log = logging.getLogger(__name__)


def with_limits(base: Settings, filters: Changes | None, **limits: float | None) -> Filters:
    """The filters of `base`, or those given in their place, with each limit that is not None."""
    changes = {name: limit for name, limit in limits.items() if limit is not None}
    if isinstance(filters, Filters):
        base = replace(base, filters=filters)
    elif filters:
        changes = {**filters, **changes}
    return base.with_changes({"filters": changes}, "options").filters if changes else base.filters


@dataclass(frozen=True, slots=True)
class Condition:
    key: str
    relation: str
    value: str
    spellings: frozenset[str] = frozenset()  # of a speaker
    split: tuple[Splits, str] | None = None

    def __str__(self) -> str:
        return f"{self.key}{self.relation}{self.value}"

    def fits(self, segment: Segment) -> bool:
        """Whether a value of the segment is the one named, or stands in the order asked for."""
        if self.split:
            return self.split[0].of(segment) == self.split[1]
        if self.spellings:
            return segment.speaker in self.spellings
        return any(map(self._fits, values(segment, self.key) or [""]))

    def _fits(self, value: str) -> bool:
        ours, theirs = _plain(value), _plain(self.value)
        if self.key == "date" and theirs:  # a year or a month stands for all its days
            ours = ours[: len(theirs)]
        if self.relation not in ORDERS:
            return ours == theirs
        if NUMBER.fullmatch(theirs):
            return bool(NUMBER.fullmatch(ours)) and ORDERS[self.relation](
                float(ours), float(theirs)
            )
        return bool(ours) and ORDERS[self.relation](ours, theirs)


@dataclass(frozen=True, slots=True)
class Selection:
    where: tuple[Condition, ...] = ()
    max_speaker_minutes: float | None = None
    max_repeats: int | None = None
    # Each recording that has a segment which meets the conditions, with its clips that are over
    # a cap and the reasons. None if everything is selected.
    recordings: Mapping[str, Mapping[int, str]] | None = field(default=None, repr=False)

    def wants(self, segment: Segment) -> bool:
        """Every condition must hold, but of several `KEY=VALUE` with one key any will do."""
        either: dict[str, bool] = {}
        for each in self.where:
            if each.relation == "=":
                either[each.key] = either.get(each.key) or each.fits(segment)
            elif each.fits(segment) == (each.relation == "!="):
                return False
        return all(either.values())

    def marked(self, segments: Iterable[Segment]) -> Iterator[Segment]:
        """Every segment; one that is not wanted, or over a cap, is rejected for that reason."""
        for segment in segments:
            capped = (self.recordings or {}).get(segment.recording or "")
            if not self.wants(segment):
                segment = replace(segment, kept=False, reason=NOT_SELECTED)
            elif capped and (reason := capped.get(_hash(segment.id))):
                segment = replace(segment, kept=False, reason=reason)
            yield segment

    def chosen(self, segments: Iterable[Segment], all: bool = False) -> Iterator[Segment]:
        """The kept segments or, with `all`, every one that meets the conditions."""
        return (s for s in self.marked(segments) if s.kept or (all and s.reason != NOT_SELECTED))

    def reasons(
        self, corpus: StoredCorpus, name: str, unit: str, filters: Filters
    ) -> list[str | None]:
        """Why each segment of a recording is left out, or one reason that holds for all."""
        if self.recordings is not None and name not in self.recordings:
            return [NOT_SELECTED]
        marked = self.marked(corpus.segments(name, unit=unit, filters=filters, all=True))
        return [each.reason if each.reason in REASONS else None for each in marked]

    def names(self, corpus: StoredCorpus) -> list[str]:
        return list(corpus.recordings if self.recordings is None else self.recordings)

    def of(self, recording: str) -> "Selection":
        """As much as the work on one recording needs."""
        if self.recordings is None:
            return self
        return replace(self, recordings={recording: self.recordings.get(recording, {})})

    def described(self) -> dict[str, Any]:
        caps = {"max_speaker_minutes": self.max_speaker_minutes, "max_repeats": self.max_repeats}
        return {"where": [str(each) for each in self.where], **caps}


def select(
    corpus: StoredCorpus,
    unit: str,
    filters: Filters,
    where: Where | None = None,
    max_speaker_minutes: float | None = None,
    max_repeats: int | None = None,
    each: Callable[[Callable[[str], Any], list[str]], Iterable[Any]] = map,
) -> Selection:
    """Look through the corpus once, with `each` to map over its recordings, and apply the caps."""
    caps = {"max_speaker_minutes": max_speaker_minutes, "max_repeats": max_repeats}
    for name, cap in caps.items():
        if cap is not None and not cap > 0:
            raise UsageError(f"{name} must be more than 0, not {cap}")
    selection = Selection(conditions(corpus, where), max_speaker_minutes, max_repeats)
    if selection == Selection():
        return selection
    names = list(corpus.recordings)
    surveyed = each(partial(_survey, corpus, unit, filters, selection), names)
    surveys = dict(zip(names, surveyed, strict=True))
    _check(selection.where, surveys.values())
    found = {name: survey.candidates for name, survey in surveys.items() if survey.wanted}
    return replace(selection, recordings=_capped(found, max_speaker_minutes, max_repeats))


def conditions(corpus: StoredCorpus, where: Where | None) -> tuple[Condition, ...]:
    """From texts such as `party!=Blue` and `date>=2020-03`, or from `{key: value or values}`."""
    if isinstance(where, Mapping):
        where = [
            f"{key}={as_text(value) or ''}"
            for key, given in where.items()
            for value in (given if isinstance(given, list | tuple | set) else [given])
        ]
    texts = [where] if isinstance(where, str) else where or ()
    return tuple(_condition(corpus, text) for text in texts)


def values(segment: Segment, key: str) -> list[str]:
    found: Any
    if key == "sitting":
        found = sitting(segment)
    elif key in FIELDS:
        found = getattr(segment, key)
    else:
        lists = (v for k, v in segment.meta.items() if isinstance(v, list) and k.lower() == key)
        found = next(lists, None) or fact(segment.meta, key)
    return [text for each in (found if isinstance(found, list) else [found])
            if (text := as_text(each))]  # fmt: skip


def _condition(corpus: StoredCorpus, text: str) -> Condition:
    if not (parsed := CONDITION.fullmatch(text)):
        raise UsageError(f"{text!r} is not of the form KEY=VALUE, or with !=, >=, <=, > or <")
    condition = Condition(parsed[1].lower(), parsed[2], parsed[3])
    key, value = condition.key, condition.value
    if key in ("speaker", "split") and condition.relation in ORDERS:
        raise UsageError(f"{text!r}: a {key} can only be compared with = or !=")
    if key == "date" and value and not DATE.fullmatch(value):
        raise UsageError(f"{text!r}: write a date as 2024-03-31, 2024-03 or 2024")
    if key == "speaker":
        return replace(condition, spellings=frozenset(corpus.spellings(value)))
    if key == "split":
        if value not in (splits := stored_splits(corpus)):
            have = f"Choose from {', '.join(splits)}." if splits else "Export with --split-by."
            raise UsageError(f"{corpus.path} has no split {value!r}. {have}")
        return replace(condition, split=splits[value])
    return condition


class _Survey(NamedTuple):
    wanted: bool
    candidates: np.ndarray
    keys: set[str]
    fitted: set[str]  # the conditions


def _survey(
    corpus: StoredCorpus, unit: str, filters: Filters, selection: Selection, name: str
) -> _Survey:
    wanted, rows, keys, fitted = False, [], set[str](), set[str]()
    persons = corpus.persons if selection.max_speaker_minutes else {}
    for segment in corpus.segments(name, unit=unit, filters=filters, all=True):
        keys.update(segment.meta)
        keys.update(each.key for each in selection.where if values(segment, each.key))
        fitted.update(str(each) for each in selection.where if each.fits(segment))
        if not selection.wants(segment):
            continue
        # Speech that the record lacks has no metadata, and so meets every "!=".
        wanted |= bool(segment.text and segment.recording)
        if segment.kept:
            speaker = persons.get(segment.speaker or "") or segment.speaker
            text = "".join(filter(str.isalnum, _plain(segment.text)))
            hashes = map(_hash, (segment.id, text, speaker, sitting(segment)))
            rows.append((*hashes, segment.score, segment.duration))
    return _Survey(wanted, np.array(rows, CANDIDATE), keys, fitted)


def _check(where: Iterable[Condition], surveys: Iterable[_Survey]) -> None:
    """A misspelt condition must not pass for one that has left something out."""
    keys, fitted = {*FIELDS, "sitting", "split"}, set()
    for survey in surveys:
        keys |= {key.lower() for key in survey.keys}
        fitted |= survey.fitted
    for each in where:
        if each.key not in keys:
            raise UsageError(f"No clip has {each.key!r}. There are: {', '.join(sorted(keys))}.")
        if each.relation not in ORDERS and str(each) not in fitted:
            log.warning("No clip has the %s %r.", each.key, each.value)


def _capped(
    found: Mapping[str, np.ndarray], minutes: float | None, repeats: int | None
) -> dict[str, dict[int, str]]:
    clips = np.concatenate([np.empty(0, CANDIDATE), *found.values()])
    reasons = np.zeros(len(clips), np.uint8)  # places in REASONS
    if repeats:
        reasons[_over(clips, "text", np.ones(len(clips)), repeats)] = 1
    if minutes:
        left = np.flatnonzero((reasons == 0) & (clips["speaker"] != 0))
        reasons[left[_over(clips[left], "speaker", clips["seconds"][left], minutes * 60)]] = 2
    ends = np.cumsum([len(own) for own in found.values()], dtype=int)
    return {
        name: {id: REASONS[n] for id, n in zip(own["id"].tolist(), why.tolist(), strict=True) if n}
        for (name, own), why in zip(found.items(), np.split(reasons, ends), strict=False)
    }


def _over(clips: np.ndarray, group: str, costs: np.ndarray, cap: float) -> list[int]:
    """The clips that do not fit when each group's sittings take turns to give their best."""
    best = np.lexsort((clips["id"], -clips["score"]))
    groups, sittings, cost = clips[group].tolist(), clips["sitting"].tolist(), costs.tolist()
    given, turns = defaultdict[tuple[int, int], float](float), np.empty(len(clips))
    for at in best.tolist():
        turns[at] = given[groups[at], sittings[at]]
        given[groups[at], sittings[at]] += cost[at]
    taken, over = Counter[int](), []
    for at in best[np.argsort(turns[best], kind="stable")].tolist():
        if taken[groups[at]] + cost[at] > cap:
            over.append(at)
        else:
            taken[groups[at]] += cost[at]
    return over


def _hash(text: str | None) -> int:
    return int(digest(text), 16) if text else 0


def _plain(text: str) -> str:
    return " ".join(normalize("NFC", text).casefold().split())
