"""Restoration, on planted emissions and on builds from recognised words."""

import itertools

import fakes
import numpy as np
import pytest
from align.planting import ALPHABET, align, hear, sentences
from hypothesis import given
from hypothesis import strategies as st

from onrecord.align.ctc import CtcScorer
from onrecord.cut import cut
from onrecord.cut.spans import relabelled
from onrecord.data.recognition import Emissions, Recognition
from onrecord.data.recording import Recording
from onrecord.data.rescoring import Edit
from onrecord.data.segment import as_recorded
from onrecord.data.transcript import Speech, Transcript
from onrecord.score import calibrate
from onrecord.score.differences import differences, letters
from onrecord.score.habits import Pooled
from onrecord.score.lattice import best_path, forward_backward, spans
from onrecord.settings import Filters

BEFORE, AFTER = sentences(15, 1), sentences(15, 2)
KNOWN = "And we say that the farmers can support it, as the minister's own people can."


def clips(written, said, *, frames=True, restore=True, filters=Filters()):  # noqa: B008
    """The clips of the middle sentence."""
    hearing, _ = hear(f"{KNOWN} {BEFORE} {said} {AFTER}")
    text = f"{KNOWN} {BEFORE} {written} {AFTER}"
    found = align(hearing if frames else Recognition(hearing.heard), text, restore=restore)
    record = {"record": Transcript("record", (Speech("0", None, text),))}
    recording = Recording("day", "", int(hearing.heard.ends[-1]) + 16_000)
    low = len(f"{KNOWN} {BEFORE} ")
    every = cut(recording, found, record, sound=None, voices=None, filters=filters)
    return [c for c in every if c.text and low <= as_recorded(c).char_start < low + len(written)]


EDITS = [
    ("The farmers really support the budget.", "The farmers support the budget."),
    ("The farmers the harbour budget.", "The farmers support the harbour budget."),
    ("The farmers decide the harbour budget.", "The farmers support the harbour budget."),
    ("The farmers support the budget.", "The farmers support the budget the budget."),
    ("The farmers support the budget.", "Perhaps the farmers support the budget."),
    ("Perhaps the farmers support the budget.", "The farmers support the budget."),
]


@pytest.mark.parametrize("frames", [True, False])
@pytest.mark.parametrize(("written", "said"), EDITS)
def test_the_label_is_what_was_said_and_the_record_is_still_there(written, said, frames):
    (clip,) = clips(written, said, frames=frames, filters=Filters(min_score=0))
    assert clip.text == said
    assert (clip.char_start, clip.meta["record_text"]) == (None, written)
    assert clip.spoken == said.lower().rstrip(".")
    assert [word.text for word in clip.words if word.text] == said.rstrip(".").split()
    assert [w.text for w in as_recorded(clip).words if w.text] == written.rstrip(".").split()
    assert all(word.start < word.end for word in clip.words if word.text)


@pytest.mark.parametrize(("written", "said"), EDITS[:3])
def test_without_restoration_an_edited_sentence_is_rejected_as_written(written, said):
    (clip,) = clips(written, said, restore=False)
    assert (clip.text, clip.kept) == (written, False)


def test_a_repetition_and_a_cut_off_word_are_marked():
    said = "The farmers farmers support the harb harbour budget."
    written = "The farmers support the harbour budget."
    (clip,) = clips(written, said, filters=Filters(min_score=0))
    assert [word.text for word in clip.words if word.kind == "repetition"] == ["farmers"]
    assert "harb " not in clip.text


def test_a_misspelling_is_never_a_restoration():
    written = "The farmers support the harbour budget."
    found = clips(written, "The farmers suport the harbor bujet.", filters=Filters(min_score=0))
    assert [clip.text for clip in found] == [written]


def test_a_word_that_cannot_be_spelled_is_not_passed_over():
    written = "The farmers support the harbour budget."
    found = clips(written, "The farmers support the xylophonic harbour budget.")
    assert not any(clip.kept and "the harbour" in clip.text for clip in found)


def test_a_doubtful_sentence_gives_its_trusted_part():
    good = "The farmers support the harbour budget because the county council cannot decide"
    found = clips(f"{good}, and nothing changes.", f"{good} <1> and zzyzx quux nothing changes.")
    assert [clip.text for clip in found if clip.kept] == [f"{good},"]
    assert found[0].char_start is not None


