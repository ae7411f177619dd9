"""A transcript becomes a script: its sentences, its words and their readings."""

from collections.abc import Sequence
from itertools import accumulate, compress, count, pairwise

import numpy as np

from onrecord.data.script import SENTENCE, WRITTEN, Script
from onrecord.data.transcript import Speech, Transcript
from onrecord.text.language import Language
from onrecord.text.sentences import breaks

_IN_CONTEXT = -1  # stands for the form of a word whose readings depend on its neighbours
_SILENT = -2  # and of one with nothing to say
_OUTER = "".join(filter(str.isspace, map(chr, range(0x3001)))) + "\ufeff\u200b\u200e\u200f"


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
