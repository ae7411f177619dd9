"""Serbian from its Latin alphabet to its Cyrillic one."""

import re
import unicodedata

_PAIRS = {"lj": "љ", "nj": "њ", "dž": "џ"}
_SINGLE = dict(zip("abvgdđežzijklmnoprstćufhcčš", "абвгдђежзијклмнопрстћуфхцчш", strict=True))
_LETTER = re.compile(r"lj|nj|dž|.", re.IGNORECASE)
# Where a prefix ends, the two letters of a pair are two sounds.
_SEAM = re.compile(
    r"(?i)(?<=^nad)(?=ž)|(?<=^pod)(?=ž)|(?<=^od)(?=živ|žal)|(?<=^in)(?=je[kc])"
    r"|(?<=^kon)(?=jug|junk)|(?<=^van)(?=jez)|(?<=^tan)(?=jug)"
)


def to_cyrillic(text: str) -> str:
    """Foreign words and Roman numerals stay as they are."""
    return re.sub(r"[^\W\d_]+", _word, unicodedata.normalize("NFC", text))


def _word(found: re.Match[str]) -> str:
    word = found[0]
    if not _SINGLE.keys() >= set(word.lower()) or re.fullmatch(r"V?I{2,3}|IV", word):
        return word
    return "".join(_LETTER.sub(_letter, part) for part in _SEAM.split(word))


def _letter(found: re.Match[str]) -> str:
    latin = found[0].lower()
    letter = _PAIRS.get(latin) or _SINGLE[latin]
    return letter.upper() if found[0][0].isupper() else letter
