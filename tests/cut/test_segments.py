from dataclasses import replace

import numpy as np
import pytest
from cut.planted import plant, script_of, segments

from onrecord.cut import cut, unfound
from onrecord.data.recording import Repeat
from onrecord.data.sound import RATE
from onrecord.data.voices import MissedHeading, NameCheck, Turn, Voices
from onrecord.errors import UsageError
from onrecord.settings import Filters


def texts(found):
    return [segment.text for segment in found]


def kept(found):
    return [segment.text for segment in found if segment.kept]


def turn(start, end, voice, named=True):
    return Turn(round(start * RATE), round(end * RATE), voice, named)


def test_a_sentence_carries_its_record_and_its_times():
    _, second = segments("Good morning. | I@0.9 agree@0.9.")
    assert (second.recording, second.transcript) == ("monday", "record")
    assert (second.speech, second.speaker) == ("s1", "Speaker 1")
    assert (second.text, second.char_start, second.char_end) == ("I agree.", 0, 8)
    assert (second.spoken, second.asr, second.cer) == ("i agree", "i agree", 0)
    assert (second.start, second.end, second.score, second.kept) == (2.0, 2.8, 0.81, True)
    assert [(word.text, word.start, word.end) for word in second.words] == [
        ("I", 2.1, 2.4),
        ("agree", 2.4, 2.7),
    ]


def test_the_most_particular_metadata_wins():
    recording, alignment, transcripts = plant("Yes.")
    recording = replace(recording, meta={"date": "2024-02-02", "party": "none", "room": 1})
    meta = {"language": "en", "date": None}
    [found] = cut(recording, alignment, transcripts, sound=None, voices=None, meta=meta)
    assert found.meta == {"language": "en", "date": "2024-02-02", "party": "P0", "room": 1}


def test_an_id_depends_on_the_text_span_and_not_on_the_times():
    before, after = segments("Yes. Yes. | Yes."), segments("<3> Yes. <1> Yes. | Yes. No.")
    assert [each.id for each in before] == [each.id for each in after[:3]]
    assert len({each.id for each in after}) == 4


def test_an_id_is_a_safe_file_name():
    [found] = cut(*plant("Yes.", name="../a b/c"), sound=None, voices=None)
    assert found.id.replace("_", "").replace("-", "").isalnum()


@pytest.mark.parametrize("length", [3, 40])
def test_length_does_not_hide_one_wrong_word(length):
    [found] = segments("so " * (length - 2) + "*wrong end.")
    assert (found.kept, found.reason) == (False, "edited")


def test_an_unspoken_word_counts_against_its_clip():
    [found] = segments("I ~really agree.")
    assert (found.text, found.reason) == ("I really agree.", "edited")
    assert (found.words[1].verdict, found.words[1].start) == ("unspoken", None)


@pytest.mark.parametrize(
    ("plan", "place"), [("+well I agree.", 0), ("I +well agree.", 1), ("I agree. <-0.5> +well", 2)]
)
def test_unrecorded_speech_is_marked_in_a_sentence_and_at_its_edges(plan, place):
    [found] = segments(plan)
    word = found.words[place]
    assert (word.verdict, word.text, word.spoken, word.char_start) == (
        "unrecorded",
        "",
        "well",
        None,
    )
    assert (found.text, found.reason) == ("I agree.", "edited")


def test_a_hesitation_has_its_kind_and_extras_of_the_first_release_have_none():
    recording, alignment, transcripts = plant("I +uh@0.99 agree.")
    alignment.extras["hesitation"] = True
    older = alignment.extras[["start", "end", "score"]]
    for extras, kind in (alignment.extras, "hesitation"), (older, None):
        stored = replace(alignment, extras=extras)
        [found] = cut(recording, stored, transcripts, sound=None, voices=None)
        assert [word.kind for word in found.words] == [None, kind, None]
        assert (found.words[1].text, found.words[1].spoken) == ("", "uh")


def test_a_harmless_extra_costs_only_its_score():
    [found] = segments("+uh@0.95 I agree.")
    assert (found.kept, found.score) == (True, 0.95)


