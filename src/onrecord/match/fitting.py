"""Fit a piece of the record to the heard letters near a proposed place.

Scores are log odds against chance.
"""

import numpy as np
from numba import njit

from onrecord.match.sides import Said, Written

NAT = 6  # points
SAME, DIFFERENT = 8, -6
GAP_OPENS = -10
UNSPOKEN, UNWRITTEN = -2, -3  # for each further letter of a gap
_NEVER = -1_000_000

# A proposal is a row: a piece, and the least and greatest heard letter at which it would start,
# judging from any one of its letters.
PLACEMENT = np.dtype(
    [
        ("piece", "i8"),
        ("start", "i8"),  # heard letters
        ("end", "i8"),
        ("score", "i8"),
        ("same", "i8"),  # letters that agree
        ("breaks", "i8"),  # the points that it has for lying between pauses
        ("room", "i8"),  # the letters that it could have, if the recording begins or ends in it
        ("low", "i8"),  # the narrowest proposal that gives this placement
        ("high", "i8"),
    ]
)


def fit(proposals: np.ndarray, said: Said, written: Written) -> np.ndarray:
    """Find the best placement for each proposal."""
    return _fit_all(proposals, said, written, np.empty(0, np.int32))


def pair_letters(placements: np.ndarray, said: Said, written: Written) -> np.ndarray:
    """Give, for each written letter, the equal heard letter that it lies on, or -1."""
    paired = np.full(len(written.letters.codes), -1, np.int32)
    proposals = np.column_stack([placements[field] for field in ("piece", "low", "high")])
    _fit_all(proposals, said, written, paired)
    return paired


def _fit_all(proposals: np.ndarray, said: Said, written: Written, paired: np.ndarray) -> np.ndarray:
    placements = np.zeros(len(proposals), PLACEMENT)
    if len(proposals):
        pieces = written.pieces[proposals[:, 0]]
        placements["piece"] = proposals[:, 0]
        bands = np.column_stack([pieces["start"], pieces["end"], proposals[:, 1:]])
        rows, columns = np.max(bands[:, 1::2] - bands[:, ::2], axis=0)
        tables = np.empty((3, rows + 1, columns + 3), np.int32)
        _fit(
            bands,
            said.letters.codes,
            said.breaks,
            written.letters.codes,
            tables,
            placements,
            paired,
        )
        starts, ends = placements["start"], placements["end"]
        placements["breaks"] = said.breaks[starts] + said.breaks[ends]
        cut = (starts == 0) | (ends == len(said.letters.codes))
        placements["room"] = np.where(cut, ends - starts, pieces["end"] - pieces["start"])
    return placements


@njit(cache=True, nogil=True)
def _fit(
    bands: np.ndarray,
    heard: np.ndarray,
    breaks: np.ndarray,
    written: np.ndarray,
    tables: np.ndarray,
    placements: np.ndarray,
    paired: np.ndarray,
) -> None:
    """Align with affine gaps. Cell (row, column) ends at heard letter `low + row + column - 1`.

    Heard letters outside the piece are free. The piece's own letters never are, except those
    that would lie beyond the ends of the recording.
    """
    best, unspoken, unwritten = tables[0], tables[1], tables[2]
    for n in range(len(bands)):
        offset, size, low = bands[n, 0], bands[n, 1] - bands[n, 0], bands[n, 2]
        width = bands[n, 3] - low + 1
        score, row, column = _NEVER, 0, 0
        for i in range(size + 1):
            here, above = best[i], best[max(i - 1, 0)]
            down, down_above, across = unspoken[i], unspoken[max(i - 1, 0)], unwritten[i]
            for j in range(width + 2):
                here[j] = down[j] = across[j] = _NEVER
            base = low + i - 1
            first, last = max(1, -base), min(width, len(heard) - base)
            if i == 0:
                for j in range(first, last + 1):
                    here[j] = breaks[base + j]
                continue
            if first == -base and first <= last:
                here[first] = 0
                first += 1
            letter, fresh = written[offset + i - 1], GAP_OPENS + UNSPOKEN * (i - 1)
            rest = GAP_OPENS + UNSPOKEN * (size - i - 1)
            left, gap = here[min(first, width + 1) - 1], _NEVER
            for signed in range(first, last + 1):
                j, at = np.uint64(signed), np.uint64(base + signed)
                one = np.uint64(1)
                cell = above[j] + (SAME if heard[at - one] == letter else DIFFERENT)
                ending = cell + (breaks[at] if i == size else 0 if at == len(heard) else rest)
                if ending > score:
                    score, row, column = ending, i, signed
                down[j] = skip = max(above[j + one] + GAP_OPENS, down_above[j + one] + UNSPOKEN)
                across[j] = gap = max(left + GAP_OPENS, gap + UNWRITTEN)
                here[j] = left = max(cell, skip, fresh, gap)

        if row == 0:  # the band lies outside the recording
            continue
        placed = placements[n]
        placed.score, placed.end = score, low + row + column - 1
        placed.low = placed.high = low + column - 1
        state = 0  # 0 after a pair of letters, 1 in unspoken letters, 2 in unwritten ones
        while row > 0:
            placed.low = min(placed.low, low + column - 1)
            placed.high = max(placed.high, low + column - 1)
            if state == 0:
                placed.start = at_letter = low + row + column - 2
                if heard[at_letter] == written[offset + row - 1]:
                    placed.same += 1
                    if len(paired):
                        paired[offset + row - 1] = at_letter
                row -= 1
            elif state == 1:
                row, column = row - 1, column + 1
                if unspoken[row + 1, column - 1] != best[row, column] + GAP_OPENS:
                    continue
            else:
                column -= 1
                if unwritten[row, column + 1] != best[row, column] + GAP_OPENS:
                    continue
            cell = best[row, column]
            if low + row + column == 1 or cell == GAP_OPENS + UNSPOKEN * (row - 1):
                break
            state = 1 if cell == unspoken[row, column] else 2 * (cell == unwritten[row, column])
