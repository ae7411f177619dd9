"""Restoration: the likeliest path through a lattice, as a label beside the record's own words."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from rapidfuzz.distance import Levenshtein
from scipy.ndimage import uniform_filter1d

from onrecord.data.alignment import Verdict
from onrecord.score.differences import disagreements, letters, pair_words
from onrecord.score.draft import Draft
from onrecord.score.habits import Changes, Columns, Habits, Pooled
from onrecord.score.lattice import (
    Lattice,
    best_path,
    forward_backward,
    is_fragment,
    is_spelled,
    spans,
)
from onrecord.score.lexicon import Lexicon
from onrecord.score.weights import Weights

ROUNDS = 4  # of expectation-maximisation
USUAL_SLIPS = 0.15  # the share of words that a listener gets wrong
NEIGHBOURHOOD = 40  # words on each side over which the listener's error rate is gauged


class Token(NamedTuple):
    """A word of the label, of the record, or of both."""

    word: int  # of the chain; for one that the record lacks, the word beside which it stands
    verdict: Verdict
    reading: str  # "" if it is not said
    printed: str  # in the label
    written: str  # in the record
    kind: str | None
    slot: int  # of the label, among whose columns its own are


@dataclass(frozen=True, slots=True)
class Restored:
    label: Draft
    tokens: list[Token]
    columns: Columns  # what speaks against each slot of the label


class Search:
    """The probability of every edit of a lattice, and the habits that those imply."""

    def __init__(self, lattice: Lattice, lexicon: Lexicon) -> None:
        self.lattice, self.lexicon = lattice, lexicon
        self.changes = Changes(lattice, lexicon)
        self.spans = spans(lattice.edits)
        self.expected = self.changes.drafted
        self._acoustics = self._acoustic_columns()

    def columns(self, elsewhere: Pooled) -> Columns:
        """What speaks for each edit: what was heard, and what its changes are like."""
        priors = self.changes.shapes | self.changes.priors(self.expected, elsewhere)
        return self._acoustics | {n: self.changes.of_edits @ each for n, each in priors.items()}

    def run(self, weights: Weights, elsewhere: Pooled) -> Habits:
        self.expected = self.changes.drafted
        for _ in range(ROUNDS):
            self.merits = weights.merits(self.columns(elsewhere))
            self.posteriors, self.untouched, _ = forward_backward(
                len(self.lattice.draft.slots), *self.spans, self.merits
            )
            self.expected = self.changes.expected(self.posteriors)
        self.rates = self.changes.rates(self.expected, elsewhere)
        self.proneness = self.changes.proneness(self.expected, elsewhere)
        return self.changes.habits(self.expected)

    def restored(self) -> Restored:
        """The best path that is spelled properly. The others still count against it."""
        lattice, draft = self.lattice, self.lattice.draft
        allowed = self.merits.copy()
        for n in np.flatnonzero(allowed > 0).tolist():
            if not is_spelled(draft, lattice.edits[n], self.lexicon, lattice.spellings):
                allowed[n] = -1
        chosen = best_path(len(draft.slots), lattice.edits, allowed)
        label = draft.edited(
            [lattice.edits[n] for n in chosen],
            lambda word: lattice.spellings.get(word) or self.lexicon.print(word),
        )
        origins = label.slots["origin"]
        doubt = 1 - self.untouched[origins]
        late = np.zeros(len(origins))
        for n in chosen.tolist():
            first, last, _ = lattice.edits[n]
            own = slice(*np.searchsorted(origins, [first, last + 1]))
            doubt[own], late[own] = (1 - self.posteriors[n]) / (own.stop - own.start), 1
        columns = {"doubt": doubt, "late": late, "rate": self.rates[label.slots["stretch"]]}
        changed, written = np.array([self.proneness.get(w, (0, 0)) for w in label.folded]).T
        columns["prone"] = ((changed - doubt).clip(0) / (written + 2)).clip(max=1)
        columns["foreign"] = (
            np.array([bool(w) and w not in self.lexicon for w in label.folded]) * 1.0
        )
        surprise = lattice.surprise[origins] if len(lattice.surprise) else np.zeros(len(origins))
        columns["surprise"] = surprise * (1 - late)
        others = {
            "heard": lattice.heard,
            "transcribed": lattice.transcribed,
            "written": lattice.record.wordings(),
        }
        for name, wordings in others.items():
            columns[name], columns[f"{name}_more"] = _apart(label, wordings)
        columns["slips"] = _around(columns["heard"] > 0)
        tokens = list(_tokens(lattice, label, self.lexicon))
        return Restored(label, tokens, _closed(label, columns))

    def _acoustic_columns(self) -> Columns:
        lattice, evidence = self.lattice, self.lattice.evidence
        gain, rescored = evidence["gain"], np.arcsinh(evidence["rescored"] / 2)
        slips = _around(_apart(lattice.draft, lattice.heard)[0] > 0)[self.spans[0]]
        repeats = self.changes.of_edits @ self.changes.shapes["repetition"]
        return {
            "gain": np.arcsinh(gain),
            "far_gain": gain.clip(-15, 15) / 5,
            "near_gain": np.tanh(2 * gain),
            "noisy_gain": np.arcsinh(gain) * np.log(slips / USUAL_SLIPS),
            "misfit": np.log1p(evidence["misfit"].clip(0)),
            "rescored": rescored,
            "rescored_repetition": rescored * abs(repeats),  # Whisper tidies those away
            "heard": np.arcsinh(evidence["heard"]),
            "transcribed": np.arcsinh(evidence["transcribed"]),
        }


def _apart(draft: Draft, wordings: list[tuple[str, ...]]) -> tuple[np.ndarray, np.ndarray]:
    """At each slot, the letters by which another wording differs, and how many more it has."""
    apart, more = np.zeros((2, len(draft.slots)))
    for own, other, at in zip(
        draft.wordings(), wordings, draft.stretches["slot"].tolist(), strict=False
    ):
        for run in disagreements(own, other):
            for first, last, start, end, _ in run:
                ours, theirs = letters(own[first:last]), letters(other[start:end])
                slots = slice(at + first, at + max(last, first + 1))
                apart[slots] += Levenshtein.distance(ours, theirs)
                more[slots] += max(len(theirs) - len(ours), 0)
    return apart, more


def _around(flags: np.ndarray) -> np.ndarray:
    """The share of flags near each, drawn a little towards that of all."""
    near = uniform_filter1d(flags.astype(float), 2 * NEIGHBOURHOOD + 1)
    return (near.clip(0) + flags.mean()) / 2 + 0.01


def _closed(label: Draft, columns: Columns) -> Columns:
    """A stretch's last word answers for the gap after it."""
    ends = label.stretches["end_slot"][label.stretches["end_slot"] > label.stretches["slot"]]
    for name, column in columns.items():
        if name not in ("rate", "slips"):
            column[ends - 1] += column[ends]
    return columns


