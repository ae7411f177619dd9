"""The two sides of a match, what was said and what was written, each as one run of letters.

There are no spaces, since recognisers misplace them. The written side is cut into pieces.
"""

from collections.abc import Collection, Container, Sequence
from dataclasses import dataclass

import numpy as np
from numba import njit

from onrecord.data.recognition import Hypothesis
from onrecord.data.script import Script
from onrecord.data.sound import RATE

_KANA, _IDEOGRAPHS = 0x3040, 0x3400  # characters from here on are worth two letters, then three
_MIX = np.uint64(0x9E3779B97F4A7C15)
_HALF = np.uint64(32)
POSITION = 0xFFFFFFFF  # the part of a key that says where its gram is

LONGEST_PIECE = 160  # letters; a longer sentence is matched in even parts
WORD_BREAK, PAUSE = 4, 14  # points for a piece that starts or ends there
FULL_PAUSE = 0.4 * RATE
CLIP = 30 * RATE
SMALLEST_SAMPLE = 10_000  # words; a shorter script cannot tell how rare its rarest words are
GRAM = 12  # letters of a phrase whose repetitions are counted
RAREST = 0.01  # of its grams show how many times a script is printed

PIECE = np.dtype(
    [
        ("start", "i8"),  # letters of `Written`
        ("end", "i8"),
        ("script", "i8"),
        ("speech", "i8"),  # numbered through all the scripts, as is the sentence
        ("sentence", "i8"),
        ("preferred", "i8"),
        ("surprise", "f8"),  # nats of information in its words
    ]
)


@dataclass(frozen=True, slots=True)
class Letters:
    codes: np.ndarray  # uint8
    edges: np.ndarray  # where each word starts, and where the last one ends

    def words_at(self, letters: np.ndarray) -> np.ndarray:
        return np.searchsorted(self.edges, letters, "right") - 1


def spell(words: Sequence[str]) -> Letters:
    """Give each letter a byte, and a character that stands for a syllable or a word several."""
    text = ("\n".join(words).replace(" ", "") + "\n" * bool(words)).encode("utf-32-le", "replace")
    points = np.frombuffer(text, np.uint32)
    breaks = points == ord("\n")
    sizes = (~breaks).astype(np.int8) + (points >= _KANA) + (points >= _IDEOGRAPHS)
    ends = np.cumsum(sizes)
    points = np.repeat(points, sizes)
    codes = np.where(points < 128, points, points | 128).astype(np.uint8)
    if (wide := np.flatnonzero(points >= _KANA)).size:
        part = (wide - np.repeat(ends - sizes, sizes)[wide]).astype(np.uint64)
        codes[wide] = (points[wide] * _MIX) >> (56 - 8 * part)
    return Letters(codes, np.append(0, ends[breaks]))


def spell_script(script: Script, printed: Container[str] = ()) -> Letters:
    """Spell each word's likeliest reading, or the digits or initials that were `printed` for it."""
    forms = spell([_reading(f, printed) if printed and f[1:] else f[0] for f in script.forms])
    starts, sizes = forms.edges[script.words["form"]], np.diff(forms.edges)[script.words["form"]]
    return Letters(forms.codes[ranges(starts, sizes)], np.append(0, np.cumsum(sizes)))


def _reading(form: tuple[str, ...], printed: Container[str]) -> str:
    for way in form:
        first = way.partition(" ")[0]
        if first in printed and (first[:1].isdigit() or 3 * len(way) < len(form[0])):
            return way
    return form[0]


def ranges(starts: np.ndarray, sizes: np.ndarray) -> np.ndarray:
    """Join `arange(start, start + size)` for every start and size."""
    return np.repeat(starts - np.cumsum(sizes) + sizes, sizes) + np.arange(sizes.sum())


@njit(cache=True, nogil=True)
def grams(codes: np.ndarray, size: int) -> np.ndarray:
    """Make a key of every run of `size` letters: 32 bits of hash, then its position."""
    keys = np.empty(max(len(codes) - size + 1, 0), np.uint64)
    rolling, oldest = np.uint64(0), np.uint64(1)
    for _ in range(size):
        oldest *= _MIX
    for n in range(len(codes)):
        rolling = rolling * _MIX + np.uint64(codes[n] + 1)
        if n >= size:
            rolling -= oldest * np.uint64(codes[n - size] + 1)
        if n >= size - 1:
            keys[n - size + 1] = (rolling * _MIX) >> _HALF << _HALF | np.uint64(n - size + 1)
    return keys


def positions(keys: np.ndarray) -> np.ndarray:
    return (keys & np.uint64(POSITION)).astype(np.int64)


