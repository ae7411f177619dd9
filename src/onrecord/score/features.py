"""What the frames say for and against each word, as numbers that calibration can weigh."""

import numpy as np
from scipy.ndimage import convolve1d, uniform_filter1d

from onrecord.align.chain import Chain
from onrecord.align.forced import ForcedAlignment, Spelled, cost_of, strays
from onrecord.data.recognition import BLANK, SPACE, Emissions
from onrecord.data.sound import LEVEL_HOP, RATE, Sound
from onrecord.text import Language

SETTING = ("around", "letters", "common", "pace", "presence", "entropy", "neighbours")
AGAINST = ("cost", "worst", "mean", "opening", "ending", "missing", "untimed", "other_word")
BESIDE = ("extra", "fringe", "murmur", "unseparated", "loud")  # signs of an unwritten word
COLUMN = {name: number for number, name in enumerate(SETTING + AGAINST + BESIDE)}
NEAR = RATE * 3 // 10  # how far outside its sentence a word answers for what is heard
NEIGHBOURHOOD = 10  # words on each side over which the listener's own error is gauged


def features(
    emissions: Emissions,
    line: Chain,
    aligned: ForcedAlignment,
    language: Language,
    sound: Sound | None,
) -> np.ndarray:
    """A row for each word of the chain. After the SETTING columns, all count against it."""
    count, owners = len(line.words), aligned.owners
    timed = aligned.firsts >= 0
    blank, space = cost_of(emissions, BLANK), cost_of(emissions, SPACE)
    hush = np.minimum(blank, space)
    costs = np.select(
        [aligned.forced == BLANK, aligned.forced == SPACE],
        [np.minimum(blank, (blank + space) / 2), hush],
        cost_of(emissions, aligned.forced),
    )
    own = np.flatnonzero(owners >= 0)
    owner = owners[own]

    def total(values: np.ndarray) -> np.ndarray:
        return np.bincount(owner, values, count)

    letters = total(aligned.spikes[own])
    passed = np.cumsum(aligned.spikes[own]) - (np.cumsum(letters) - letters)[owner]
    cost = total(costs[own])
    worst = np.zeros(count)
    np.maximum.at(worst, owner, costs[own])
    missing = total(costs[own] * (aligned.forced[own] > SPACE) * (hush[own] == 0))
    doubt = total(-emissions.scores[own, 0].astype(np.float32))
    seconds = (
        np.where(timed, emissions.ends[aligned.lasts] - emissions.starts[aligned.firsts], 0) / RATE
    )

    sentence = line.words["sentence"]
    joined = np.diff(sentence) == 0
    neighbours = np.zeros(count)
    neighbours[1:] += cost[:-1] * joined
    neighbours[:-1] += cost[1:] * joined
    further = np.r_[[1 / NEIGHBOURHOOD / 2] * NEIGHBOURHOOD, 0, 0, 0]
    around = convolve1d(np.minimum(cost, 15), np.r_[further, further[:NEIGHBOURHOOD]])

    uses = np.bincount(line.words["form"], minlength=len(line.forms))
    columns = {
        "around": around,
        "letters": letters,
        "common": uses[line.words["form"]] > 1,  # listeners slip on rare words
        "pace": 10 * seconds / np.maximum(letters, 1),
        "presence": total(hush[own]) / np.maximum(letters, 1),  # how surely something was said
        "entropy": doubt / np.maximum(letters, 1),
        "neighbours": neighbours,
        "cost": cost,
        "worst": worst,
        "mean": cost / np.maximum(letters, 1),
        "opening": total(costs[own] * (passed <= 1)),
        "ending": total(costs[own] * (passed >= letters[owner] - 1)),
        "missing": missing,  # from letters that were not heard at all
        "untimed": ~timed,
        "other_word": _heard_as_another(emissions, line, aligned, cost, uses),
    }
    beside = _between(emissions, aligned, sentence, language, sound, hush, space)
    columns |= zip(BESIDE, beside, strict=True)
    return np.log1p(np.stack([columns[name] for name in COLUMN], axis=1, dtype=np.float32))


def _heard_as_another(
    emissions: Emissions, line: Chain, aligned: ForcedAlignment, cost: np.ndarray, uses: np.ndarray
) -> np.ndarray:
    """How often the word heard in a word's place is written elsewhere: slips make non-words."""
    known = {form[0]: used for form, used in zip(line.forms, uses.tolist(), strict=True)}
    unsure = np.flatnonzero(cost > 0)
    heard = Spelled(emissions).between(aligned.firsts[unsure], aligned.lasts[unsure])
    forms = [line.forms[form] for form in line.words["form"][unsure].tolist()]
    found = np.zeros(len(cost))
    found[unsure] = [
        0 if word in form else min(known.get(word, 0), 3)
        for word, form in zip(heard, forms, strict=True)
    ]
    return found


def _between(
    emissions: Emissions,
    aligned: ForcedAlignment,
    sentence: np.ndarray,
    language: Language,
    sound: Sound | None,
    hush: np.ndarray,
    space: np.ndarray,
) -> list[np.ndarray]:
    """Signs of an unwritten word next to each word, from plain letters down to mere loudness."""
    count = len(sentence)
    timed = np.flatnonzero(aligned.firsts >= 0)
    if not len(timed):
        return [np.zeros(count)] * 5
    starts, ends = emissions.starts[aligned.firsts[timed]], emissions.ends[aligned.lasts[timed]]
    free = np.flatnonzero(aligned.owners < 0)
    gap = np.searchsorted(aligned.firsts[timed], free)
    before, after = np.maximum(gap - 1, 0), np.minimum(gap, len(timed) - 1)
    since, until = (
        abs(emissions.starts[free] - ends[before]),
        abs(starts[after] - emissions.ends[free]),
    )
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
    found = strays(emissions, aligned, language)
    extra[found["first"]] = found["cost"]
    murmur = (hush - emissions.scores[:, 0])[free] * (aligned.strays[free] < 0)

    separators = np.full(len(timed) + 1, np.inf)
    np.minimum.at(separators, gap, space[free])
    separators[[0, -1]] = 0
    unseparated = np.zeros(count)
    unseparated[timed] = np.minimum(np.maximum(separators[:-1], separators[1:]), 12)

    loud = np.zeros(len(free))
    if sound is not None:
        levels = sound.levels.take(emissions.starts // LEVEL_HOP, mode="clip").astype(np.float32)
        spikes = np.flatnonzero(aligned.spikes)
        usual = np.interp(free, spikes, uniform_filter1d(levels[spikes], 25))
        loud = np.clip((levels[free] - usual + 10) / 10, 0, 1)
    return [
        beside(extra[free] * within),
        beside(extra[free] * ~within),
        beside(np.maximum(murmur, 0)),
        unseparated,
        beside(loud),
    ]
