from dataclasses import replace

import numpy as np
import pytest
from concordance.stored import stored

from onrecord import Corpus
from onrecord.review.recalibration import FEWEST, Recalibration, measure

PLAN = "Surely@0.99 so. " * 40 + "Maybe@0.8 so. " * 40 + "Hardly@0.5 so. " * 5


def sampled(*bands):
    """A band is its unheard seconds, its judgements and those found exact. Clips last 1 s."""
    sizes, judged, _ = zip(*bands, strict=True)
    exact = np.array([n < right for _, count, right in bands for n in range(count)])
    return measure(
        np.array(sizes), np.repeat(range(len(bands)), judged), np.ones(len(exact)), exact
    )


def test_one_band_gives_wilsons_interval():
    share = sampled((1000, 20, 18))
    assert (share.value, share.low, share.high) == pytest.approx((0.9, 0.699, 0.972), abs=1e-3)


def test_bands_weigh_by_their_audio_not_by_their_judgements():
    assert sampled((900, 10, 10), (100, 10, 0)).value == pytest.approx(0.9)


def test_a_band_that_nobody_heard_widens_the_interval():
    share = sampled((500, 200, 200), (500, 0, 0))
    assert (share.low < 0.5, share.high) == (True, pytest.approx(1))
    assert sampled((500, 0, 0)) is None


def test_the_interval_holds_the_truth():
    rng, bands = np.random.default_rng(0), [(7000, 30, 0.98), (2000, 12, 0.9), (1000, 8, 0.6)]
    truth = sum(size * share for size, _, share in bands) / 10_000
    draws = ([(size, n, rng.binomial(n, share)) for size, n, share in bands] for _ in range(1000))
    assert np.mean([(each := sampled(*draw)).low <= truth <= each.high for draw in draws]) >= 0.94


@pytest.mark.parametrize("factor", [1, 0.8, 0.5])
def test_corrected_scores_are_true_of_clips_that_nobody_heard(factor):
    rng = np.random.default_rng(0)
    scores, seconds = rng.beta(6, 1, 5000), rng.uniform(1, 15, 5000)
    chances = scores * factor ** (seconds / 8)
    corrected = Recalibration.fit(scores[:400], seconds[:400], rng.random(400) < chances[:400])
    assert abs(np.mean(corrected(scores, seconds) - chances)) < 0.04
    assert np.all(np.diff(corrected(np.linspace(0, 1, 101), 5)) >= 0)


def review(corpus, **options):
    """Every "Surely" is right and every "Maybe" wrong, of twelve each."""
    clips = list(corpus.segments(reviewed=False))
    for clip in (*clips[:12], *clips[40:52]):
        corpus.judge(clip, "right" if "Surely" in clip.text else "wrong", **options)


def test_a_sample_moves_the_threshold_for_every_reader(tmp_path):
    review(corpus := stored(tmp_path, {"monday": PLAN}), sampled=True)
    kept, report = list(corpus.segments()), corpus.report()
    assert [clip.text for clip in kept] == ["Surely so."] * 40
    assert {clip.reason for clip in corpus.segments(all=True)} == {None, "unsure", "judged_wrong"}
    assert (report["total"]["clips"], report["recalibrated_by"]) == (40, 24)
    mean = np.mean([clip.score for clip in kept])
    assert report["total"]["estimated_exact"] == pytest.approx(mean, abs=1e-3)
    assert (corpus.measured().value, corpus.measured().judged) == (1, 12)
    assert [hit.score for hit in corpus.search("so", kept=True)] == [clip.score for clip in kept]
    assert len(list(corpus.segments(reviewed=False))) == 80


def test_clips_picked_by_hand_change_no_other_clip_and_no_measure(tmp_path):
    review(corpus := stored(tmp_path, {"monday": PLAN}))
    assert (len(list(corpus.segments())), corpus.measured()) == (68, None)
    clips = list(corpus.segments(reviewed=False))
    corpus.judge(clips[20], "right", sampled=True)
    corpus.judge(clips[21], "wrong", sampled=True)
    before = corpus.measured()
    corpus.judge(clips[22], "wrong")
    assert corpus.measured() == before


def test_a_few_judgements_change_no_other_clip(tmp_path):
    corpus = stored(tmp_path, {"monday": PLAN})
    for clip in list(corpus.segments())[: FEWEST - 1]:
        corpus.judge(clip, "wrong", sampled=True)
    assert {clip.score for clip in corpus.segments()} == {0.99, 0.8}


def test_the_fit_is_to_the_scores_that_a_rebuild_gives(tmp_path):
    review(stored(tmp_path / "old", {"monday": PLAN}), sampled=True)
    better = {"monday": PLAN.replace("@0.8", "@0.7")}
    review(fresh := stored(tmp_path / "new", better), sampled=True)
    assert stored(tmp_path / "old", better).recalibration() == fresh.recalibration()


def test_the_measure_is_of_the_unit_that_was_heard(tmp_path):
    review(corpus := stored(tmp_path, {"monday": PLAN}), sampled=True)
    assert corpus.measured(unit="turn") is None
    lax = corpus.measured(filters=replace(corpus.settings.filters, min_score=0))
    assert lax.value < Corpus(tmp_path).measured().value
