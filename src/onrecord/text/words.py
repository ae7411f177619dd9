"""Where the words of a text begin and end."""

from collections.abc import Collection, Sequence

import regex

_UNSPACED = r"\p{Han}\p{Hiragana}\p{Katakana}ー\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}\p{Tibetan}"
UNIT = rf"[[{_UNSPACED}]&&[\p{{L}}\p{{Nl}}]]\p{{M}}*"  # a word, where there are no spaces
_GAP = r"[ \xa0\u2009\u202f]"  # may group digits, or stand between a number and its sign
_SIGN = r"[\p{Sc}%‰°]"
_NUMBER = rf"(?:\d{{1,3}}(?:{_GAP}\d{{3}})+(?!\d|[.,:/]\d\d\d)|\d+)(?:[.,:/]\d+)*"
_AMOUNT = rf"(?:\p{{Sc}}{_GAP}?)?{_NUMBER}"


def word_pattern(joined: Sequence[str], signs: Collection[str], spaced: bool) -> regex.Pattern[str]:
    """A pattern whose only group is a word, so that `split` gives gaps and words in turn.

    `joined` are phrases that count as one word, and `signs` are words when they stand alone.
    """
    other = "" if spaced else f"--[{_UNSPACED}]"
    first = rf"[[\p{{L}}\p{{N}}]{other}]"
    rest = rf"[[\p{{L}}\p{{N}}\p{{M}}\xad\u200c\u200d\u2060]{other}]"
    link = (
        rf"[-‐‑־'’·׳](?={first})"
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
