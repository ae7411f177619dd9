import numpy as np
import pytest
from concordance.stored import stored

from onrecord import review
from onrecord.web.sampling import Band, Tally, draw_pool, measure, next_clip, tally


def counted(size, judged, right):
    return Tally(Band(0, 1, True, size, []), judged, right, [])


def test_one_band_gives_wilsons_interval():
    share = measure([counted(1000, 20, 18)])
    assert (share.value, share.low, share.high) == pytest.approx((0.9, 0.699, 0.972), abs=1e-3)


def test_bands_weigh_by_their_size_not_by_their_judgements():
    assert measure([counted(900, 10, 10), counted(100, 10, 0)]).value == pytest.approx(0.9)


def test_a_band_that_nobody_heard_widens_the_interval():
    share = measure([counted(500, 200, 200), counted(500, 0, 0)])
    assert (share.low < 0.5, share.high) == (True, pytest.approx(1))
    assert measure([counted(500, 0, 0)]) is None


def test_the_interval_holds_the_truth():
    rng, bands = np.random.default_rng(0), [(7000, 30, 0.98), (2000, 12, 0.9), (1000, 8, 0.6)]
    truth = sum(size * share for size, _, share in bands) / 10_000
    shares = [
        measure([counted(size, n, rng.binomial(n, share)) for size, n, share in bands])
        for _ in range(1000)
    ]
    assert np.mean([each.low <= truth <= each.high for each in shares]) >= 0.94


def test_every_band_gets_a_turn_and_judging_moves_no_clip(tmp_path):
    corpus = stored(tmp_path, {"monday": "Surely so. " * 30 + "Maybe@0.85 so. *Not so."})
    judgements, pool = review.load(tmp_path), draw_pool(corpus, lambda *_: None)
    for _ in range(10):
        judgements.record(next_clip(tally(pool, judgements)), "wrong")
    tallies = tally(draw_pool(corpus, lambda *_: None), judgements)
    assert [(each.band.size, each.judged) for each in tallies] == [(30, 8), (1, 1), (1, 1)]
