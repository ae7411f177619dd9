"""A transcript becomes a script: its sentences, its words and their readings."""

from collections.abc import Iterator, Sequence
from itertools import accumulate, compress, count, pairwise

import numpy as np
import regex

from onrecord.data.script import SENTENCE, WRITTEN, Script
from onrecord.data.transcript import Speech, Transcript
from onrecord.text.language import Language

_IN_CONTEXT = -1  # stands for the form of a word whose readings depend on its neighbours
_SILENT = -2  # and of one with nothing to say
_OUTER = "".join(filter(str.isspace, map(chr, range(0x3001)))) + "\ufeff\u200b\u200e\u200f"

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


class _Forms(dict[str, int]):
    """Numbers the distinct tuples of readings, and remembers each written word's number."""

    def __init__(self, language: Language) -> None:
        self.language = language
        self.numbers: dict[tuple[str, ...], int] = {}

    def __missing__(self, word: str) -> int:
        readings = self.language.settled(word)
        self[word] = number = _IN_CONTEXT if readings is None else self.number(readings)
        return number

    def number(self, readings: tuple[str, ...]) -> int:
        return self.numbers.setdefault(readings, len(self.numbers)) if readings else _SILENT


def script(transcript: Transcript, language: Language) -> Script:
    forms = _Forms(language)
    sentences: list[tuple[int, int, int]] = []
    lengths: list[int] = []
    starts: list[int] = []
    ends: list[int] = []
    numbers: list[int] = []
    for index, speech in enumerate(transcript.speeches):
        for start, end in _stretches(speech):
            text = speech.text[start:end]
            parts = language.word.split(text)
            edges = list(accumulate(map(len, parts)))
            cuts = [] if speech.sentences else list(breaks(text, parts, edges, language))
            numbers += _number(parts, {first for first, _ in cuts}, forms)
            starts += map(start.__add__, edges[0:-1:2])
            ends += map(start.__add__, edges[1::2])
            for (first, left), (last, right) in pairwise(
                [(0, 0), *cuts, (len(parts) // 2, len(text))]
            ):
                if last > first:
                    left, right = _trim(text, left, edges[2 * first], edges[2 * last - 1], right)
                    sentences.append((index, start + left, start + right))
                    lengths.append(last - first)

    words = np.empty(len(numbers), WRITTEN)
    words["char_start"], words["char_end"], words["form"] = starts, ends, numbers
    words["sentence"] = np.repeat(np.arange(len(lengths)), lengths)
    words = words[words["form"] != _SILENT]
    worded, words["sentence"] = np.unique(words["sentence"], return_inverse=True)
    return Script(
        name=transcript.name,
        texts=tuple(speech.text for speech in transcript.speeches),
        sentences=np.array(sentences, SENTENCE)[worded],
        words=words,
        forms=tuple(forms.numbers),
    )


def _stretches(speech: Speech) -> list[tuple[int, int]]:
    """The record's own sentences, and whatever it left between them, or else the whole speech."""
    stretches, reached = [], 0
    for start, end in sorted(speech.sentences):
        if speech.text[reached:start].strip():
            stretches.append((reached, start))
        if end > reached:
            stretches.append((max(start, reached), end))
            reached = end
    if speech.text[reached:].strip():
        stretches.append((reached, len(speech.text)))
    return stretches


def _trim(text: str, left: int, words_start: int, words_end: int, right: int) -> tuple[int, int]:
    """A sentence keeps the punctuation on its own lines, and no outer space."""
    opening = text[left:words_start].rpartition("\n")[2].lstrip(_OUTER)
    closing = text[words_end:right].partition("\n")[0].rstrip(_OUTER)
    return words_start - len(opening), words_end + len(closing)


def _number(parts: Sequence[str], firsts: set[int], forms: _Forms) -> list[int]:
    """The form of each word. `firsts` are the words that open a sentence."""
    words, language = parts[1::2], forms.language
    numbers = list(map(forms.__getitem__, words))
    for n in list(compress(count(), map(_IN_CONTEXT.__eq__, numbers))):
        word, mark = language.tidy(words[n]), language.tidy(parts[2 * n + 2][:1])
        before = words[n - 1] if n and n not in firsts else ""
        after = words[n + 1] if n + 1 < len(words) and n + 1 not in firsts else ""
        ordinal = mark == "." and after and word[-1:].isdigit()
        if ordinal or (mark in (".", "'") and language.known(word + mark)):
            word += mark
        cues = "", ""
        if word[:1].isdigit() or word[-1:].isdigit():
            cues = language.cue(before), language.cue(after)
        elif word.isupper() and (
            _shouted(before, parts[2 * n]) or _shouted(after, parts[2 * n + 2])
        ):
            cues = "capitals", ""
        form = language.readings(word, *cues)
        if not word.isalnum() and parts[2 * n + 2].isspace():
            form = language.before_unit(word, form, after)
        numbers[n] = forms.number(form)
    return numbers


def _shouted(neighbour: str, gap: str) -> bool:
    """Capitals beside other capitals are a heading more often than an acronym."""
    return len(neighbour) > 1 and neighbour.isalpha() and neighbour.isupper() and gap == " "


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
