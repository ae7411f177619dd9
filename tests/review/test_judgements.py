import json
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import fakes
import numpy as np
import pytest
from concordance.stored import stored
from cut.planted import segments
from hypothesis import given
from hypothesis import strategies as st

from onrecord import Corpus, review
from onrecord.align.forced import emissions_of
from onrecord.data.recognition import Hypothesis
from onrecord.data.recording import Repeat
from onrecord.data.segment import Word, as_recorded
from onrecord.data.sound import RATE
from onrecord.errors import BadInput, UsageError
from onrecord.review.corrections import corrected
from onrecord.settings import UNITS, Filters
from onrecord.store.folder import EMISSIONS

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


@pytest.mark.parametrize("format", ["jsonl", "csv", "nemo", "kaldi", "ctm", "textgrid"])
def test_exports_honour_judgements(reviewed, tmp_path, format):
    options = {"kept": True} if format == "textgrid" else {}  # it holds the whole sitting
    reviewed.export(format, tmp_path / "out", workers=0, **options)
    written = b"".join(file.read_bytes() for file in tmp_path.rglob("*") if file.is_file()).lower()
    assert b"okapis" in written
    assert b"zebras" not in written


def relabelled(segment, *changes):
    """The clip as restoration would leave it. A change is (place, written, said)."""
    words = list(segment.words)
    for at, written, said in changes:
        old = words[at]
        if not written:  # put back in the first half of the word that follows
            middle = (old.start + old.end) / 2
            new = Word(said, said, None, None, old.start, middle, 0.9, "unrecorded", written="")
            words[at : at + 1] = new, replace(old, start=middle)
        elif not said:
            words[at] = replace(
                old, text="", written=written, start=None, end=None, verdict="unspoken"
            )
        else:
            words[at] = replace(old, text=said, spoken=said, written=written, verdict="changed")
    record = {"record_text": segment.text, "record_span": [segment.char_start, segment.char_end]}
    text = " ".join(word.text for word in words if word.text) + "."
    meta = segment.meta | record
    return replace(
        segment, text=text, char_start=None, char_end=None, meta=meta, words=tuple(words)
    )


RESTORATIONS = [
    (0, "", "And"),
    (0, "They", ""),
    (1, "agreed", "argued"),
    (2, "", "not"),
    (3, "it", ""),
]


@pytest.mark.parametrize("change", RESTORATIONS)
@pytest.mark.parametrize("ruling", [("right",), ("wrong",), ("corrected", "They left.")])
def test_a_judgement_applies_only_to_the_label_that_was_heard(corpus, change, ruling):
    recorded = clip(corpus, "agreed")
    restored = relabelled(recorded, change)
    for heard, other in ((recorded, restored), (restored, recorded)):
        made = corpus.judge(heard, *ruling)
        judged, untouched = review.honour([heard, other], corpus.judgements)
        assert (judged.meta["review"], untouched) == (ruling[0], other)
        corpus.judgements.forget(made)


def test_a_correction_of_a_restored_clip_stands_against_the_record(corpus):
    recorded = clip(corpus, "agreed")
    restored = relabelled(recorded, (1, "agreed", "argued"), (0, "", "And"))
    corpus.judge(restored, "corrected", "And they they agree to.")
    [after] = review.honour([restored], corpus.judgements)
    assert (after.meta["record_text"], after.char_start) == ("They agreed to it.", None)
    assert [(word.text, word.written, word.verdict, word.kind) for word in after.words] == [
        ("And", "", "unrecorded", None),
        ("they", "They", "spoken", None),
        ("they", "agreed", "changed", None),
        ("agree", "", "unrecorded", None),
        ("to", None, "spoken", None),
        ("", "it", "unspoken", None),
    ]
    back = as_recorded(after)
    assert (back.text, back.char_start) == (recorded.text, recorded.char_start)
    pair = ("They", "agreed", "to", "it"), ("And", "they", "they", "agree", "to")
    assert list(corpus.judgements.corrections()) == [pair]


