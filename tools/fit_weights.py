"""Fit the weights of restoration and of scores, on sets whose spoken words are known.

    python tools/fit_weights.py --case SET CORPUS SETUP [--case ...]

SET is a benchmark set's folder, and CORPUS a build of it that still has its caches. SETUP says how
much of that build's evidence is used: emissions or words, with or without _and_second_look. All
four must be among the cases. docs/benchmarks.md lists those of the weights in use.
"""

import argparse
import gzip
import json
import os
import sys
from collections import defaultdict
from dataclasses import dataclass, field
from itertools import pairwise
from pathlib import Path
from typing import Any

import numpy as np
from scipy.optimize import minimize

from onrecord import Corpus
from onrecord.cut.entries import PAUSE
from onrecord.data.recognition import Recognition
from onrecord.data.sound import RATE, Audio
from onrecord.listen import rescorer
from onrecord.listen.taught import Outcome, taught_folder
from onrecord.match import match
from onrecord.score import gather_evidence, lattices_of
from onrecord.score.differences import differences, letters
from onrecord.score.habits import Pooled
from onrecord.score.label import Label
from onrecord.score.lattice import forward_backward
from onrecord.score.odds import learn_odds
from onrecord.score.restoration import Search
from onrecord.score.weights import FILE, Weights, setup_name
from onrecord.store.folder import EMISSIONS
from onrecord.text import load_language

SHARED = Path(os.environ.get("ONRECORD_SHARED", Path(__file__).resolve().parents[2] / "shared"))
sys.path.append(str(SHARED / "bench"))
import score as scorer  # noqa: E402

ROUGH = {"sitting-mdw"}
SECOND_LOOK = "openai/whisper-base"
CAUSES = 4  # of error, in the noisy-or
SHARED_DECAY, OWN_DECAY = 0.3, 1.5  # of the weights that all setups share, and of each one's own


