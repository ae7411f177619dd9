import numpy as np
import pytest

from onrecord.cut.spans import with_leading, with_trailing
from onrecord.cut.track import clip_edges
from onrecord.data.sound import RATE


def edges(words, quiet=None, padding=None, length=10):
    """Clip starts and ends in seconds, where the recording is loud but for the `quiet` span."""
    starts, ends = (np.array(words) * RATE).round().astype(int).T
    levels = np.full(length * 100, -25, np.int8)
    if quiet:
        levels[round(quiet[0] * 100) : round(quiet[1] * 100)] = -60
    return [
        (each / RATE).tolist() for each in clip_edges(starts, ends, length * RATE, levels, padding)
    ]


def test_the_cut_after_a_long_s_is_inside_the_pause():
    # The word is thought to end at 2.0 s, but its hiss lasts until 2.25 s.
    starts, ends = edges([(1, 2), (2.4, 3)], quiet=(2.25, 2.4))
    assert 2.25 < ends[0] <= starts[1] < 2.4


def test_a_clip_holds_little_of_a_long_silence():
    starts, ends = edges([(1, 2), (8, 9)], quiet=(4, 6))
    assert 2.1 <= ends[0] <= 2.3 and 7.7 <= starts[1] <= 7.9


def test_words_that_touch_are_cut_where_they_meet():
    starts, ends = edges([(1, 2), (2, 3)], quiet=(1.8, 1.9))
    assert ends[0] == starts[1] == 2


def test_padding_stops_at_the_neighbour_and_at_the_ends_of_the_recording():
    assert edges([(0.2, 2), (2.4, 3), (5, 9.9)], padding=0.5) == [[0, 2.2, 4.5], [2.2, 3.5, 10]]


@pytest.mark.parametrize(
    ("between", "trailing", "leading"),
    [(', "', ",", '"'), (" – ", "", ""), ("。「", "。", "「"), ("—", "—", ""), ("», (", "»,", "(")],
)
def test_punctuation_stays_with_its_word(between, trailing, leading):
    text = f"a{between}b"
    assert text[: with_trailing(text, 1, len(text) - 1)] == "a" + trailing
    assert text[with_leading(text, 1, len(text) - 1) :] == leading + "b"
