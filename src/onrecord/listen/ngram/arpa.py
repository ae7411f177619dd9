"""The ARPA text format for back-off models, plain or gzipped."""

import gzip
import re
from array import array
from collections.abc import Iterator
from pathlib import Path
from typing import IO, Any

import numpy as np

from onrecord.errors import BadInput
from onrecord.listen.ngram.model import NEVER, SPECIAL, Level, NGram, assemble
from onrecord.system import files

_ROWS = 100_000  # written at a time
_UNLISTED = -7.0  # log10 probability of `<unk>` or `</s>` in a file without them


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
