"""Forced alignment: the frames of each written word, and what was heard outside them."""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from onrecord.align.chain import Chain
from onrecord.align.viterbi import UNLISTED, best_path, states
from onrecord.data.recognition import BLANK, SPACE, Emissions, Hypothesis
from onrecord.data.sound import RATE
from onrecord.text import Language

STRAY = np.dtype([("first", "i8"), ("last", "i8"), ("cost", "f4")])
HUSH = RATE // 4  # letters further apart than this are not in one heard word
LEAST_FOUND = 0.4  # a sentence with fewer of its letters in the audio was not said there


@dataclass(frozen=True, slots=True)
class ForcedAlignment:
    forced: np.ndarray  # for each frame, the label that the text asks for; SPACE between words
    owners: np.ndarray  # its word, or -1; a word also owns stray letters that cling to it
    spikes: np.ndarray  # whether one of the word's own letters starts in it
    strays: np.ndarray  # the number of the heard word that it adds to the record, or -1
    found: np.ndarray  # for each word, whether its sentence was said
    readings: np.ndarray  # the reading chosen
    firsts: np.ndarray  # its first frame, or -1
    lasts: np.ndarray


def forced_align(emissions: Emissions, line: Chain, language: Language) -> ForcedAlignment:
    spelled = states(line.forms, emissions.alphabet)
    path = best_path(emissions, line.words, spelled)
    best, count = emissions.labels[:, 0], len(line.words)
    inside = path.states >= 0
    forced = np.where(inside, spelled.labels[path.states], SPACE)
    moved = np.diff(path.states, prepend=-1) != 0
    spikes = (forced > SPACE) & moved

    sentence = line.words["sentence"][np.minimum(path.words, count - 1)]
    letters = np.bincount(line.words["sentence"], spelled.shortest[line.words["form"]])
    agreeing = np.bincount(sentence[spikes & (forced == best)], minlength=len(letters))
    said = agreeing >= LEAST_FOUND * letters
    inside &= said[sentence]
    forced[~inside], spikes[~inside] = SPACE, False
    owners = np.where(inside, path.words, -1)
    readings = np.zeros(count, np.int32)
    readings[owners[inside]] = spelled.readings[path.states[inside]]

    groups = _heard_words(emissions, language)
    loose = np.flatnonzero(~inside & (best > SPACE))
    owners[loose] = _clinging(loose, np.flatnonzero(inside & (best > SPACE)), groups, owners)
    strays = np.where((owners < 0) & (best > SPACE), groups, -1)

    owned = np.flatnonzero(owners >= 0)
    firsts, lasts = np.full(count, -1), np.full(count, -1)
    firsts[owners[owned[::-1]]], lasts[owners[owned]] = owned[::-1], owned
    found = said[line.words["sentence"]]
    return ForcedAlignment(forced, owners, spikes, strays, found, readings, firsts, lasts)


def cost_of(emissions: Emissions, labels: np.ndarray | int) -> np.ndarray:
    """How far below its frame's best each label lies, in nats."""
    scores = emissions.scores[:, 0].astype(np.float32)
    costs = np.maximum(scores - emissions.scores[:, -1], UNLISTED)
    rows, columns = np.nonzero(emissions.labels == np.reshape(labels, (-1, 1)))
    costs[rows] = scores[rows] - emissions.scores[rows, columns]
    return costs


def greedy_letters(emissions: Emissions) -> np.ndarray:
    """The frames at which the listener, left to itself, starts a letter."""
    labels, firsts, _ = emissions.best_path()
    return firsts[labels > SPACE]


class Spelled:
    """The listener's own letters between any two frames."""

    def __init__(self, emissions: Emissions) -> None:
        self.frames = greedy_letters(emissions)
        self.pieces = [
            emissions.alphabet[label] for label in emissions.labels[self.frames, 0].tolist()
        ]

    def between(self, firsts: np.ndarray, lasts: np.ndarray) -> list[str]:
        starts = np.searchsorted(self.frames, firsts).tolist()
        ends = np.searchsorted(self.frames, lasts, "right").tolist()
        return ["".join(self.pieces[start:end]) for start, end in zip(starts, ends, strict=True)]


