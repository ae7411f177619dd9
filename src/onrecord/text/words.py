"""Where words begin and end, and how they are folded to be compared.

Folded text has small letters and digits, with single spaces between words.
"""

import re
import unicodedata
from collections.abc import Collection, Mapping, Sequence

import regex

_UNSPACED = r"\p{Han}\p{Hiragana}\p{Katakana}ー\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}\p{Tibetan}"
UNIT = rf"[[{_UNSPACED}]&&[\p{{L}}\p{{Nl}}]]\p{{M}}*"  # a word, where there are no spaces
_GAP = r"[ \xa0\u2009\u202f]"  # may group digits, or stand between a number and its sign
_SIGN = r"[\p{Sc}%‰°]"
_NUMBER = rf"(?:\d{{1,3}}(?:{_GAP}\d{{3}})+(?!\d|[.,:/]\d\d\d)|\d+)(?:[.,:/]\d+)*"
_AMOUNT = rf"(?:\p{{Sc}}{_GAP}?)?{_NUMBER}"

_APOSTROPHES = "'’‘ʼʻ`´׳״·"
OKINA = "ʻ"
_TYPED_OKINA = regex.compile(r"(?<=\w)['’‘ʼ`´](?=\w)")
_OPENING_QUOTE = re.compile(r"(?<!\w)['‘‚]\w")
_QUOTATION = 500  # characters in which a closing quote's partner is looked for
_POINTS = {*range(0x0591, 0x05C8), *range(0x064B, 0x0653), 0x0640, 0x0670}  # Hebrew, Arabic
_ACRONYM_QUOTE = re.compile('["”“](?<=[\u05b0-ת].)(?=[א-ת])')  # typed for the mark in ח״כ


def word_pattern(joined: Sequence[str], signs: Collection[str], spaced: bool) -> regex.Pattern[str]:
    """A pattern whose only group is a word, so that `split` gives gaps and words in turn.

    `joined` are phrases that count as one word, and `signs` are words when they stand alone.
    """
    other = "" if spaced else f"--[{_UNSPACED}]"
    first = rf"[[\p{{L}}\p{{N}}]{other}]"
    rest = rf"[[\p{{L}}\p{{N}}\p{{M}}\xad\u200c\u200d\u2060]{other}]"
    link = (
        rf"[-‐‑־'’‘·׳](?={first})"
        r'|["”“״](?<=\p{Hebrew}.)(?=\p{Hebrew})'  # ח"כ
        r"|:(?<=[\p{Lu}\d%§€].)(?=\p{Ll})"  # EU:n
        rf"|[.,:/–—](?<=\d.)(?=\d)|{_GAP}?{_SIGN}(?<=\d{_GAP}?.)(?!\d)"  # ב-4.9%
    )
    tail = rf"{rest}*+(?:(?:{link})(?:(?<=\D){_NUMBER})?{rest}*+)*+"
    phrases = "".join(f"(?:{phrase.replace(' ', _GAP)})|" for phrase in joined)
    phrases = regex.sub(r"(?<!\\)\((?!\?)", "(?:", phrases)
    shapes = [
        rf"(?=[\d§\p{{Sc}}])(?:{phrases}{_AMOUNT}(?:\.?[-–—]{_AMOUNT})*)(?:\.(?=-\p{{L}}))?{tail}",
        rf"\p{{L}}(?:\.\p{{L}}{{1,2}})++(?!{rest}){tail}",  # U.S., m.in.
        first + tail,
    ]
    if not spaced:
        shapes = [UNIT, *shapes]
    if signs:
        shapes.append(rf"[{''.join(map(regex.escape, sorted(signs)))}](?::\p{{Ll}}+)?")
    return regex.compile(f"({'|'.join(shapes)})", regex.V1)


def with_elision(text: str, start: int, end: int) -> str:
    """A word with the apostrophe that ends it, as in `po'`, unless that closes a quotation."""
    elided = text.startswith(("'", "’", "׳"), end)
    elided = elided and not _OPENING_QUOTE.search(text, max(start - _QUOTATION, 0), end)
    return text[start : end + elided]


class Folding(dict[int, str]):
    """A table for `str.translate` that learns each character when it first meets it."""

    def __init__(self, letters: Mapping[str, str], okina: bool) -> None:
        self._letters, self._okina = str.maketrans(dict(letters)), okina
        if okina:
            self[ord(OKINA)] = OKINA

    def __missing__(self, point: int) -> str:
        self[point] = folded = _fold(chr(point).translate(self._letters)).translate(self._letters)
        return folded

    def fold(self, text: str) -> str:
        if self._okina:
            text = _TYPED_OKINA.sub(OKINA, text)
        if text.isascii():
            return " ".join(text.translate(self).split())
        text = unicodedata.normalize("NFC", _ACRONYM_QUOTE.sub("", text))
        return " ".join(unicodedata.normalize("NFC", text.translate(self)).split())


class Tidying(dict[int, str]):
    """Like Folding, but keeps case and punctuation: one alphabet, one dash, quote and space."""

    def __init__(self, letters: Mapping[str, str]) -> None:
        capitals = {a.upper(): b.title() for a, b in letters.items() if len(a.upper()) == 1}
        quotes = dict.fromkeys("’׳", "'") | dict.fromkeys("”“״", '"')
        self.update({ord(old): new for old, new in (quotes | capitals | dict(letters)).items()})

    def __missing__(self, point: int) -> str:
        character = chr(point)
        kind = unicodedata.category(character)
        plain = _plain(character) if kind in ("Cf", "Mn", "Nd", "Zs") else character
        self[point] = tidy = "-" if kind == "Pd" else plain
        return tidy

    def tidy(self, word: str) -> str:
        return unicodedata.normalize("NFC", word).translate(self)


def _fold(character: str) -> str:
    if character == "İ":
        return "i"
    return "".join(map(_plain, usual_form(character).casefold()))


def usual_form(character: str) -> str:
    """Ligatures and wide letters are taken apart; the Thai and Lao vowel "am" is one letter."""
    apart = all(map(str.isalnum, character)) and character not in "ำຳ"
    return unicodedata.normalize("NFKC", character) if apart else character


def _plain(character: str) -> str:
    kind = unicodedata.category(character)
    if character in _APOSTROPHES:
        return ""
    if kind == "Nd":
        return str(unicodedata.digit(character))
    if kind == "Cf":
        return " " if character == "\u200b" else ""
    if kind[0] not in "LMN":
        return " "
    emoji_part = kind == "Me" or "VARIATION" in unicodedata.name(character, "")
    return "" if emoji_part or ord(character) in _POINTS else character
