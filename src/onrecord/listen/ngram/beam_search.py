"""CTC prefix beam search with a word n-gram model (shallow fusion), which gives timed words.

A lexicon holds the model's words by their first letters, to score a word before it is finished.
"""

import math
import unicodedata
from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np
import regex
from numba import njit

from onrecord.data.recognition import BLANK, Emissions, Hypothesis, collapse
from onrecord.errors import UsageError
from onrecord.listen.ngram.model import END, SPECIAL, START, UNKNOWN, NGram, Tree, step
from onrecord.text.words import UNIT

LONGEST_STRETCH = 2000  # frames searched at once
WIDEST_BEAM = 10_000

_UNIT = regex.compile(UNIT, regex.V1)

ROOT = 0  # the node of no letters
OUTSIDE = -1  # the node of letters that begin no word

FAINTEST = -8.0  # log probability under which a frame's label is not tried
MARGIN = 12.0  # how far behind the leader a prefix may fall
LETTER = -1.0  # log10 probability of each letter of a word that the model lacks

_SPACE = ord(" ")

# A prefix sums all paths that spell one text and stand on one label. Of two texts with the same
# future, only the likelier is kept, so the beam is not spent on old doubts.
_PREFIX = np.dtype(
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


def decode(
    emissions: Emissions, model: NGram, *, alpha: float = 0.5, beta: float = 1.5, beam: int = 100
) -> Hypothesis:
    """The words that maximise log P(frames) + alpha * log P(words) + beta * number of words."""
    if not 1 <= beam <= WIDEST_BEAM:
        raise UsageError(f"the beam must be between 1 and {WIDEST_BEAM}, not {beam}")
    if not (math.isfinite(alpha) and math.isfinite(beta)):
        raise UsageError("alpha and beta must be finite numbers")
    # In a script without spaces each character is a word, as it is in the transcripts.
    alphabet = [_UNIT.sub(r" \g<0>", piece) for piece in emissions.alphabet]
    pieces = np.array(alphabet, str).view(np.int32).reshape(len(alphabet), -1)
    scorer = Scorer(model.tree, spell_out(model), alpha * math.log(10), float(beta))

    words: list[str] = []
    times = [np.empty((0, 2), np.int64)]
    state = START
    for first, last in _stretches(emissions, alphabet):
        labels = np.ascontiguousarray(emissions.labels[first:last])
        scores = np.nan_to_num(emissions.scores[first:last].astype(np.float32), nan=-99, neginf=-99)
        path, state = _beam_search(labels, scores, pieces, scorer, beam, state)
        spelled, spans = _words(path, alphabet)
        words += spelled
        starts, ends = emissions.starts[first + spans[:, 0]], emissions.ends[first + spans[:, 1]]
        times.append(np.column_stack([starts, ends]))
    starts, ends = np.concatenate(times).T.copy()
    return Hypothesis(tuple(words), tuple(words), starts, ends)


def _stretches(emissions: Emissions, alphabet: Sequence[str]) -> Iterator[tuple[int, int]]:
    """Runs of frames with no jump in time. A long one is cut where a word most surely starts."""
    opens = np.array([piece.startswith(" ") for piece in alphabet])
    first = 0
    while first < len(emissions.starts):
        last = min(first + LONGEST_STRETCH, len(emissions.starts))
        starts, ends = emissions.starts[first:last], emissions.ends[first:last]
        jumps = np.flatnonzero((starts[1:] - ends[:-1]) * 2 > (ends - starts)[:-1])
        if len(jumps):
            last = first + int(jumps[0]) + 1
        elif last < len(emissions.starts):
            middle = (first + last) // 2
            best, before = (
                emissions.labels[middle:last, 0],
                emissions.labels[middle - 1 : last - 1, 0],
            )
            fitness = 100 * (opens[best] & (best != before)) + 10 * (best == BLANK)
            last = middle + int(np.argmax(fitness + emissions.scores[middle:last, 0].astype(float)))
        yield first, last
        first = last


def _words(path: np.ndarray, alphabet: Sequence[str]) -> tuple[list[str], np.ndarray]:
    """The words that a label for each frame spells, with their first and last frames."""
    runs = zip(*(each.tolist() for each in collapse(path)), strict=True)
    words: list[str] = []
    spans: list[list[int]] = []
    apart = True
    for label, first, last in runs:
        apart = apart or alphabet[label].startswith(" ")
        if letters := alphabet[label].replace(" ", ""):
            if apart:
                words.append("")
                spans.append([first, first])
            words[-1] += letters
            spans[-1][1], apart = last, False
    return words, np.array(spans, np.int64).reshape(-1, 2)


class Lexicon(NamedTuple):
    """A tree of letters. Nodes are numbered by depth, so that a node's children are adjacent."""

    letter: np.ndarray
    children: np.ndarray  # node n leads to children[n] up to children[n + 1]
    word: np.ndarray  # the word that ends here, or UNKNOWN
    best: np.ndarray  # the 1-gram score of the likeliest word that begins so


@lru_cache(1)
def spell_out(model: NGram) -> Lexicon:
    """A model from elsewhere may be in capitals. Of words spelled alike, the likeliest stands."""
    scores = model.tree.score[: len(model.words)]
    numbers = {
        unicodedata.normalize("NFC", model.words[n].casefold()).replace("'", ""): n
        for n in np.argsort(scores, kind="stable").tolist()
        if n >= len(SPECIAL)
    }
    words = sorted(filter(None, numbers))
    ends = np.cumsum([0, *map(len, words)])
    letters = np.frombuffer("".join(words).encode("utf-32-le"), np.int32)
    return Lexicon(*_grow(letters, ends, np.array([numbers[w] for w in words], np.int32), scores))


@njit(cache=True, nogil=True)
def follow(lexicon: Lexicon, node: int, letter: int) -> int:
    if node != OUTSIDE:
        low, high = lexicon.children[node], lexicon.children[node + 1]
        at = low + np.searchsorted(lexicon.letter[low:high], letter)
        if at < high and lexicon.letter[at] == letter:
            return at
    return OUTSIDE


@njit(cache=True, nogil=True)
def _grow(
    letters: np.ndarray, ends: np.ndarray, numbers: np.ndarray, scores: np.ndarray
) -> tuple[np.ndarray, ...]:
    """Breadth first: a node is a run of the sorted words, divided by their next letter."""
    room = len(letters) + 2
    letter, children = np.zeros(room, np.int32), np.zeros(room, np.int32)
    word, best = np.full(room, UNKNOWN, np.int32), np.full(room, -np.inf, np.float32)
    runs = np.zeros((room, 3), np.int32)  # first word, last word + 1, depth
    runs[ROOT, 1] = len(numbers)
    node, count = 0, 1
    while node < count:
        children[node] = count
        first, last, depth = runs[node]
        for n in range(first, last):
            best[node] = max(best[node], scores[numbers[n]])
            at = ends[n] + depth
            if at == ends[n + 1]:
                word[node] = numbers[n]
                continue
            if count == children[node] or letter[count - 1] != letters[at]:
                letter[count], runs[count, 0], runs[count, 2] = letters[at], n, depth + 1
                count += 1
            runs[count - 1, 1] = n + 1
        node += 1
    children[count] = count
    return (
        letter[:count].copy(),
        children[: count + 1].copy(),
        word[:count].copy(),
        best[:count].copy(),
    )


class Scorer(NamedTuple):
    tree: Tree
    lexicon: Lexicon
    weight: float  # of a log10 probability
    bonus: float  # for each word


@njit(cache=True, nogil=True)
def _beam_search(
    labels: np.ndarray,
    scores: np.ndarray,
    pieces: np.ndarray,
    scorer: Scorer,
    beam: int,
    state: int,
) -> tuple[np.ndarray, int]:
    """The winning label for each frame, and the model's state after the last word.

    Row n of `pieces` holds the code points of label n, then zeros.
    """
    frames, few = labels.shape
    prefixes, candidates = np.zeros(beam, _PREFIX), np.zeros(beam * few, _PREFIX)
    prefixes[0].state, count = state, 1
    parents, taken = np.empty((frames, beam), np.int32), np.empty((frames, beam), np.uint16)
    slots = np.full(
        4 * len(candidates), -1, np.int64
    )  # a hash table of frame * len(candidates) + candidate

    for frame in range(frames):
        proposed, base, leader = 0, frame * len(candidates), -np.inf
        for rank in range(few):
            label, score = labels[frame, rank], scores[frame, rank]
            if rank and score < FAINTEST:
                break
            for parent in range(count):
                if prefixes[parent].score + prefixes[parent].outlook + score < leader - MARGIN:
                    continue
                candidates[proposed] = prefixes[parent]
                candidate = candidates[proposed]
                if label != BLANK and label != candidate.label:
                    _spell(candidate, pieces[label], scorer)
                candidate.score = candidate.strongest = candidate.score + score
                candidate.label, candidate.parent = label, parent
                leader = max(leader, candidate.score + candidate.outlook)
                proposed += _is_new(candidates, proposed, slots, base)

        count = _keep_best(candidates[:proposed], prefixes)
        for n in range(count):
            parents[frame, n], taken[frame, n] = prefixes[n].parent, prefixes[n].label

    winner = 0
    for n in range(count):
        _finish_word(prefixes[n], scorer)
        winner = n if prefixes[n].score > prefixes[winner].score else winner
    state, path = prefixes[winner].state, np.empty(frames, np.uint16)
    for frame in range(frames - 1, -1, -1):
        path[frame], winner = taken[frame, winner], parents[frame, winner]
    return path, state


@njit(cache=True, nogil=True)
def _is_new(candidates: np.ndarray, n: int, slots: np.ndarray, base: int) -> bool:
    """Enter a candidate in the table, or else settle it with its rival there."""
    candidate = candidates[n]
    slot = np.int64(_mix(candidate.future, candidate.label) % np.uint64(len(slots)))
    while slots[slot] >= base:
        equal = candidates[slots[slot] - base]
        if equal.future == candidate.future and equal.label == candidate.label:
            if equal.past != candidate.past:
                if candidate.score > equal.score:
                    candidates[slots[slot] - base] = candidate
                return False
            equal.score = np.logaddexp(equal.score, candidate.score)
            if candidate.score > equal.strongest:
                equal.strongest, equal.parent = candidate.score, candidate.parent
            return False
        slot = (slot + 1) % len(slots)
    slots[slot] = base + n
    return True


@njit(cache=True, nogil=True)
def _keep_best(candidates: np.ndarray, prefixes: np.ndarray) -> int:
    totals = np.empty(len(candidates))
    for n in range(len(candidates)):
        totals[n] = candidates[n].score + candidates[n].outlook
    floor = totals.max() - MARGIN
    if len(candidates) > len(prefixes):
        floor = max(floor, np.sort(totals)[-len(prefixes)])
    count = 0
    for tied in (False, True):
        for n in range(len(candidates)):
            if count < len(prefixes) and (totals[n] == floor if tied else totals[n] > floor):
                prefixes[count] = candidates[n]
                count += 1
    return count


@njit(cache=True, nogil=True)
def _mix(hashed: Any, value: int) -> Any:
    mixed = (np.uint64(hashed) ^ np.uint64(value + 1)) * np.uint64(0x9E3779B97F4A7C15)
    return mixed ^ (mixed >> np.uint64(29))


@njit(cache=True, nogil=True)
def _spell(prefix: Any, piece: np.ndarray, scorer: Scorer) -> None:
    for letter in piece:
        if letter == _SPACE:
            _finish_word(prefix, scorer)
        elif letter:
            prefix.future = _mix(prefix.future, letter)
            prefix.node = follow(scorer.lexicon, prefix.node, letter)
            prefix.letters += 1
            hope = scorer.tree.score[UNKNOWN] + LETTER * prefix.letters
            if prefix.node != OUTSIDE:
                hope = max(hope, scorer.lexicon.best[prefix.node])
            prefix.outlook = scorer.weight * hope + scorer.bonus


@njit(cache=True, nogil=True)
def _finish_word(prefix: Any, scorer: Scorer) -> None:
    """Speech has no full stops, so a word may also be the first of a new sentence."""
    if not prefix.letters:
        return
    tree = scorer.tree
    word = UNKNOWN if prefix.node == OUTSIDE else scorer.lexicon.word[prefix.node]
    score, state = step(tree, prefix.state, word)
    ending = step(tree, prefix.state, END)[0]
    if ending > score:
        opening, anew = step(tree, START, word)
        if ending + opening > score:
            score, state = ending + opening, anew
    if word == UNKNOWN:
        score += LETTER * prefix.letters
    while tree.shorter[state] >= 0 and tree.children[state] == tree.children[state + 1]:
        score, state = score + tree.backoff[state], tree.shorter[state]  # nothing continues it
    prefix.score += scorer.weight * score + scorer.bonus
    prefix.past = _mix(prefix.past ^ prefix.future, state)
    prefix.future, prefix.state = _mix(0, state), state
    prefix.node, prefix.letters, prefix.outlook = ROOT, 0, 0.0
