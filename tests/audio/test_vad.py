from importlib.resources import files

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.signal import lfilter

from onrecord.audio.decode import original_samples
from onrecord.audio.vad import Vad, gate
from onrecord.data.sound import RATE, Sound


@pytest.fixture(scope="module")
def talk():
    """Synthetic speech at -23 dB RMS."""
    samples = np.concatenate(
        list(original_samples(files("onrecord") / "sample/sitting.opus", RATE))
    )
    return samples * 10 ** (-23 / 20) / samples.std()


def measure(*blocks):
    vad = Vad()
    for block in blocks:
        vad.add(block.astype(np.float32))
    return Sound(vad.length, *vad.finish())


def mask(stretches, length):
    covered = np.zeros(length, bool)
    for start, end in stretches:
        covered[start:end] = True
    return covered


def noise(seconds):
    return np.random.default_rng(0).normal(size=seconds * RATE)


def applause(seconds):
    claps = np.random.default_rng(1).random(seconds * RATE) < 40 / RATE
    return noise(seconds) * lfilter([1], [1, -0.995], claps)


def music(seconds):
    t = np.arange(RATE // 2) / RATE
    pitches = 220 * 2 ** (np.random.default_rng(2).choice([0, 2, 4, 5, 7, 9], 2 * seconds) / 12)
    partials = [(step * k, 1 / k) for step in (1, 1.25, 1.5) for k in range(1, 6)]
    chords = [sum(a * np.sin(2 * np.pi * f * k * t) for k, a in partials) for f in pitches]
    return (np.array(chords) * np.exp(-3 * t) * np.minimum(t * 100, 1)).ravel()


def hum(seconds):
    return np.sign(np.sin(2 * np.pi * 50 * np.arange(seconds * RATE) / RATE))


@pytest.mark.parametrize("make", [noise, applause, music, hum])
def test_other_sounds_are_not_speech(talk, make):
    other = make(40)
    sound = measure(talk[: 10 * RATE], other * 0.07 / other.std(), talk[: 10 * RATE])
    covered = mask(sound.speech, sound.length)
    assert covered[11 * RATE : 49 * RATE].mean() < 0.03
    assert covered[: 10 * RATE].mean() > 0.8 < covered[50 * RATE :].mean()


@pytest.mark.parametrize("length", [1, 160, 20 * RATE])
def test_silence_has_no_speech(length):
    sound = measure(np.zeros(length))
    assert gate(sound, None).shape == gate(sound, -45).shape == (0, 2)
    assert set(sound.levels) == {-120}


def test_no_syllable_is_lost_in_noise_and_echo(talk):
    clean = talk[: 40 * RATE]
    room = noise(1)[:6000] * np.exp(-np.arange(6000) / 1200) * 0.04
    echo = np.fft.irfft(np.fft.rfft(clean) * np.fft.rfft(room, len(clean)))
    sound = measure(clean + echo + 0.04 * noise(40))
    syllables = np.repeat(measure(clean).levels > -35, 160)
    assert mask(gate(sound, None), sound.length)[syllables].all()


def test_gain_changes_only_the_levels(talk):
    loud, quiet = measure(talk), measure(talk * 10 ** (-30 / 20))
    assert np.array_equal(gate(loud, None), gate(quiet, None))
    assert np.median(loud.levels - quiet.levels) == 30
    assert np.array_equal(gate(loud, -45), loud.speech)
    assert len(gate(quiet, -45)) == 0


@pytest.mark.parametrize(
    ("decibels", "seconds", "stays"), [(-18, 15, True), (-35, 15, False), (-35, 90, True)]
)
def test_background_talk_goes_and_a_quiet_speaker_stays(talk, decibels, seconds, stays):
    pause = np.zeros(3 * RATE)
    faint = np.resize(talk, seconds * RATE) * 10 ** (decibels / 20)
    sound = measure(talk[: 30 * RATE], pause, faint, pause, talk[: 30 * RATE])
    middle = slice(33 * RATE, (33 + seconds) * RATE)
    assert mask(sound.speech, sound.length)[middle].mean() > 0.8
    kept = mask(gate(sound, None), sound.length)
    assert kept[middle].mean() > 0.8 if stays else not kept[middle].any()
    assert kept[: 30 * RATE].mean() > 0.8


@settings(max_examples=15)
@given(st.integers(1, 25 * RATE), st.lists(st.integers(0, 25 * RATE), max_size=4))
def test_stretches_are_orderly_however_the_stream_is_divided(talk, length, cuts):
    whole, divided = measure(talk[:length]), measure(*np.split(talk[:length], sorted(cuts)))
    assert np.array_equal(whole.speech, divided.speech)
    assert np.array_equal(whole.levels, divided.levels)
    assert (np.diff([-1, *whole.speech.ravel(), length + 1]) > 0).all()
    assert len(gate(whole, None)) <= len(whole.speech)
