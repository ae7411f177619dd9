"""Whether a recording and a transcript belong together, or only share formulas."""

import numpy as np

from onrecord.match.letters import grams, occurrences, positions
from onrecord.match.sides import Said, Written

GRAM = 12  # letters
LONG_RUN = 2500  # letters, some three minutes: longer than an opening formula with its agenda
FAIR_SHARE = 0.55  # of the most that the two could have in common
FEWEST_LETTERS = 60
FEWEST_IN_A_CLIP = 15  # when they are all that a short recording says


def belongs(path: np.ndarray, script: int, said: Said, written: Written, *, clip: bool) -> bool:
    """Judge a script by its placements on a path."""
    path = path[written.pieces["script"][path["piece"]] == script]
    if not len(path):
        return False
    first, last = written.script_letters[script : script + 2]
    pieces = written.pieces[path["piece"]]
    starts, ends = pieces["start"] - first, pieces["end"] - first
    novelty = np.append(0, np.cumsum(_novelty(written.letters.codes[first:last])))
    # Letters that agree, credited for the errors that a recogniser would make between them.
    agreed = np.minimum(path["same"] * 1.25, np.minimum(ends - starts, path["end"] - path["start"]))
    novel = agreed * (novelty[ends] - novelty[starts]) / (ends - starts)
    heard = len(said.letters.codes)
    of_heard, of_written = agreed.sum() / heard, novel.sum() / novelty[-1]
    if min(of_heard, of_written) >= FAIR_SHARE:
        return True
    if clip and of_heard >= FAIR_SHARE and agreed.sum() >= FEWEST_IN_A_CLIP:
        return True
    if novel.sum() < FEWEST_LETTERS:
        return False
    if max(of_heard, of_written) >= FAIR_SHARE:
        return True
    return _best_run(path, starts, ends, novel) >= LONG_RUN


def _novelty(codes: np.ndarray) -> np.ndarray:
    """Weigh each letter, so that a formula counts once however often the script repeats it."""
    keys = np.sort(grams(codes, GRAM))
    weights = np.ones(len(codes))
    weights[positions(keys) + GRAM // 2] = 1 / occurrences(keys, keys)[1]
    return weights


def _best_run(path: np.ndarray, starts: np.ndarray, ends: np.ndarray, novel: np.ndarray) -> float:
    """Measure the best stretch of time, less the letters where the two sides differ."""
    holes = np.maximum(path["start"][1:] - path["end"][:-1], 0)
    differing = np.minimum(holes, np.abs(starts[1:] - ends[:-1]))
    after = np.cumsum(novel - np.append(0, differing))
    return float(np.max(after - np.minimum.accumulate(after - novel)))
