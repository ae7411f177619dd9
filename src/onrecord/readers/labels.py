"""The words of a heading: whether they look like a name, and which of them are the name."""

import re
from dataclasses import dataclass
from enum import IntEnum
from functools import lru_cache
from itertools import pairwise


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


# These lists only give a start. What a record's own headings look like is learned from it.
ABBREVIATED = _words("mr mrs ms messrs dr prof hon rt rev mme mlle sr sra")
HONORIFICS = ABBREVIATED | _words(
    "miss sir dame lord lady baroness madam m monsieur madame heer mevrouw senyor senyora señor "
    "señora signor signora herr frau"
)
OFFICES = re.compile(
    r"[\w-]*(?:minist[eraoy]|pr[eéäa]sid|prezid|secr[eé]ta|sekret[aä]|segretar|kanzler|rapporteu"
    r"|pu(?:hemies|heenjohtaja)|talman|preds[j]?ed|předsed|marszał|voorzitter|председ|министр)[\w-]*"
    r"|(?:co-?|vice-?)?chair\w*|speaker|senat(?:or|rice)\w*|deputy|justice|judge|court|witness"
    r"|clerk|members?|moderator|interviewer|officer|counsel|councill?or|general|mayor|leader"
    r'|commissioner|chancellor|consellera?|poseł|poslan\w+|היו"ר'
)
ARTICLES = _words("the la le el il lo de der die o a an")
OPENERS = HONORIFICS | {"the"}
PARTICLES = _words(
    "of the for and on to in de del della di da dos das du des la le el i y e et van von der den "
    "ter zu zur af al bin ibn ben pro tempore"
)
LINKS = _words("of for to in de del della des du da das dos der für van voor za")  # to a portfolio
# Words of a sentence, a salutation or the label of a field.
PROSE = _words(
    "is are was were be we you it this that these my our your dear fellow ladies gentlemen "
    "friends colleagues said says asked following follows note remember first second third finally "
    "example warning however look listen again so now well yes no ok okay fact quote result "
    "summary conclusion problem reason date time place location subject title topic source agenda "
    "present attendees apologies item section article chapter part step update ps re thank thanks "
    "אני אנחנו אתה אתם הוא היא זה זאת כך ככה כי אומר אומרת אמר למשל לדוגמה להלן יש אין לא"
    " מסקנות סעיף סיכום החלטה"
)
BRACKET = re.compile(r"\s*[(\[（]([^()\[\]（）]*)[)\]）]")
INITIALLED = re.compile(r"[^\W\d_][\w-]{2,} [^\W\d_]\. ?[^\W\d_]\.")  # "Lee A. B."
UNSPACED = re.compile(r"[\u0e00-\u0eff\u3000-\u30ff\u3400-\u9fff\uff00-\uffef]")
MAX_NAME_WORDS = 10
MAX_OFFICE_WORDS = 24


class Shape(IntEnum):
    PROSE = 0
    PHRASE = 1  # short, but not written as a name, or in a script without capitals
    NAME = 2
    TITLED = 3


@dataclass(frozen=True, slots=True)
class Label:
    name: str
    detail: str = ""  # what else it says: a party, a seat, a kind of turn
    position: str = ""
    loose: bool = False  # a comma leads on to words that are no office, as a sentence's would


@lru_cache(maxsize=4096)
def parse(text: str) -> Label:
    """ "Ann Lee (Lab), Minister" and "The Minister (Ms Lee)" both name a person and an office."""
    text = " ".join(text.split())
    parts = [part.strip() for part in BRACKET.split(text)]
    details = [part for part in parts[1::2] if part]
    outside = " ".join(filter(None, parts[::2])).replace(" ,", ",")
    for detail in details:
        holder, *more = re.split(r"(?<=[a-z]{3})\. (?=[A-Z]{2})", detail, maxsplit=1)
        if _holds(holder, outside):
            details.remove(detail)
            return Label(holder, "; ".join([*more, *details]), outside)
    name, _, tail = outside.partition(", ")
    if tail and shape(name) < Shape.NAME < shape(outside):  # a comma in the portfolio before a name
        name, tail = outside, ""
    if len(parts) > 1 and parts[0] and len(parts[0]) < len(name):  # "Ann Lee (Lab) replying"
        name, tail = parts[0], outside[len(parts[0]) :].strip(" ,")
    if not tail:
        return Label(outside or text.strip("()[]"), "; ".join(details))
    if _is_office(tail) and not _is_role(name):
        return Label(name, "; ".join(details), tail)
    if shape(tail) is Shape.NAME and (" " not in name or _names_portfolio(name)):
        return Label(outside, "; ".join(details))  # "Lee, Ann", "Minister of Ports, Roads and Rail"
    listed = bool(details) or (shape(tail) is Shape.NAME and not _is_role(name))
    return Label(name, "; ".join([*details, tail]), loose=not listed)


