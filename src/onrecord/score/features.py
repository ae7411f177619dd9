"""What the frames say for and against each word, as numbers that calibration can weigh."""

import numpy as np
from scipy.ndimage import convolve1d, uniform_filter1d

from onrecord.align.chain import Chain
from onrecord.align.forced import Placement, cost_of, greedy_letters
from onrecord.data.recognition import BLANK, SPACE, Emissions
from onrecord.data.sound import LEVEL_HOP, RATE, Sound
from onrecord.text import Language

STRAY = np.dtype([("first", "i8"), ("last", "i8"), ("cost", "f4")])
CONTEXT = 7  # columns that describe a word's setting
AROUND, PRESENCE, COST, UNTIMED, EXTRA, MURMUR = 0, 4, 7, 13, 15, 17  # columns
DOUBT = 3.0  # nats against a word that earn it a second look
NEAR = RATE * 3 // 10  # how far outside its sentence a word answers for what is heard
NEIGHBOURHOOD = 10  # words on each side over which the listener's own error is gauged


class Spelled:
    """The listener's own letters between any two frames."""

    def __init__(self, frames: Emissions) -> None:
        self.frames = greedy_letters(frames)
        self.pieces = [frames.alphabet[label] for label in frames.labels[self.frames, 0].tolist()]

    def between(self, firsts: np.ndarray, lasts: np.ndarray) -> list[str]:
        starts = np.searchsorted(self.frames, firsts).tolist()
        ends = np.searchsorted(self.frames, lasts, "right").tolist()
        return ["".join(self.pieces[start:end]) for start, end in zip(starts, ends, strict=True)]


def strays(frames: Emissions, placed: Placement, language: Language) -> np.ndarray:
    """The heard words that the record lacks, with the cost of ignoring each; none for an "uh"."""
    loose = np.flatnonzero(placed.strays >= 0)
    words_passed = np.cumsum(placed.owners >= 0)[loose]
    opens = np.flatnonzero(np.diff(placed.strays[loose] + words_passed, prepend=-1))
    found = np.zeros(len(opens), STRAY)
    if len(opens):
        found["first"], found["last"] = loose[opens], np.maximum.reduceat(loose, opens)
        found["cost"] = np.add.reduceat(cost_of(frames, BLANK)[loose], opens)
        said = Spelled(frames).between(found["first"], found["last"])
        found["cost"][[word in language.fillers for word in said]] = 0
    return found


def features(
    frames: Emissions, line: Chain, placed: Placement, language: Language, sound: Sound | None
) -> np.ndarray:
    """A row for each word of the chain. After the CONTEXT columns, all count against it."""
    count, owners = len(line.words), placed.owners
    timed = placed.firsts >= 0
    blank, space = cost_of(frames, BLANK), cost_of(frames, SPACE)
    hush = np.minimum(blank, space)
    costs = np.select(
        [placed.forced == BLANK, placed.forced == SPACE],
        [np.minimum(blank, (blank + space) / 2), hush],
        cost_of(frames, placed.forced),
    )
    own = np.flatnonzero(owners >= 0)
    owner = owners[own]

    def total(values: np.ndarray) -> np.ndarray:
        return np.bincount(owner, values, count)

    letters = total(placed.spikes[own])
    passed = np.cumsum(placed.spikes[own]) - (np.cumsum(letters) - letters)[owner]
    cost = total(costs[own])
    worst = np.zeros(count)
    np.maximum.at(worst, owner, costs[own])
    missing = total(costs[own] * (placed.forced[own] > SPACE) * (hush[own] == 0))
    doubt = total(-frames.scores[own, 0].astype(np.float32))
    seconds = np.where(timed, frames.ends[placed.lasts] - frames.starts[placed.firsts], 0) / RATE

    sentence = line.words["sentence"]
    joined = np.diff(sentence) == 0
    neighbours = np.zeros(count)
    neighbours[1:] += cost[:-1] * joined
    neighbours[:-1] += cost[1:] * joined
    further = np.r_[[1 / NEIGHBOURHOOD / 2] * NEIGHBOURHOOD, 0, 0, 0]
    around = convolve1d(np.minimum(cost, 15), np.r_[further, further[:NEIGHBOURHOOD]])

    uses = np.bincount(line.words["form"], minlength=len(line.forms))
    columns = [
        around,
        letters,
        uses[line.words["form"]] > 1,  # listeners slip on rare words
        10 * seconds / np.maximum(letters, 1),
        total(hush[own]) / np.maximum(letters, 1),  # how surely something was said there
        doubt / np.maximum(letters, 1),
        neighbours,
        cost,
        worst,
        cost / np.maximum(letters, 1),
        total(costs[own] * (passed <= 1)),  # at its beginning
        total(costs[own] * (passed >= letters[owner] - 1)),  # in its ending
        missing,  # from letters that were not heard at all
        ~timed,
        _heard_as_another(frames, line, placed, cost, uses),
        *_between(frames, placed, sentence, language, sound, hush, space),
    ]
    return np.log1p(np.stack(columns, axis=1, dtype=np.float32))


