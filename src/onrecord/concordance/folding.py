"""How search compares words.

The aligner's folding drops apostrophes, since recognisers do. Search must tell "we're" from "were".
"""

import regex

from onrecord.text import Language

_APOSTROPHES = "'’‘ʼʻ`´׳"
_MARKS = str.maketrans(dict.fromkeys(_APOSTROPHES, "'") | dict.fromkeys("”“״", '"'))
_INNER_MARK = regex.compile(r"""((?<=\w)['".](?=\w)|(?<=\d)[,:/](?=\d))""")
_DIGIT_GAP = regex.compile(r"(?<=\d)\s(?=\d{3}(?!\d))")


def fold(word: str, language: Language) -> str:
    """Small letters in one alphabet, with the marks that spell a word and a space between parts.

    "We’re" is `we're`, "one-third" is `one third`, and "$12.5 trillion" is `12.5 trillion`.
    """
    pieces = _INNER_MARK.split(_DIGIT_GAP.sub("", word.translate(_MARKS)))
    pieces[::2] = map(language.fold, pieces[::2])
    return "".join(pieces) or word


def straight(text: str) -> str:
    """With the apostrophe that keyboards have."""
    return text.replace("’", "'").replace("‘", "'").replace("ʼ", "'")
