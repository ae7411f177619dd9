"""Hits counted by an attribute of their words or of their speeches, or by two."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from onrecord.concordance.columns import Codebook, Column
from onrecord.errors import UsageError

if TYPE_CHECKING:
    from onrecord.concordance.hits import Hits

MOST_CELLS = 2_000_000  # of a two-way table


@dataclass(frozen=True, slots=True)
class Frequency:
    value: str
    hits: int
    per_million: float
    words: int  # that were searched; of a speaker or a party, their own
    across: str | None = None  # its column, in a two-way table


@dataclass(frozen=True, slots=True)
class _Axis:
    """Groups are numbered from the commonest. Those past `size` are left out of the table."""

    size: int
    name: Callable[[int], str | None]
    of_hit: np.ndarray
    of_clip: np.ndarray | None = None  # forms do not divide the words that were searched


def count(
    hits: "Hits", by: str, limit: int | None, across: str | None, width: int | None
) -> list[Frequency]:
    rows = _axis(hits, by, limit)
    whole = _Axis(1, lambda _: None, np.zeros(len(hits), int))
    columns = _axis(hits, across, width) if across else whole
    if across and rows.size * columns.size > MOST_CELLS:
        cells = f"{rows.size:,} rows and {columns.size:,} columns"
        raise UsageError(f"A table of {cells} has over {MOST_CELLS:,} cells; narrow the query")
    shape = rows.size, columns.size
    found = _table(rows.of_hit, columns.of_hit, shape)
    divided = [axis.of_clip is not None for axis in (rows, columns)]
    down, along = (
        np.zeros(len(hits.words), int) if axis.of_clip is None else axis.of_clip
        for axis in (rows, columns)
    )
    words = _table(down, along, tuple(np.where(divided, shape, 1)), hits.words)
    names = [columns.name(column) for column in range(columns.size)]
    return [
        Frequency(value or "", own, 1e6 * own / max(total, 1), total, name)
        for value, *row in zip(
            map(rows.name, range(rows.size)),
            found.tolist(),
            np.broadcast_to(words, shape).tolist(),
            strict=True,
        )
        for own, total, name in zip(*row, names, strict=True)
    ]


def _table(
    rows: np.ndarray, columns: np.ndarray, shape: tuple[int, ...], weights: np.ndarray | None = None
) -> np.ndarray:
    size = shape[0] * shape[1]
    cells = np.where((rows < shape[0]) & (columns < shape[1]), rows * shape[1] + columns, size)
    return np.bincount(cells, weights, size + 1)[:size].astype(int).reshape(shape)


def _axis(hits: "Hits", by: str, limit: int | None) -> _Axis:
    index = hits.source
    if by in index.lexicon:
        return _forms(hits, index.lexicon[by], limit)
    column = index.facet(by, tuple(index.lexicon))
    of_hit, of_clip = column.codes[hits.speeches], column.codes[index.speech]
    found = np.bincount(of_hit, minlength=len(column.values))
    words = np.bincount(of_clip, hits.words, len(column.values))
    order = np.lexsort([-words, -found])
    ranks, size = np.argsort(order), len(order[: np.count_nonzero(words)][:limit])
    return _Axis(size, lambda n: column.values[order[n]], ranks[of_hit], ranks[of_clip])


def _forms(hits: "Hits", column: Column, limit: int | None) -> _Axis:
    entries, (starts, ends) = hits.source.entries, hits.spans.T
    kinds = np.zeros(len(hits), np.int64)  # equal for hits that are equal so far
    for step in range(int((ends - starts).max(initial=0))):
        longer = np.flatnonzero(starts + step < ends)
        pairs = kinds[longer] * len(column.values) + column.codes[entries[starts[longer] + step]]
        kinds[longer] = kinds.max() + 1 + np.unique(pairs, return_inverse=True)[1]
    _, examples, kinds = np.unique(kinds, return_index=True, return_inverse=True)
    gap = " " * hits.source.language.spaced

    def name(hit: int) -> str:
        return gap.join(column[entry] for entry in entries[starts[hit] : ends[hit]])

    if len(hits) and np.ptp(ends - starts):  # "one-third" and "one third" have one folded form
        same = Codebook().encode(map(name, examples))
        examples, kinds = examples[np.unique(same, return_index=True)[1]], same[kinds]
    order = np.lexsort([examples, -np.bincount(kinds)])
    return _Axis(len(order[:limit]), lambda n: name(examples[order[n]]), np.argsort(order)[kinds])
