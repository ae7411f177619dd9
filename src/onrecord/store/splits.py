"""Train, validation and test splits. An assignment is stored in the corpus, and never moves.

What is stored are *members*: the spellings of a speaker's name, or the pairs of a recording and a
transcript that make up a sitting. They outlast a corrected date and a name printed another way.
"""

import logging
from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

import msgspec

from onrecord.data.facts import fact
from onrecord.data.segment import Segment
from onrecord.errors import BadInput, UsageError
from onrecord.store.reader import StoredCorpus
from onrecord.system import files
from onrecord.system.escaping import digest
from onrecord.system.wording import spell

SPLITS = ("train", "validation", "test")
TEST_SHARE = 0.1
NEAR_ENOUGH = 0.1  # of the hours wanted
RESPLIT = "To forget the stored splits and draw again, add --resplit."

log = logging.getLogger(__name__)


@dataclass(frozen=True, slots=True)
class Wish:
    """What a held-out split should hold."""

    names: tuple[str, ...] = ()
    hours: float | None = None
    share: float | None = None


class Part(NamedTuple):
    """The clips of one member."""

    member: str
    sitting: str
    seconds: float


@dataclass(frozen=True, slots=True)
class Splits:
    by: str = "none"  # sitting, speaker or none
    members: Mapping[str, str | None] = field(default_factory=dict)

    def of(self, segment: Segment) -> str | None:
        """A clip's split, or None if it has been given none."""
        key = member(segment, self.by)
        return "train" if key is None else self.members.get(key)


@dataclass(slots=True)
class _Stored:
    wishes: dict[str, Wish] = field(default_factory=dict)
    members: dict[str, tuple[str, str]] = field(default_factory=dict)  # its group, and its split


def stored_splits(corpus: StoredCorpus) -> dict[str, tuple[Splits, str]]:
    """Each stored split by the name that users give it: `test`, or `speaker/test` if the corpus
    has been split in both ways. A clip is in it if `splits.of(clip) == split`.
    """
    stored, found = _load(corpus.store.splits), {}
    for by, own in stored.items():
        splits = Splits(by, _settled(_groups(corpus, by, own, ()), own)[0])
        for split in SPLITS:
            if split == "train" or split in splits.members.values():
                found[f"{by}/{split}" if len(stored) > 1 else split] = splits, split
    return found


def sitting(segment: Segment) -> str | None:
    """Its date and session, since one sitting's record may be several files; else its record."""
    date, session = fact(segment.meta, "date"), fact(segment.meta, "session")
    return f"{date} {session}" if date and session else segment.transcript


def member(segment: Segment, by: str) -> str | None:
    if by == "sitting":
        return f"{segment.recording}: {segment.transcript}"
    return segment.speaker if by == "speaker" else None


def parts(segments: Iterable[Segment], by: str) -> Iterable[Part]:
    found: dict[str, Part] = {}
    for segment in segments:
        if (key := member(segment, by)) is not None:
            part = found.get(key) or Part(key, sitting(segment) or key, 0.0)
            found[key] = part._replace(seconds=part.seconds + segment.duration)
    return found.values()


def assign(
    corpus: StoredCorpus, by: str, found: Iterable[Part], wishes: Mapping[str, Wish], anew: bool
) -> Splits:
    """Give a split to each sitting or speaker that has none yet, and store that.

    Without `wishes`, those of the last time hold. `anew` forgets all that was stored.
    """
    path, found = corpus.store.splits, list(found)
    stored = {} if anew else _load(path)
    own = stored.setdefault(by, _Stored())
    _warn_of_other_shares(own, wishes)
    own.wishes = dict(wishes) or own.wishes or {"test": Wish(share=TEST_SHARE)}

    groups, seconds = _groups(corpus, by, own, found), defaultdict[str | None, float](float)
    for part in found:
        seconds[groups[part.member]] += part.seconds
    given = {
        group: split for key, split in _settled(groups, own)[0].items()
        if split and (group := groups[key])
    }  # fmt: skip
    for split, wish in wishes.items():
        for name in wish.names:
            for group in _named(corpus, by, name, groups):
                if given.setdefault(group, split) != split:
                    raise UsageError(f"{group} is in the {given[group]} split already. {RESPLIT}")
    free = sorted({group for group in seconds if group} - given.keys(), key=digest)
    for split, wish in own.wishes.items():
        if wish.hours:
            _fill(split, wish.hours * 3600, free, seconds, given)
    given |= {group: _drawn(group, by, own.wishes) for group in free if group not in given}

    for key, group in groups.items():
        if group:
            own.members[key] = group, own.members[key][1] if key in own.members else given[group]
    members, torn = _settled(groups, own)
    for group in torn:
        log.warning(
            "%s has turned out to be in two splits. Its clips in the earlier of train, validation "
            "and test are left out. %s",
            group,
            RESPLIT,
        )
    _save(path, stored)
    return Splits(by, members)


