"""Fit a piece of the record to the heard letters near a proposed place.

Scores are log odds against chance.
"""

import numpy as np
from numba import njit

from onrecord.match.letters import Said, Written

NAT = 6  # points
SAME, DIFFERENT = 8, -6
GAP_OPENS = -10
UNSPOKEN, UNWRITTEN = -2, -3  # for each further letter of a gap
_NEVER = -1_000_000
_BEST, _UNSPOKEN, _UNWRITTEN = range(3)  # the tables: any ending, and endings in either gap

# A proposal is a row: a piece, and the least and greatest heard letter at which it would start,
# judging from any one of its letters.
FIT = np.dtype(
    [
        ("piece", "i8"),
        ("start", "i8"),  # heard letters
        ("end", "i8"),
        ("score", "i8"),
        ("same", "i8"),  # letters that agree
        ("breaks", "i8"),  # the points that it has for lying between pauses
        ("room", "i8"),  # the letters that it could have, if the recording begins or ends in it
        ("low", "i8"),  # the narrowest proposal that gives this fit
        ("high", "i8"),
    ]
)


def fit(proposals: np.ndarray, said: Said, written: Written) -> np.ndarray:
    """Find the best fit for each proposal."""
    return _fit_all(proposals, said, written, np.empty(0, np.int32))


def pair_letters(fits: np.ndarray, said: Said, written: Written) -> np.ndarray:
    """Give, for each written letter, the equal heard letter that it lies on, or -1."""
    paired = np.full(len(written.letters.codes), -1, np.int32)
    proposals = np.column_stack([fits[field] for field in ("piece", "low", "high")])
    _fit_all(proposals, said, written, paired)
    return paired


def _fit_all(proposals: np.ndarray, said: Said, written: Written, paired: np.ndarray) -> np.ndarray:
    fits = np.zeros(len(proposals), FIT)
    if len(proposals):
        pieces = written.pieces[proposals[:, 0]]
        fits["piece"] = proposals[:, 0]
        bands = np.column_stack([pieces["start"], pieces["end"], proposals[:, 1:]])
        rows, columns = np.max(bands[:, 1::2] - bands[:, ::2], axis=0)
        tables = np.empty((3, rows + 1, columns + 3), np.int32)
        heard, printed = said.letters.codes, written.letters.codes
        _fit(bands, heard, said.breaks, printed, tables, fits, paired)
        starts, ends = fits["start"], fits["end"]
        fits["breaks"] = said.breaks[starts] + said.breaks[ends]
        cut = (starts == 0) | (ends == len(said.letters.codes))
        fits["room"] = np.where(cut, ends - starts, pieces["end"] - pieces["start"])
    return fits


@njit(cache=True, nogil=True)
def _fit(
    bands: np.ndarray,
    heard: np.ndarray,
    breaks: np.ndarray,
    written: np.ndarray,
    tables: np.ndarray,
    fits: np.ndarray,
    paired: np.ndarray,
) -> None:
    """Align with affine gaps. Cell (row, column) ends at heard letter `low + row + column - 1`."""
    for n in range(len(bands)):
        piece, low, placed = written[bands[n, 0] : bands[n, 1]], bands[n, 2], fits[n]
        score, row, column = _fill(piece, heard, breaks, low, bands[n, 3] - low + 1, tables)
        if row == 0:  # the band lies outside the recording
            continue
        placed.score, placed.end = score, low + row + column - 1
        placed.low = placed.high = low + column - 1
        state = _BEST
        while row > 0:
            placed.low = min(placed.low, low + column - 1)
            placed.high = max(placed.high, low + column - 1)
            gap = tables[state, row, column]
            if state == _BEST:
                row -= 1
                placed.start = low + row + column - 1
                if heard[placed.start] == piece[row]:
                    placed.same += 1
                    if len(paired):
                        paired[bands[n, 0] + row] = placed.start
            elif state == _UNSPOKEN:
                row, column = row - 1, column + 1
            else:
                column -= 1
            cell = tables[_BEST, row, column]
            if state != _BEST and gap != cell + GAP_OPENS:
                continue
            if low + row + column == 1 or cell == GAP_OPENS + UNSPOKEN * (row - 1):
                break
            state = _UNWRITTEN if cell == tables[_UNWRITTEN, row, column] else _BEST
            state = _UNSPOKEN if cell == tables[_UNSPOKEN, row, column] else state


@njit(cache=True, nogil=True)
def _fill(
    piece: np.ndarray,
    heard: np.ndarray,
    breaks: np.ndarray,
    low: int,
    width: int,
    tables: np.ndarray,
) -> tuple[int, int, int]:
    """Fill the tables, and return the score, row and column of the best last pair of letters.

    Heard letters outside the piece are free. The piece's own letters never are, except those
    that would lie beyond the ends of the recording. Unsigned indices let the loops vectorise.
    """
    score, row, column, one = _NEVER, 0, 0, np.uint64(1)
    for i in range(len(piece) + 1):
        base = low + i - 1
        first, last = max(1, -base), min(width, len(heard) - base)
        for j in range(0, width + 2, width + 1 if last - first + 1 == width else 1):
            tables[_BEST, i, j] = tables[_UNSPOKEN, i, j] = _NEVER
        if i == 0:
            for j in range(first, last + 1):
                tables[_BEST, 0, j], tables[_UNSPOKEN, 0, j] = breaks[base + j], _NEVER
            continue
        if first == -base and first <= last:
            tables[_BEST, i, first], tables[_UNSPOKEN, i, first] = 0, _NEVER
            first += 1
        if first > last:
            continue
        letter, fresh = piece[i - 1], np.int32(GAP_OPENS + UNSPOKEN * (i - 1))
        here, above = np.uint64(i), np.uint64(i - 1)
        start, at, count = (
            np.uint64(first),
            np.uint64(base + first - 1),
            np.uint64(last - first + 1),
        )
        top = np.int32(_NEVER)
        for k in range(count):
            u = start + k
            cell = np.int32(
                tables[_BEST, above, u] + (SAME if heard[at + k] == letter else DIFFERENT)
            )
            opened = np.int32(tables[_BEST, above, u + one] + GAP_OPENS)
            skip = max(opened, np.int32(tables[_UNSPOKEN, above, u + one] + UNSPOKEN))
            tables[_UNSPOKEN, here, u], tables[_BEST, here, u] = skip, max(cell, skip, fresh)
            top = max(top, np.int32(cell * 1024 - np.int64(k)))  # the best pair, and its place
        left, gap = tables[_BEST, i, first - 1], _NEVER
        for k in range(count):
            u = start + k
            gap, left = max(left + GAP_OPENS, gap + UNWRITTEN), tables[_BEST, here, u]
            tables[_UNWRITTEN, here, u], tables[_BEST, here, u] = gap, max(left, gap)
        if i < len(piece):
            loss, place = divmod(-int(top), 1024)
            ending = -loss + GAP_OPENS + UNSPOKEN * (len(piece) - i - 1)
            if ending > score:
                score, row, column = ending, i, first + place
        for j in range(first if i == len(piece) else max(len(heard) - base, first), last + 1):
            ending = tables[_BEST, i - 1, j] + (
                SAME if heard[base + j - 1] == letter else DIFFERENT
            )
            ending += breaks[base + j] if i == len(piece) else 0
            if ending > score:
                score, row, column = ending, i, j
    return score, row, column