def test_a_restoration_can_be_corrected_back_to_the_record(corpus):
    recorded = clip(corpus, "agreed")
    corpus.judge(restored := relabelled(recorded, (2, "", "not")), "corrected", recorded.text)
    [after] = review.honour([restored], corpus.judgements)
    assert (after.char_start, "record_text" in after.meta) == (recorded.char_start, False)


def test_a_correction_is_spelled_as_it_is_spoken(corpus):
    judge(corpus, "close", "corrected", "We're closing 12 items.")
    assert clip(corpus, "closing").spoken == "we're closing twelve items"


@given(st.lists(st.sampled_from(["They", "agreed", "to", "it", "uh", "a-", "21", "x"]), min_size=1))
def test_every_word_of_a_correction_has_a_time_of_its_own(said):
    [before] = [
        each for each in segments("We open. They *agreed ~to +a it.") if "They" in each.text
    ]
    after = corrected(before, " ".join(said) + "!", ())
    timed = [word for word in after.words if word.text]
    assert [word.text for word in timed] == said
    times = [after.start, *(t for word in timed for t in (word.start, word.end)), after.end]
    assert times == sorted(times)
    assert all(word.end > word.start for word in timed)
    assert [word.text for word in as_recorded(after).words if word.text] == before.text[:-1].split()


def test_an_inserted_word_is_placed_where_the_emissions_hold_it(tmp_path):
    corpus = stored(tmp_path, {"monday": "They agreed today."})  # from 1.0 s to 1.9 s
    said, starts = ("they", "all", "agreed", "today"), np.array([1.0, 1.32, 1.44, 1.62]) * RATE
    ends = np.array([1.28, 1.40, 1.58, 1.88]) * RATE
    frames = emissions_of(Hypothesis(said, said, starts.astype(int), ends.astype(int)))
    corpus.store.save(EMISSIONS, "frames", frames)
    entry = replace(corpus.store.catalogue().recordings["monday"], emissions="frames")
    corpus.store.publish(replace(corpus.store.catalogue(), recordings={"monday": entry}))
    judge(corpus := Corpus(tmp_path), "agreed", "corrected", "They all agreed today.")
    corpus.store.path(EMISSIONS, "frames").unlink()  # a cache, which the judgement outlasts
    times = [(word.start, word.end) for word in clip(corpus, "agreed").words]
    assert times == [(1.0, 1.3), (1.3, 1.42), (1.42, 1.6), (1.6, 1.9)]


@pytest.mark.parametrize(
    ("correction", "exact"),
    [
        ("we’re at 12.5%, one third", True),
        ("We're, uh, at a- 12.5% one-third!", True),
        ("Were at 12.5% one-third.", False),
        ("We're at 125% one-third.", False),
        ("We're at 12.5 one-third.", False),
    ],
)
def test_punctuation_capitals_and_disfluencies_make_no_clip_inexact(corpus, correction, exact):
    heard = replace(clip(corpus, "close"), text="We're at 12.5% one-third.")
    assert corpus.judge(heard, "corrected", correction).finds_exact({"uh"}) is exact


def test_a_file_of_the_first_release_is_honoured(corpus):
    judge(corpus, "agreed", "corrected", "They all agreed to 2.")
    (file,) = corpus.path.glob("review/*.jsonl")
    fields = [
        "ruling",
        "correction",
        "id",
        "recording",
        "transcript",
        "speech",
        "text",
        "start",
        "end",
        "score",
        "words",
    ]
    line = json.loads(file.read_text())
    file.write_text(json.dumps({name: line[name] for name in fields}) + "\n")
    after = clip(corpus, "agreed")
    assert (after.spoken, next(iter(corpus.judgements)).sampled) == ("they all agreed to two", True)
    assert all(word.end > word.start for word in after.words if word.text)
