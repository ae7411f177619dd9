from dataclasses import replace

import numpy as np
import pytest
import soundfile
from align.planting import ENGLISH, hear, sentences
from hypothesis import given, settings
from hypothesis import strategies as st

from onrecord.align.chain import chain
from onrecord.align.forced import emissions_of, forced_align
from onrecord.align.hesitations import find_hesitations
from onrecord.align.timing import timed
from onrecord.data.recognition import Recognition
from onrecord.data.sound import RATE, Audio, Sound
from onrecord.data.transcript import Speech, Transcript
from onrecord.match import match
from onrecord.text import script

RECORD = sentences(8)
WORDS = RECORD.split()


def forced(recognition):
    scripts = [script(Transcript("record", (Speech("1", None, RECORD),)), ENGLISH)]
    line = chain(match(recognition.heard, scripts), recognition.heard, scripts)
    emissions = recognition.frames or emissions_of(recognition.heard)
    return emissions, line, forced_align(emissions, line, ENGLISH)


def aligned(recognition, audio=None, hesitations=None):
    return timed(recognition, *forced(recognition), ENGLISH, audio, hesitations)


def vowel(length, pitch, first, second):
    """Harmonics under two formants. Each of the three glides between its two values."""
    pitch, first, second = (np.linspace(*each, length) for each in (pitch, first, second))
    order = np.arange(1, 25)[:, None]
    gains = sum(1 / (1 + ((order * pitch - formant) / 90) ** 2) for formant in (first, second))
    return 0.1 * np.sum(gains * np.sin(order * np.cumsum(2 * np.pi * pitch / RATE)), axis=0)


def voiced(folder, spans, at, sound):
    """Speech of gliding syllables in these spans, and another sound at one place."""
    random = np.random.default_rng(0)
    samples = random.normal(0, 0.001, spans[-1][1] + RATE)
    for start, end in spans:
        count = max((end - start) // 2400, 1)
        for begin in np.linspace(start, end, count, endpoint=False).astype(int):
            length = (end - start) // count
            glides = random.uniform([[110], [300], [900]], [[160], [800], [2300]], (3, 2))
            samples[begin : begin + length] += np.hanning(length) ** 0.7 * vowel(length, *glides)
    samples[at : at + len(sound)] += sound
    soundfile.write(folder / "speech.flac", samples, RATE)
    levels = np.zeros(0, np.int8)
    return Audio(folder / "speech.flac", Sound(len(samples), np.zeros((0, 2), int), levels), "")


UH = 0.7 * vowel(round(0.35 * RATE), (105, 103), (550, 550), (1550, 1550))


@pytest.mark.parametrize("listener", ["skips it", "spells it", "swallows it"])
def test_a_steady_vowel_between_words_is_a_hesitation(tmp_path, listener):
    gap = "<0.4> a <0.3>" if listener == "spells it" else "<0.8>"
    recognition, spans = hear(" ".join([*WORDS[:35], gap, *WORDS[35:]]))
    if listener == "spells it":
        del spans[35]
    at = spans[34][1] + round(0.35 * RATE)
    if listener == "swallows it":
        starts = recognition.heard.starts.copy()
        starts[35] = spans[34][1]
        recognition = Recognition(replace(recognition.heard, starts=starts))
    found = aligned(recognition, voiced(tmp_path, spans, at, UH))
    ((start, end, score, hesitation),) = found.extras.tolist()
    assert (score, hesitation) == (1, True)
    assert (start, end) == pytest.approx((at, at + len(UH)), abs=0.08 * RATE)
    assert found.words["end"][34] <= start and end <= found.words["start"][35]


@pytest.mark.parametrize("sound", [0 * UH, np.random.default_rng(1).normal(0, 0.05, len(UH))])
def test_silence_and_noise_are_none(tmp_path, sound):
    recognition, spans = hear(" ".join([*WORDS[:35], "<0.8>", *WORDS[35:]]))
    audio = voiced(tmp_path, spans, spans[34][1] + round(0.35 * RATE), sound)
    assert not len(aligned(recognition, audio).extras)


def test_digital_silence_has_none(tmp_path):
    recognition, spans = hear(RECORD)
    audio = voiced(tmp_path, spans, 0, UH)
    soundfile.write(audio.flac, np.zeros(audio.sound.length), RATE)
    assert not len(aligned(recognition, audio).extras)


@pytest.mark.parametrize("frames", [True, False])
def test_a_listed_filler_is_one_without_any_audio(frames):
    recognition, spans = hear(" ".join([*WORDS[:35], "um", *WORDS[35:55], "so", *WORDS[55:]]))
    recognition = recognition if frames else Recognition(recognition.heard)
    emissions, _, path = forced(recognition)
    found = find_hesitations(recognition, emissions, path, ENGLISH, None)
    assert found.tolist() == [list(spans[35])]
    assert aligned(recognition).extras["hesitation"].tolist() == [True, False]


@settings(max_examples=25)
@given(st.lists(st.integers(0, 1500), unique=True, max_size=40))
def test_wherever_they_lie_no_written_word_is_lost_or_overlapped(places):
    recognition, _ = hear(RECORD.replace(".", " so."))
    hesitations = 320 * np.sort(places[: len(places) // 2 * 2]).astype(int).reshape(-1, 2)
    found = aligned(recognition, None, hesitations)
    assert (found.words["start"] >= 0).all() and (np.diff(found.words["start"]) > 0).all()
    edges = np.ravel(
        sorted(found.words[["start", "end"]].tolist() + found.extras[["start", "end"]].tolist())
    )
    assert (np.diff(edges) >= 0).all() and (edges[1::2] > edges[::2]).all()
