import numpy as np
import pytest
from align.planting import ENGLISH, align, hear, sentence, sentence_scores, sentences

from onrecord.data.alignment import Verdict
from onrecord.data.recognition import Recognition
from onrecord.score.odds import fit
from onrecord.settings import Filters

KEPT = Filters().min_score
BEFORE, AFTER = sentences(15, 1), sentences(15, 2)


def judged(written, said, *, frames=True):
    """The middle sentence's score and verdicts; the sentences around it must survive."""
    hearing, _ = hear(f"{BEFORE} {said} {AFTER}", slips=0.03 * frames)
    found = align(hearing if frames else Recognition(hearing.heard), f"{BEFORE} {written} {AFTER}")
    scores = sentence_scores(found)
    assert np.mean([score > KEPT for score in scores[:15] + scores[16:]]) > 0.9
    return scores[15], found.words["verdict"][found.words["sentence"] == 15].tolist()


@pytest.mark.parametrize("frames", [True, False])
@pytest.mark.parametrize(
    ("written", "verdict"),
    [
        ("The farmers really support the harbour budget.", Verdict.UNSPOKEN),
        ("The farmers decide the harbour budget.", Verdict.CHANGED),
        ("The farmers supported the harbour budget.", Verdict.CHANGED),
        ("The farmers the harbour budget.", Verdict.SPOKEN),
    ],
)
def test_each_kind_of_edit_is_rejected_and_named(written, verdict, frames):
    score, verdicts = judged(written, "The farmers support the harbour budget.", frames=frames)
    assert score < KEPT
    assert verdicts == [verdict if n == 2 else Verdict.SPOKEN for n in range(len(verdicts))]


@pytest.mark.parametrize("length", [3, 40])
def test_length_does_not_hide_a_wrong_word(length):
    said = sentence(5, length).split()
    written = [said[0], "elephant", *said[2:]]
    assert judged(" ".join(written), " ".join(said))[0] < 0.3
    assert judged(" ".join(said), " ".join(said))[0] > KEPT


def test_an_uh_does_not_count_against_a_sentence():
    assert "uh" in ENGLISH.fillers
    assert judged("We support the budget.", "We support uh the budget.")[0] > KEPT


def test_a_record_that_only_replaces_words_has_them_caught():
    said = [sentence(n).split() for n in range(60)]
    written = [[*w[:4], "elephant", *w[5:]] if n % 3 == 0 else w for n, w in enumerate(said)]
    hearing, _ = hear(" ".join(map(" ".join, said)), slips=0.05)
    scores = np.array(sentence_scores(align(hearing, " ".join(map(" ".join, written)))))
    assert scores[::3].max() < 0.3
    assert np.median(np.delete(scores, slice(None, None, 3))) > 0.9


def test_a_single_sentence_is_enough_to_calibrate_on():
    said = sentence(1, 20)
    assert sentence_scores(align(hear(said)[0], said))[0] > KEPT


@pytest.mark.parametrize("share", [0.01, 0.1])
def test_the_share_of_edits_is_found_without_labels(share):
    rng = np.random.default_rng(0)
    edited = rng.random(10_000) < share
    words = rng.normal(size=(10_000, 2)) + np.outer(edited, [0, 3.5])
    synthetic = rng.normal(size=(2000, 2)) + np.array([0, 3.5])
    probabilities = fit(words, synthetic, context=1, plain=0.5).edited(words)
    assert probabilities.mean() == pytest.approx(share, rel=0.3)
    assert edited[probabilities > 0.8].mean() > 0.8
