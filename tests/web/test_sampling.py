from concordance.stored import stored

from onrecord import review
from onrecord.web.sampling import Leases, draw_pool, next_clip, tally


def test_every_band_gets_a_turn_and_judging_moves_no_clip(tmp_path):
    corpus = stored(tmp_path, {"monday": "Surely so. " * 30 + "Maybe@0.85 so. *Not so."})
    judgements, pool = review.load(tmp_path), draw_pool(corpus, lambda *_: None)
    for _ in range(20):
        judgements.record(next_clip(tally(pool, judgements)), "wrong", sampled=True)
    tallies = tally(draw_pool(corpus, lambda *_: None), judgements)
    assert [(each.band.size, len(each.heard)) for each in tallies] == [(30, 18), (1, 1), (1, 1)]


def test_a_clip_judged_by_hand_is_neither_offered_nor_counted(tmp_path):
    corpus = stored(tmp_path, {"monday": "We open. We close."})
    picked, other = corpus.segments()
    corpus.judge(picked, "wrong")
    [each] = tally(draw_pool(corpus, lambda *_: None), corpus.judgements)
    assert (each.heard, each.waiting) == ([], [other])


def test_tabs_get_their_own_clips_while_there_are_enough(tmp_path):
    corpus = stored(tmp_path, {"monday": "We open. We close."})
    tallies, leases = tally(draw_pool(corpus, lambda *_: None), ()), Leases()
    one, two, again, three = (leases.deal(tab, tallies, ()) for tab in "abac")
    assert (one != two, again, three) == (True, one, one)
