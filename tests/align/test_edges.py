import tracemalloc
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pytest
import soundfile
from hypothesis import given
from hypothesis import strategies as st

from onrecord.align import boundaries as edges
from onrecord.data.sound import RATE, Sound

MS = RATE // 1000
LETTER = np.dtype([("word", "i4"), ("letter", "u4")])


@dataclass
class Babble:
    """A made-up language, whose letters are coloured noise, with the true time of each word."""

    flac: Path
    sound: Sound
    letters: np.ndarray
    truth: np.ndarray  # (words, 2)
    middles: np.ndarray  # (words, 2) of the first and the last letter

    def spikes(self, lag=0):
        return self.middles + np.array([-10, 10]) * MS + lag * MS

    def refined(self, spans, **options):
        found = edges.refine(self.flac, self.sound, self.letters, *spans.T, **options)
        return np.column_stack(found)

    def error(self, spans):
        return abs(spans - self.truth).mean() / MS


def babble(flac, words=200, gain=1.0, noise=0.002, recess=0):
    random = np.random.default_rng(0)
    colours = np.exp(random.normal(size=(12, 8)))
    parts, letters, truth, middles, now = [np.zeros(RATE)], [], [], [], RATE
    for word in range(words):
        bounds = [now]
        for letter in random.integers(12, size=random.integers(2, 6)):
            length = random.integers(40, 110) * MS
            spectrum = np.fft.rfft(random.normal(size=length))
            spectrum *= np.interp(np.linspace(0, 7, len(spectrum)), range(8), colours[letter])
            parts.append(0.03 * np.fft.irfft(spectrum, length))
            letters.append((word, ord("а") + letter))
            bounds.append(bounds[-1] + length)
        truth.append((bounds[0], bounds[-1]))
        middles.append((sum(bounds[:2]) // 2, sum(bounds[-2:]) // 2))
        pause = random.integers(200, 600) * MS * (word % 6 == 5) + recess * RATE * (word == 100)
        parts.append(np.zeros(pause))
        now = bounds[-1] + pause
    samples = np.concatenate([*parts, np.zeros(RATE)])
    soundfile.write(flac, gain * (samples + random.normal(0, noise, len(samples))), RATE)
    sound = Sound(len(samples), np.zeros((0, 2), int), np.zeros(0, np.int8))
    return Babble(flac, sound, np.array(letters, LETTER), np.array(truth), np.array(middles))


@pytest.fixture(scope="module")
def speech(tmp_path_factory):
    return babble(tmp_path_factory.mktemp("edges") / "speech.flac")


@pytest.mark.parametrize("lag", [-60, 0, 100])
def test_edges_are_found_whatever_the_listeners_lag(speech, lag):
    assert speech.error(speech.spikes(lag)) > 25
    assert speech.error(speech.refined(speech.spikes(lag))) < 8


def test_words_touch_unless_a_pause_parts_them(speech):
    found = speech.refined(speech.spikes(30))
    touching = [spans[1:, 0] == spans[:-1, 1] for spans in (found, speech.truth)]
    assert np.mean(touching[0] == touching[1]) > 0.98


def test_rough_spans_that_hold_their_pauses_are_put_right(speech):
    joints = np.append(speech.truth[0, 0], speech.truth[:, 1]) - 80 * MS
    joints = np.sort(joints + np.random.default_rng(1).integers(-70, 70, len(joints)) * MS)
    rough = np.column_stack([joints[:-1], joints[1:]])
    assert speech.error(rough) > 100
    assert speech.error(speech.refined(rough, spiky=False)) < 10


@pytest.mark.parametrize("conditions", [{"gain": 0.03}, {"noise": 0}, {"noise": 0.02}])
def test_level_digital_silence_and_noise_do_no_harm(tmp_path, conditions):
    speech = babble(tmp_path / "speech.flac", **conditions)
    assert speech.error(speech.refined(speech.spikes(40))) < 12


def test_seams_between_blocks_leave_no_trace(speech, monkeypatch):
    monkeypatch.setattr(edges, "BLOCK", 70)
    assert speech.error(speech.refined(speech.spikes(40))) < 8


@pytest.mark.parametrize("spiky", [True, False])
def test_a_recess_belongs_to_no_word_and_costs_no_memory(tmp_path, speech, spiky):
    def peak(speech):
        tracemalloc.start()
        found = speech.refined(speech.spikes(), spiky=spiky)
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        assert abs(found - speech.truth)[100:102].max() < 60 * MS
        return peak

    speech.refined(speech.spikes(), spiky=spiky)  # compiling takes memory too
    usual = peak(speech)
    assert peak(babble(tmp_path / "long.flac", recess=600, noise=0)) < 1.2 * usual


@given(
    st.lists(st.tuples(st.sampled_from([0, 1, 900, 40_000]), st.sampled_from([1, 320, 9000]))),
    st.integers(0, 30),
    st.booleans(),
    st.booleans(),
)
def test_any_spans_come_back_in_order_and_inside(speech, steps, spelling, spiky, silent):
    spans = np.cumsum(steps, dtype=np.int64).reshape(-1, 2) + silent * speech.sound.length
    length = int(spans.max(initial=0))
    letters = np.zeros(len(spans) // 2 * spelling, LETTER)
    letters["word"] = np.arange(len(letters)) // max(spelling, 1) * 2  # every other word has none
    letters["letter"] = 97 + np.arange(len(letters)) % 7
    sound = Sound(length, speech.sound.speech, speech.sound.levels)
    starts, ends = edges.refine(speech.flac, sound, letters, *spans.T, spiky=spiky)
    assert len(starts) == len(ends) == len(spans)
    assert (starts >= 0).all() and (starts < ends).all() and (ends <= length).all()
    assert (ends[:-1] <= starts[1:]).all()
