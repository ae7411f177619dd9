"""Choose among rival fits, and judge whether the recording and a transcript belong together.

Every heard letter and every piece is used once. A pair that only shares formulas is refused.
"""

import math

import numpy as np
from numba import njit

from onrecord.match.fitting import NAT, SAME
from onrecord.match.letters import Said, Written

# Costs, in the points that fits score.
SKIP = 12  # to pass over pieces; it grows with their number, up to a jump
JUMP = 44  # to go anywhere else in the record
MID_SENTENCE = 30  # more, for each end of a jump that is inside a sentence
MID_SPEECH = 6
OTHER_SCRIPT = 20
HOLE = 7  # for each doubling of the unexplained heard letters between two fits
LARGEST_HOLE = 50
OVERLAP = 8  # for each heard letter that both claim
WRONG_VOICE = 3  # when the voice changes and the speech does not, or the other way round

ALONE = 70  # a step that costs this much gives neither of its ends any company

CHANCE = 0.65  # of the usual agreement is no evidence
LONG_RUN = 2000  # points
MOST_OVERLAP = 24  # letters
MOST_TRIES = 16
LOOK_BACK = 48  # fits

# A pair needs a long run, or a fair share of the recording or the script, or some of both.
CONVINCING_RUN = 3000  # letters, some four minutes; a chair can read out half as much on two days
FAIR_SHARE = 0.6
PART = 0.2  # of a recording; a script with this much is judged on what the others leave
OVERHANG = 0.5  # of the speech beyond a script's ends is excused, since nothing contradicts it

FEWEST_LETTERS = 60
FEWEST_IN_A_CLIP = 15  # when they are all that a short recording says
DIFFERING = 0.4  # counts against a share, for each letter where both go on but differently
PATCH = 6  # letters against it for each jump, for each doubling of the script over the recording


def choose(fits: np.ndarray, said: Said, written: Written, agreement: float) -> np.ndarray:
    """Find the best path through the fits, in order of time.

    `agreement` is the share of its letters on which a true fit usually agrees.
    """
    fits = fits[np.lexsort((fits["piece"], fits["end"]))]
    for _ in range(MOST_TRIES):
        doubts, sound = _doubts(fits, written, agreement)
        on_path = _best_path(fits, doubts, sound, written.pieces, said.voices)
        path = fits[on_path]
        weaker = _weaker_uses(path)
        if not weaker.any():
            break
        # A piece that was used twice keeps its better place, and loses all the others.
        allowed = ~np.isin(fits["piece"], path["piece"][weaker])
        allowed[on_path[~weaker]] = True
        fits = fits[allowed]
    return path[~weaker]


def _doubts(fits: np.ndarray, written: Written, agreement: float) -> tuple[np.ndarray, np.ndarray]:
    """Say how much of each score is owed to company, and which fits are good company.

    Any speech shares common words and half sentences with a long record. Alone, a fit is
    worth only the surprise of its words, and only as far as it agrees like a true one.
    """
    pieces = written.pieces[fits["piece"]]
    sizes = pieces["end"] - pieces["start"]
    same, spans = fits["same"], fits["end"] - fits["start"]
    shown = np.maximum(fits["room"], spans)
    chance = agreement * CHANCE
    worth = np.minimum(NAT * pieces["surprise"] / sizes, SAME)
    alone = worth * (same - chance * shown) / (1 - chance) + fits["breaks"]
    doubts = np.clip(fits["score"] - alone, 0, fits["score"].clip(0))
    return doubts.astype(np.int64), same > chance * shown


def _weaker_uses(path: np.ndarray) -> np.ndarray:
    """Mark all but one use of each piece: the one with the best score and company."""
    steps = np.diff(path["piece"], prepend=-9)
    runs = np.cumsum((steps < 1) | (steps > 3))
    company = (np.bincount(runs, path["score"])[runs] - path["score"]).clip(0)
    follows = np.append(steps == 1, False)
    worth = path["score"] + JUMP * (
        follows[:-1] + 1.0 * follows[1:] + company / (company + LONG_RUN / 5)
    )
    # Between uses that both lie well inside runs, the longer run wins, so that it stays whole.
    inside = follows[:-1] & follows[1:] & (company > LONG_RUN) & (path["score"] > 0)
    order = np.lexsort((-worth, -(company + path["score"]) * inside, path["piece"]))
    weaker = np.zeros(len(path), bool)
    weaker[order[1:]] = np.diff(path["piece"][order]) == 0
    return weaker


