"""CTC prefix beam search, with a language model's opinion added to each word."""

from typing import Any, NamedTuple

import numpy as np
from numba import njit

from onrecord.data.recognition import BLANK
from onrecord.listen.ngram.lexicon import OUTSIDE, ROOT, Lexicon, follow
from onrecord.listen.ngram.model import END, START, UNKNOWN, Tree, step

FAINTEST = -8.0  # log probability under which a frame's label is not tried
MARGIN = 12.0  # how far behind the leader a guess may fall
LETTER = -1.0  # log10 probability of each letter of a word that the model lacks

_SPACE = ord(" ")

# A guess sums all paths that spell one text and stand on one label. Of two texts with the same
# future, only the likelier is kept, so the beam is not spent on old doubts.
_GUESS = np.dtype(
    [
        ("past", "u8"),  # a hash of the finished words
        ("future", "u8"),  # and one of the model's state and the unfinished word
        ("score", "f8"),  # log probability by the frames, and by the model for finished words
        ("outlook", "f8"),  # the most that the model could give the unfinished word
        ("strongest", "f8"),  # the score of the best way here, which gives the words and times
        ("parent", "i4"),
        ("label", "i4"),
        ("state", "i4"),  # in the model
        ("node", "i4"),  # in the lexicon
        ("letters", "i4"),  # of the unfinished word
    ],
    align=True,
)


class Judge(NamedTuple):
    tree: Tree
    lexicon: Lexicon
    weight: float  # of a log10 probability
    bonus: float  # for each word


@njit(cache=True, nogil=True)
def search(
    labels: np.ndarray,
    scores: np.ndarray,
    pieces: np.ndarray,
    judge: Judge,
    beam: int,
    state: int,
) -> tuple[np.ndarray, int]:
    """The winning label for each frame, and the model's state after the last word.

    Row n of `pieces` holds the code points of label n, then zeros.
    """
    frames, few = labels.shape
    guesses, offers = np.zeros(beam, _GUESS), np.zeros(beam * few, _GUESS)
    guesses[0].state, count = state, 1
    parents, taken = np.empty((frames, beam), np.int32), np.empty((frames, beam), np.uint16)
    slots = np.full(4 * len(offers), -1, np.int64)  # a hash table of frame * len(offers) + offer

    for frame in range(frames):
        offered, base, leader = 0, frame * len(offers), -np.inf
        for rank in range(few):
            label, score = labels[frame, rank], scores[frame, rank]
            if rank and score < FAINTEST:
                break
            for parent in range(count):
                if guesses[parent].score + guesses[parent].outlook + score < leader - MARGIN:
                    continue
                offers[offered] = guesses[parent]
                offer = offers[offered]
                if label != BLANK and label != offer.label:
                    _spell(offer, pieces[label], judge)
                offer.score = offer.strongest = offer.score + score
                offer.label, offer.parent = label, parent
                leader = max(leader, offer.score + offer.outlook)
                offered += _is_new(offers, offered, slots, base)

        count = _keep_best(offers[:offered], guesses)
        for n in range(count):
            parents[frame, n], taken[frame, n] = guesses[n].parent, guesses[n].label

    winner = 0
    for n in range(count):
        _finish_word(guesses[n], judge)
        winner = n if guesses[n].score > guesses[winner].score else winner
    state, path = guesses[winner].state, np.empty(frames, np.uint16)
    for frame in range(frames - 1, -1, -1):
        path[frame], winner = taken[frame, winner], parents[frame, winner]
    return path, state


@njit(cache=True, nogil=True)
def _is_new(offers: np.ndarray, n: int, slots: np.ndarray, base: int) -> bool:
    """Enter an offer in the table, or else settle it with its rival there."""
    offer = offers[n]
    slot = np.int64(_mix(offer.future, offer.label) % np.uint64(len(slots)))
    while slots[slot] >= base:
        equal = offers[slots[slot] - base]
        if equal.future == offer.future and equal.label == offer.label:
            if equal.past != offer.past:
                if offer.score > equal.score:
                    offers[slots[slot] - base] = offer
                return False
            equal.score = np.logaddexp(equal.score, offer.score)
            if offer.score > equal.strongest:
                equal.strongest, equal.parent = offer.score, offer.parent
            return False
        slot = (slot + 1) % len(slots)
    slots[slot] = base + n
    return True


@njit(cache=True, nogil=True)
def _keep_best(offers: np.ndarray, guesses: np.ndarray) -> int:
    totals = np.empty(len(offers))
    for n in range(len(offers)):
        totals[n] = offers[n].score + offers[n].outlook
    floor = totals.max() - MARGIN
    if len(offers) > len(guesses):
        floor = max(floor, np.sort(totals)[-len(guesses)])
    count = 0
    for tied in (False, True):
        for n in range(len(offers)):
            if count < len(guesses) and (totals[n] == floor if tied else totals[n] > floor):
                guesses[count] = offers[n]
                count += 1
    return count


@njit(cache=True, nogil=True)
def _mix(hashed: Any, value: int) -> Any:
    mixed = (np.uint64(hashed) ^ np.uint64(value + 1)) * np.uint64(0x9E3779B97F4A7C15)
    return mixed ^ (mixed >> np.uint64(29))


@njit(cache=True, nogil=True)
def _spell(guess: Any, piece: np.ndarray, judge: Judge) -> None:
    for letter in piece:
        if letter == _SPACE:
            _finish_word(guess, judge)
        elif letter:
            guess.future = _mix(guess.future, letter)
            guess.node = follow(judge.lexicon, guess.node, letter)
            guess.letters += 1
            hope = judge.tree.score[UNKNOWN] + LETTER * guess.letters
            if guess.node != OUTSIDE:
                hope = max(hope, judge.lexicon.best[guess.node])
            guess.outlook = judge.weight * hope + judge.bonus


@njit(cache=True, nogil=True)
def _finish_word(guess: Any, judge: Judge) -> None:
    """Speech has no full stops, so a word may also be the first of a new sentence."""
    if not guess.letters:
        return
    tree = judge.tree
    word = UNKNOWN if guess.node == OUTSIDE else judge.lexicon.word[guess.node]
    score, state = step(tree, guess.state, word)
    ending = step(tree, guess.state, END)[0]
    if ending > score:
        opening, anew = step(tree, START, word)
        if ending + opening > score:
            score, state = ending + opening, anew
    if word == UNKNOWN:
        score += LETTER * guess.letters
    while tree.shorter[state] >= 0 and tree.children[state] == tree.children[state + 1]:
        score, state = score + tree.backoff[state], tree.shorter[state]  # nothing continues it
    guess.score += judge.weight * score + judge.bonus
    guess.past = _mix(guess.past ^ guess.future, state)
    guess.future, guess.state = _mix(0, state), state
    guess.node, guess.letters, guess.outlook = ROOT, 0, 0.0