def test_an_extra_that_word_scores_count_is_not_counted_again():
    assert segments("I@0.95 +uh@0.95 agree.")[0].score == 0.95


def test_speech_beyond_a_pause_is_a_segment_of_its_own():
    aside, sentence = segments("+order +order <0.3> I agree.")
    assert (aside.text, aside.speech, aside.asr) == ("", None, "order order")
    assert aside.reason == "not_in_record"
    assert sentence.kept and sentence.start >= aside.end >= aside.words[-1].end


def test_a_long_extra_is_divided_at_its_heard_words():
    recording, alignment, transcripts = plant("+and " * 300)
    whole = alignment.extras[:1].copy()
    whole["end"] = alignment.extras["end"][-1]
    found = list(
        cut(recording, replace(alignment, extras=whole), transcripts, sound=None, voices=None)
    )
    assert max(each.end - each.start for each in found) <= 30
    assert sum(len(each.words) for each in found) == 300


@pytest.mark.parametrize("unit", ["sentence", "turn", "phrase", "chunk", "verbatim", "stretch"])
@pytest.mark.parametrize("seconds", [40, 1200])
def test_applause_or_a_recess_belongs_to_no_clip(unit, seconds):
    before, after = segments(f"We have, <{seconds}> «as I said», won.", unit)
    assert (before.text, after.text) == ("We have,", "«as I said», won.")
    assert after.start - before.end > seconds - 1


def test_a_long_interruption_splits_the_sentence():
    found = segments("I was <0.3> " + "+shame " * 20 + "<0.3> saying this.")
    assert texts(found) == ["I was", "", "saying this."]


def test_only_the_unspoken_bracket_leaves_the_label():
    found = segments("Thank you. ~(Applause) The bill (second reading) ~[Loud ~cheers] is next.")
    assert kept(found) == ["Thank you.", "The bill (second reading)", "is next."]
    lost = [(each.text, each.start, each.reason) for each in found if not each.kept]
    assert lost == [("(Applause)", None, "never_spoken"), ("[Loud cheers]", None, "never_spoken")]


def test_a_half_spoken_bracket_stays_and_counts():
    assert [each.reason for each in segments("The bill (second ~reading) is next.")] == ["edited"]


def test_a_clip_has_one_voice():
    voices = Voices((turn(0, 1.9, "Chair"), turn(1.9, 2.5, "Member"), turn(2.5, 9, "Member")))
    found = segments("You may speak thank you very much.", "turn", voices=voices)
    assert texts(found) == ["You may speak", "thank you very much."]


def test_unrecorded_speech_is_named_by_its_voice():
    voices = Voices((turn(0, 1.6, "Ana"), turn(1.6, 9, "voice 2", named=False)))
    found = segments("+hear +hear +shame", voices=voices)
    assert [(each.speaker, each.asr) for each in found] == [
        ("Ana", "hear hear"),
        ("voice 2", "shame"),
    ]


def test_a_doubted_name_is_taken_off_its_clips():
    checks = NameCheck("record", 0, True), NameCheck("record", 1, False, "Speaker 0")
    found = segments("Yes. | No. | Maybe.", voices=Voices(checks=checks))
    assert [each.voice_matches for each in found] == [True, False, None]
    assert [each.speaker for each in found] == ["Speaker 0", None, "Speaker 2"]
    assert found[1].kept
    assert found[1].meta["record_speaker"] == "Speaker 1"


def test_the_voice_after_a_missed_heading_is_not_the_named_speaker():
    turns = turn(0, 1.5, "Speaker 0"), turn(1.5, 9, "voice 1", named=False)
    missed = MissedHeading("record", 0, turns[1].start, turns[1].end)
    voices = Voices(turns, (NameCheck("record", 0, True),), (missed,))
    found = segments("Order. Thank you very much.", voices=voices)
    assert [(s.speaker, s.voice_matches) for s in found] == [
        ("Speaker 0", True),
        ("voice 1", False),
    ]


def test_another_voice_inside_a_speech_does_not_fit_its_name():
    plan, turns = "Order. Thank you very much.", (turn(0, 1.5, "Chair"), turn(1.5, 9, "Speaker 0"))
    found = segments(plan, voices=Voices(turns, (NameCheck("record", 0, True),)))
    assert [each.voice_matches for each in found] == [False, True]
    assert [each.voice_matches for each in segments(plan, voices=Voices(turns))] == [None, None]