@njit(cache=True, nogil=True)
def _best_path(
    fits: np.ndarray,
    doubts: np.ndarray,
    sound: np.ndarray,
    pieces: np.ndarray,
    voices: np.ndarray,
) -> np.ndarray:
    """Run Viterbi over fits that are sorted by their ends."""
    count = len(fits)
    totals, previous = np.empty(count, np.int64), np.empty(count, np.int64)
    leaders = np.empty(count, np.int64)  # the best path to end at or before each fit
    for n in range(count):
        this = fits[n]
        total, source = -(JUMP + doubts[n]) // 2, -1
        before, seen = n - 1, 0
        while before >= 0 and seen <= LOOK_BACK:
            other = leaders[before] if seen == LOOK_BACK else before
            that = fits[other]
            overlap = that.end - this.start
            seen += overlap <= 0
            before -= 1
            if totals[other] < total or overlap > MOST_OVERLAP:
                continue
            if 2 * overlap >= min(this.end - this.start, that.end - that.start):
                continue
            cost = _step_cost(that.piece, this.piece, pieces)
            if overlap > 0:
                cost += OVERLAP * overlap
            else:
                cost += min(int(HOLE * math.log2(1 - overlap)), LARGEST_HOLE)
            apart = min(cost, ALONE)
            doubt = doubts[n] * (apart if sound[other] else ALONE)
            cost += (doubt + doubts[other] * (apart if sound[n] else ALONE)) // (2 * ALONE)
            left, right = voices[that.end - 1], voices[this.start]
            same_speech = pieces[that.piece].speech == pieces[this.piece].speech
            if left >= 0 and right >= 0 and (left == right) != same_speech:
                cost += WRONG_VOICE
            if totals[other] - cost >= total:  # of equal formulas, the later is the one skipped
                total, source = totals[other] - cost, other
        totals[n], previous[n] = total + this.score + pieces[this.piece].preferred, source
        leaders[n] = n
        if n and 2 * totals[n] - doubts[n] <= 2 * totals[leaders[n - 1]] - doubts[leaders[n - 1]]:
            leaders[n] = leaders[n - 1]
    path, first = np.empty(count, np.int64), count
    n = leaders[count - 1] if count and totals[leaders[count - 1]] > 0 else -1
    while n >= 0:
        first -= 1
        path[first], n = n, previous[n]
    return path[first:]


@njit(cache=True, nogil=True)
def _step_cost(source: int, target: int, pieces: np.ndarray) -> int:
    left, right = pieces[source], pieces[target]
    if left.script == right.script and target == source + 1:
        return 0
    after, before = pieces[min(source + 1, len(pieces) - 1)], pieces[max(target - 1, 0)]
    cost = JUMP + OTHER_SCRIPT * (left.script != right.script)
    mid_speech = (after.speech == left.speech) + (before.speech == right.speech)
    cost += MID_SPEECH * mid_speech
    cost += MID_SENTENCE * ((after.sentence == left.sentence) + (before.sentence == right.sentence))
    if left.script == right.script and target > source:
        return min(cost, SKIP + mid_speech + int(6 * math.log2(target - source - 1)))
    return cost


def belongs(path: np.ndarray, script: int, said: Said, written: Written, agreement: float) -> bool:
    """Judge a script by its fits on a path."""
    own = written.pieces["script"][path["piece"]] == script
    path, others = path[own], path[~own]
    if not len(path):
        return False
    first, last = written.script_letters[script : script + 2]
    pieces = written.pieces[path["piece"]]
    starts, ends = pieces["start"] - first, pieces["end"] - first
    novelty = np.append(0, np.cumsum(written.novelty[first:last], dtype=float))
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
    return bool(np.hypot((larger + smaller / 4) / FAIR_SHARE, run / CONVINCING_RUN) >= 1)
