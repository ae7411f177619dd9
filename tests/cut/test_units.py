from itertools import pairwise
from statistics import mean

import numpy as np
import pytest
from cut.planted import plant, segments
from hypothesis import given, settings
from hypothesis import strategies as st

from onrecord.cut import cut
from onrecord.cut.reasons import REASONS
from onrecord.cut.units import CUTTERS
from onrecord.data.sound import LEVEL_HOP, RATE, Sound
from onrecord.data.voices import Turn, Voices
from onrecord.settings import UNITS, Filters

CLAUSE = "one two three four five six seven eight"  # 2.4 s


def seconds(found):
    return [each.end - each.start for each in found]


def test_every_unit_is_offered():
    assert tuple(CUTTERS) == UNITS


def test_a_long_sentence_is_split_at_its_best_pause():
    half = f"{CLAUSE} <0.15> " * 7
    found = segments(f"{half} middle, <0.5> then {half} end.")
    assert [each.text[-7:] for each in found] == ["middle,", "ht end."]


@pytest.mark.parametrize("unit", [unit for unit in UNITS if unit != "turn"])
def test_the_longest_duration_holds_without_a_pause(unit):
    found = segments("on " * 300 + "end.", unit)
    assert max(seconds(found)) <= 30 and all(each.kept for each in found)


def test_forty_minutes_without_punctuation():
    found = segments(f"{CLAUSE} <0.2> " * 1000 + "end.")
    assert 5 < min(seconds(found)) <= max(seconds(found)) <= 30
    assert sum(len(each.words) for each in found) == 8001


def test_a_turn_is_whole_unless_limited():
    plan = f"{CLAUSE}. " * 20 + "| Thanks."
    assert [len(each.words) for each in segments(plan, "turn") if each.kept] == [160, 1]
    assert max(seconds(segments(plan, "turn", max_turn_duration=20))) <= 20


def test_a_clip_never_joins_sentences_across_one_that_was_not_said():
    found = segments("First. ~Second. Third. Fourth.", "turn")
    assert [each.text for each in found] == ["First.", "Third. Fourth."]


def test_phrases_last_three_to_six_seconds_and_end_at_pauses():
    found = segments("one two three four five <0.2> " * 40 + "end.", "phrase")
    assert 3 <= min(seconds(found)) <= max(seconds(found)) <= 6
    assert all(each.text.endswith("five") for each in found[:-1])


def test_one_bad_sentence_does_not_spoil_a_chunk():
    found = segments(f"{CLAUSE}. " * 4 + "*Wrong words. " + f"{CLAUSE}. " * 3, "chunk")
    assert [(len(each.words), each.kept) for each in found] == [(32, True), (2, False), (24, True)]


def test_packing_never_takes_a_chunk_below_the_threshold():
    assert [each.score for each in segments("Yes@0.85. No@0.85.", "chunk")] == [0.85, 0.85]


def test_an_extra_between_sentences_counts_against_their_clip():
    plan = "Yes. +uh@0.9 <0.5> No."
    assert [(each.text, each.score) for each in segments(plan, "turn")] == [("Yes. No.", 0.9)]
    assert [each.text for each in segments(plan, "chunk", min_score=0.95)] == ["Yes.", "", "No."]


def test_verbatim_rescues_both_sides_of_an_edit_and_runs_across_sentences():
    plan = f"Well. {CLAUSE}, <0.2> *wrong <0.2> {CLAUSE}. Yes."
    assert [(each.text, each.kept) for each in segments(plan, "verbatim")] == [
        (f"Well. {CLAUSE},", True),
        ("wrong", False),
        (f"{CLAUSE}. Yes.", True),
    ]


def test_verbatim_drops_words_that_were_added_at_a_pause():
    found = segments(f"{CLAUSE} <0.2> ~added ~afterwards {CLAUSE}.", "verbatim")
    assert [each.text for each in found if each.kept] == [CLAUSE, f"{CLAUSE}."]


def test_verbatim_does_not_cut_where_a_short_word_may_have_been_mumbled():
    found = segments(f"{CLAUSE} <0.2> ~and {CLAUSE}.", "verbatim")
    assert [each.reason for each in found] == ["edited"]


def test_verbatim_keeps_nothing_under_two_seconds():
    assert [each.reason for each in segments("I agree.", "verbatim")] == ["too_short"]


def test_stretches_ignore_scores_and_stay_inside_a_turn():
    pauses = np.random.default_rng(0).uniform(0.1, 0.7, 400)
    plan = " ".join(f"{CLAUSE} *odd <{pause:.2f}>" for pause in pauses) + " end. | Thanks."
    found = segments(plan, "stretch")
    assert max(seconds(found)) <= 30 and 21 < mean(seconds(found[:-1])) < 26
    assert found[-1].text == "Thanks."


TOKENS = ["so", "so", "so@0.9", "so,", "end.", "~end.", "*odd", "~added", "~(Noise)", "+uh"]
TOKENS += ["+uh@0.99", "+on " * 20, "<0.05>", "<0.3>", "<9>", "end. |", CLAUSE]


@settings(max_examples=300)
@given(
    st.lists(st.sampled_from(TOKENS), max_size=40),
    st.sampled_from(UNITS),
    st.sampled_from([1.0, 5.0, 30.0]),
    st.sampled_from([None, 0.0, 0.5]),
    st.integers(0, 99),
)
def test_segments_share_out_every_word_and_never_overlap(tokens, unit, longest, padding, seed):
    recording, alignment, transcripts = plant(" ".join(tokens) + " end.")
    random = np.random.default_rng(seed)
    levels = random.integers(-70, -10, recording.length // LEVEL_HOP).astype(np.int8)
    sound = Sound(recording.length, np.zeros((0, 2), int), levels)
    changes = np.sort(random.integers(0, recording.length, seed % 6)).tolist()
    voices = Voices(tuple(Turn(*span, str(span), False) for span in pairwise(changes)))
    filters = Filters(min_score=0.8, max_duration=longest, padding=padding)
    found = list(
        cut(
            recording,
            alignment,
            transcripts,
            sound=sound,
            voices=voices,
            unit=unit,
            filters=filters,
        )
    )

    words = [word for each in found for word in each.words]
    assert [word.char_start for word in words if word.text] == alignment.words[
        "char_start"
    ].tolist()
    assert sum(not word.text for word in words) == len(alignment.extras)
    assert len({each.id for each in found}) == len(found)
    timed = [each for each in found if each.start is not None]
    assert all(one.end <= two.start for one, two in pairwise(timed))
    for each in timed:
        assert 0 <= each.start < each.end <= recording.length / RATE
        assert all(each.start <= w.start < w.end <= each.end for w in each.words if w.start)
    speeches = {speech.id: speech.text for speech in transcripts["record"].speeches}
    for each in found:
        assert each.kept == (each.reason not in REASONS)
        if each.speech:
            assert each.text == speeches[each.speech][each.char_start : each.char_end]
            assert len(each.text.split()) == sum(bool(word.text) for word in each.words)
        if each.kept:
            assert each.score >= 0.8 and each.text
            assert all(word.score > 0.5 for word in each.words)
            assert unit == "turn" or each.end - each.start <= longest + 1e-9


def test_no_scrap_is_left_over_at_the_end_of_a_speech():
    found = segments(f"{CLAUSE} <0.2> " * 11 + f"<0.5> {CLAUSE}.", "stretch")
    assert len(found) == 2 and min(seconds(found)) > 10