def test_each_heard_word_is_in_the_asr_of_the_clip_that_holds_it():
    found = segments("They are +in +a *very *poor state. <1> +hear <1> We ~do go.")
    for each in found:
        said = [word for word in each.words if word.start is not None]
        assert each.asr.split() == ["other" if w.verdict == "changed" else w.spoken for w in said]
        assert each.start <= said[0].start < said[-1].end <= each.end


def test_a_repeated_stretch_is_rejected():
    recording, alignment, transcripts = plant("Old. +older <1> New.")
    recording = replace(recording, repeats=(Repeat(0, round(2.5 * RATE), "sunday"),))
    found = cut(recording, alignment, transcripts, sound=None, voices=None)
    assert [each.reason for each in found] == ["duplicate", "duplicate", None]


@pytest.mark.parametrize(
    ("plan", "filters", "reason"),
    [
        ("so@0.7 it is.", {}, "unsure"),
        ("so@0.7 it is.", {"min_score": 0.7}, None),
        ("*a@0.9 bc.", {"max_cer": 0.9}, "edited"),  # 5 edits, 4 letters written and 8 heard
        ("*a@0.9 bc.", {"max_cer": 0.9, "cer_over": "longer"}, None),
        ("+uh@0.99 a b.", {"max_cer": 0.5}, "high_cer"),
        ("Yes. *no@0.9.", {"max_speech_cer": 0.3}, "high_speech_cer"),
        ("Yes. | *no@0.9.", {"max_speech_cer": 0.3}, None),
        ("a@0.4 b@0.4 c.", {"min_score": 0, "min_word_probability": 0.5}, "low_word_probability"),
        ("a@0.4 b c.", {"min_score": 0, "min_word_probability": 0.5}, None),
        ("I <1> do.", {"max_seconds_per_character": 0.2}, "too_slow"),
        ("I do.", {"max_seconds_per_character": 0.2}, None),
        ("Yes.", {"min_duration": 1}, "too_short"),
        ("Yes.", {"max_duration": 0.2}, "too_long"),
    ],
)
def test_each_filter_gives_its_own_reason(plan, filters, reason):
    first = segments(plan, **filters)[0]
    assert (first.reason, first.kept) == (reason, reason is None)


def test_sentences_found_nowhere_have_no_times():
    transcript = plant("Here. Not here. | Nor here.")[2]["record"]
    found = list(unfound(transcript, script_of(transcript), np.array([0]), meta={"language": "en"}))
    assert [(each.speech, each.text) for each in found] == [
        ("s0", "Not here."),
        ("s1", "Nor here."),
    ]
    assert {(each.recording, each.start, each.reason) for each in found} == {
        (None, None, "never_spoken")
    }
    assert [(word.text, word.verdict) for word in found[0].words] == [
        ("Not", "unspoken"),
        ("here", "unspoken"),
    ]
    assert found[1].meta == {"language": "en", "date": "2024-01-01", "party": "P1"}


def test_an_unknown_unit_is_refused_at_once():
    with pytest.raises(UsageError, match="verbatim"):
        cut(*plant("Yes."), sound=None, voices=None, unit="paragraph")


def test_words_show_whispers_probabilities_while_the_clip_keeps_its_calibrated_score():
    recording, alignment, transcripts = plant("so@0.9 it is.")
    alignment = replace(alignment, probabilities=(0.2, 0.3, 0.8))
    filters = Filters(min_word_probability=0.5)
    [found] = cut(recording, alignment, transcripts, sound=None, voices=None, filters=filters)
    assert [word.score for word in found.words] == [0.2, 0.3, 0.8]
    assert (found.score, found.reason) == (0.9, "low_word_probability")


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("padding", -0.1),
        ("min_score", 90),
        ("max_cer", np.nan),
        ("max_duration", 0),
        ("cer_over", ""),
    ],
)
def test_a_filter_that_makes_no_sense_is_refused(name, value):
    with pytest.raises(UsageError, match=name):
        Filters(**{name: value})