def strays(emissions: Emissions, aligned: ForcedAlignment, language: Language) -> np.ndarray:
    """The heard words that the record lacks, with the cost of ignoring each; none for an "uh"."""
    loose = np.flatnonzero(aligned.strays >= 0)
    words_passed = np.cumsum(aligned.owners >= 0)[loose]
    opens = np.flatnonzero(np.diff(aligned.strays[loose] + words_passed, prepend=-1))
    found = np.zeros(len(opens), STRAY)
    if len(opens):
        found["first"], found["last"] = loose[opens], np.maximum.reduceat(loose, opens)
        found["cost"] = np.add.reduceat(cost_of(emissions, BLANK)[loose], opens)
        said = Spelled(emissions).between(found["first"], found["last"])
        found["cost"][[word in language.fillers for word in said]] = 0
    return found


def emissions_of(heard: Hypothesis) -> Emissions:
    """A sure frame and a blank one for each letter. Aligning to these finds the edit distance."""
    text = "".join(f"{word} " for word in heard.folded)
    points = np.frombuffer(text.encode("utf-32-le"), np.uint32)
    letters = sorted(set(text) - {" "})
    labels = np.full((2 * len(points), 1), BLANK, np.uint16)
    ranks = np.searchsorted([ord(letter) for letter in letters], points)
    labels[::2, 0] = np.where(points == ord(" "), SPACE, ranks + 2)

    lengths = np.array([len(word) for word in heard.folded], np.int64)
    word = np.repeat(np.arange(len(lengths)), lengths + 1)
    place = np.arange(len(points)) - (np.cumsum(lengths + 1) - lengths - 1)[word]

    def time(place: np.ndarray) -> np.ndarray:
        span = (heard.ends - heard.starts)[word]
        return heard.starts[word] + span * np.minimum(place, lengths[word]) // lengths[word]

    ends = np.repeat(time(place + 1), 2)
    starts = ends.copy()
    starts[::2] = time(place)
    return Emissions(("", " ", *letters), labels, np.zeros(labels.shape, np.float16), starts, ends)


def greedy_words(emissions: Emissions, language: Language) -> tuple[list[str], np.ndarray]:
    """The listener's own words, and the frame at which each starts."""
    letters = Spelled(emissions)
    groups = _heard_words(emissions, language)[letters.frames]
    opens = np.flatnonzero(np.diff(groups, prepend=-1))
    words = ["".join(letters.pieces[a:b]) for a, b in pairwise([*opens.tolist(), len(groups)])]
    return words, letters.frames[opens]


def _heard_words(emissions: Emissions, language: Language) -> np.ndarray:
    """Number the frames by the heard word that they fall in."""
    breaks = emissions.labels[:, 0] == SPACE
    letters = np.flatnonzero(emissions.labels[:, 0] > SPACE)
    breaks[letters[1:]] |= emissions.starts[letters[1:]] - emissions.ends[letters[:-1]] > HUSH
    if not language.spaced:
        breaks[greedy_letters(emissions)] = True
    return np.cumsum(breaks)


def _clinging(
    loose: np.ndarray, held: np.ndarray, groups: np.ndarray, owners: np.ndarray
) -> np.ndarray:
    """For each loose letter, the aligned word that has letters in the same heard word, or -1."""
    if not len(held):
        return np.full(len(loose), -1)
    after = np.searchsorted(held, loose)
    before, after = held.take(after - 1, mode="clip"), held.take(after, mode="clip")
    left = (before < loose) & (groups[before] == groups[loose])
    right = (after > loose) & (groups[after] == groups[loose])
    take_left = left & (~right | (loose - before <= after - loose))
    chosen = np.where(take_left, owners[before], np.where(right, owners[after], -1))
    # A word forced onto blank frames may lie between; then the letter stays loose.
    aligned = np.flatnonzero(owners >= 0)
    nearest = aligned.take(np.searchsorted(aligned, loose) - take_left, mode="clip")
    return np.where(owners[nearest] == chosen, chosen, -1)
