"""Match one recording with its candidate transcripts."""

from collections.abc import Collection, Sequence

import numpy as np

from onrecord.data.passage import Match, Pairing
from onrecord.data.recognition import Hypothesis
from onrecord.data.script import Script
from onrecord.match.choosing import choose
from onrecord.match.evidence import belongs
from onrecord.match.fitting import PLACEMENT, fit
from onrecord.match.letters import grams, occurrences, ranges
from onrecord.match.passages import passages, whole_sentences
from onrecord.match.proposals import Seeding, Walker, explained, from_seeds
from onrecord.match.sides import Said, Written, said_side, written_side

LONG_SEEDS = Seeding(gram=10, commonest=12, share=0.12, rivals=2, stretch=32)
SHORT_SEEDS = Seeding(gram=6, commonest=12, share=0.12, rivals=3, stretch=24)
LAST_SEEDS = Seeding(gram=4, commonest=8, share=0.15, rivals=3, stretch=16)
WORST_SCORE = -10  # a placement this poor can still be the best way between two neighbours
MOST_WALKS = 8
MOST_ROUNDS, GAIN = 30, 0.02  # the gain is a share of the heard letters
USUAL_AGREEMENT = 0.8  # until the recording shows its own
COVERAGE_GRAM = 12  # letters


def match(
    heard: Hypothesis, scripts: Sequence[Script], *, preferred: Collection[str] = ()
) -> Match:
    """Find the sentences of `scripts` that were heard, in whatever order they were said.

    The `preferred` transcripts, and the speakers of the heard words, only break ties.
    """
    scripts = [script for script in scripts if len(script.words)]
    scripts.sort(key=lambda script: (script.name not in preferred, script.name))
    if not scripts or not heard.words:
        return Match((), ())
    said, written = said_side(heard), written_side(scripts, heard, preferred)
    search = _Search(said, written)
    phases = {"seeds": search.seed(LONG_SEEDS), "neighbours": search.walk()}
    for seeding in SHORT_SEEDS, LAST_SEEDS:
        search.exhaust(seeding)
    fitting = [n for n in range(len(scripts)) if search.supports(n)]
    phases["leftovers"] = path = whole_sentences(search.keep(fitting), written)
    pairings = [_pairing(script, phases, said, written) for script in fitting]
    pairings.sort(key=lambda pairing: -pairing.words["leftovers"])
    return Match(passages(path, said, written), tuple(pairings))


class _Search:
    """Every placement found so far, and the best path through them."""

    def __init__(self, said: Said, written: Written) -> None:
        self._said, self._written, self._walker = said, written, Walker(said, written)
        self._placements = self.path = np.empty(0, PLACEMENT)
        self._agreement = USUAL_AGREEMENT

    def seed(self, how: Seeding) -> np.ndarray:
        """Look for the pieces that are not on the path, in the speech that it leaves over."""
        said, written = self._said, self._written
        sure = self.path[self.path["score"] > 2 * (self.path["end"] - self.path["start"])]
        used, pieces = np.zeros(len(written.letters.codes), bool), written.pieces[sure["piece"]]
        used[ranges(pieces["start"], pieces["end"] - pieces["start"])] = True
        heard_keys = _free_grams(said.letters.codes, explained(sure, len(said.voices)), how.gram)
        written_keys = _free_grams(written.letters.codes, used, how.gram)
        self._add(fit(from_seeds(heard_keys, written_keys, said, written, how), said, written))
        return self.path

    def walk(self) -> np.ndarray:
        for _ in range(MOST_WALKS):
            if not self._add(self._walker.walk(self.path)):
                break
        return self.path

    def exhaust(self, how: Seeding) -> None:
        """Seed and walk while that gains much: a round finds few copies of a repeated text."""
        for _ in range(MOST_ROUNDS):
            before = self.path["same"].sum()
            self.seed(how)
            if self.walk()["same"].sum() - before < GAIN * len(self._said.letters.codes):
                break

    def supports(self, script: int) -> bool:
        return belongs(self.path, script, self._said, self._written, self._agreement)

    def keep(self, scripts: list[int]) -> np.ndarray:
        """Give the speech that other scripts took back to these."""
        wanted = np.isin(self._written.pieces["script"], scripts)
        if not wanted[self.path["piece"]].all():
            self._placements = self._placements[wanted[self._placements["piece"]]]
            self.path = choose(self._placements, self._said, self._written, self._agreement)
            self.walk()
        return self.path

    def _add(self, found: np.ndarray) -> bool:
        found = found[(found["score"] > WORST_SCORE) & (found["same"] > 1)]
        both = np.concatenate([self._placements, found])
        both = both[np.lexsort((-both["score"], both["start"], both["end"], both["piece"]))]
        new = np.zeros(len(both), bool)
        for field in "piece", "start", "end":
            new |= np.diff(both[field], prepend=-1) != 0
        if new.sum() == len(self._placements):
            return False
        self._placements = both[new]
        self.path = choose(self._placements, self._said, self._written, self._agreement)
        long = self.path[self.path["same"] > 20]
        self._agreement = np.median(np.append(long["same"] / long["room"], USUAL_AGREEMENT))
        return True


def _free_grams(codes: np.ndarray, taken: np.ndarray, size: int) -> np.ndarray:
    keys = grams(codes, size)
    return np.sort(keys[~taken[size // 2 : size // 2 + len(keys)]])


def _pairing(script: int, phases: dict[str, np.ndarray], said: Said, written: Written) -> Pairing:
    first, last = written.script_letters[script : script + 2]
    sides = written.letters.codes[first:last], said.letters.codes
    _, counts = occurrences(*(np.sort(grams(codes, COVERAGE_GRAM)) for codes in sides))
    words = {}
    for phase, path in phases.items():
        own = path[written.pieces["script"][path["piece"]] == script]
        middles = (said.letters.edges[:-1] + said.letters.edges[1:]) // 2
        words[phase] = int(explained(own, len(said.voices) + 1)[middles].sum())
    return Pairing(written.names[script], float(np.sum(counts > 0) / max(len(counts), 1)), words)
