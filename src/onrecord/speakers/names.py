"""One identity for each person, however the records spell the name."""

import re
import tomllib
import unicodedata
from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, replace
from functools import cache
from importlib.resources import files

BRACKET = re.compile(r"[(\[]([^()\[\]]*)[)\]]")
PLAIN = str.maketrans({"đ": "d", "ł": "l", "ø": "o", "ı": "i", "–": "-", "‑": "-", "־": "-"})
TITLES = ("men", "women", "offices", "titles", "roles")
LONGEST_LABEL = 300  # characters

Key = tuple[str, ...]


@dataclass(frozen=True, slots=True)
class Name:
    words: tuple[str, ...]
    sex: str = ""  # "men" or "women", if a title tells
    after_office: bool = False  # so the words may start with a portfolio, or be one

    @property
    def key(self) -> tuple[str, ...]:
        """The same whatever the case, accents and order."""
        return tuple(sorted(part for word in self.words for part in fold(word).split("-")))


def parse(label: str, language: str) -> Name | None:
    """None if the label is only a role, or stands for nobody in particular."""
    if len(label) > LONGEST_LABEL:
        return None
    visible = "".join(c for c in label if unicodedata.category(c) != "Cf")
    label = unicodedata.normalize("NFC", visible)
    outside = _name(re.sub(r"\s/.*", "", BRACKET.sub(" ", label)), language)
    if outside and not outside.after_office:
        return outside
    # "The Minister for Health (Ann Lee)", but not "The Chair (in private)".
    inside = (_name(text, language) for text in BRACKET.findall(label))
    return next((n for n in inside if n and (n.sex or is_full(n, language))), outside)


def is_full(name: Name, language: str) -> bool:
    """Whether the words look like a given name and a surname, and nothing else."""
    ordinary = any(word.islower() or _is(word, "links", language) for word in name.words)
    return len(name.words) > 1 and not ordinary


def fold(word: str) -> str:
    letters = unicodedata.normalize("NFKD", word.casefold().translate(PLAIN))
    return "".join(c for c in letters if c.isalnum() or c in "-/")


def _name(text: str, language: str) -> Name | None:
    if any(_is(word, "nobody", language) for word in re.split(r"[\s_,]+", text)):
        return None
    if re.fullmatch(r"\s*[^\s,]+\s*,\s*[^\s,]+\s*", text):  # "Lord, Ann": no title is meant
        surname, forename = (part.strip(" :") for part in text.split(","))
        if _untitled(forename, language) and fold(surname).strip("-/"):
            return Name((forename, surname))
    parts = [name for part in text.split(",") if (name := _untitled(part, language))]
    parts = [name for name in parts if not name.after_office] or parts[:1]
    if len(parts) == 2:
        family, given = parts
        party = given.words[0].isupper() and len(fold(given.words[0])) > 1 and not text.isupper()
        if not party and (len(family.words) == 1 or len(given.words) == 1):
            return Name(given.words + family.words, family.sex or given.sex)
    return parts[0] if parts else None


def _untitled(text: str, language: str) -> Name | None:
    words = [word.strip(":;*#") for word in re.split(r"[\s_]+", text) if fold(word).strip("-/")]
    while words and _is(words[-1], "honours", language):
        words.pop()
    kinds: list[str] = []
    for word in words:
        found = [k for k in TITLES if _is(word, k, language)]
        if not found:
            break
        kinds.append(found[0])
    name = Name(tuple(words[len(kinds) :]), after_office="offices" in kinds)
    sex = next((kind for kind in kinds if kind in ("men", "women")), "")
    if not name.words or _is(words[-1], "offices", language) or _is(words[-1], "roles", language):
        return None
    if kinds and len(name.words) == 1 and re.fullmatch(r"\d+|[a-z]", fold(name.words[0])):
        return Name(tuple(words)) if sex else None  # "Mr X" is somebody, "Speaker 2" is not
    portfolio = bool(kinds) and not sex and _is(name.words[0], "links", language)
    return replace(name, sex=sex, after_office=name.after_office or portfolio)


def _is(word: str, kind: str, language: str) -> bool:
    return _pattern(kind, language).fullmatch(fold(word)) is not None


@cache
def _pattern(kind: str, language: str) -> re.Pattern[str]:
    table = tomllib.loads(files(__package__).joinpath("titles.toml").read_text("utf-8"))
    codes = {"en", language} & table.keys()
    return re.compile(
        "|".join(word for code in codes for word in table[code].get(kind, "").split())
    )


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
