import random
from dataclasses import replace
from itertools import pairwise

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from match.archives import ENGLISH, locate, placed, record, say, sentences

from onrecord.data.sound import RATE
from onrecord.listen.recognised import heard_from
from onrecord.match import match
from onrecord.text import load_language

A, B, C = (
    "The committee met on Thursday to consider the harbour budget.",
    "Several members objected strongly to the proposed dredging works.",
    "Our report will be printed before the winter recess begins.",
)
OPENING = [
    "I declare the sitting open and ask honourable members to take their seats.",
    "The minutes of the previous sitting have been distributed and are deemed approved.",
    "We now resume the second reading of the Coastal Fisheries and Harbours Amendment Bill.",
]
CLOSING = ["That concludes the business for today.", "The sitting is closed."]


def test_unspoken_sentence_is_left_out():
    assert locate([A, B, C], [A, C]) == {0: 0, 2: 1}


def test_sentence_printed_in_translation():
    assert locate([A, B, C], [A, "Flera ledamöter motsatte sig den föreslagna muddringen.", C]) == {
        0: 0,
        2: 2,
    }


def test_reordered_record_with_an_attendance_list():
    present = "Present were Alder, Birch, Cedar, Damson, Elm, Fir, Gorse, Hazel, Ivy and Juniper."
    assert locate([present, C, A], [A, B, C]) == {1: 2, 2: 0}


@pytest.mark.parametrize("start", [0, 90, 195])
def test_two_seconds_of_one_long_sentence(start):
    words = sentences(1, 3, 200, 200)[0].split()
    heard, _ = say([" ".join(words[start : start + 5])])
    (passage,) = match(heard, [record([" ".join(words)])]).passages
    assert (passage.first, passage.last) == (0, 200)
    assert passage.anchors.tolist() == [[start + n, n] for n in range(5)]


