"""Places where a piece may have been said: by the rare grams it shares, or by its neighbours."""

from dataclasses import dataclass

import numpy as np

from onrecord.match.fitting import fit
from onrecord.match.letters import Said, Written, look_up, ranges

SLACK = 14  # letters by which a fit may stray from its proposal
DRIFT = 24  # letters between the diagonals of two seeds of one proposal
WIDEST = 240  # letters between the least and the greatest start of a proposal

AHEAD = 3  # neighbours tried at each step of a walk, since some were never spoken
NEAR = 32  # heard letters between neighbours
SHORT = 40  # letters of a piece that is also looked for further away
PATIENCE = 6  # steps that a walk takes over speech that is already explained


@dataclass(frozen=True, slots=True)
class Seeding:
    gram: int  # letters
    commonest: int  # a gram that is written more often seeds only its first place
    share: float  # of a piece's letters that its seeds must cover
    rivals: int  # proposals kept for each `stretch` of heard letters
    stretch: int


def from_seeds(
    heard_keys: np.ndarray, written_keys: np.ndarray, said: Said, written: Written, how: Seeding
) -> np.ndarray:
    """Propose the pieces whose grams line up best with each stretch of heard letters."""
    heard, at, counts = look_up(written_keys, heard_keys, how.commonest, first_of_common=True)
    if not len(heard):
        return np.empty((0, 3), np.int64)
    sizes = written.pieces["end"] - written.pieces["start"]
    pieces = np.repeat(np.arange(len(sizes), dtype=np.int32), sizes)[at + how.gram // 2]
    starts = heard - at + written.pieces["start"][pieces]
    keys = (pieces.astype(np.int64) << 40) + ((starts + 512) << 9) + heard - starts + how.gram
    order = np.argsort(keys)
    keys, pieces, starts = keys[order], pieces[order], starts[order]
    steps = np.diff(keys, prepend=-(1 << 39))
    firsts = np.flatnonzero(steps > DRIFT << 9)
    lasts = np.append(firsts[1:], len(keys)) - 1
    fresh = np.minimum(steps, how.gram)  # letters that the seed before did not cover
    covered = np.add.reduceat(fresh, firsts)
    weights = np.add.reduceat(fresh / (1 + 0.15 * np.log(counts[order])), firsts)
    pieces, low, high = pieces[firsts], starts[firsts], starts[lasts]
    sizes = sizes[pieces]
    length = len(said.letters.codes)
    inside = np.minimum(high + sizes, length) - np.maximum(low, 0)
    fair = np.flatnonzero(covered >= how.gram * 0.5 + how.share * np.minimum(sizes, inside))
    merit = (weights - how.gram * 0.7) / (sizes + 20)
    stretches = ((low + high + sizes) // 2)[fair] // how.stretch
    order = np.lexsort((-merit[fair], stretches))
    ranks = np.arange(len(order)) - np.searchsorted(stretches[order], stretches[order])
    high = np.minimum(high, low + WIDEST)
    return np.column_stack([pieces, low - SLACK, high + SLACK])[fair[order[ranks < how.rivals]]]


def explained(path: np.ndarray, length: int) -> np.ndarray:
    """Mark the heard letters that lie in a fit."""
    taken = np.zeros(length, bool)
    taken[ranges(path["start"], path["end"] - path["start"])] = True
    return taken


class Walker:
    """Follows the record onwards and backwards from wherever a path leaves its order."""

    def __init__(self, said: Said, written: Written) -> None:
        self._said, self._written = said, written
        self._sizes = (written.pieces["end"] - written.pieces["start"]).tolist()
        self._scripts = written.pieces["script"].tolist()
        self._visited: set[tuple[int, int, int]] = set()

    def walk(self, path: np.ndarray) -> np.ndarray:
        """Return the fits found on walks that were not taken before."""
        length = len(self._said.letters.codes)
        taken = explained(path, length)
        gaps = np.append(path["start"], length) - np.append(0, path["end"])
        broken = np.diff(path["piece"], prepend=-2, append=-2) != 1
        broken |= np.abs(gaps) > NEAR
        pieces, starts, ends = (path[field].tolist() for field in ("piece", "start", "end"))
        fronts = []
        for n in np.flatnonzero(broken).tolist():
            reach = min(int(gaps[n]), WIDEST)
            if n > 0:
                fronts.append((pieces[n - 1], ends[n - 1], 1, reach, PATIENCE))
            if n < len(path):
                fronts.append((pieces[n], starts[n], -1, reach, PATIENCE))
        found = [path[:0]]
        while fronts:
            proposals = [
                (n, *proposal)
                for n, (piece, at, way, reach, _) in enumerate(fronts)
                for proposal in self._steps(piece, at, way, reach)
            ]
            rows = np.array(proposals, np.int64).reshape(-1, 4)
            fits = fit(rows[:, 1:], self._said, self._written)
            found.append(fits)
            onward = {}
            for n, (piece, start, end, score, *_) in zip(
                rows[:, 0].tolist(), fits.tolist(), strict=True
            ):
                _, _, way, _, patience = fronts[n]
                if n not in onward and score > self._sizes[piece] + 20:
                    patience -= int(taken[(start + end) // 2])
                    onward[n] = (piece, end if way > 0 else start, way, NEAR, patience)
            fronts = [front for front in onward.values() if front[-1] > 0]
        return np.concatenate(found)

    def _steps(self, piece: int, at: int, way: int, reach: int) -> list[tuple[int, int, int]]:
        """Propose the next few pieces, to start (or, walking backwards, to end) near `at`."""
        visit = (piece, at, way * (1 + (reach > NEAR)))
        if visit in self._visited:
            return []
        self._visited.add(visit)
        proposals, passed = [], 0
        for other in range(piece + way, piece + way * (AHEAD + 1), way):
            if not 0 <= other < len(self._sizes) or self._scripts[other] != self._scripts[piece]:
                break
            size = self._sizes[other]
            start = at if way > 0 else at - size
            near, far = start - way * (SLACK + size // 4), start + way * NEAR
            proposals.append((other, min(near, far), max(near, far)))
            if reach > NEAR and (size <= SHORT or other == piece + way):
                far = start + way * reach
                proposals.append((other, min(near, far), max(near, far)))
            passed += size
            if passed > WIDEST:
                break
        return proposals
