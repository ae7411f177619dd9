"""Choose among rival placements, so that every heard letter and every piece is used once."""

import math

import numpy as np
from numba import njit

from onrecord.match.fitting import NAT, SAME
from onrecord.match.sides import Said, Written

# Costs, in the points that placements score.
SKIP = 12  # to pass over pieces; it grows with their number, up to a jump
JUMP = 44  # to go anywhere else in the record
MID_SENTENCE = 30  # more, for each end of a jump that is inside a sentence
MID_SPEECH = 6
OTHER_SCRIPT = 20
HOLE = 7  # for each doubling of the unexplained heard letters between two placements
LARGEST_HOLE = 50
OVERLAP = 8  # for each heard letter that both claim
WRONG_VOICE = 3  # when the voice changes and the speech does not, or the other way round

ALONE = 70  # a step that costs this much gives neither of its ends any company

CHANCE = 0.65  # of the usual agreement is no evidence
LONG_RUN = 2000  # points
MOST_OVERLAP = 24  # letters
MOST_TRIES = 16
LOOK_BACK = 48  # placements


def choose(placements: np.ndarray, said: Said, written: Written, agreement: float) -> np.ndarray:
    """Find the best path through the placements, in order of time.

    `agreement` is the share of its letters on which a true placement usually agrees.
    """
    placements = placements[np.lexsort((placements["piece"], placements["end"]))]
    for _ in range(MOST_TRIES):
        doubts, sound = _doubts(placements, written, agreement)
        on_path = _best_path(placements, doubts, sound, written.pieces, said.voices)
        path = placements[on_path]
        weaker = _weaker_uses(path)
        if not weaker.any():
            break
        # A piece that was used twice keeps its better place, and loses all the others.
        allowed = ~np.isin(placements["piece"], path["piece"][weaker])
        allowed[on_path[~weaker]] = True
        placements = placements[allowed]
    return path[~weaker]


def _doubts(
    placements: np.ndarray, written: Written, agreement: float
) -> tuple[np.ndarray, np.ndarray]:
    """Say how much of each score is owed to company, and which placements are good company.

    Any speech shares common words and half sentences with a long record. Alone, a placement is
    worth only the surprise of its words, and only as far as it agrees like a true one.
    """
    pieces = written.pieces[placements["piece"]]
    sizes = pieces["end"] - pieces["start"]
    same, spans = placements["same"], placements["end"] - placements["start"]
    shown = np.maximum(placements["room"], spans)
    chance = agreement * CHANCE
    worth = np.minimum(NAT * pieces["surprise"] / sizes, SAME)
    alone = worth * (same - chance * shown) / (1 - chance) + placements["breaks"]
    doubts = np.clip(placements["score"] - alone, 0, placements["score"].clip(0))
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
    placements: np.ndarray,
    doubts: np.ndarray,
    sound: np.ndarray,
    pieces: np.ndarray,
    voices: np.ndarray,
) -> np.ndarray:
    """Run Viterbi over placements that are sorted by their ends."""
    count = len(placements)
    totals, previous = np.empty(count, np.int64), np.empty(count, np.int64)
    leaders = np.empty(count, np.int64)  # the best path to end at or before each placement
    for n in range(count):
        this = placements[n]
        total, source = -(JUMP + doubts[n]) // 2, -1
        before, seen = n - 1, 0
        while before >= 0 and seen <= LOOK_BACK:
            other = leaders[before] if seen == LOOK_BACK else before
            that = placements[other]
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