def occurrences(table: np.ndarray, keys: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Find where each key's gram starts in a table, and how often it is there. Both are sorted."""
    return _occurrences(table.view(np.uint32)[1::2], keys.view(np.uint32)[1::2])


@njit(cache=True, nogil=True)
def _occurrences(table: np.ndarray, wanted: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    firsts, counts = np.empty(len(wanted), np.int64), np.empty(len(wanted), np.int64)
    first = last = 0
    for n in range(len(wanted)):
        if n == 0 or wanted[n] != wanted[n - 1]:
            first = _gallop(table, last, np.int64(wanted[n]))
            last = _gallop(table, first, np.int64(wanted[n]) + 1)
        firsts[n], counts[n] = first, last - first
    return firsts, counts


@njit(cache=True, nogil=True)
def _gallop(table: np.ndarray, low: int, value: np.int64) -> int:
    """Find the first place from `low` that holds at least `value`, expecting it near."""
    high, step = low, 1
    while high < len(table) and table[high] < value:
        low, high, step = high + 1, high + step, step * 2
    high = min(high, len(table))
    while low < high:
        middle = (low + high) // 2
        if table[middle] < value:
            low = middle + 1
        else:
            high = middle
    return low


def look_up(
    table: np.ndarray, keys: np.ndarray, commonest: int, *, first_of_common: bool = False
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """List the shared grams: position in `keys`, position in `table`, and count in `table`.

    A gram that the table holds too often is left out, or listed once: first with first.
    """
    firsts, counts = occurrences(table, keys)
    shared = np.flatnonzero(counts)
    keys, firsts, counts = keys[shared], firsts[shared], counts[shared]
    once = first_of_common & (np.diff(firsts, prepend=-1) != 0)
    sizes = np.where(counts <= commonest, counts, once)
    found = positions(table[ranges(firsts, sizes)])
    return np.repeat(positions(keys), sizes), found, np.repeat(counts, sizes)


@dataclass(frozen=True, slots=True)
class Said:
    letters: Letters
    breaks: np.ndarray  # for each gap between letters, the points for a piece's edge there
    voices: np.ndarray  # for each letter, a number for its speaker, or -1
    brief: bool  # a clip rather than a sitting, so it is allowed to say very little


@dataclass(frozen=True, slots=True)
class Written:
    """Scripts end to end. A piece is a sentence, or part of a long one."""

    names: tuple[str, ...]
    letters: Letters
    pieces: np.ndarray  # PIECE
    script_words: np.ndarray  # each script's first word, and the last one's end
    sentence_words: np.ndarray
    novelty: np.ndarray  # for each letter; less than 1 in a phrase that its script repeats

    @property
    def script_letters(self) -> np.ndarray:
        return self.letters.edges[self.script_words]


def said_side(heard: Hypothesis) -> Said:
    letters = spell(heard.folded)
    pauses = np.concatenate([[FULL_PAUSE], heard.starts[1:] - heard.ends[:-1], [FULL_PAUSE]])
    breaks = np.zeros(len(letters.codes) + 1, np.int32)
    breaks[letters.edges] = np.interp(pauses, [0, FULL_PAUSE], [WORD_BREAK, PAUSE])
    voices = np.full(len(heard.folded), -1, np.int32)
    if heard.speakers:
        numbers = {label: n for n, label in enumerate(dict.fromkeys(heard.speakers))} | {"": -1}
        voices[:] = [numbers[label] for label in heard.speakers]
    return Said(letters, breaks, np.repeat(voices, np.diff(letters.edges)), heard.ends[-1] <= CLIP)


def written_side(
    scripts: Sequence[Script], heard: Hypothesis, preferred: Collection[str]
) -> Written:
    printed = set(" ".join(heard.folded).split())
    spelt = [spell_script(script, printed) for script in scripts]
    sizes = np.concatenate([np.diff(letters.edges) for letters in spelt])
    letters = Letters(np.concatenate([s.codes for s in spelt]), np.append(0, np.cumsum(sizes)))
    counts = np.concatenate([np.bincount(script.words["sentence"]) for script in scripts])
    sentence_words = np.append(0, np.cumsum(counts))
    owners = np.repeat(np.arange(len(scripts)), [len(script.sentences) for script in scripts])
    speeches = np.concatenate([script.sentences["speech"] for script in scripts])
    speeches = np.cumsum((np.diff(speeches, prepend=-1) != 0) | (np.diff(owners, prepend=-1) != 0))

    starts = _piece_starts(letters, letters.edges[sentence_words])
    pieces = np.zeros(len(starts), PIECE)
    pieces["start"], pieces["end"] = starts, np.append(starts[1:], len(letters.codes))
    pieces["sentence"] = np.searchsorted(letters.edges[sentence_words], starts, "right") - 1
    pieces["script"], pieces["speech"] = owners[pieces["sentence"]], speeches[pieces["sentence"]]
    names = tuple(script.name for script in scripts)
    pieces["preferred"] = np.array([name in preferred for name in names])[pieces["script"]]
    surprise = np.append(0, np.cumsum(np.concatenate([_surprise(script) for script in scripts])))
    pieces["surprise"] = np.diff(np.interp([*starts, len(letters.codes)], letters.edges, surprise))
    script_words = np.cumsum([0, *(len(script.words) for script in scripts)])
    novelty = np.concatenate([_novelty(each.codes) for each in spelt])
    return Written(names, letters, pieces, script_words, sentence_words, novelty)


def _surprise(script: Script) -> np.ndarray:
    forms = script.words["form"]
    return np.log(max(len(forms), SMALLEST_SAMPLE) / np.bincount(forms)[forms])


def _novelty(codes: np.ndarray) -> np.ndarray:
    """Weigh each letter, so that a formula counts once however often the script repeats it.

    In a script that is printed several times over, only what is repeated more is a formula.
    """
    keys = np.sort(grams(codes, GRAM))
    counts, weights = occurrences(keys, keys)[1], np.ones(len(codes), np.float32)
    if len(keys):
        copies = np.quantile(counts, RAREST, method="lower")
        weights[positions(keys) + GRAM // 2] = np.minimum(copies / counts, 1)
    return weights


def _piece_starts(letters: Letters, sentences: np.ndarray) -> np.ndarray:
    """Cut sentences evenly at the starts of words, or inside a word too long for that."""
    sizes = np.diff(sentences)
    parts = -(-sizes // LONGEST_PIECE)
    owners = np.repeat(np.arange(len(sizes)), parts)
    cuts = sentences[owners] + ranges(np.zeros_like(parts), parts) * sizes[owners] // parts[owners]
    words = letters.edges[letters.words_at(cuts)]
    return np.where(cuts - words < LONGEST_PIECE // 4, words, cuts)