@lru_cache(maxsize=4096)
def shape(name: str) -> Shape:
    words = name.replace(",", " ").split()
    plain = keys(name)
    titled = any(map(is_title, plain)) or bool(INITIALLED.fullmatch(name))
    # A full stop may end a title or an initial, but not a sentence.
    stops = any(len(word) > 5 and word.endswith(".") and word.count(".") == 1 for word in words)
    marks = re.search(r'[?!;“”„«»？！；「」]|(?:^|\s)"|,$| \.$', name)
    if not 0 < len(words) <= (MAX_OFFICE_WORDS if titled else MAX_NAME_WORDS) or stops or marks:
        return Shape.PROSE
    if name.upper() == name.lower():
        short = len(words) <= 4 and len(name) <= 30 and not re.search("[,.，。、]", name)
        if not short or not PROSE.isdisjoint(plain):
            return Shape.PROSE
        return Shape.TITLED if titled else Shape.PHRASE
    if _is_sentence(words, plain, titled) or any(word[0].isdigit() for word in words[:-1]):
        return Shape.PROSE
    lower = [w for w, key in zip(words, plain, strict=True) if w.islower() and not is_title(key)]
    if name[0].islower() or set(lower) - PARTICLES or words[-1] in PARTICLES - {"tempore"}:
        # The words of a portfolio may stand between an office and a name.
        ends_in_name = len(words) > 2 and all(word[0].isupper() for word in words[-2:])
        opening = plain[1:2] if plain[0] in ARTICLES else plain[:1]
        if ends_in_name and any(map(is_title, opening)) and not name[0].islower():
            return Shape.TITLED
        return (
            Shape.PHRASE if len(words) <= (MAX_NAME_WORDS if ends_in_name else 6) else Shape.PROSE
        )
    return Shape.TITLED if titled else Shape.NAME


def is_name(text: str) -> bool:
    label = parse(text)
    return not label.loose and shape(label.name) >= Shape.NAME


def keys(name: str) -> list[str]:
    """Its words as they are looked up."""
    return [word.lower().strip(".") for word in name.replace(",", " ").split()]


def is_title(key: str) -> bool:
    return key in HONORIFICS or OFFICES.fullmatch(key) is not None


def has_capitals(name: str) -> bool:
    """Is a word of it set in capitals, as in "Mr. McLEE of Ohio"?"""
    return any(
        len(word) > 2 and word[-3:].isupper() and word[-2].isalpha() for word in name.split()
    )


def _is_sentence(words: list[str], plain: list[str], titled: bool) -> bool:
    """A word of prose may be part of a name, if it has a capital and other words are not prose."""
    ordinals = ("first", "second", "third") if titled else ()
    prose = [key in PROSE and key not in ordinals for key in plain]
    if any(is_prose and word.islower() for word, is_prose in zip(words, prose, strict=True)):
        return True
    others = sum(not (p or word.islower()) for p, word in zip(prose, words, strict=True))
    few = others < (2 if prose[0] else 1) or sum(prose) > 1 or plain[0] in ARTICLES
    return (any(prose) and few) or (words[0] == "I" and len(words) > 1)


def _is_office(text: str) -> bool:
    plain = keys(text)
    if (
        not plain
        or len(plain) > MAX_OFFICE_WORDS
        or plain[0] in HONORIFICS
        or re.search("[?!]", text)
    ):
        return False
    if any(word in PROSE or word == "I" for word in text.split()):
        return False
    first = plain[: 3 if text[0].isupper() else 1]
    return any(OFFICES.fullmatch(key) for key in first)


def _is_role(name: str) -> bool:
    """Titles alone, or an office with its portfolio."""
    plain = keys(name)
    return all(is_title(key) or key in ARTICLES for key in plain) or _names_portfolio(name)


def _names_portfolio(name: str) -> bool:
    plain = keys(name)
    return any(OFFICES.fullmatch(key) and after in LINKS for key, after in pairwise(plain))


def _holds(inside: str, outside: str) -> bool:
    """Is the bracket the person who holds the office before it?"""
    plain, office = keys(inside), keys(outside)
    if len(plain) < 2 or shape(inside) < Shape.NAME or not any(map(OFFICES.fullmatch, office)):
        return False
    if any(word in PROSE for word in outside.split()) or re.search("[?!;]", outside):
        return False
    if plain[0] in HONORIFICS:
        return _is_role(outside) or not any(map(OFFICES.fullmatch, plain))
    if _names_portfolio(outside) and not _is_role(inside) and inside.isupper() <= outside.isupper():
        return True
    plain_name = shape(inside) is Shape.NAME and not inside.isupper() and inside[0].isupper()
    return plain_name and office[0] in ARTICLES | {"secretary"} and _is_role(outside.split(", ")[0])