def doubtful(rows: np.ndarray) -> np.ndarray:
    return (np.expm1(rows[:, [COST, EXTRA, MURMUR]]).sum(axis=1) > DOUBT) | (rows[:, UNTIMED] > 0)


def unheard(rows: np.ndarray) -> np.ndarray:
    """Whether the listener heard next to nothing where a word was put."""
    return np.expm1(rows[:, PRESENCE]) < 1


def _heard_as_another(
    frames: Emissions, line: Chain, placed: Placement, cost: np.ndarray, uses: np.ndarray
) -> np.ndarray:
    """How often the word heard in a word's place is written elsewhere: slips make non-words."""
    known = {form[0]: used for form, used in zip(line.forms, uses.tolist(), strict=True)}
    unsure = np.flatnonzero(cost > 0)
    heard = Spelled(frames).between(placed.firsts[unsure], placed.lasts[unsure])
    forms = [line.forms[form] for form in line.words["form"][unsure].tolist()]
    found = np.zeros(len(cost))
    found[unsure] = [
        0 if word in form else min(known.get(word, 0), 3)
        for word, form in zip(heard, forms, strict=True)
    ]
    return found


def _between(
    frames: Emissions,
    placed: Placement,
    sentence: np.ndarray,
    language: Language,
    sound: Sound | None,
    hush: np.ndarray,
    space: np.ndarray,
) -> list[np.ndarray]:
    """Signs of an unwritten word next to each word, from plain letters down to mere loudness."""
    count = len(sentence)
    timed = np.flatnonzero(placed.firsts >= 0)
    if not len(timed):
        return [np.zeros(count)] * 5
    starts, ends = frames.starts[placed.firsts[timed]], frames.ends[placed.lasts[timed]]
    free = np.flatnonzero(placed.owners < 0)
    gap = np.searchsorted(placed.firsts[timed], free)
    before, after = np.maximum(gap - 1, 0), np.minimum(gap, len(timed) - 1)
    since, until = abs(frames.starts[free] - ends[before]), abs(starts[after] - frames.ends[free])
    within = (before != after) & (sentence[timed[before]] == sentence[timed[after]])

    def beside(values: np.ndarray) -> np.ndarray:
        """Both words of a gap inside a sentence answer for all of it."""
        left = (within | (since < NEAR)) & (gap > 0)
        right = (within | (until < NEAR)) & (gap < len(timed))
        return np.maximum(
            np.bincount(timed[before], values * left, count),
            np.bincount(timed[after], values * right, count),
        )

    extra = np.zeros(len(hush))
    found = strays(frames, placed, language)
    extra[found["first"]] = found["cost"]
    murmur = (hush - frames.scores[:, 0])[free] * (placed.strays[free] < 0)

    separators = np.full(len(timed) + 1, np.inf)
    np.minimum.at(separators, gap, space[free])
    separators[[0, -1]] = 0
    unseparated = np.zeros(count)
    unseparated[timed] = np.minimum(np.maximum(separators[:-1], separators[1:]), 12)

    loud = np.zeros(len(free))
    if sound is not None:
        levels = sound.levels.take(frames.starts // LEVEL_HOP, mode="clip").astype(np.float32)
        spikes = np.flatnonzero(placed.spikes)
        usual = np.interp(free, spikes, uniform_filter1d(levels[spikes], 25))
        loud = np.clip((levels[free] - usual + 10) / 10, 0, 1)
    return [
        beside(extra[free] * within),
        beside(extra[free] * ~within),
        beside(np.maximum(murmur, 0)),
        unseparated,
        beside(loud),
    ]
