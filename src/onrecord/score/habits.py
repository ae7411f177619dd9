"""What the clerks do, and so how likely each edit of a lattice is before anybody listens.

A *change* is one difference between the record and what was said. An edit of the draft makes some
changes and may undo others. A change is likelier in a speech that has many, and if it is a habit:
one "it is" proves nothing, but a hundred show what these clerks do. Both are learned by
expectation-maximisation, and no place is ever evidence for itself.
"""

from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from math import log, log1p

import numpy as np
from rapidfuzz.distance import Levenshtein
from scipy.sparse import csr_array

from onrecord.data.rescoring import Edit
from onrecord.score.differences import Words, differences, letters, pair_words
from onrecord.score.lattice import Lattice, is_fragment
from onrecord.score.lexicon import Lexicon

Habit = tuple[Words, Words]  # written, and said
Columns = dict[str, np.ndarray]

USUAL_RATE, USUAL_WORDS = 0.05, 200  # the prior on changes a word, and its weight
SPEECH_WORDS = 100  # the weight of the corpus's rate in that of one speech
RAREST = 0.05  # expected occurrences, below which a habit is forgotten


@dataclass(frozen=True, slots=True)
class Habits:
    """Expected counts, in some part of a corpus."""

    made: list[tuple[Words, Words, float, float]] = field(
        default_factory=list
    )  # and out of how many
    changes: float = 0
    words: int = 0


def corrected_habits(corrections: Iterable[Habit]) -> Habits:
    """What a reviewer's corrections show. Each is a clip's written words, and those said."""
    counts = Counter(
        (was[a:b], said) for was, now in corrections for a, b, said in differences(was, now)
    )
    return Habits([(*habit, count, count) for habit, count in counts.items()])


class Changes:
    """Every change that some path through a lattice makes."""

    def __init__(self, lattice: Lattice, lexicon: Lexicon) -> None:
        self._written = written = lattice.record.wordings()
        numbers: dict[tuple[int, Edit], int] = {}
        drafted: list[int] = []
        cells: list[tuple[int, int, int]] = []
        draft, edits = lattice.draft, iter(enumerate(lattice.edits))
        waiting = next(edits, None)
        for n, (record, said) in enumerate(zip(written, draft.wordings(), strict=True)):

            def changes(first: int, last: int, words: Words, n: int = n) -> Iterable[int]:
                for a, b, spoken in differences(written[n][first:last], words):
                    yield numbers.setdefault((n, Edit(first + a, first + b, spoken)), len(numbers))

            drafted += changes(0, len(record), said)
            lefts, rights = _anchors(record, said)
            offset = int(draft.stretches["slot"][n])
            while waiting and waiting[1].first - offset <= len(said):
                row, (a, b, words) = waiting
                (first, start), (last, end) = lefts[a - offset], rights[b - offset]
                edited = said[start : a - offset] + words + said[b - offset : end]
                cells += [(row, change, 1) for change in changes(first, last, edited)]
                cells += [(row, change, -1) for change in changes(first, last, said[start:end])]
                waiting = next(edits, None)

        rows, columns, signs = np.array(cells, int).reshape(-1, 3).T
        self.of_edits = csr_array((signs, (rows, columns)), (len(lattice.edits), len(numbers)))
        self.drafted = np.bincount(drafted, minlength=len(numbers)).astype(float)
        self._habits: list[Habit] = [(written[n][a:b], said) for n, (a, b, said) in numbers]
        kinds: dict[Habit, int] = {}
        self._kind = np.array([kinds.setdefault(h, len(kinds)) for h in self._habits], int)
        self._kinds = list(kinds)
        forms = Counter(
            w[at : at + n] for w in written for n in (1, 2) for at in range(len(w) - n + 1)
        )
        forms[()] = sum(map(len, written)) + len(written)
        self._chances = np.array([forms.get(was, 1) for was, _ in self._kinds], float)

        speeches = lattice.record.slots["speech"][lattice.record.stretches["slot"]]
        self._speech_of_stretch = np.unique(speeches, return_inverse=True)[1]
        self._speech = self._speech_of_stretch[np.array([n for n, _ in numbers], int)]
        self._words = np.bincount(self._speech_of_stretch, list(map(len, written)))
        total = max(sum(lexicon.counts.values()), 1)
        shapes = [
            _shape(written[n], edit, lexicon, total, lattice.spellings) for n, edit in numbers
        ]
        self.shapes: Columns = dict(zip(SHAPE, np.reshape(shapes, (-1, len(SHAPE))).T, strict=True))

    def expected(self, posteriors: np.ndarray) -> np.ndarray:
        """How likely each change is, given how likely each edit is."""
        return (self.drafted + posteriors @ self.of_edits).clip(0, 1)

    def habits(self, expected: np.ndarray) -> Habits:
        counts = np.bincount(self._kind, expected, len(self._kinds)).tolist()
        rows = zip(self._kinds, counts, self._chances.tolist(), strict=True)
        made = [(*habit, count, chances) for habit, count, chances in rows if count >= RAREST]
        return Habits(made, float(expected.sum()), int(self._words.sum()))

    def priors(self, expected: np.ndarray, elsewhere: "Pooled") -> Columns:
        """For each change, what the rest of the corpus says of its habit and of its speech."""
        known = np.reshape([elsewhere.of(habit) for habit in self._kinds], (-1, 2))
        counts = (np.bincount(self._kind, expected, len(known)) + known[:, 0])[self._kind]
        counts = (counts - expected).clip(0)
        chances = (self._chances + known[:, 1])[self._kind]
        rates, weight = self._rates(expected, elsewhere)
        return {
            "habit": np.log1p(counts),
            "regular": np.log1p(20 * (counts / (chances + 1)).clip(max=1)),
            "rate": np.log((rates[self._speech] - expected / weight[self._speech]) / USUAL_RATE),
        }

    def proneness(
        self, expected: np.ndarray, elsewhere: "Pooled"
    ) -> dict[str, tuple[float, float]]:
        """For each written word, how often it was said otherwise, and how often it is written."""
        changed: defaultdict[str, float] = defaultdict(float)
        for (written, _), count in zip(self._habits, expected.tolist(), strict=True):
            for word in written if len(written) <= 2 else ():
                changed[word] += count
        counts = Counter(word for words in self._written for word in words)
        grown = 1 + elsewhere.words / max(counts.total(), 1)
        return {w: (changed[w] + elsewhere.changed[w], n * grown) for w, n in counts.items()}

    def rates(self, expected: np.ndarray, elsewhere: "Pooled") -> np.ndarray:
        """Changes a word, in the speech of each stretch."""
        return self._rates(expected, elsewhere)[0][self._speech_of_stretch]

    def _rates(self, expected: np.ndarray, elsewhere: "Pooled") -> tuple[np.ndarray, np.ndarray]:
        changes = expected.sum() + elsewhere.changes + USUAL_RATE * USUAL_WORDS
        overall = changes / (self._words.sum() + elsewhere.words + USUAL_WORDS)
        weight = self._words + SPEECH_WORDS
        own = np.bincount(self._speech, expected, len(weight))
        return (own + overall * SPEECH_WORDS) / weight, weight


