"""Finding the clerks' habits in planted emissions."""

from types import SimpleNamespace

import numpy as np
from align.planting import ENGLISH, align, hear, sentence

from onrecord.data.rescoring import Rescored
from onrecord.teach.word_folds import deal, find_habits, relabelled, weigh


class Witness:
    """A second look that gives every edit the same gain."""

    def __init__(self, gain):
        self.gain = gain

    def encode(self, flac, windows, language, *, transcribe):
        return [self]

    def rescore(self, words, marks, edits):
        return Rescored(np.full(len(edits), self.gain), None, None)


def habits(gain):
    said = " ".join(sentence(n, 8).replace(" ", " yep ", 1) for n in range(12))
    hearing, _ = hear(said)
    written = said.replace("yep", "yes")
    # The head that learned the record hears the record; the one that was kept from it does not.
    alignments = {0: align(hear(written)[0], written)}
    folds = deal(alignments, 2)
    heads = [hearing.frames if n == folds["yes"] else hear(written)[0].frames for n in range(2)]
    weighed = weigh(alignments, {0: heads}, folds)
    excerpts = [SimpleNamespace(audio=SimpleNamespace(flac="day"))]
    found = find_habits(weighed, alignments, excerpts, Witness(gain), ENGLISH)
    return found, relabelled(alignments, weighed, found)[0].spoken


def test_a_word_that_is_always_mended_is_taught_as_it_was_said():
    found, spoken = habits(0)
    assert found == {"yes": "yep"}
    assert spoken.count("yep") == 12 and "yes" not in spoken


def test_the_head_alone_does_not_make_a_habit():
    found, spoken = habits(-30)
    assert not found and spoken.count("yes") == 12
