import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from match.archives import record, say

from onrecord.match.fitting import fit, pair_letters
from onrecord.match.letters import grams, look_up, said_side, spell, written_side

LETTERS = st.text("abc", min_size=1, max_size=40)


def sides(written, spoken):
    heard, _ = say([spoken])
    return said_side(heard), written_side([record([written])], heard, ())


def test_planted_gaps_come_back():
    said, written = sides("abcdef ghij klmnop qrstuv", "zzz abcdef klmnop yyy qrstuv zzz")
    fits = fit(np.array([[0, -10, 20]]), said, written)
    assert fits[["start", "end", "same"]].tolist() == [(3, 24, 18)]
    expected = [*range(3, 9), *[-1] * 4, *range(9, 15), *range(18, 24)]
    assert pair_letters(fits, said, written).tolist() == expected


@given(LETTERS, LETTERS, st.integers(-60, 60), st.integers(0, 30))
def test_any_band_gives_a_fit_inside_the_recording(text, spoken, low, width):
    said, written = sides(text, spoken)
    fits = fit(np.array([[0, low, low + width]]), said, written)
    if fits["same"][0]:
        assert 0 <= fits["start"][0] < fits["end"][0] <= len(spoken)
        paired = pair_letters(fits, said, written)
        assert (np.diff(paired[paired >= 0]) > 0).all()
        assert all(spoken[at] == text[n] for n, at in enumerate(paired) if at >= 0)


@given(LETTERS, LETTERS)
def test_look_up_finds_every_shared_gram(asked, held):
    table, keys = (np.sort(grams(spell([text]).codes, 3)) for text in (held, asked))
    found = sorted(zip(*look_up(table, keys, 99)[:2], strict=True))
    pairs = [(a, b) for a in range(len(asked) - 2) for b in range(len(held) - 2)]
    assert found == [(a, b) for a, b in pairs if asked[a : a + 3] == held[b : b + 3]]