class Pooled:
    """The habits of several parts of a corpus together."""

    def __init__(self, parts: Iterable[Habits] = ()) -> None:
        self._counts: dict[Habit, tuple[float, float]] = {}
        self.changed: defaultdict[str, float] = defaultdict(float)  # by written word
        self.changes, self.words = 0.0, 0
        for part in parts:
            self.changes, self.words = self.changes + part.changes, self.words + part.words
            for written, said, count, chances in part.made:
                so_far = self.of((written, said))
                self._counts[written, said] = so_far[0] + count, so_far[1] + chances
                for word in written if len(written) <= 2 else ():
                    self.changed[word] += count

    def of(self, habit: Habit) -> tuple[float, float]:
        """How often the clerks made it, and how often they could have."""
        return self._counts.get(habit, (0, 0))


def _anchors(record: Words, said: Words) -> tuple[list[tuple[int, int]], list[tuple[int, int]]]:
    """For each place in `said`, the nearest agreement before and after: its place in both."""
    lefts, rights = [(0, 0)] * (len(said) + 1), [(len(record), len(said))] * (len(said) + 1)
    done = 0
    for first, last, start, end, same in pair_words(record, said):
        if same:
            lefts[end:] = [(last, end)] * (len(said) + 1 - end)
            rights[done : start + 1] = [(first, start)] * (start + 1 - done)
            done = start + 1
    return lefts, rights


SHAPE = (
    *("put_back", "taken_out", "changed", "said", "written", "rarity", "unknown", "foreign"),
    *(
        "alike",
        "common",
        "rare",
        "repetition",
        "fragment",
        "opening",
        "closing",
        "contraction",
        "taught",
    ),
)


def _shape(
    record: Words, change: Edit, lexicon: Lexicon, total: int, spellings: dict[str, str]
) -> tuple[float, ...]:
    """What a change is like, in the order of SHAPE."""
    first, last, said = change
    written, counts = record[first:last], lexicon.counts
    following = (*said[1:], *record[last : last + 1], "")
    fragments = [
        not written and w not in lexicon and is_fragment(w, f)
        for w, f in zip(said, following, strict=False)
    ]
    strange = [w for w, cut in zip(said, fragments, strict=True) if not (cut or w in lexicon)]
    rarest = min((counts.get(word, 1) for word in written), default=total)
    alike = Levenshtein.normalized_similarity(letters(written), letters(said))
    return (
        not written,
        not said,
        bool(written and said),
        log1p(len(said)),
        log1p(len(written)),
        log1p(sum(log(total / counts.get(word, 0.5)) for word in said) / 4),
        log1p(sum(word not in spellings for word in strange)),
        any(word in spellings for word in strange),
        alike,
        bool(written) * log1p(300 * rarest / total),
        bool(written and said) and rarest < 3,
        not written and is_repetition(record, first, said),
        any(fragments),
        first == 0,
        last == len(record),
        0 < len(said) < len(written) and alike > 0.5,
        sum(lexicon.habits.get(word) in said for word in written),
    )


def is_repetition(words: Words, at: int, said: Words) -> bool:
    """Whether words put in at a place only say again what stands beside it."""
    beside = {*words[max(at - len(said), 0) : at + len(said)]}
    return set(said) <= beside
