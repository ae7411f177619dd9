"""A model's words by their first letters, so that a word can be judged before it is finished."""

import unicodedata
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from numba import njit

from onrecord.listen.ngram.model import SPECIAL, UNKNOWN, NGram

ROOT = 0  # the node of no letters
OUTSIDE = -1  # the node of letters that begin no word


class Lexicon(NamedTuple):
    """A tree of letters. Nodes are numbered by depth, so that a node's children are adjacent."""

    letter: np.ndarray
    children: np.ndarray  # node n leads to children[n] up to children[n + 1]
    word: np.ndarray  # the word that ends here, or UNKNOWN
    best: np.ndarray  # the 1-gram score of the likeliest word that begins so


@lru_cache(1)
def spell_out(model: NGram) -> Lexicon:
    """A model from elsewhere may be in capitals. Of words spelled alike, the likeliest stands."""
    scores = model.tree.score[: len(model.words)]
    numbers = {
        unicodedata.normalize("NFC", model.words[n].casefold()).replace("'", ""): n
        for n in np.argsort(scores, kind="stable").tolist()
        if n >= len(SPECIAL)
    }
    words = sorted(filter(None, numbers))
    ends = np.cumsum([0, *map(len, words)])
    letters = np.frombuffer("".join(words).encode("utf-32-le"), np.int32)
    return Lexicon(*_grow(letters, ends, np.array([numbers[w] for w in words], np.int32), scores))


@njit(cache=True, nogil=True)
def follow(lexicon: Lexicon, node: int, letter: int) -> int:
    if node != OUTSIDE:
        low, high = lexicon.children[node], lexicon.children[node + 1]
        at = low + np.searchsorted(lexicon.letter[low:high], letter)
        if at < high and lexicon.letter[at] == letter:
            return at
    return OUTSIDE


@njit(cache=True, nogil=True)
def _grow(
    letters: np.ndarray, ends: np.ndarray, numbers: np.ndarray, scores: np.ndarray
) -> tuple[np.ndarray, ...]:
    """Breadth first: a node is a run of the sorted words, divided by their next letter."""
    room = len(letters) + 2
    letter, children = np.zeros(room, np.int32), np.zeros(room, np.int32)
    word, best = np.full(room, UNKNOWN, np.int32), np.full(room, -np.inf, np.float32)
    runs = np.zeros((room, 3), np.int32)  # first word, last word + 1, depth
    runs[ROOT, 1] = len(numbers)
    node, count = 0, 1
    while node < count:
        children[node] = count
        first, last, depth = runs[node]
        for n in range(first, last):
            best[node] = max(best[node], scores[numbers[n]])
            at = ends[n] + depth
            if at == ends[n + 1]:
                word[node] = numbers[n]
                continue
            if count == children[node] or letter[count - 1] != letters[at]:
                letter[count], runs[count, 0], runs[count, 2] = letters[at], n, depth + 1
                count += 1
            runs[count - 1, 1] = n + 1
        node += 1
    children[count] = count
    return (
        letter[:count].copy(),
        children[: count + 1].copy(),
        word[:count].copy(),
        best[:count].copy(),
    )
