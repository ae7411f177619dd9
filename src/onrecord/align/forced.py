"""Where a path put each word, and what was heard outside them."""

from dataclasses import dataclass

import numpy as np

from onrecord.align.chain import Chain
from onrecord.align.spelling import states
from onrecord.align.viterbi import UNLISTED, best_path
from onrecord.data.recognition import BLANK, SPACE, Emissions
from onrecord.data.sound import RATE
from onrecord.text import Language

HUSH = RATE // 4  # letters further apart than this are not in one heard word
LEAST_FOUND = 0.4  # a sentence with fewer of its letters in the audio was not said there


@dataclass(frozen=True, slots=True)
class Placement:
    forced: np.ndarray  # for each frame, the label that the text asks for; SPACE between words
    owners: np.ndarray  # its word, or -1; a word also owns stray letters that cling to it
    spikes: np.ndarray  # whether one of the word's own letters starts in it
    strays: np.ndarray  # the number of the heard word that it adds to the record, or -1
    found: np.ndarray  # for each word, whether its sentence was said
    readings: np.ndarray  # the reading chosen
    firsts: np.ndarray  # its first frame, or -1
    lasts: np.ndarray


def place(frames: Emissions, line: Chain, language: Language) -> Placement:
    spelled = states(line.forms, frames.alphabet)
    path = best_path(frames, line.words, spelled)
    best, count = frames.labels[:, 0], len(line.words)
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

    groups = _heard_words(frames, language)
    loose = np.flatnonzero(~inside & (best > SPACE))
    owners[loose] = _clinging(loose, np.flatnonzero(inside & (best > SPACE)), groups, owners)
    strays = np.where((owners < 0) & (best > SPACE), groups, -1)

    owned = np.flatnonzero(owners >= 0)
    firsts, lasts = np.full(count, -1), np.full(count, -1)
    firsts[owners[owned[::-1]]], lasts[owners[owned]] = owned[::-1], owned
    found = said[line.words["sentence"]]
    return Placement(forced, owners, spikes, strays, found, readings, firsts, lasts)


def cost_of(frames: Emissions, labels: np.ndarray | int) -> np.ndarray:
    """How far below its frame's best each label lies, in nats."""
    scores = frames.scores[:, 0].astype(np.float32)
    costs = np.maximum(scores - frames.scores[:, -1], UNLISTED)
    rows, columns = np.nonzero(frames.labels == np.reshape(labels, (-1, 1)))
    costs[rows] = scores[rows] - frames.scores[rows, columns]
    return costs


def greedy_letters(frames: Emissions) -> np.ndarray:
    """The frames at which the listener, left to itself, starts a letter."""
    best = frames.labels[:, 0]
    return np.flatnonzero((best > SPACE) & (np.diff(best, prepend=BLANK) != 0))


def _heard_words(frames: Emissions, language: Language) -> np.ndarray:
    """Number the frames by the heard word that they fall in."""
    breaks = frames.labels[:, 0] == SPACE
    letters = np.flatnonzero(frames.labels[:, 0] > SPACE)
    breaks[letters[1:]] |= frames.starts[letters[1:]] - frames.ends[letters[:-1]] > HUSH
    if not language.spaced:
        breaks[greedy_letters(frames)] = True
    return np.cumsum(breaks)


def _clinging(
    loose: np.ndarray, held: np.ndarray, groups: np.ndarray, owners: np.ndarray
) -> np.ndarray:
    """For each loose letter, the placed word that has letters in the same heard word, or -1."""
    if not len(held):
        return np.full(len(loose), -1)
    after = np.searchsorted(held, loose)
    before, after = held.take(after - 1, mode="clip"), held.take(after, mode="clip")
    left = (before < loose) & (groups[before] == groups[loose])
    right = (after > loose) & (groups[after] == groups[loose])
    take_left = left & (~right | (loose - before <= after - loose))
    chosen = np.where(take_left, owners[before], np.where(right, owners[after], -1))
    # A word forced onto blank frames may lie between; then the letter stays loose.
    placed = np.flatnonzero(owners >= 0)
    nearest = placed.take(np.searchsorted(placed, loose) - take_left, mode="clip")
    return np.where(owners[nearest] == chosen, chosen, -1)
