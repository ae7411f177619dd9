"""A back-off n-gram model as a tree in flat arrays, and its ARPA file, plain or gzipped."""

import gzip
import re
from array import array
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Any, NamedTuple

import numpy as np
from numba import njit

from onrecord.errors import BadInput
from onrecord.system import files

SPECIAL = ("<unk>", "<s>", "</s>")
UNKNOWN, START, END = range(3)
NEVER = -99.0  # how ARPA files write the logarithm of zero

_ROWS = 100_000  # written at a time
_UNLISTED = -7.0  # log10 probability of `<unk>` or `</s>` in a file without them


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


def write_arpa(model: NGram, path: Path) -> None:
    tree, words = model.tree, np.array(model.words, object)
    with files.atomic(path) as draft, _open(draft, "wt", "utf-8") as file:
        file.write("\\data\\\n")
        file.writelines(f"ngram {n}={size}\n" for n, size in enumerate(model.sizes, 1))
        first = 0
        for order, size in enumerate(model.sizes, 1):
            file.write(f"\n\\{order}-grams:\n")
            line = "{:.7g}\t{}\n" if order == len(model.sizes) else "{:.7g}\t{}\t{:.7g}\n"
            for start in range(first, first + size, _ROWS):
                nodes = context = np.arange(start, min(start + _ROWS, first + size), dtype=np.int32)
                grams = words[tree.word[nodes]]
                for _ in range(order - 1):
                    context = (np.searchsorted(tree.children, context, "right") - 1).astype("i4")
                    grams = words[tree.word[context]] + " " + grams
                scores, backoffs = tree.score[nodes].tolist(), tree.backoff[nodes].tolist()
                file.writelines(map(line.format, scores, grams, backoffs))
            first += size
        file.write("\n\\end\\\n")


def read_arpa(path: Path) -> NGram:
    """Read a model of any order."""
    try:
        with _open(path, "rt", "utf-8-sig") as file:
            return _read(file)
    except (OSError, EOFError) as error:
        raise BadInput(path, getattr(error, "strerror", None) or str(error)) from error
    except UnicodeDecodeError as error:
        raise BadInput(path, "not an ARPA file in UTF-8; binary models are not read") from error
    except ValueError as error:
        raise BadInput(path, f"not a valid ARPA file: {error}") from error


def _open(path: Path, mode: str, encoding: str) -> IO[Any]:
    opener: Any = gzip.open if path.suffix.lower() == ".gz" else open
    return opener(path, mode, encoding=encoding)


def _read(lines: Iterator[str]) -> NGram:
    if not any(line.strip() == "\\data\\" for line in lines):
        raise ValueError("it has no \\data\\ line")
    sizes = []
    for line in filter(str.strip, lines):
        if not (size := re.fullmatch(r"\s*ngram\s+\d+\s*=\s*(\d+)\s*", line)):
            break
        sizes.append(int(size[1]))
    if not sizes:
        raise ValueError("it announces no n-grams")

    numbers = {word: n for n, word in enumerate(SPECIAL)}
    levels: list[Level] = []
    for order, announced in enumerate(sizes, 1):
        grams, values = _section(lines, order, numbers)
        if len(grams) != announced:
            raise ValueError(f"it announces {announced} {order}-grams and holds {len(grams)}")
        levels.append(_level(grams, values, levels) if levels else _words(grams, values, numbers))
    return assemble(list(numbers), levels)


def _section(
    lines: Iterator[str], order: int, numbers: dict[str, int]
) -> tuple[np.ndarray, np.ndarray]:
    """Each n-gram's words, and its score and back-off, up to the next heading."""
    grams, values = array("i"), array("f")
    for line in lines:
        if line.startswith("\\"):
            break
        if not (fields := [*filter(None, line.strip(" \t\n").replace("\t", " ").split(" "))]):
            continue
        if not order < len(fields) <= order + 2:
            raise ValueError(f"{line.strip()[:80]!r} is no {order}-gram")
        if order == 1:
            word = fields[1].lower() if fields[1].lower() in SPECIAL else fields[1]
            grams.append(numbers.setdefault(word, len(numbers)))
        else:
            grams.extend([_number(word, numbers) for word in fields[1 : order + 1]])
        values.extend((float(fields[0]), float(fields[-1]) if len(fields) > order + 1 else 0))
    scores = np.array(values, np.float32).reshape(-1, 2).clip(min=NEVER)
    return np.array(grams, np.int32).reshape(-1, order), scores


def _number(word: str, numbers: dict[str, int]) -> int:
    if word in numbers:
        return numbers[word]
    if word.lower() in SPECIAL:
        return SPECIAL.index(word.lower())
    raise ValueError(f"{word!r} is missing from its 1-grams")


def _words(grams: np.ndarray, values: np.ndarray, numbers: dict[str, int]) -> Level:
    every = np.tile(np.array([_UNLISTED, 0], np.float32), (len(numbers), 1))
    every[grams[:, 0]] = values
    return Level(np.zeros(len(numbers), np.int32), np.arange(len(numbers)), *every.T)


def _level(grams: np.ndarray, values: np.ndarray, below: list[Level]) -> Level:
    """Find each n-gram's context. Pruning may have removed it, and then the n-gram goes too."""
    vocabulary = len(below[0].word)
    context, found = grams[:, 0].astype(np.int64), np.ones(len(grams), bool)
    for position, level in enumerate(below[1:], 1):
        keys = np.append(level.context.astype(np.int64) * vocabulary + level.word, 1 << 62)
        wanted = context * vocabulary + grams[:, position]
        context = np.searchsorted(keys, wanted)
        found &= keys[context] == wanted
    rows = np.flatnonzero(found)
    rows = rows[np.lexsort((grams[rows, -1], context[rows]))]
    return Level(context[rows], grams[rows, -1], *values[rows].T)
