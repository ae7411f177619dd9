"""From lattices to an alignment with verdicts and scores, by what the corpus has taught."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from onrecord.align.timing import unmatched
from onrecord.data.alignment import Alignment
from onrecord.data.recognition import Recognition
from onrecord.data.sound import Audio
from onrecord.score.evidence import Evidence
from onrecord.score.habits import Habit, Habits, Pooled, corrected_habits
from onrecord.score.label import Label
from onrecord.score.lattice import Lattice
from onrecord.score.odds import Odds, learn_odds
from onrecord.score.restoration import Search
from onrecord.score.weights import Weights, setup_name, weights_for
from onrecord.system.files import digest
from onrecord.text import Language


@dataclass(frozen=True, slots=True)
class Calibration:
    odds: tuple[Odds, ...]  # by kind of synthetic edit
    habits: dict[str, Habits]  # by lattice, so that none is taught by itself

    def beside(self, lattice: Lattice) -> Pooled:
        own = _name(lattice)
        return Pooled(habits for name, habits in self.habits.items() if name != own)


def calibrate(
    recordings: Iterable[tuple[Evidence, Sequence[Lattice]]], corrections: Iterable[Habit] = ()
) -> Calibration:
    """`corrections` are a reviewer's: the folded words of a clip as written, and as said."""
    examples, habits = [], {"corrections": corrected_habits(corrections)}
    for evidence, lattices in recordings:
        examples += [evidence.examples] if evidence.examples else []
        for lattice in lattices:
            search = Search(lattice, evidence.lexicon)
            habits[_name(lattice)] = search.run(
                _weights(evidence, lattice), Pooled(habits.values())
            )
    return Calibration(learn_odds(examples), habits)


def judge(
    evidence: Evidence | None,
    lattices: Sequence[Lattice],
    calibration: Calibration,
    recognition: Recognition,
    language: Language,
    *,
    audio: Audio | None = None,
    restore: bool = True,
) -> Alignment:
    if not evidence:
        return unmatched(recognition.heard)
    parts = []
    for lattice in lattices:
        search = Search(lattice, evidence.lexicon)
        search.run(_weights(evidence, lattice), calibration.beside(lattice))
        parts.append(search.restored())
    if not any(token.reading for part in parts for token in part.tokens):
        return unmatched(recognition.heard)
    label = Label(evidence, parts, recognition, language, audio)
    scores = label.scores(_weights(evidence, lattices[0]), calibration.odds)
    if restore:
        alignment, words = label.restored(scores)
    else:
        alignment, words = label.recorded(scores)
    if not len(lattices[0].probabilities):
        return alignment
    probabilities = np.zeros(len(evidence.line.words) + 1)
    for lattice in lattices:
        probabilities[lattice.record.slots["word"]] = lattice.probabilities
    return replace(alignment, probabilities=tuple(probabilities[words].tolist()))


def _weights(evidence: Evidence, lattice: Lattice) -> Weights:
    return weights_for(setup_name(framed=evidence.framed, second_look=len(lattice.surprise) > 0))


def _name(lattice: Lattice) -> str:
    return digest(lattice.heard)