@pytest.mark.parametrize("cer", [0, 0.1])
@pytest.mark.parametrize("per_speech", [3, 90])
@pytest.mark.parametrize("digits", [False, True])
def test_voting_formulas_each_find_their_own_occurrence(cer, digits, per_speech):
    def formula(number):
        return [f"I put amendment {number} to the vote.", "Who is in favour?", "It is rejected."]

    written = [text for n in range(1, 31) for text in formula(n)]
    numbers = [str(n) if digits else ENGLISH.say(str(n))[0] for n in range(1, 31) if n != 12]
    spoken = [text for number in numbers for text in formula(number)]
    found = locate(written, spoken, cer, per_speech=per_speech)
    truth = {n: n - 3 * (n > 35) for n in range(90) if n // 3 != 11}
    assert sorted(found.values()) == list(range(87))
    assert len(found.items() - truth.items()) <= (3 if cer else 0)  # a number may be misheard


@pytest.mark.parametrize("debate", [4, 30, 400])
def test_another_days_record_does_not_fit(debate):
    def sitting(seed):
        texts = sentences(debate, seed)
        for n in range(len(texts), 0, -4):
            texts.insert(n, "Thank you, the minister has the floor.")
        return OPENING + texts + CLOSING

    heard, _ = say(sitting(1))
    monday, tuesday = record(sitting(1), "monday"), record(sitting(2), "tuesday")
    alone = match(heard, [tuesday])
    assert (alone.passages, alone.pairings) == ((), ())
    both = match(heard, [tuesday, monday], preferred={"tuesday"})
    assert {passage.transcript for passage in both.passages} == {"monday"}
    assert sum(passage.last - passage.first for passage in both.passages) == len(monday.words)


def test_long_formula_read_on_both_days_is_not_enough():
    formula = sentences(18, 23)
    assert locate(formula + sentences(1000, 24), formula + sentences(25, 25)) == {}


@pytest.mark.parametrize("times", [1, 20])
def test_words_invented_over_music_are_no_evidence(times):
    starts = np.arange(2 * times) * 15 * RATE
    heard = heard_from(["Thank", "you."] * times, starts, starts + RATE, ENGLISH)
    assert match(heard, [record(["Thank you.", A, B, C])]).passages == ()


@pytest.mark.parametrize("cer", [0, 0.25])
def test_short_recording_pairs_with_its_own_transcript(cer):
    assert locate([A, B, C], [A, B, C], cer) == {0: 0, 1: 1, 2: 2}


@pytest.mark.parametrize("copies", [3, 10, 20])
def test_a_text_that_is_printed_and_said_many_times_over(copies):
    written = sentences(60, 31)
    spoken = [text for n, text in enumerate(written) if n % 10 != 9] + sentences(6, 32)
    found = locate(written * copies, spoken * copies, 0.1)
    right = sum(written[n % 60] == spoken[at % 60] for n, at in found.items())
    assert right >= 0.8 * 54 * copies
    assert right >= 0.98 * len(found)


def test_one_speech_of_a_long_record():
    written = sentences(2000, 4)
    assert locate(written, written[800:804], 0.2) == {800 + n: n for n in range(4)}


@pytest.mark.parametrize("step", [1, -1])
def test_recording_that_runs_past_either_end_of_a_long_record(step):
    written = sentences(1000, 28)
    spoken = written[-18:] + sentences(18, 29)
    assert len(locate(written[::step], spoken[::step], 0.05)) == 18


def test_short_record_inside_a_long_recording():
    spoken = sentences(500, 5)
    assert locate(spoken[200:204], spoken, 0.2) == {n: 200 + n for n in range(4)}


@pytest.mark.parametrize(("cer", "share"), [(0, 1), (0.15, 0.98), (0.3, 0.95)])
def test_dense_disorder(cer, share):
    rng, pool = random.Random(6), sentences(600, 6, 2, 14)
    turns = [list(range(n, n + 3)) for n in range(0, 300, 3)] + [[n] for n in range(300, 600)]
    rng.shuffle(turns)
    said = [turn for turn in turns if rng.random() > 0.1]
    printed = [turn for turn in turns if rng.random() > 0.1]
    for _ in range(40):
        printed.insert(rng.randrange(len(printed)), printed.pop(rng.randrange(len(printed))))
    spoken, written = ([n for turn in side for n in turn] for side in (said, printed))
    truth = {at: spoken.index(n) for at, n in enumerate(written) if n in spoken}
    found = locate([pool[n] for n in written], [pool[n] for n in spoken], cer, per_speech=1)
    right = len(found.items() & truth.items())
    assert right >= share * len(truth)
    assert right >= 0.98 * len(found)


def test_unrecorded_speech_does_not_attract_unspoken_sentences():
    shared = sentences(100, 7)
    found = locate(shared + sentences(1500, 8), sentences(300, 9) + shared)
    assert found == {n: 300 + n for n in range(100)}


def test_stock_phrases_are_placed_by_their_neighbours():
    written = [text for other in sentences(60, 10) for text in (other, "Thank you.")]
    found = locate(written, written[60:] + written[:60], 0.1)
    assert all(found[n] == (n + 60) % 120 for n in range(119) if n != 59)


@pytest.mark.parametrize("phrase", ["Thank you, Madam President.", "I ask for a vote on this."])
@pytest.mark.parametrize("aside", [0, 20])
def test_a_phrase_alone_does_not_place_a_long_speech(phrase, aside):
    held, unheld, unrecorded = sentences(40, 40), sentences(7, 41), sentences(40, 42)
    written = [*held[:16], phrase, *unheld, *held[16:]]
    spoken = [*held[:16], *unrecorded[:aside], phrase, *unrecorded[20:], *held[16:]]
    assert sorted(locate(written, spoken, per_speech=8)) == [*range(16), *range(24, 48)]


def test_a_phrase_far_from_the_rest_of_its_speech_is_not_its_opening():
    speech, phrase = sentences(30, 43), "Thank you very much indeed."
    spoken = [*sentences(5, 44), phrase, *sentences(30, 45), *speech]
    assert locate([phrase, *speech], spoken, per_speech=31) == {n + 1: n + 36 for n in range(30)}


def test_a_phrase_opens_a_speech_that_the_recording_cuts_off():
    written = [*sentences(16, 46), "Thank you, Madam President.", *sentences(7, 47)]
    assert locate(written, written[:17], per_speech=8) == {n: n for n in range(17)}


def test_a_chairs_formula_with_another_name_is_not_taken_from_elsewhere():
    def call(name):
        return f"The floor goes to the honourable member {name}."

    speeches, names = sentences(12, 48, 15), sentences(13, 49, 2, 2)
    written = [text for pair in zip(map(call, names), speeches, strict=False) for text in pair]
    spoken = [*written[:8], call(names[12]), *written[9:16]]
    del written[8]
    found = locate(written, spoken, per_speech=1)
    assert 8 not in found.values() and len(found) == 15


def test_sentence_said_twice_stays_with_its_neighbours():
    written = sentences(20, 11)
    assert locate(written, [written[9], A, *written]) == {n: n + 2 for n in range(20)}


def test_unpunctuated_speech_is_one_densely_anchored_passage():
    words = " ".join(sentences(500, 12)).lower().replace(".", "").split()
    aside = sentences(1, 13, 150, 150)[0]
    heard, _ = say([" ".join(words[:2000]), aside, " ".join(words[2000:3000] + words[3100:])], 0.2)
    (passage,) = match(heard, [record([" ".join(words)])]).passages
    assert (passage.first, passage.last) == (0, len(words))
    assert len(passage.anchors) > len(words) / 2
    assert np.sort(np.diff(passage.anchors[:, 0]))[-2] < 25


def test_twelve_hours():
    written = sentences(8000, 14)
    found = locate(written, written[4000:] + written[:4000], 0.05)
    assert found == {n: (n + 4000) % 8000 for n in range(8000)}


@pytest.mark.parametrize(("size", "times"), [(1, 300), (20, 60), (100, 14)])
@pytest.mark.parametrize("cer", [0, 0.15])
def test_record_that_only_repeats_itself(size, times, cer):
    written = sentences(size, 26) * times
    found = locate(written, written, cer)
    assert all(n % size == at % size for n, at in found.items())
    assert len(found) >= (0.9 if cer else 1) * len(written)


def test_recording_that_repeats_its_record_uses_each_sentence_once():
    written = sentences(100, 27)
    found = locate(written, written * 12, 0.1)
    assert {n: at % 100 for n, at in found.items()} == {n: n for n in range(100)}


def test_unspaced_script():
    rng, characters = random.Random(15), [chr(0x4E00 + n) for n in range(800)]
    written = ["".join(rng.choices(characters, k=rng.randint(6, 20))) for _ in range(40)]
    found = locate(written, written[20:] + written[:19], 0.15, load_language("zh"))
    assert found == {n: (n + 20) % 40 for n in range(40) if n != 19}


def test_recording_draws_on_two_records():
    first, second = sentences(6, 16), sentences(6, 17)
    scripts = [record(first, "first"), record(second, "second")]
    heard, sources = say(second + first)
    found = match(heard, scripts)
    expected = {("first", n): n + 6 for n in range(6)} | {("second", n): n for n in range(6)}
    assert placed(found, scripts, sources) == expected
    for pairing in found.pairings:
        size = len(scripts[pairing.transcript == "second"].words)
        assert pairing.words == {"seeds": size, "neighbours": size, "leftovers": size}
        assert pairing.coverage == pytest.approx(size / len(heard.words), abs=0.06)


@pytest.mark.parametrize("preferred", "abcde")
def test_preference_breaks_a_tie_between_copies(preferred):
    texts = sentences(30, 18)
    found = match(say(texts, 0.1)[0], [record(texts, n) for n in "abcde"], preferred={preferred})
    assert [pairing.transcript for pairing in found.pairings] == [preferred]


@pytest.mark.parametrize(("voices", "expected"), [("xxxyy", 2), ("xxyyy", 3)])
def test_voice_breaks_a_tie_between_speeches(voices, expected):
    first, second = sentences(2, 19), sentences(2, 20)
    scripts = [record([*first, "Thank you.", "Thank you.", *second], per_speech=3)]
    heard, sources = say([*first, "Thank you.", *second])
    heard = replace(heard, speakers=tuple(voices[n] for n in sources))
    found = placed(match(heard, scripts), scripts, sources)
    assert [sentence for (_, sentence), at in found.items() if at == 2] == [expected]


def test_nothing_on_either_side():
    assert match(say([])[0], [record([A])]).passages == ()
    assert match(say([A])[0], []).passages == ()
    assert match(say([A])[0], [record(["..."])]).passages == ()


POOL = [*sentences(8, 21, 1, 12), *sentences(2, 22, 60, 90), "Yes.", "a" * 400 + ".", "No 7."]
TEXTS = st.lists(st.sampled_from(POOL), min_size=1, max_size=14)


@given(TEXTS, TEXTS, TEXTS, st.sampled_from([0, 0.1, 0.4]))
def test_passages_are_whole_ordered_and_never_shared(first, second, extra, cer):
    scripts = {"first": record(first, "first"), "second": record(second, "second", 2)}
    heard, _ = say(second[::-1] + extra + first, cer)
    found = match(heard, list(scripts.values()))
    used = []
    for passage in found.passages:
        own = scripts[passage.transcript]
        numbers = np.concatenate([[-1], own.words["sentence"], [-1]])
        assert numbers[passage.first] != numbers[passage.first + 1]
        assert numbers[passage.last] != numbers[passage.last + 1]
        inside = set(own.words["sentence"][passage.first : passage.last].tolist())
        assert len(set(own.sentences["speech"][list(inside)])) == 1
        assert passage.anchors.dtype == np.int32
        assert (np.diff(passage.anchors, axis=0) > 0).all()
        assert passage.first <= passage.anchors[0, 0] <= passage.anchors[-1, 0] < passage.last
        used += [(passage.transcript, sentence) for sentence in inside]
    assert len(used) == len(set(used))
    assert all(a.anchors[-1, 1] < b.anchors[0, 1] for a, b in pairwise(found.passages))
    assert {name for name, _ in used} == {pairing.transcript for pairing in found.pairings}
