from itertools import pairwise
from pathlib import Path

import numpy as np
import soundfile
from hypothesis import given
from hypothesis import strategies as st

from onrecord.data.sound import RATE, Audio, Sound
from onrecord.listen.emissions import greedy_decode, top_labels
from onrecord.listen.windows import VoicedAudio
from onrecord.text import load_language

HOP = 320


def voiced_of(levels):
    return VoicedAudio(Path(), HOP, np.arange(len(levels)) * HOP, np.array(levels, np.int8), 60.0)


@given(st.integers(0, 3000), st.sampled_from([0, 10]), st.integers(0, 9))
def test_windows_keep_every_frame_once_with_context_at_the_seams(frames, margin, seed):
    voiced = voiced_of(np.random.default_rng(seed).integers(-60, 0, frames))
    windows = voiced.windows(400, slack=50, margin=margin)
    assert [n for w in windows for n in range(w.first, w.last)] == list(range(frames))
    assert all(w.start <= w.first and w.last <= w.start + 400 for w in windows)
    for before, after in pairwise(windows):
        assert before.start + 400 - before.last >= margin <= after.first - after.start


def test_a_seam_falls_in_a_pause():
    levels = np.full(600, -20)
    levels[360:370] = -70
    assert 360 <= voiced_of(levels).windows(400, slack=50)[0].last < 370


def test_silence_is_spliced_out_and_positions_stay_true(tmp_path):
    samples = (np.arange(4 * RATE) % 30_000).astype(np.int16)
    soundfile.write(tmp_path / "a.flac", samples, RATE)
    speech = np.array([[0, RATE], [3 * RATE, 4 * RATE]])
    sound = Sound(len(samples), speech, np.full(400, -20, np.int8))
    voiced = VoicedAudio.of(Audio(tmp_path / "a.flac", sound, "a"), HOP, None)
    assert voiced.positions[49:51].tolist() == [RATE - HOP, 3 * RATE]
    expected = np.concatenate([samples[RATE - HOP : RATE], samples[3 * RATE : 3 * RATE + HOP]])
    assert np.array_equal(voiced.read(49, 51) * 32768, expected)


def test_best_labels_spell_words_which_a_splice_ends():
    alphabet = ("", " ", "a", "l")
    best = [2, 3, 3, 0, 3, 1, 2, 0, 3, 2]
    starts = np.array([*range(9), 500]) * HOP
    heard = greedy_decode(top_labels(alphabet, [np.eye(4)[best]], starts, HOP), load_language("en"))
    assert heard.words == ("all", "al", "a")
    assert (heard.starts // HOP).tolist() == [0, 6, 500]
    assert (heard.ends // HOP).tolist() == [5, 9, 501]
