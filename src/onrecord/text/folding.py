"""Text as it is compared: small letters and digits, with single spaces between words."""

import unicodedata
from collections.abc import Mapping
from functools import cache

_APOSTROPHES = "'’‘ʼʻ`´׳״·"
_HEBREW_POINTS = range(0x0591, 0x05C8)
_ARABIC_POINTS = {*range(0x064B, 0x0653), 0x0640, 0x0670}


class Folding(dict[int, str]):
    """A table for `str.translate` that learns each character when it first meets it."""

    def __init__(self, letters: Mapping[str, str]) -> None:
        self._letters = str.maketrans(dict(letters))

    def __missing__(self, point: int) -> str:
        self[point] = folded = _fold(chr(point).translate(self._letters)).translate(self._letters)
        return folded

    def __call__(self, text: str) -> str:
        if not text.isascii():
            text = unicodedata.normalize("NFC", _join_hebrew(text))
            text = unicodedata.normalize("NFC", text.translate(self))
            return " ".join(text.split())
        return " ".join(text.translate(self).split())


def _join_hebrew(text: str) -> str:
    """Put the Hebrew acronym mark for the quotation mark that is typed in its place."""
    for quote in '"”“':
        first, *rest = text.split(quote)
        for part in rest:
            inside = "\u05b0" <= first[-1:] <= "ת" and "א" <= part[:1] <= "ת"
            first += ("״" if inside else quote) + part
        text = first
    return text


@cache
def _fold(character: str) -> str:
    if character == "İ":
        return "i"
    if len(character) == 1 and unicodedata.category(character)[0] not in "LMN":
        return _plain(character)
    plain = unicodedata.normalize("NFKC", character) if character not in "ำຳ" else character
    return "".join(map(_plain, plain.casefold()))


def _plain(character: str) -> str:
    kind, point = unicodedata.category(character), ord(character)
    if character in _APOSTROPHES or point in _ARABIC_POINTS:
        return ""
    if kind == "Nd":
        return str(unicodedata.digit(character))
    if kind == "Cf":
        return " " if character == "\u200b" else ""
    if kind[0] == "M":
        selector = "VARIATION" in unicodedata.name(character, "")
        return "" if point in _HEBREW_POINTS or kind == "Me" or selector else character
    return character if kind[0] in "LN" else " "
