"""Recognised words are checked against their audio, and against a possible pace."""

import json

import fakes
import numpy as np
import pytest
import soundfile

from onrecord.pipeline.inputs import survey


def retime(ctm, change):
    rows = [line.split() for line in ctm.read_text().splitlines()]
    ctm.write_text("".join(f"x 1 {change(float(r[2])):.2f} {r[3]} {r[4]}\n" for r in rows))


def silence(wav, start=0):
    samples, rate = soundfile.read(wav)
    samples[start * rate :] = np.random.default_rng(0).normal(0, 3e-4, len(samples) - start * rate)
    soundfile.write(wav, samples, rate)


@pytest.mark.parametrize(
    "spoil, cause",
    [
        (lambda stem: silence(stem.with_suffix(".wav")), "audio is silent"),
        (lambda stem: retime(stem.with_suffix(".ctm"), lambda _: 0), "faster than anybody"),
        (lambda stem: retime(stem.with_suffix(".ctm"), lambda t: t + 7), "moved by -7.0 s"),
        (
            lambda stem: retime(stem.with_suffix(".ctm"), lambda t: t * 0.8),
            "not those of its audio",
        ),
    ],
)
def test_words_that_cannot_be_those_of_their_audio_make_no_clip(built, spoil, cause):
    fakes.sitting(built[0], "new", fakes.speeches(7))
    spoil(built[0] / "new")
    corpus = fakes.build(*built)
    (failure,) = corpus.failures
    assert failure.source.endswith("new.ctm") and cause in failure.cause
    assert "new" not in corpus.recordings


def test_words_over_a_silent_stretch_are_left_out(tmp_path):
    given = fakes.inputs(tmp_path / "in", 1)
    silence(given / "sitting-1.wav", 60)
    corpus = fakes.build(given, tmp_path / "corpus")
    assert 50 < max(clip.end for clip in corpus.segments()) < 61
    assert "where its audio is silent" in corpus.summary


def test_audio_in_another_folder_is_taken_only_if_the_words_fit_it(tmp_path):
    fakes.sitting(tmp_path / "in" / "2023", "day", fakes.speeches(1), audio=False)
    fakes.sitting(tmp_path / "other", "day", fakes.speeches(2))
    fakes.sitting(tmp_path / "own", "day", fakes.speeches(1))
    corpus = fakes.build([tmp_path / "in", tmp_path / "own" / "day.wav"], tmp_path / "joined")
    assert list(corpus.recordings) == ["day"] and corpus.audio("day")

    fakes.build(tmp_path / "other", tmp_path / "corpus")
    corpus = fakes.build(tmp_path / "in", tmp_path / "corpus")
    assert "does not fit" in corpus.summary
    assert corpus.audio("day") and not corpus.audio("2023-day")
    assert len(list(corpus.segments())) == 36


def test_each_recogniser_has_its_own_calibration(built, done):
    given, output = built
    fakes.sitting(given, "new", fakes.speeches(7), audio=False)
    ctm = given / "new.ctm"
    ctm.write_text(ctm.read_text().upper())
    fakes.build(given, output)
    assert done["calibrate"] == 1
    (given / "recordings.csv").write_text("file,recogniser\nsitting-1,mine\n")
    fakes.build(given, output)
    assert done["calibrate"] == 2


def test_a_long_file_name_is_built(built):
    fakes.sitting(built[0], "n" * 240, turns := fakes.speeches(7), audio=False)
    (built[0] / f"{'t' * 240}.txt").write_text("".join(f"u{len(t)}\tOther words.\n" for t in turns))
    (built[0] / f"{'j' * 250}.json").write_text('{"views": 3}')
    corpus = fakes.build(*built)
    assert not corpus.failures and len(list(corpus.segments("n" * 240))) == 18


def test_a_huge_unrelated_json_file_is_ignored_without_being_parsed(tmp_path, monkeypatch):
    (tmp_path / "dump.json").write_text(json.dumps({"rows": [[]] * 2_000_000}))
    real = json.loads
    monkeypatch.setattr(
        json, "loads", lambda text, **o: real(text, **o) if len(text) < 1e6 else 1 / 0
    )
    assert survey(tmp_path).ignored == [tmp_path / "dump.json"]
