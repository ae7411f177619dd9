"""The name inside a speaker's label."""

import re
import tomllib
import unicodedata
from dataclasses import dataclass, replace
from functools import cache
from importlib.resources import files

BRACKET = re.compile(r"[(\[]([^()\[\]]*)[)\]]")
PLAIN = str.maketrans({"đ": "d", "ł": "l", "ø": "o", "ı": "i", "–": "-", "‑": "-", "־": "-"})
TITLES = ("men", "women", "offices", "titles", "roles")
LONGEST_LABEL = 300  # characters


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
