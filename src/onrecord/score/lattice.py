"""A lattice of what may have been said: a draft, and edits of it with the evidence for each.

The evidence on an edit is only clear if the words around it are right. So a first round mends the
record wherever the listeners plainly agree against it, and the lattice is built around that draft.
The record's own words are always among its candidates.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np
from numba import njit
from rapidfuzz.distance import Levenshtein

from onrecord.align.ctc import CtcScorer
from onrecord.data.recognition import Emissions
from onrecord.data.rescoring import Edit
from onrecord.score import candidates
from onrecord.score.differences import Words, letters
from onrecord.score.draft import Draft
from onrecord.score.lexicon import Lexicon
from onrecord.score.second_look import SecondLook
from onrecord.text import Language

# In letters that the listener hears clearly: how much worse than the draft a candidate may fit,
# if nobody heard it and if somebody did; and how much better it must fit in the first round.
FAINTEST, FAINTEST_HEARD, PLAIN = 0.8, 3.0, 1.5

EVIDENCE = np.dtype(
    [
        ("gain", "f4"),  # in CTC likelihood, counted in clear letters
        ("misfit", "f4"),  # what it then still falls short of the best path by
        ("rescored", "f4"),  # the second look's gain, in nats
        ("heard", "f4"),  # letters by which it nears the listener's own words
        ("transcribed", "f4"),  # and the second look's
    ]
)


@dataclass(frozen=True, slots=True)
class Lattice:
    record: Draft
    draft: Draft  # after the first round
    heard: list[Words]  # in each stretch, by the listener
    transcribed: list[Words]  # and by the second look, if it transcribed
    spellings: dict[str, str]  # of the latter's words that the record lacks
    edits: list[Edit]  # of the draft, in order
    evidence: np.ndarray  # EVIDENCE
    surprise: np.ndarray  # the second look's cost of each slot; empty without one
    probabilities: np.ndarray  # its probability of each slot of the record, if they were asked for
    elisions: dict[str, str] = field(default_factory=dict)  # by stretch and word: "3 were"


def build_lattice(
    record: Draft,
    emissions: Emissions,
    heard: list[Words],
    lexicon: Lexicon,
    language: Language,
    look: SecondLook | None,
    *,
    framed: bool,
    probabilities: bool,
) -> Lattice:
    """`framed` says that the emissions are a model's, and not made up from recognised words."""
    scorer = CtcScorer(emissions)
    transcribed, spellings, elisions = (
        look.transcripts(heard, record.wordings()) if look and framed else ([], {}, {})
    )
    spellings = {word: each for word, each in spellings.items() if word not in lexicon}
    respelled = candidates.Respeller(lexicon, candidates.SEARCHED_WORDS * framed)
    habits = [((written,), (said,)) for written, said in lexicon.habits.items() if said]
    clarity = _clarity(record, scorer)

    def printed(word: str) -> str:
        return spellings.get(word) or lexicon.print(word)

    def offered(draft: Draft) -> tuple[set[Edit], set[Edit]]:
        first = candidates.from_wordings(draft, heard)
        second = candidates.from_wordings(draft, transcribed) if transcribed else set()
        return first | candidates.untimed(draft), second

    first, second = offered(record)
    recurring = candidates.recurring(record, first | second)
    edits = candidates.usable(
        record, first | second | respelled(first | second) | candidates.habitual(record, habits)
    )
    edits = [edit for edit in edits if is_spelled(record, edit, lexicon, spellings)]
    merits = candidates.ctc_gains(record, edits, scorer)[0] / clarity - PLAIN
    merits += 0.7 * candidates.nearing(record, edits, transcribed) if transcribed else -PLAIN
    merits -= [0.3 * len(edit.words) for edit in edits]
    plain = [edits[n] for n in best_path(len(record.slots), edits, merits)]
    draft = record.edited(plain, printed).realigned(emissions, language) if plain else record

    first, second = offered(draft)
    second |= candidates.habitual(draft, [*habits, *(pair for pair in recurring if pair[0])])
    written = candidates.from_wordings(draft, record.wordings())
    guessed = respelled(first | second)
    if framed:
        short: list[Words] = [(w,) for w in lexicon.commonest(30) if len(w) <= 4]
        del short[candidates.SHORT_WORDS :]
        short += [said for was, said in recurring if not was][: candidates.SHORT_WORDS // 2]
        guessed.update(candidates.faint(draft, short))
    edits = candidates.usable(draft, first | second | written | guessed)
    gains, misfits = (each / clarity for each in candidates.ctc_gains(draft, edits, scorer))
    floors = [
        np.inf if e in written else FAINTEST_HEARD if e in second else FAINTEST for e in edits
    ]
    kept = np.flatnonzero(gains > -np.array(floors))
    edits = [edits[n] for n in kept]

    evidence = np.zeros(len(edits), EVIDENCE)
    evidence["gain"], evidence["misfit"] = gains[kept], misfits[kept]
    evidence["heard"] = candidates.nearing(draft, edits, heard)
    if transcribed:
        evidence["transcribed"] = candidates.nearing(draft, edits, transcribed)
    surprise = forced = np.zeros(0, np.float32)
    if look:
        evidence["rescored"], surprise, _ = look.rescore(draft, edits, printed)
        forced = look.rescore(record, [], printed).probabilities if probabilities else forced
    return Lattice(
        record, draft, heard, transcribed, spellings, edits, evidence, surprise, forced, elisions
    )


def is_spelled(draft: Draft, edit: Edit, lexicon: Lexicon, spellings: dict[str, str]) -> bool:
    """Whether an edit's words may stand in a label: a recogniser's misspelling may not.

    A word must be the record's, or the second look's and no mere respelling of a written one,
    or the cut-off beginning of the word that follows.
    """
    written = draft.folded[edit.first : edit.last]
    following = (*edit.words[1:], draft.folded[edit.last])
    return all(
        word in lexicon
        or word in written
        or (not written and is_fragment(word, after))
        or (word in spellings and not any(_respells(word, each) for each in written))
        for word, after in zip(edit.words, following, strict=False)
    )


def is_fragment(word: str, following: str) -> bool:
    return len(word) < len(following) and following.startswith(word)


def _respells(word: str, written: str) -> bool:
    return 2 * Levenshtein.distance(letters([word]), letters([written])) < len(word)


def _clarity(draft: Draft, scorer: CtcScorer) -> float:
    """The nats that this listener gives for a letter, as leaving out short words shows."""
    short = (Edit(n, n + 1, ()) for n, word in enumerate(draft.folded) if 2 <= len(word) <= 4)
    edits = candidates.usable(draft, short)
    losses = -candidates.ctc_gains(draft, edits, scorer)[0]
    losses /= [len(draft.folded[edit.first]) for edit in edits]
    return max(float(np.median(np.append(losses, 8))), 1)


def best_path(slots: int, edits: Sequence[Edit], merits: np.ndarray) -> np.ndarray:
    """The numbers of the best set of edits. A word of the draft stands between any two."""
    return _viterbi(slots, *spans(edits), np.asarray(merits, float))


def spans(edits: Sequence[Edit]) -> tuple[np.ndarray, np.ndarray]:
    """An edit also takes the slot after it, which stays as it is."""
    firsts, lasts = np.array([edit[:2] for edit in edits], np.int64).reshape(-1, 2).T
    return firsts.copy(), lasts + 1


@njit(cache=True, nogil=True)
def _viterbi(slots: int, starts: np.ndarray, ends: np.ndarray, merits: np.ndarray) -> np.ndarray:
    best, last, n = np.zeros(slots + 1), np.full(slots + 1, -1), 0
    for slot in range(slots):
        if best[slot] >= best[slot + 1]:
            best[slot + 1], last[slot + 1] = best[slot], -1
        while n < len(starts) and starts[n] == slot:
            if best[slot] + merits[n] > best[ends[n]]:
                best[ends[n]], last[ends[n]] = best[slot] + merits[n], n
            n += 1
    chosen, slot = np.zeros(len(starts), np.bool_), slots
    while slot:
        if last[slot] < 0:
            slot -= 1
        else:
            chosen[last[slot]] = True
            slot = starts[last[slot]]
    return np.flatnonzero(chosen)


@njit(cache=True, nogil=True)
def forward_backward(
    slots: int, starts: np.ndarray, ends: np.ndarray, merits: np.ndarray
) -> tuple[np.ndarray, np.ndarray, float]:
    """The probability of each edit, that of each slot being in none, and the log of the sum."""
    forward, backward, n = np.full(slots + 1, -np.inf), np.zeros(slots + 1), 0
    forward[0] = 0
    for slot in range(slots):
        forward[slot + 1] = np.logaddexp(forward[slot + 1], forward[slot])
        while n < len(starts) and starts[n] == slot:
            forward[ends[n]] = np.logaddexp(forward[ends[n]], forward[slot] + merits[n])
            n += 1
    for slot in range(slots - 1, -1, -1):
        backward[slot] = backward[slot + 1]
        while n and starts[n - 1] == slot:
            n -= 1
            backward[slot] = np.logaddexp(backward[slot], merits[n] + backward[ends[n]])
    total = forward[slots]
    edited = np.exp(forward[starts] + merits + backward[ends] - total)
    return edited, np.exp(forward[:-1] + backward[1:] - total), total
