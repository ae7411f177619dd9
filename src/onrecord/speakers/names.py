"""One identity for each person, however the records spell the name."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping
from dataclasses import replace

from onrecord.speakers.labels import Name, fold, is_full, parse

Key = tuple[str, ...]


def people(
    names: Iterable[str], language_code: str, corrections: Mapping[str, str] | None = None
) -> dict[str, str | None]:
    """Each spelling's person; None for a role such as "the Chair" and for an unknown speaker.

    A correction gives a spelling's person, or "" for nobody, and is taken as it stands.
    """
    parsed = {spelling: parse(spelling, language_code) for spelling in sorted(set(names))}
    plain = {name.key for name in parsed.values() if name and not name.after_office}
    bare = {
        spelling: _without_portfolio(name, plain, language_code) if name else None
        for spelling, name in parsed.items()
    }
    identities = _identities({name for name in bare.values() if name})
    found = {spelling: identities[name] if name else None for spelling, name in bare.items()}
    corrections = corrections or {}
    return found | {s: corrections[s.strip()] or None for s in found if s.strip() in corrections}


def _without_portfolio(name: Name, plain: Collection[Key], language: str) -> Name | None:
    """Of the words after "Minister", those that are the person."""
    if not name.after_office:
        return name
    endings = [replace(name, words=name.words[i:]) for i in range(len(name.words) - 1)]
    if known := next((ending for ending in endings if ending.key in plain), None):
        return known
    if len(name.words) == 1:  # a surname if somebody has it, else a portfolio
        return name if any(name.key[0] in key for key in plain) else None
    # Where the portfolio is in lower case or absent, the rest is a name.
    for ending in endings:
        if all(word.islower() for word in name.words[: -len(ending.words)]):
            linked = not is_full(replace(name, words=tuple(map(str.title, name.words))), language)
            if is_full(ending, language) and not linked:
                return ending
    return None


def _identities(names: Collection[Name]) -> dict[Name, str]:
    groups: dict[Key, list[Name]] = defaultdict(list)
    for name in sorted(names, key=_plainness):
        groups[name.key].append(name)
    by_word: dict[str, list[Key]] = defaultdict(list)
    for key, group in groups.items():
        if not _is_partial(group[0]):
            for word in {*key, *map(fold, group[0].words)}:
                by_word[word].append(key)

    identities = {}
    for group in groups.values():
        sexes = {name.sex for name in group} - {""}
        for name in group:
            fuller = [
                groups[key]
                for key in (by_word[fold(name.words[-1])] if _is_partial(name) else [])
                if any(_abbreviates(name, other) for other in groups[key])
                and not (name.sex and {other.sex for other in groups[key]} - {"", name.sex})
            ]
            clash = len(sexes) > 1 and _is_partial(name)
            if len(fuller) == 1 and (not clash or name.sex in {other.sex for other in fuller[0]}):
                identities[name] = " ".join(fuller[0][0].words)
            else:
                mark = {"men": " (m)", "women": " (f)"}.get(name.sex, "") if clash else ""
                identities[name] = " ".join(group[0].words) + mark
    return identities


def _is_partial(name: Name) -> bool:
    """A surname alone, or with initials."""
    return all(map(_is_initial, name.words[:-1]))


def _is_initial(word: str) -> bool:
    return len(fold(word)) == 1 and word.isupper()


def _abbreviates(partial: Name, full: Name) -> bool:
    given = [fold(word)[0] for word in full.words[:-1]]
    initials = [fold(word) for word in partial.words[:-1]]
    return fold(partial.words[-1]) == fold(full.words[-1]) and given[: len(initials)] == initials


def _plainness(name: Name) -> tuple[object, ...]:
    """The spelling to show comes first: in ordinary case, and with its accents."""
    shouted = sum(word.isupper() or word.islower() for word in name.words)
    accents = sum(not c.isascii() for word in name.words for c in word)
    return shouted, -accents, name.words, name.sex, name.after_office
