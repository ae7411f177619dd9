"""Where one sentence ends and the next begins."""

from collections.abc import Iterator, Sequence
from itertools import compress, count

import regex

from onrecord.text.language import Language

_STOPS = ".?!…。？！｡؟۔।॥։።"
_MAY_END = regex.compile(rf"[{_STOPS})\]\n\r\v\f\x85\u2028\u2029]")
_LINE = regex.compile(r"[\n\r\v\f\x85\u2028\u2029]")
_CLOSERS = r"[\p{Pe}\p{Pf}\p{Pi}\"']"
# French sets a space before its closing quote.
_END = regex.compile(rf"([{_STOPS}](?:[{_STOPS}]|\s[{_STOPS}]+(?=\s))*)(?:{_CLOSERS}|\s»(?=\s)|/)*")
_WIDE_END = regex.compile(r"[。？！｡][。？！｡\p{Pe}\p{Pf}]*")
# Not "(a)" or "(12)", which number what follows.
_REMARK = regex.compile(rf"[\s\ufeff]*[(\[][^()\[\]\n]{{3,400}}[)\]](?![,;:])[{_STOPS}]?")
_ITEM = regex.compile(r"[\d.]{1,5}|[IVX]+")
_INITIALS = regex.compile(r"\p{Lu}(\.\p{Lu})*|[א-ת]")
_REACH = 24  # characters before a dot that `no_break` patterns can see


class _Gaps(dict[str, bool]):
    """Whether a sentence may end in a gap. Nearly all gaps are a space, so ask once."""

    def __missing__(self, gap: str) -> bool:
        self[gap] = _MAY_END.search(gap) is not None
        return self[gap]


def breaks(
    text: str, parts: Sequence[str], edges: Sequence[int], language: Language
) -> Iterator[tuple[int, int]]:
    """For each sentence after the first: its first word's index, and an offset to cut at.

    `parts` are gaps and words in turn, a gap first and last, and `edges` is where each one ends.
    """
    first = begins = 0
    all_small = text.islower()
    for n in compress(count(1), map(_Gaps().__getitem__, parts[2:-1:2])):
        gap, following, at = parts[2 * n], parts[2 * n + 1], edges[2 * n - 1]
        cut = _after_remark(text, begins, at, gap, following)
        # A small letter carries the sentence on, unless the whole text does without capitals.
        if cut is None and (all_small or not following[0].islower() or gap[-1] in "(["):
            cut = _at_stop(text, at, parts, n, n - first, language)
        if line := _LINE.search(gap):
            cut = line.start()
        if cut is not None:
            first, begins = n, at + cut
            yield first, begins


def _after_remark(text: str, begins: int, at: int, gap: str, following: str) -> int | None:
    """A sentence that is wholly in brackets ends with them, unless the words run on."""
    if (")" not in gap and "]" not in gap) or following[0].islower():
        return None
    remark = _REMARK.match(text, begins)
    return remark.end() - at if remark and at < remark.end() <= at + len(gap) else None


def _at_stop(
    text: str, at: int, parts: Sequence[str], n: int, length: int, language: Language
) -> int | None:
    word, gap, following = parts[2 * n - 1 : 2 * n + 2]
    if end := _WIDE_END.search(gap):
        return end.end()
    end = _END.search(gap)
    if not end or gap.startswith((",", ";", ":"), end.end()):
        return None
    if end[1] in ("...", "…") and not following[0].isupper():
        return None
    lacks_space = following.istitle() and (gap != "." or (len(word) > 3 and word.islower()))
    if not lacks_space and not any(map(str.isspace, gap)):
        return None
    if end[0] == "." and end.start() == 0:
        before = parts[2 * n - 3] if n > 1 else ""
        window = text[max(at - _REACH, 0) : at + len(gap) + len(following)]
        if _dot_continues(before, word, following, window, length, language):
            return None
    return end.end()


def _dot_continues(
    before: str, word: str, following: str, window: str, length: int, language: Language
) -> bool:
    """Whether a dot belongs to an abbreviation, an initial or an ordinal."""
    word = language.tidy(word)
    key = language.known(word + ".")
    if not key and len(word) > 1 and word.isalpha() and not word.isupper():
        return False
    following, numeric = language.tidy(following), word[-1:].isdigit()
    if key in language.titles and not (key in language.abbreviations and before[-1:].isdigit()):
        return True
    if following.islower() and (key or numeric):
        return True
    if following[:1].isdigit() and (key or (numeric and len(word) < 3)):
        return True
    if length == 1 and _ITEM.fullmatch(word):
        return True
    if language.starters.fullmatch(following):
        return False
    if (not key or "." in word) and _INITIALS.fullmatch(word):
        return True
    window = language.tidy(window)
    return any(pattern.search(window) for pattern in language.no_break)
