"""Whether a recording and a transcript belong together, or only share formulas."""

import numpy as np

from onrecord.match.letters import grams, occurrences, positions
from onrecord.match.sides import Said, Written

# A pair needs a long run, or a fair share of the recording or the script, or some of both.
LONG_RUN = 3000  # letters, some four minutes; a chair can read out half as much on two days
FAIR_SHARE = 0.6
PART = 0.2  # of a recording; a script with this much is judged on what the others leave
OVERHANG = 0.5  # of the speech beyond a script's ends is excused, since nothing contradicts it

FEWEST_LETTERS = 60
FEWEST_IN_A_CLIP = 15  # when they are all that a short recording says
DIFFERING = 0.4  # counts against a share, for each letter where both go on but differently
PATCH = 6  # letters against it for each jump, for each doubling of the script over the recording
GRAM = 12  # letters
RAREST = 0.01  # of its grams show how many times a script is printed


def belongs(path: np.ndarray, script: int, said: Said, written: Written, agreement: float) -> bool:
    """Judge a script by its placements on a path."""
    own = written.pieces["script"][path["piece"]] == script
    path, others = path[own], path[~own]
    if not len(path):
        return False
    first, last = written.script_letters[script : script + 2]
    pieces = written.pieces[path["piece"]]
    starts, ends = pieces["start"] - first, pieces["end"] - first
    novelty = np.append(0, np.cumsum(_novelty(written.letters.codes[first:last])))
    spans = np.minimum(ends - starts, path["end"] - path["start"])
    agreed = np.minimum(path["same"] / max(agreement, 0.7), spans)
    novel = agreed * (novelty[ends] - novelty[starts]) / (ends - starts)
    holes = np.maximum(path["start"][1:] - path["end"][:-1], 0)
    differing = np.append(0, np.minimum(holes, np.abs(starts[1:] - ends[:-1])))

    heard: float = len(said.letters.codes)
    jumps = np.sum(np.abs(np.diff(path["piece"]) - 2) > 1)
    patchwork = jumps * PATCH * max(np.log2((last - first) / heard), 0)
    if agreed.sum() >= PART * heard:
        overhang = max(path["start"][0] - starts[0], 0)
        overhang += max(heard - path["end"][-1] - (last - first - ends[-1]), 0)
        heard = max(heard - max(np.sum(others["end"] - others["start"]), OVERHANG * overhang), 1)
    against = DIFFERING * differing[1:][np.diff(starts) > 0].sum()
    of_heard = (np.sum(agreed + novel) / 2 - against - patchwork) / heard
    of_written = (novel.sum() - against) / novelty[-1]
    if novel.sum() < FEWEST_LETTERS:
        clip = said.brief and agreed.sum() >= FEWEST_IN_A_CLIP
        return bool(of_heard >= FAIR_SHARE and (clip or of_written >= FAIR_SHARE))
    totals = np.cumsum(novel - differing)
    run = np.max(totals - np.minimum.accumulate(totals - novel))
    smaller, larger = sorted([max(of_heard, 0), max(of_written, 0)])
    return bool(np.hypot((larger + smaller / 4) / FAIR_SHARE, run / LONG_RUN) >= 1)


def _novelty(codes: np.ndarray) -> np.ndarray:
    """Weigh each letter, so that a formula counts once however often the script repeats it.

    In a script that is printed several times over, only what is repeated more is a formula.
    """
    keys = np.sort(grams(codes, GRAM))
    counts, weights = occurrences(keys, keys)[1], np.ones(len(codes))
    if len(keys):
        copies = np.quantile(counts, RAREST, method="lower")
        weights[positions(keys) + GRAM // 2] = np.minimum(copies / counts, 1)
    return weights
