"""A back-off n-gram model, stored as a tree in flat arrays."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numba import njit

SPECIAL = ("<unk>", "<s>", "</s>")
UNKNOWN, START, END = range(3)
NEVER = -99.0  # how ARPA files write the logarithm of zero


class Tree(NamedTuple):
    """A node for each n-gram, by order, then context, then word. A word's node is its number."""

    word: np.ndarray  # int32, the last word
    score: np.ndarray  # float32 log10 P(word | context)
    backoff: np.ndarray  # float32 log10
    shorter: np.ndarray  # int32, the longest proper suffix that has a node, or -1
    children: np.ndarray  # int32; node n is the context of children[n] up to children[n + 1]


@dataclass(frozen=True, eq=False)
class NGram:
    words: tuple[str, ...]  # SPECIAL first
    sizes: tuple[int, ...]  # how many 1-grams, 2-grams...
    tree: Tree

    def score(self, sentence: Sequence[str]) -> float:
        """The log10 probability of a sentence and of its ending there."""
        numbers = {word: n for n, word in enumerate(self.words)}
        total, state = 0.0, START
        for word in [*sentence, SPECIAL[END]]:
            score, state = step(self.tree, state, numbers.get(word, UNKNOWN))
            total += score
        return total


class Level(NamedTuple):
    """The n-grams of one order, sorted by context and word."""

    context: np.ndarray  # a row of the level below; unused for single words
    word: np.ndarray
    score: np.ndarray
    backoff: np.ndarray


def assemble(words: Sequence[str], levels: Sequence[Level]) -> NGram:
    sizes = [len(level.word) for level in levels]
    firsts = np.cumsum([0, *sizes])
    fans = [
        np.bincount(upper.context, minlength=size).astype(np.int32)
        for size, upper in zip(sizes, levels[1:], strict=False)
    ]
    children = np.concatenate([sizes[:1], *fans, np.zeros(sizes[-1], np.int32)], dtype=np.int32)
    tree = Tree(
        word=np.concatenate([level.word for level in levels], dtype=np.int32),
        score=np.concatenate([level.score for level in levels], dtype=np.float32),
        backoff=np.concatenate([level.backoff for level in levels], dtype=np.float32),
        shorter=np.full(firsts[-1], -1, np.int32),
        children=np.cumsum(children, out=children),
    )
    _link_suffixes(tree)
    return NGram(tuple(words), tuple(sizes), tree)


@njit(cache=True, nogil=True)
def step(tree: Tree, state: int, word: int) -> tuple[float, int]:
    """The log10 probability of a word after the n-gram `state`, and the state that follows."""
    score = 0.0
    while state >= 0:
        low, high = tree.children[state], tree.children[state + 1]
        at = low + np.searchsorted(tree.word[low:high], word)
        if at < high and tree.word[at] == word:
            return score + tree.score[at], at
        score += tree.backoff[state]
        state = tree.shorter[state]
    return score + tree.score[word], word


@njit(cache=True, nogil=True)
def _link_suffixes(tree: Tree) -> None:
    for context in range(len(tree.word)):
        for node in range(tree.children[context], tree.children[context + 1]):
            tree.shorter[node] = step(tree, tree.shorter[context], tree.word[node])[1]
