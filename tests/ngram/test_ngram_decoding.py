from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from onrecord.data.recognition import Emissions
from onrecord.errors import UsageError
from onrecord.listen.ngram import beam_search, decode, read_arpa, train

LETTERS = ("", " ", *"abcdefghijklmnopqrstuvwxyz")
HOP = 320


def frames(steps, alphabet=LETTERS):
    """A step is a label, `_` for the blank, or a dict of labels and their probabilities."""
    probabilities = np.full((len(steps), len(alphabet)), 1e-9)
    for row, step in zip(probabilities, steps, strict=True):
        for piece, probability in (step if isinstance(step, dict) else {step: 1}).items():
            row[alphabet.index(piece.strip("_"))] = probability
    labels = np.argsort(-probabilities, axis=1)[:, :4]
    scores = np.log(np.take_along_axis(probabilities, labels, 1)).astype(np.float16)
    starts = np.arange(len(steps)) * HOP
    return Emissions(alphabet, labels.astype(np.uint16), scores, starts, starts + HOP)


@pytest.fixture(scope="module")
def model(scripted):
    return train([scripted("The bill is read. The bell is rung. We pass a bill. We ring a bell.")])


def test_context_settles_a_doubt(model):
    doubt = [*" a b", {"i": 0.5, "e": 0.5}, *"l_l"]
    assert decode(frames([*"we pas_s", *doubt]), model).folded == ("we", "pass", "a", "bill")
    assert decode(frames([*"the b", {"o": 0.7, "i": 0.3}, *"l_l"]), model).folded[1] == "bill"
    rung = [*"the b", {"i": 0.4, "e": 0.6}, *"l_l is r", {"e": 0.5, "u": 0.5}, *"ng"]
    assert decode(frames(rung), model).folded == ("the", "bell", "is", "rung")


def test_clear_speech_beats_the_model(model):
    assert decode(frames("the zebra is read"), model).folded == ("the", "zebra", "is", "read")


def test_paths_of_one_text_are_summed(model):
    twice = [{"_": 0.6, "x": 0.4}] * 2 + ["_"]  # nothing: 0.36; "x" by three paths: 0.64
    assert decode(frames(twice), model, alpha=0, beta=0).folded == ("x",)


def test_times_are_those_of_the_letters(model):
    heard = decode(frames("__wwe_  _is__"), model)
    assert (heard.starts // HOP).tolist() == [2, 9]
    assert (heard.ends // HOP).tolist() == [5, 11]


def test_no_word_spans_a_jump(model):
    whole = frames("weis")
    later = np.array([0, 0, 1, 1]) * 160_000
    heard = decode(replace(whole, starts=whole.starts + later, ends=whole.ends + later), model)
    assert heard.folded == ("we", "is")
    assert heard.starts[1] == 160_000 + 2 * HOP


def test_long_speech_is_cut_between_words(model, monkeypatch):
    monkeypatch.setattr(beam_search, "LONGEST_STRETCH", 23)
    heard = decode(frames("the bil_l is read " * 20), model)
    assert heard.folded == ("the", "bill", "is", "read") * 20


def test_word_pieces(model):
    alphabet = ("", " ", " the", " b", "ill", "all", " is")
    steps = [" the", " b", {"all": 0.6, "ill": 0.4}, " is"]
    assert decode(frames(steps, alphabet), model).folded == ("the", "bill", "is")


def test_characters_are_words_where_there_are_no_spaces(scripted):
    model = train([scripted("会議を開く。会議を閉じる。", "ja")])
    steps = ["会", {"義": 0.6, "議": 0.4}, "を"]
    assert decode(frames(steps, ("", " ", *"会義議を")), model).folded == ("会", "議", "を")


def test_a_model_in_capitals(tmp_path):
    (path := tmp_path / "caps.arpa").write_text("\\data\\\nngram 1=1\n\\1-grams:\n-1 DON'T\n")
    steps = ["d", {"a": 0.6, "o": 0.4}, *"nt"]
    assert decode(frames(steps), read_arpa(path)).folded == ("dont",)


def test_no_frames(model):
    assert decode(frames([]), model).words == ()


def test_an_empty_beam_is_refused(model):
    with pytest.raises(UsageError, match="beam"):
        decode(frames("we"), model, beam=0)


@given(st.integers(0, 1000), st.integers(1, 30))
def test_noise_gives_ordered_words(model, seed, beam):
    random = np.random.default_rng(seed)
    choices = (random.choice(list("_ _abeil"), 3) for _ in range(60))
    noise = frames([dict(zip(each, random.dirichlet([1] * 3), strict=True)) for each in choices])
    heard = decode(noise, model, beam=beam)
    assert all(word.isalpha() for word in heard.folded)
    assert (heard.starts < heard.ends).all()
    assert (heard.ends[:-1] <= heard.starts[1:]).all()
