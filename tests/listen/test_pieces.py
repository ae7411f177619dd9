"""A word-piece model's emissions align, score and decode as a letter model's do."""

import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

from onrecord.listen.emissions import greedy_decode, top_labels
from onrecord.listen.pieces import by_letter
from onrecord.text import load_language

HOP = 1280
ALPHABET = ["", " ", " the", " then", " a", "ll", "l", " ca", "t", " cat", " cut", "s"]
ENGLISH = load_language("en")


def emissions(*frames):
    """Each frame is a piece, or the probabilities of several."""
    rows = np.full((len(frames), len(ALPHABET)), 1e-9)
    for row, frame in zip(rows, frames, strict=True):
        for piece, share in ({frame: 1} if isinstance(frame, str) else frame).items():
            row[ALPHABET.index(piece)] = share
    return top_labels(ALPHABET, [rows], np.arange(len(rows)) * HOP, HOP)


def text(found):
    return "".join(found.alphabet[label] for label in found.best_path()[0])


@settings(max_examples=60, derandomize=True, deadline=None)
@given(st.integers(0, 10**6), st.integers(0, 40))
def test_the_best_path_spells_the_same_in_the_same_time(seed, count):
    rows = np.random.default_rng(seed).dirichlet([1, *[0.1] * (len(ALPHABET) - 1)], count)
    pieces = top_labels(ALPHABET, [rows], np.arange(count) * HOP, HOP)
    letters = by_letter(pieces)
    assert all(len(letter) <= 1 for letter in letters.alphabet)
    assert np.array_equal(letters.starts[1:], letters.ends[:-1])
    assert set(pieces.starts) <= set(letters.starts) and set(pieces.ends) <= set(letters.ends)
    if (np.diff(np.sort(rows)[:, -2:]) > 0.01).all():
        assert text(letters) == text(pieces)


def test_a_held_piece_is_said_once_and_a_doubled_letter_twice():
    found = by_letter(emissions({" a": 0.6, "": 0.4}, " a", "ll", "", "", " the", "", " the"))
    heard = greedy_decode(found, ENGLISH)
    assert heard.words == ("all", "the", "the")
    assert (heard.starts // HOP).tolist() == [1, 5, 7]


def test_doubt_between_pieces_falls_on_the_letter_in_which_they_differ():
    found = by_letter(emissions({" cat": 0.7, " cut": 0.3}))
    assert np.allclose(np.exp(found.scores[::2, 0]), [1, 1, 0.7, 1], atol=0.01)
    assert found.alphabet[found.labels[4, 1]] == "u"