def test_a_short_word_that_nobody_said_is_not_kept(tmp_path):
    said = "The harbour council can support the new ferry timetable this year."
    turn = {"text": said.replace("can ", "can not "), "said": said}
    corpus = fakes.corpus(tmp_path, {"day": [*fakes.speeches(1), turn]}, audio=False)
    assert not any("can not" in clip.text for clip in corpus.segments())
    assert said in [clip.text for clip in corpus.segments(all=True)]


@pytest.mark.parametrize(
    ("words", "label"),
    [
        ([(1, 4, "Yes"), (6, 8, "we"), (9, 14, "agree")], '"Yes, we agree."'),
        ([(1, 4, ""), (6, 8, "We"), (9, 14, "agree")], '"We agree."'),
        ([(1, 4, "Yes"), (6, 8, ""), (9, 14, "agree")], '"Yes, agree."'),
        ([(1, 4, "Yes"), (6, 8, ""), (9, 14, "")], '"Yes."'),
        ([(1, 4, "Yes"), (6, 6, "so"), (6, 8, "we"), (9, 14, "agree")], '"Yes, so we agree."'),
        ([(1, 4, "Yes"), (6, 8, "we"), (9, 14, "agree"), (14, 14, "too")], '"Yes, we agree too."'),
    ],
)
def test_a_label_keeps_the_records_punctuation(words, label):
    assert relabelled('"Yes, we agree."', 0, 16, words) == label


WORDS = st.lists(st.sampled_from(["a", "the", "can", "not", "cannot", "it"]), max_size=8).map(tuple)


@given(WORDS, WORDS)
def test_differences_turn_one_wording_into_the_other(one, other):
    edited = list(one)
    for first, last, words in reversed(differences(one, other)):
        edited[first:last] = words
    assert letters(edited) == letters(other)


@given(st.lists(st.tuples(st.integers(0, 3), st.integers(0, 2), st.floats(-3, 3)), max_size=6))
def test_the_lattice_agrees_with_trying_every_path(rows):
    rows.sort()
    edits, merits = [Edit(a, a + n, ()) for a, n, _ in rows], np.array([row[2] for row in rows])
    paths = [
        path
        for size in range(len(rows) + 1)
        for path in itertools.combinations(range(len(rows)), size)
        if all(edits[a].last < edits[b].first for a, b in itertools.pairwise(path))
    ]
    weights = np.exp([merits[list(path)].sum() for path in paths])
    expected = [
        sum(w for w, p in zip(weights, paths, strict=True) if n in p) for n in range(len(rows))
    ]
    assert forward_backward(6, *spans(edits), merits)[0] == pytest.approx(expected / weights.sum())
    assert np.exp(merits[best_path(6, edits, merits)].sum()) == pytest.approx(weights.max())


def test_the_ctc_likelihood_is_pytorchs():
    torch = pytest.importorskip("torch")
    logits = np.random.default_rng(0).normal(0, 2, (30, len(ALPHABET)))
    logits[:, 1] = -30  # where no space is heard, plain CTC is left
    scores = torch.tensor(logits).log_softmax(dim=1).half()
    order = np.argsort(-scores.numpy(), axis=1)
    ranked, times = np.take_along_axis(scores.numpy(), order, 1), np.arange(30)
    scorer = CtcScorer(Emissions(ALPHABET, order.astype(np.uint16), ranked, times, times + 1))
    target = torch.tensor([ALPHABET.index(letter) for letter in "ballot"])
    loss = torch.nn.functional.ctc_loss(scores.double(), target, (30,), (6,), reduction="sum")
    expected = float(loss) + ranked[:, 0].sum(dtype=float)
    assert scorer.costs([["ballot"]], np.array([0, 30]))[0] == pytest.approx(expected, abs=0.01)


def test_a_reviewers_corrections_become_habits_of_the_corpus():
    correction = ("and", "it", "is", "late"), ("and", "its", "late")
    pooled = Pooled(calibrate([], [correction] * 3).habits.values())
    assert pooled.of((("it", "is"), ("its",))) == (3, 3)