def _groups(
    corpus: StoredCorpus, by: str, own: _Stored, found: Iterable[Part]
) -> dict[str, str | None]:
    """The sitting or person of every member; None for a role."""
    if by == "speaker":
        return corpus.people({*own.members, *corpus.persons})
    known: dict[str, str | None] = {key: group for key, (group, _) in own.members.items()}
    return known | {part.member: part.sitting for part in found}


def _settled(
    groups: Mapping[str, str | None], own: _Stored
) -> tuple[dict[str, str | None], list[str]]:
    """Each member's split, and the groups whose members were stored in different ones.

    No member moves, and no group may be on two sides, so all but its most held-out get none.
    """
    held = defaultdict[str | None, set[str]](set)
    for key, (_, split) in own.members.items():
        held[groups[key]].add(split)
    members: dict[str, str | None] = {}
    for key, group in groups.items():
        stored = own.members[key][1] if key in own.members else None
        side = max(held[group], key=SPLITS.index, default=None) if group else stored or "train"
        members[key] = side if stored in (None, side) else None
    return members, sorted(group for group, splits in held.items() if group and len(splits) > 1)


def _named(corpus: StoredCorpus, by: str, name: str, groups: Mapping[str, str | None]) -> set[str]:
    if by == "speaker":
        found = {groups[spelling] for spelling in corpus.spellings(name)}
    else:
        found = {
            group
            for key, group in groups.items()
            if group
            and (f"{group} ".startswith(f"{name} ") or f" {group}".endswith(f" {name}")
                 or key.startswith(f"{name}: ") or key.endswith(f": {name}"))
        }  # fmt: skip
    if not (named := {group for group in found if group}):
        some = ", ".join(sorted({group for group in groups.values() if group})[:5])
        raise UsageError(f"No {by} with clips is called {name!r}. There are, among others: {some}.")
    return named


def _fill(
    split: str,
    wanted: float,
    free: list[str],
    seconds: Mapping[str | None, float],
    given: dict[str, str],
) -> None:
    """Add free groups in their drawn order, passing over any that would overshoot."""
    lacking = wanted - sum(seconds.get(group, 0) for group in given if given[group] == split)
    slack = NEAR_ENOUGH * wanted
    for group in free:
        if group not in given and lacking > slack and seconds[group] <= lacking + slack:
            given[group], lacking = split, lacking - seconds[group]
    left = [group for group in free if group not in given]
    if left and lacking > slack:
        smallest = min(left, key=seconds.__getitem__)
        if lacking == wanted or seconds[smallest] < 2 * lacking:
            given[smallest], lacking = split, lacking - seconds[smallest]
    if abs(lacking) > slack:
        log.warning(
            "The %s split has %s, not %s: only whole sittings or speakers that have no split yet "
            "can be added. %s",
            *(split, spell(wanted - lacking), spell(wanted), "" if left else RESPLIT),
        )


def _drawn(group: str, by: str, wishes: Mapping[str, Wish]) -> str:
    """By a hash of the sitting's name or of the surname, so that it is the same on any machine."""
    from onrecord.speakers.names import fold

    if by == "speaker":
        group = fold(group.removesuffix(" (m)").removesuffix(" (f)").rpartition(" ")[2])
    lot = int(digest(group), 16) / 2**64
    for split in ("test", "validation"):
        if (lot := lot - (wishes.get(split, Wish()).share or 0)) < 0:
            return split
    return "train"


def _warn_of_other_shares(own: _Stored, wishes: Mapping[str, Wish]) -> None:
    for split, wish in wishes.items():
        if own.members and wish.share not in (None, own.wishes.get(split, Wish()).share):
            log.warning("The new %s share holds only for what has no split yet. %s", split, RESPLIT)


def _load(path: Path) -> dict[str, _Stored]:
    if not path.exists():
        return {}
    try:
        return msgspec.json.decode(path.read_bytes(), type=dict[str, _Stored])
    except msgspec.DecodeError as error:
        raise BadInput(path, f"is damaged ({error}). {RESPLIT}") from error


def _save(path: Path, stored: Mapping[str, _Stored]) -> None:
    content = msgspec.json.format(msgspec.json.encode(stored, order="sorted"), indent=1)
    try:
        if not path.exists() or path.read_bytes() != content:
            files.write(path, content, durable=True)
    except OSError as error:
        log.warning("The splits could not be stored, so they may move later: %s", error)
