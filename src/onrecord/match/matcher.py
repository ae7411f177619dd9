"""Match one recording with its candidate transcripts, as passages of sentences with anchors."""

from collections.abc import Collection, Sequence

import numpy as np

from onrecord.data.passage import Match, Pairing, Passage
from onrecord.data.recognition import Hypothesis
from onrecord.data.script import Script
from onrecord.match.choosing import belongs, choose
from onrecord.match.fitting import FIT, fit, pair_letters
from onrecord.match.letters import (
    Said,
    Written,
    grams,
    occurrences,
    ranges,
    said_side,
    written_side,
)
from onrecord.match.proposals import Seeding, Walker, explained, from_seeds
from onrecord.match.support import supported

LONG_SEEDS = Seeding(gram=10, commonest=12, share=0.12, rivals=2, stretch=32)
SHORT_SEEDS = Seeding(gram=6, commonest=12, share=0.12, rivals=3, stretch=24)
LAST_SEEDS = Seeding(gram=4, commonest=8, share=0.15, rivals=3, stretch=16)
WORST_SCORE = -10  # a fit this poor can still be the best way between two neighbours
MOST_WALKS = 8
MOST_ROUNDS, GAIN = 30, 0.02  # the gain is a share of the heard letters
USUAL_AGREEMENT = 0.8  # until the recording shows its own
COVERAGE_GRAM = 12  # letters

LONGEST_HOLE = 300  # unexplained heard letters between two sentences of one passage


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
    path = whole_sentences(search.keep(fitting), written)
    phases["leftovers"] = path = path[supported(path, said, written)]
    pairings = [_pairing(script, phases, said, written) for script in fitting]
    pairings.sort(key=lambda pairing: -pairing.words["leftovers"])
    return Match(passages(path, said, written), tuple(pairings))


class _Search:
    """Every fit found so far, and the best path through them."""

    def __init__(self, said: Said, written: Written) -> None:
        self._said, self._written, self._walker = said, written, Walker(said, written)
        self._fits = self.path = np.empty(0, FIT)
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
            self._fits = self._fits[wanted[self._fits["piece"]]]
            self.path = choose(self._fits, self._said, self._written, self._agreement)
            self.walk()
        return self.path

    def _add(self, found: np.ndarray) -> bool:
        found = found[(found["score"] > WORST_SCORE) & (found["same"] > 1)]
        both = np.concatenate([self._fits, found])
        both = both[np.lexsort((-both["score"], both["start"], both["end"], both["piece"]))]
        new = np.zeros(len(both), bool)
        for field in "piece", "start", "end":
            new |= np.diff(both[field], prepend=-1) != 0
        if new.sum() == len(self._fits):
            return False
        self._fits = both[new]
        self.path = choose(self._fits, self._said, self._written, self._agreement)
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


def whole_sentences(path: np.ndarray, written: Written) -> np.ndarray:
    """Drop fits until each sentence's pieces follow one another, in order."""
    pieces, scores = path["piece"], path["score"].clip(1)
    sentences = written.pieces["sentence"][pieces]
    opens = (np.diff(sentences, prepend=-1) != 0) | (np.diff(pieces, prepend=-1) <= 0)
    firsts = np.flatnonzero(opens)
    lasts = np.append(firsts[1:], len(path))
    kept = np.ones(len(path), bool)
    split, counts = np.unique(sentences[firsts], return_counts=True)
    for sentence in split[counts > 1]:
        parts = [(firsts[n], lasts[n]) for n in np.flatnonzero(sentences[firsts] == sentence)]
        weights = [scores[a:b][kept[a:b]].sum() for a, b in parts]
        main = int(np.argmax(weights))
        first, last = parts[main]
        for n in [*range(main + 1, len(parts)), *range(main - 1, -1, -1)]:
            a, b = parts[n]
            between = slice(last, a) if n > main else slice(b, first)
            ordered = pieces[between.start - 1] < pieces[between.stop]
            if ordered and weights[n] > scores[between][kept[between]].sum():
                kept[between] = False
                first, last = min(first, a), max(last, b)
            else:
                kept[a:b] = False
    return path[kept]


def passages(path: np.ndarray, said: Said, written: Written) -> tuple[Passage, ...]:
    owners, anchors = _anchors(path, said, written)
    if not len(anchors):
        return ()
    pieces = written.pieces[path["piece"]]
    steps = np.diff(pieces["sentence"], prepend=-2)
    holes = path["start"] - np.append(0, path["end"][:-1])
    opens = (steps != 0) & ((steps != 1) | (holes > LONGEST_HOLE))
    firsts = np.flatnonzero(opens | (np.diff(pieces["speech"], prepend=-1) != 0))
    lasts = np.append(firsts[1:], len(path)) - 1
    found = []
    groups = np.split(anchors, np.searchsorted(owners, firsts[1:]))
    for first, last, group in zip(pieces[firsts], pieces[lasts], groups, strict=True):
        if len(group):
            offset = written.script_words[first["script"]]
            start, end = written.sentence_words[[first["sentence"], last["sentence"] + 1]] - offset
            group = (group - [offset, 0]).astype(np.int32)
            found.append(Passage(written.names[first["script"]], int(start), int(end), group))
    return tuple(found)


def _anchors(path: np.ndarray, said: Said, written: Written) -> tuple[np.ndarray, np.ndarray]:
    """Pair the well-heard written words with heard words; also say whose fit each is in."""
    pieces = written.pieces[path["piece"]]
    sizes = pieces["end"] - pieces["start"]
    letters, owners = ranges(pieces["start"], sizes), np.repeat(np.arange(len(path)), sizes)
    heard = pair_letters(path, said, written)[letters]
    letters, owners, heard = letters[heard >= 0], owners[heard >= 0], heard[heard >= 0]
    joined = (np.diff(letters, prepend=-2) == 1) & (np.diff(heard, prepend=-2) == 1)
    runs = np.cumsum(~joined)
    solid = np.bincount(runs)[runs] >= 3  # chance pairs single letters almost anywhere

    words, heard = written.letters.words_at(letters), said.letters.words_at(heard)
    firsts = np.flatnonzero((np.diff(words, prepend=-1) != 0) | (np.diff(heard, prepend=-1) != 0))
    if not len(firsts):
        return firsts, np.empty((0, 2), np.int64)
    shared = np.add.reduceat(np.where(solid, 1, 0.6), firsts)
    words, heard, owners = words[firsts], heard[firsts], owners[firsts]
    sizes = np.maximum(np.diff(written.letters.edges)[words], np.diff(said.letters.edges)[heard])
    quality = shared / (sizes + 0.5)
    best = np.zeros(len(path))
    np.maximum.at(best, owners, quality)
    good = (quality > 0.45) | (quality == best[owners])
    words, heard, owners, quality = words[good], heard[good], owners[good], quality[good]
    beaten = np.zeros(len(words), bool)
    rivals = (np.diff(words) == 0) | (np.diff(heard) <= 0)
    beaten[:-1] = rivals & (quality[:-1] < quality[1:])
    beaten[1:] |= rivals & (quality[:-1] >= quality[1:])
    words, heard, owners = words[~beaten], heard[~beaten], owners[~beaten]
    rising = heard > np.maximum.accumulate(np.append(-1, heard[:-1]))
    words, heard, owners = words[rising], heard[rising], owners[rising]
    distinct = np.diff(words, prepend=-1) != 0
    return owners[distinct], np.column_stack([words, heard])[distinct]