@dataclass
class Case:
    """One recording as one setup heard it, with the words that were really said."""

    evidence: Any
    lattices: list
    recognition: Any
    language: Any
    audio: Any
    odds: tuple
    said: Any  # a Timeline
    rough: bool = False  # whether its word times are too rough to judge a part of a sentence
    searches: list = field(default_factory=list)

    def __post_init__(self):
        self.setup = setup_name(
            framed=self.evidence.framed, second_look=len(self.lattices[0].surprise) > 0
        )
        self.searches = [Search(lattice, self.evidence.lexicon) for lattice in self.lattices]
        self.truths = [self._true_edits(lattice) for lattice in self.lattices]

    def words_between(self, start, end):
        rows = self.said.between(start / RATE, end / RATE)
        return tuple(word for n in rows for word in scorer.full_words(self.said.rows[n][0]))

    def _true_edits(self, lattice):
        """1 for an edit that mends an error, -1 if it makes one, 0 beside a hopeless one."""
        draft, lexicon = lattice.draft, self.evidence.lexicon
        printed = tuple(map(_plain, draft.printed))
        by_stretch = defaultdict(list)
        for n, edit in enumerate(lattice.edits):
            by_stretch[draft.slots["stretch"][edit.first]].append(n)
        truth = np.full(len(lattice.edits), -1)
        for stretch, numbers in by_stretch.items():
            low, high, _, _, start, end = draft.stretches[stretch].tolist()

            def edited(first, last, words, low=low, high=high):
                return letters(printed[low:first] + words + printed[last:high])

            results = {}
            for n in numbers:
                first, last, words = lattice.edits[n]
                words = (lattice.spellings.get(word) or lexicon.print(word) for word in words)
                results[n] = edited(first, last, tuple(map(_plain, words)))
            said = self.words_between(start - 800, end + 800)
            for first, last, words in differences(printed[low:high], said):
                wanted = edited(low + first, low + last, words)
                right = [n for n in numbers if results[n] == wanted]
                truth[right] = 1
                for n in () if right else numbers:
                    near = (
                        lattice.edits[n].first <= low + last
                        and low + first <= lattice.edits[n].last
                    )
                    truth[n] = max(truth[n], 0) if near else truth[n]
        return truth

    def label(self):
        parts = [search.restored() for search in self.searches]
        return Label(self.evidence, parts, self.recognition, self.language, self.audio)

    def phrases(self):
        """The columns of each word, its phrase between pauses, and whether each phrase is exact."""
        label = self.label()
        columns = label.columns(self.odds)
        alignment, _ = label.restored(np.ones(label.said.sum()))
        rows = np.flatnonzero([bool(each) for each in alignment.spoken])
        texts = [label.tokens[n].printed for n in np.flatnonzero(label.said)[label.aligned.found]]
        words = alignment.words[rows]
        timed = np.flatnonzero(words["start"] >= 0)
        starts, ends, sentence = (words[name][timed] for name in ("start", "end", "sentence"))
        extras = alignment.extras[~alignment.extras["hesitation"]]
        gaps, joined = starts[1:] - ends[:-1], np.diff(sentence) == 0
        crowded = np.diff(np.searchsorted(extras["start"], starts)) > 0
        cuts = np.flatnonzero(~joined | ((gaps >= PAUSE) & ~crowded & (not self.rough))) + 1
        margins = np.pad(
            np.where(joined, gaps // 2, np.minimum(gaps // 2, PAUSE)), 1, constant_values=PAUSE
        )
        bounds, exact = [0, *timed[cuts], len(words)], []
        for (a, b), (first, last) in zip(
            pairwise([0, *cuts, len(timed)]), pairwise(bounds), strict=True
        ):
            said = self.words_between(starts[a] - margins[a], ends[b - 1] + margins[b])
            exact.append(letters(said) == letters(scorer.full_words(" ".join(texts[first:last]))))
        hopeless = label.unspellable()[label.aligned.found]
        columns = {name: each[label.aligned.found] for name, each in columns.items()}
        phrase = np.repeat(np.arange(len(exact)), np.diff(bounds))
        usable = np.bincount(phrase, hopeless) == 0
        columns = {name: each[usable[phrase]] for name, each in columns.items()}
        return columns, (np.cumsum(usable) - 1)[phrase[usable[phrase]]], np.array(exact)[usable]


def _plain(word):
    return " ".join(scorer.tokens(word))


def _solve(loss, setups, shape, start=None):
    """Weights for each setup: those that all share, and a little of its own."""
    decay = np.array([SHARED_DECAY] + [OWN_DECAY] * len(setups)).reshape(-1, *[1] * len(shape))

    def total(flat):
        parts = flat.reshape(-1, *shape)
        value, gradient = np.sum(decay * parts**2), 2 * decay * parts
        for n, setup in enumerate(setups, 1):
            own, slope = loss(setup, parts[0] + parts[n])
            value += own
            gradient[[0, n]] += slope
        return value, gradient.ravel()

    first = np.zeros((len(setups) + 1, *shape))
    first[0] = 0 if start is None else start
    parts = minimize(
        total, first.ravel(), jac=True, method="L-BFGS-B", options={"maxiter": 200}
    ).x.reshape(first.shape)
    return {setup: parts[0] + parts[n] for n, setup in enumerate(setups, 1)}


def fit_edits(cases, rounds=3):
    """A conditional random field. Habits and rates are estimated anew between its rounds."""
    setups = sorted({case.setup for case in cases})
    for _ in range(rounds):
        data = defaultdict(list)
        for case in cases:
            for search, truth in zip(case.searches, case.truths, strict=True):
                columns, known = search.columns(Pooled()), truth != 0
                sizes = len(search.lattice.draft.slots), *(each[known] for each in search.spans)
                rows = np.column_stack(list(columns.values()))[known]
                data[case.setup].append((sizes, rows, 30.0 * truth[known]))

        def loss(setup, weights, data=data):
            value, slope = 0, 0
            for sizes, rows, bonus in data[setup]:
                free, _, total = forward_backward(*sizes, rows @ weights)
                true, _, bound = forward_backward(*sizes, rows @ weights + bonus)
                value += total - bound
                slope += (free - true) @ rows
            return value, slope

        found = _solve(loss, setups, (len(columns),))
        found = {
            setup: dict(zip(columns, each.round(2).tolist(), strict=True))
            for setup, each in found.items()
        }
        for case in cases:
            for search in case.searches:
                search.run(Weights(found[case.setup], {}), Pooled())
    return found


def fit_errors(cases, phrases):
    data = defaultdict(list)
    for case, (columns, phrase, exact) in zip(cases, phrases, strict=True):
        data[case.setup].append(
            (np.column_stack(list(columns.values())).astype(float), phrase, exact)
        )

    def loss(setup, weights):
        value, slope = 0, 0
        for rows, phrase, exact in data[setup]:
            rates = np.exp(np.minimum(rows @ weights + base, 3))
            total = np.bincount(phrase, rates.sum(axis=1)) + 1e-9
            value += np.sum(np.where(exact, total, -np.log(-np.expm1(-total))))
            pull = np.where(exact, 1, -1 / np.expm1(np.minimum(total, 50)))
            slope += rows.T @ (pull[phrase, None] * rates * (rates < np.exp(3)))
        return value, slope

    base, shape = -6.0, (len(columns), CAUSES)
    found = _solve(loss, sorted(data), shape, np.random.default_rng(0).normal(0, 0.1, shape))
    for each in found.values():
        each[0] += base
    return {
        setup: dict(zip(columns, each.round(2).tolist(), strict=True))
        for setup, each in found.items()
    }


def write(edits, errors):
    lines = ["# Written by tools/fit_weights.py."]
    for setup in edits:
        for name, table in ("edits", edits[setup]), ("errors", errors[setup]):
            lines += [
                "",
                f"[{setup}.{name}]",
                *(f"{key} = {value}" for key, value in table.items()),
            ]
    FILE.write_text("\n".join(lines) + "\n")


def cases_of(bench_set, corpus, setup):
    said = json.loads(gzip.decompress(Path(bench_set, "truth.json.gz").read_bytes()))["said"]
    taught, corpus = taught_folder(corpus), Corpus(corpus)
    habits, language = Outcome.load(taught).habits if taught else (), load_language(corpus.language)
    look, found = rescorer(SECOND_LOOK) if setup.endswith("second_look") else None, []
    for name, entry in corpus.store.catalogue().recordings.items():
        heard, audio = (
            corpus.alignment(name).heard,
            Audio(corpus.audio(name), corpus.sound(name), name),
        )
        emissions = corpus.store.load(EMISSIONS, entry.emissions) if "emissions" in setup else None
        recognition = Recognition(heard, emissions)
        scripts = [corpus.script(pair.transcript) for pair in entry.recording.pairings]
        given = recognition, match(heard, scripts), scripts, language
        if evidence := gather_evidence(*given, audio=audio, habits=habits, synthetic=True):
            lattices = lattices_of(evidence, recognition, language, rescorer=look, flac=audio.flac)
            words = scorer.Timeline(row for row in said[name] if scorer.full_words(row[0]))
            found.append(((evidence, list(lattices), recognition, language, audio), words))
    odds = learn_odds([own[0].examples for own, _ in found])
    return [Case(*own, odds, words, Path(bench_set).name in ROUGH) for own, words in found]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--case", nargs=3, action="append", required=True)
    cases = [case for given in parser.parse_args().case for case in cases_of(*given)]
    edits = fit_edits(cases)
    write(edits, fit_errors(cases, [case.phrases() for case in cases]))


if __name__ == "__main__":
    main()
