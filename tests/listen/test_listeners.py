"""Real models on the demo sitting, as it is and with things done to it."""

from dataclasses import replace

import numpy as np
import pytest
import soundfile
from rapidfuzz.distance import Levenshtein

import onrecord
from onrecord.audio.decode import decode
from onrecord.data.sound import RATE
from onrecord.jobs import SAMPLE
from onrecord.listen.whisper import transcribe

pytestmark = pytest.mark.model

RECORD = (SAMPLE / "record.txt").read_text("utf-8")
EDITED = "The boards are in a poor state.", "I believe we can afford it"
TINY = "openai/whisper-tiny"


@pytest.fixture(scope="module")
def samples(tmp_path_factory):
    flac = tmp_path_factory.mktemp("sample") / "sitting.flac"
    decode(SAMPLE / "sitting.opus", flac)
    return soundfile.read(flac, dtype="float32")[0]


def build(folder, samples, record=RECORD, **options):
    (folder / "in").mkdir()
    soundfile.write(folder / "in" / "sitting.wav", samples, RATE, "FLOAT")
    (folder / "in" / "record.txt").write_text(record, "utf-8")
    options = {"language": "en", "workers": 0, "quiet": True} | options
    return onrecord.build([folder / "in"], folder / "corpus", **options)


def kept(corpus):
    return {segment.text: segment for segment in corpus.segments()}


@pytest.fixture(scope="module")
def usual(samples, tmp_path_factory):
    return build(tmp_path_factory.mktemp("usual"), samples)


def test_the_default_keeps_what_was_said_and_rejects_the_edits(usual):
    clips = kept(usual)
    assert len(clips) >= 19
    assert not any(text.startswith(EDITED) or "cheese" in text for text in clips)
    assert "nineteen twelve" in next(c.spoken for c in clips.values() if "1912" in c.text)
    assert any("geese" in s.asr and not s.text for s in usual.segments(all=True))


def test_the_same_sitting_30_db_quieter_gives_the_same_clips(samples, usual, tmp_path):
    quiet, loud = kept(build(tmp_path, samples / 31.6)), kept(usual)
    assert len(quiet.keys() - loud.keys()) <= 1 and len(loud.keys() - quiet.keys()) <= 1
    for text in quiet.keys() & loud.keys():
        assert quiet[text].words[0].start == pytest.approx(loud[text].words[0].start, abs=0.1)


def test_a_sentence_printed_in_translation_is_rejected_and_its_neighbours_survive(
    samples, tmp_path
):
    said = "They would like the reading room to stay open on Saturday evenings."
    translated = "De vill att läsesalen ska hålla öppet på lördagskvällar."
    assert said in RECORD
    clips = kept(build(tmp_path, samples, RECORD.replace(said, translated), second_look="none"))
    assert translated not in clips
    assert "More than 300 people have signed a letter about this." in clips
    assert "The only new expense would be light and heat." in clips


def test_whisper_listens_where_there_is_too_little_to_teach_from(
    samples, usual, tmp_path, monkeypatch
):
    monkeypatch.setattr("onrecord.listen.whisper.WHISPER", TINY)
    corpus = build(tmp_path, samples, model="taught", word_scores="whisper", second_look=TINY)
    assert corpus.listener == TINY
    heard, expected = (" ".join(c.alignment("sitting").heard.folded) for c in (corpus, usual))
    assert Levenshtein.normalized_distance(heard, expected) < 0.15
    clips, exact = kept(corpus), kept(usual)
    assert not any(text.startswith(EDITED) for text in clips)
    both = clips.keys() & exact.keys()
    pairs = [p for text in both for p in zip(clips[text].words, exact[text].words, strict=False)]
    assert len(both) >= 15
    assert np.median([abs(ours.start - theirs.start) for ours, theirs in pairs]) < 0.03
    assert np.median([ours.score for ours, _ in pairs]) > 0.8


@pytest.mark.parametrize("looped", [False, True])
def test_a_window_in_which_whisper_loses_its_way_is_heard_again(
    samples, usual, tmp_path, monkeypatch, looped
):
    def derailing(*arguments, real=transcribe._decode_windows):
        for window, decoded in real(*arguments):
            if window.last - window.first > 1100:
                few = {"tokens": decoded.tokens[:9], "attention": decoded.attention[:10]}
                decoded = replace(decoded, looped=looped, **few)
            yield window, decoded

    monkeypatch.setattr(transcribe, "_decode_windows", derailing)
    corpus = build(tmp_path, samples, model=TINY, second_look="none", speakers=False)
    heard, expected = (" ".join(c.alignment("sitting").heard.folded) for c in (corpus, usual))
    assert Levenshtein.normalized_distance(heard, expected) < 0.15


def test_music_gives_no_clip_to_a_record_that_starts_with_thanks(tmp_path):
    time = np.arange(RATE // 2) / RATE
    notes = 220 * 2 ** (np.random.default_rng(0).integers(0, 12, 1200) / 12)
    tones = [sum(np.sin(2 * np.pi * k * note * time) / k for k in (1, 2, 3)) for note in notes]
    music = 0.2 * np.concatenate([tone * np.exp(-3 * time) for tone in tones])
    corpus = build(tmp_path, music, f"The Chair: Thank you.\n\n{RECORD}", model=TINY)
    assert not kept(corpus)
    assert [failure.cause for failure in corpus.failures] == ["no transcript fits this recording"]


def test_a_loop_in_whispers_text_is_cut_and_plain_repetition_is_not():
    looping = [9, 8, *[1, 2, 3] * 9]
    assert transcribe._cut_loop(looping) and looping == [9, 8, 1, 2, 3]
    assert not transcribe._cut_loop([9, 8, *[1, 2, 3] * 3])
