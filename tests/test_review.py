from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import fakes
import pytest
from concordance.stored import stored

from onrecord import review
from onrecord.data.recording import Repeat
from onrecord.errors import BadInput, UsageError
from onrecord.settings import UNITS, Filters

LONG = "The harbour " + "must wait <0.3> " * 12 + "forever."
PLAN = f"We open the sitting at ten this fine morning. {LONG} | They *agreed to it. | We close."


@pytest.fixture
def corpus(tmp_path):
    return stored(tmp_path, {"monday": PLAN})


def clip(corpus, word, **options):
    return next(each for each in corpus.segments(all=True, **options) if word in each.text)


def judge(corpus, word, *ruling):
    return corpus.judge(clip(corpus, word, reviewed=False), *ruling)


@pytest.mark.parametrize("unit", UNITS)
@pytest.mark.parametrize("ruling", [("wrong",), ("corrected", "The harbour may wait.")])
def test_wrong_words_come_back_in_no_unit(corpus, unit, ruling):
    assert any("must" in each.text for each in corpus.segments(unit=unit))
    judge(corpus, "harbour", *ruling)
    assert not any("must" in each.text for each in corpus.segments(unit=unit))
    assert clip(corpus, "close", unit=unit).reason != review.JUDGED_WRONG


def test_the_neighbours_of_a_wrong_clip_stay(corpus):
    judge(corpus, "harbour", "wrong")
    assert [each.text[:7] for each in corpus.segments()] == ["We open", "We clos"]
    assert clip(corpus, "harbour").reason == "judged_wrong"


def test_a_right_clip_is_kept_whatever_its_score(corpus):
    assert not clip(corpus, "agreed").kept
    judge(corpus, "agreed", "right")
    assert clip(corpus, "agreed", filters=Filters(min_score=0.99)).kept


def test_a_right_clip_may_still_be_too_short_or_a_duplicate(corpus):
    judge(corpus, "close", "right")
    assert clip(corpus, "close", filters=Filters(min_duration=5)).reason == "too_short"
    again = stored(corpus.path, {"monday": PLAN}, repeats={"monday": (Repeat(0, 10**9, "x"),)})
    assert clip(again, "close").reason == "duplicate"


def test_a_doubted_clip_judged_right_still_obeys_the_length_limits(corpus):
    judge(corpus, "agreed", "right")
    assert clip(corpus, "agreed", filters=Filters(min_duration=5)).reason == "too_short"


def test_a_right_clip_vouches_for_no_longer_one(tmp_path):
    corpus = stored(tmp_path, {"monday": "We open. They *agreed."})
    judge(corpus, "open", "right")
    assert not clip(corpus, "open", unit="turn").kept


def test_a_correction_replaces_the_text_and_is_no_slice(corpus):
    before = clip(corpus, "agreed")
    judge(corpus, "agreed", "corrected", " They all\nagree to it. ")
    after = clip(corpus, "agree")
    assert (after.id, after.kept, after.text) == (before.id, True, "They all agree to it.")
    assert (after.char_start, after.char_end, after.spoken) == (None, None, "they all agree to it")
    assert after.meta["record_text"] == before.text
    assert [word.start for word in after.words[-2:]] == [word.start for word in before.words[-2:]]
    times = [after.start, *(t for word in after.words for t in (word.start, word.end)), after.end]
    assert times == sorted(times)


def test_a_restored_word_keeps_the_time_at_which_it_was_heard(tmp_path):
    corpus = stored(tmp_path, {"monday": "They <1> +all agreed."})
    heard = clip(corpus, "agreed").words[1]
    judge(corpus, "agreed", "corrected", "They all agreed.")
    assert clip(corpus, "agreed").words[1] == replace(heard, text="all", score=1, written="")


def test_a_correction_that_changes_nothing_is_an_approval(corpus):
    assert judge(corpus, "close", "corrected", "We close.").ruling == "right"


def test_a_judgement_survives_renumbering_and_shifted_text(corpus):
    judge(corpus, "harbour", "wrong")
    edited = {"monday": "~Colleagues, " + PLAN}
    rebuilt = stored(corpus.path, edited, speech=lambda each: replace(each, id=each.id + "b"))
    assert clip(rebuilt, "harbour").reason == "judged_wrong"


def test_a_judgement_lapses_when_the_record_is_put_right(corpus):
    judge(corpus, "harbour", "wrong")
    assert clip(stored(corpus.path, {"monday": PLAN.replace("harbour", "port")}), "port").kept


def test_a_judgement_can_be_changed_and_forgotten(corpus):
    judgements, stamp = review.load(corpus.path), corpus.stamp("monday")
    judge(corpus, "close", "right")
    last = judge(corpus, "close", "wrong")
    assert list(judgements) == [last]
    assert corpus.stamp("monday") != stamp
    judgements.forget(last)
    assert clip(corpus, "close").kept


def test_judgements_made_at_once_are_all_stored(corpus):
    clips = list(corpus.segments(all=True))
    with ThreadPoolExecutor(4) as threads:
        list(threads.map(lambda each: review.load(corpus.path).record(each, "wrong"), clips))
    assert {each.id for each in review.load(corpus.path)} == {each.id for each in clips}


@pytest.mark.parametrize("ruling", [("fine",), ("corrected", " "), ("corrected", "...")])
def test_a_bad_ruling_is_refused(corpus, ruling):
    with pytest.raises(UsageError):
        judge(corpus, "close", *ruling)


def test_a_damaged_file_is_named_and_never_overwritten(corpus):
    judge(corpus, "close", "wrong")
    (file,) = corpus.path.glob("review/*.jsonl")
    file.write_bytes(damaged := file.read_bytes()[:-20])
    with pytest.raises(BadInput, match=file.name):
        list(corpus.segments())
    with pytest.raises(BadInput):
        judge(corpus, "open", "wrong")
    assert file.read_bytes() == damaged


@pytest.fixture(scope="module")
def reviewed(tmp_path_factory):
    turns = [*fakes.speeches(), ("Chair", "Zebras are wrong here. Giraffes are nearly right.")]
    corpus = fakes.corpus(tmp_path_factory.mktemp("reviewed"), {"monday": turns})
    judge(corpus, "Zebras", "wrong")
    judge(corpus, "Giraffes", "corrected", "Okapis are very nearly right.")
    return corpus


@pytest.mark.parametrize("format", ["jsonl", "csv", "nemo", "kaldi", "ctm", "textgrid", "srt"])
def test_exports_honour_judgements(reviewed, tmp_path, format):
    reviewed.export(format, tmp_path / "out", workers=0)
    written = b"".join(file.read_bytes() for file in tmp_path.rglob("*") if file.is_file()).lower()
    assert b"okapis" in written
    assert b"zebras" not in written