def _tokens(lattice: Lattice, label: Draft, lexicon: Lexicon) -> Iterator[Token]:
    record = lattice.record
    slots = zip(record.stretches["slot"].tolist(), label.stretches["slot"].tolist(), strict=True)
    words = record.slots["word"].tolist()
    for written, said, (at, offset) in zip(record.wordings(), label.wordings(), slots, strict=True):
        for first, last, start, end, same in pair_words(written, said):
            for n in range(last - first if same else max(last - first, end - start)):
                own = at + min(first + n, max(last - 1, first), len(written) - 1)
                slot, was = offset + min(start + n, max(end - 1, start)), record.printed[own]
                reading, printed, kind = label.folded[slot], label.printed[slot], None
                if not same:  # only the place tells "we're" from "were"
                    elided = lattice.elisions.get(f"{label.slots['stretch'][slot]} {reading}")
                    printed = (
                        elided
                        or lexicon.contracted(reading, record.printed[at + first : at + last])
                        or printed
                    )
                if same:
                    verdict, reading, printed = Verdict.SPOKEN, record.folded[own], was
                elif start + n >= end:
                    verdict = Verdict.CHANGED if start < end else Verdict.UNSPOKEN
                    reading = printed = ""
                elif first + n < last:
                    verdict = Verdict.CHANGED
                else:
                    verdict, was, kind = Verdict.UNRECORDED, "", _kind(said, start + n, lexicon)
                    printed += "-" * (kind == "fragment")
                yield Token(words[own], verdict, reading, printed, was, kind, slot)


def _kind(said: tuple[str, ...], at: int, lexicon: Lexicon) -> str | None:
    """What sort of disfluency a word that was put back is, if any."""
    word = said[at]
    if word not in lexicon and is_fragment(word, "".join(said[at + 1 : at + 2])):
        return "fragment"
    for size in range(1, 5):
        for first in range(max(at - 2 * size + 1, 0), at + 1):
            once, again = said[first : first + size], said[first + size : first + 2 * size]
            if once == again:
                return "repetition"
    return None
