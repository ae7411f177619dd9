from dataclasses import replace

import numpy as np
import pytest
from align.planting import ALPHABET, HOP, align, hear, sentence, sentences, texts
from hypothesis import given, settings
from hypothesis import strategies as st

from onrecord.align import viterbi
from onrecord.data.alignment import Verdict
from onrecord.data.recognition import Recognition
from onrecord.data.sound import RATE

A, B, C = (sentences(4, seed) for seed in (1, 2, 3))


def spans_of(rows):
    return [(row["start"], row["end"]) for row in rows if row["start"] >= 0]


@pytest.mark.parametrize("frames", [True, False])
def test_planted_times_come_back(frames):
    hearing, spans = hear(A)
    found = align(hearing if frames else Recognition(hearing.heard), A)
    assert spans_of(found.words) == spans
    assert texts(found, A) == A.replace(".", "").split()
    assert not len(found.extras)


def test_a_letter_lies_around_its_spike():
    found = align(hear(A)[0], A)
    assert "".join(found.letters["letter"]) == "".join(found.spoken)
    word = found.words[found.letters["word"]]
    rank = np.arange(len(word)) - np.searchsorted(found.letters["word"], found.letters["word"])
    spikes = word["start"] + 3 * HOP * rank + HOP // 2
    assert ((found.letters["start"] < spikes) & (spikes < found.letters["end"])).all()


def test_text_that_nobody_said_does_not_move_its_neighbours():
    hearing, spans = hear(f"{A} {C}")
    record = f"{A} {B} {C}"
    found = align(hearing, record)
    assert spans_of(found.words) == spans
    assert texts(found, record) == f"{A} {C}".replace(".", "").split()


def test_speech_that_the_record_lacks_is_extra_whatever_the_order():
    hearing, spans = hear(f"{A} {B} {C}")
    found = align(hearing, "Present: Alder, Birch, Cedar.", C, A)
    assert spans_of(found.words) == spans[:40] + spans[80:]
    assert spans_of(found.extras) == spans[40:80]
    assert found.extras["score"].max() < 0.01


def test_a_moment_of_audio_with_a_long_sentence_places_nothing_that_was_not_said():
    record = sentences(20).replace(".", "").lower() + "."
    hearing, spans = hear(" ".join(record.split()[:90]))
    found = align(hearing, record)
    assert spans_of(found.words) == spans
    assert (found.words["verdict"][90:] == Verdict.UNSPOKEN).all()


def test_doubled_letters_with_no_frame_to_spare():
    record = f"{A} The committee will allow a small ferry. {C}"
    found = align(hear(record, blanks=0)[0], record)
    assert "committee" in texts(found, record)
    assert len(found.words) == 87 and len(spans_of(found.words)) > 70
    assert (found.words["verdict"][found.words["start"] < 0] == Verdict.UNSPOKEN).all()


@pytest.mark.parametrize("gap", ["<40>", "[1200]"])
def test_applause_or_a_recess_inside_a_sentence_belongs_to_no_word(gap):
    words = A.split()
    hearing, spans = hear(" ".join([*words[:15], gap, *words[15:]]))
    assert spans_of(align(hearing, A).words) == spans


def test_times_are_as_exact_after_ten_hours():
    hearing, spans = hear(f"{A} [35940] {C}")
    assert spans[-1][0] > 35_940 * RATE
    assert spans_of(align(hearing, A, C).words) == spans


def test_an_unpunctuated_speech_is_searched_in_blocks_with_no_trace_of_them(monkeypatch):
    monkeypatch.setattr(viterbi, "BLOCK", 60)
    record = sentences(50).replace(".", "").lower()
    hearing, spans = hear(record, slips=0.05)
    assert spans_of(align(hearing, record).words) == spans


@pytest.mark.parametrize(
    ("written", "said"),
    [
        ("1912", "nineteen twelve"),
        ("1912", "one thousand nine hundred and twelve"),
        ("12%", "twelve percent"),
        ("café", "cafe"),
    ],
)
def test_the_audio_chooses_the_reading_and_the_times_cover_it(written, said):
    record = f"{A} It was {written} indeed. {C}"
    hearing, spans = hear(f"{A} It was {said} indeed. {C}")
    found = align(hearing, record)
    word = found.words[42]
    assert found.spoken[42] == (written if written.isalpha() else said)
    assert (word["start"], word["end"]) == (spans[42][0], spans[41 + len(said.split())][1])
    assert word["score"] > 0.9


def test_a_label_of_two_letters_spells_them_both():
    record = f"{A} The harbour qx is open. {C}"
    hearing, _ = hear(record.replace("qx", "ø"), alphabet=(*ALPHABET, "ø"))
    frames = replace(hearing.frames, alphabet=(*ALPHABET, "qx"))
    assert align(Recognition(hearing.heard, frames), record).words["score"][42] > 0.9


def test_a_false_start_stays_outside_its_sentence():
    second = sentence(7)
    hearing, spans = hear(f"{A} {' '.join(second.split()[:2])} {second}")
    found = align(Recognition(hearing.heard), f"{A} {second}")
    assert spans_of(found.extras) == spans[40:42]


@settings(max_examples=25)
@given(
    st.lists(st.tuples(st.integers(0, 59), st.sampled_from(["", "a", "so so", "[3]", "<1>"]))),
    st.sampled_from([0, 1, 3]),
    st.sampled_from([0.0, 0.2]),
    st.booleans(),
)
def test_timed_things_lie_in_order_and_never_overlap(changes, blanks, slips, frames):
    record = sentences(6)
    said = record.split()
    for at, instead in changes[:12]:
        said[at] = instead
    hearing, _ = hear(" ".join(said), blanks=blanks, slips=slips)
    found = align(hearing if frames else Recognition(hearing.heard), record)
    assert spans_of(found.words) == sorted(spans_of(found.words))
    edges = np.ravel(sorted(spans_of(found.words) + spans_of(found.extras)))
    assert (np.diff(edges) >= 0).all() and (edges[1::2] > edges[::2]).all()
    assert all(0 <= edge <= hearing.frames.starts[-1] + HOP for edge in edges)
    for index, word in enumerate(found.words):
        own = spans_of(found.letters[found.letters["word"] == index])
        starts, ends = [start for start, _ in own], [end for _, end in own]
        assert [word["start"], *ends] == [*starts, word["end"]]
        assert all(start < end for start, end in own)
    timed = found.words["sentence"][found.words["start"] >= 0]
    assert set(timed) == set(range(len(found.sentences)))
    assert ((found.words["score"] >= 0) & (found.words["score"] <= 1)).all()
