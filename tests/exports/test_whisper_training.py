"""Windows for fine-tuning Whisper: they hold no speech that their label lacks."""

import io
import random
import re
import runpy
from dataclasses import replace
from pathlib import Path

import fakes
import numpy as np
import pyarrow.parquet as pq
import pytest
import soundfile

from onrecord import Corpus
from onrecord.exports import whisper_training
from onrecord.store.folder import SOUNDS

EXAMPLE = Path(__file__).parents[2] / "examples/finetune_whisper.py"


def windows(corpus, path, **options):
    return pq.read_table(corpus.export("whisper-training", path, **options) / "data").to_pylist()


@pytest.mark.parametrize("options", [{}, {"where": "speaker!=Bo Diaz"}, {"unit": "turn"}])
def test_a_window_says_all_that_is_heard_in_it(corpus, tmp_path, options):
    rows = [row for row in windows(corpus, tmp_path / "out", **options) if row["text"]]
    clips = {clip.id: clip for clip in corpus.segments(**options)}
    assert [each["id"] for row in rows for each in row["clips"]] == list(clips)
    for row in rows:
        heard = corpus.alignment(row["recording"]).heard
        inside = (heard.ends / 16_000 > row["start"]) & (heard.starts / 16_000 < row["end"])
        own = " ".join(clips[each["id"]].asr for each in row["clips"])
        assert np.array(heard.words)[inside].tolist() == own.split()
        length = soundfile.info(io.BytesIO(row["audio"]["bytes"])).duration
        times = [float(time) for time in re.findall(r"<\|([\d.]+)\|>", row["timestamped"])]
        assert times == sorted(times) and times[-1] <= length == pytest.approx(row["duration"])
        assert length <= 30 and all(round(time * 100) % 2 == 0 for time in times)
        assert re.sub(r"<\|[\d.]+\|>", "", row["timestamped"]) == f" {row['text']}"
    assert any(len({each["speaker"] for each in row["clips"]}) > 1 for row in rows)
    assert rows[0]["previous"] == "" and rows[1]["previous"] == rows[0]["text"]


def test_a_voice_that_nothing_recognised_ends_a_window(tmp_path):
    corpus = fakes.corpus(tmp_path, {"monday": fakes.speeches(1, count=2, sentences=2)})
    (whole,) = [row for row in windows(corpus, tmp_path / "a") if row["text"]]
    one, other = list(corpus.segments())[1:3]
    sound = corpus.sound("monday")
    levels = sound.levels.copy()
    levels[round(one.end * 100) : round(other.start * 100)] = levels.max()
    noisy = replace(sound, levels=levels, speech=np.array([[0, sound.length]]))
    corpus.store.save(SOUNDS, corpus.audio("monday").stem, noisy)
    parts = [row["text"] for row in windows(Corpus(corpus.path), tmp_path / "b")]
    assert len(parts) == 2 and " ".join(parts) == whole["text"]


@pytest.fixture
def paused(tmp_path, monkeypatch):
    monkeypatch.setattr(whisper_training, "SILENT_SHARE", 0.5)
    turns = fakes.speeches(1)
    return fakes.corpus(tmp_path, {"monday": [*turns[:3], *[{"said": ""}] * 15, *turns[3:]]})


def test_some_windows_are_silent(paused, tmp_path):
    (row,) = [row for row in windows(paused, tmp_path / "out") if not row["text"]]
    samples, _ = soundfile.read(io.BytesIO(row["audio"]["bytes"]))
    assert row["duration"] > 3 and np.abs(samples).max() < 0.01 and not row["timestamped"]


def test_no_window_crosses_a_split(tmp_path, turns, load_dataset):
    corpus = fakes.corpus(tmp_path, {"monday": turns(1)})
    data = load_dataset(corpus.export("whisper-training", tmp_path / "out", test="Ann Lee"))
    tested = {each["speaker"] for clips in data["test"]["clips"] for each in clips}
    trained = {each["speaker"] for clips in data["train"]["clips"] for each in clips}
    assert tested == {"Ann Lee"} and trained == {"Bo Diaz", "The Chair"}
    assert not set(data["train"]["previous"]) & set(data["test"]["text"]) - {""}


@pytest.mark.model
def test_whisper_reads_the_windows_and_learns_from_them(paused, tmp_path):
    example = runpy.run_path(str(EXAMPLE))
    model, processor = example["load"]("openai/whisper-tiny")
    tokenizer, out = processor.tokenizer, paused.export("whisper-training", tmp_path / "out")
    rows = list(example["packed"](example["windows"](out, random.Random(0)), tokenizer))
    zero = tokenizer.convert_tokens_to_ids("<|0.00|>")
    for row in rows:
        ids, given = example["tokens"](row, tokenizer, timestamps=True, prompt=True)
        times = [float(time) for time in re.findall(r"<\|([\d.]+)\|>", row["timestamped"])]
        assert [(id - zero) * 0.02 for id in ids if id >= zero] == pytest.approx(times)
        assert tokenizer.decode(ids[given:], skip_special_tokens=True).strip() == row["text"]
        assert len(ids) <= 448 and (row["text"] or len(ids) == 3)
    hebrew = "אני מתכבד לפתוח את ישיבת הוועדה"
    for text in hebrew, "Arvoisa puhemies! Hyvät edustajat.", "გმადლობთ, ბატონო თავმჯდომარე":
        assert len(tokenizer.tokenize(text)) <= whisper_training.most_tokens(text)

    one = [next(row for row in rows if row["text"])]
    before = model.model.encoder.conv1.weight.clone()
    (loss,) = example["train"](model, processor, lambda _: one, steps=1, batch=1, rate=1e-4)
    assert 0 < loss < 20 and not model.model.encoder.conv1.weight.equal(before)
