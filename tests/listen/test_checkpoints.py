"""The kinds of checkpoint that users name, against Transformers' own results."""

import json

import numpy as np
import pytest
import soundfile
import torch
import transformers

from onrecord.data.sound import RATE, Audio, Sound
from onrecord.errors import UsageError
from onrecord.listen import choose, ctc
from onrecord.listen.whisper.model import Whisper
from onrecord.settings import ListenSettings
from onrecord.text import load_language

from . import checkpoints

NOISE = np.random.default_rng(0).normal(0, 0.1, ctc.WINDOW).astype(np.float32)


@pytest.fixture(autouse=True)
def own_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))


def listener(folder, code="en", **settings):
    wanted = ListenSettings(model=str(folder), second_look="none", **settings)
    return choose(wanted, load_language(code))


def listen(folder, code="en"):
    soundfile.write(folder / "noise.flac", NOISE, RATE)
    sound = Sound(len(NOISE), np.array([[0, len(NOISE)]]), np.full(2000, -20, np.int8))
    audio = Audio(folder / "noise.flac", sound, "noise")
    return listener(folder, code).listen(audio, load_language(code), None, lambda _: None)


@pytest.mark.parametrize(
    ("make", "hop"),
    [
        (checkpoints.wav2vec2, 320),
        (checkpoints.w2v_bert, 640),
        (checkpoints.parakeet, 1280),
        (checkpoints.lasr, 640),
        (checkpoints.omnilingual, 320),
    ],
)
def test_a_ctc_model_gives_its_own_logits_and_emissions_of_letters(make, hop, tmp_path):
    theirs = make(tmp_path)
    extractor = transformers.AutoFeatureExtractor.from_pretrained(tmp_path)
    with torch.inference_mode():
        expected = theirs(**extractor(NOISE, sampling_rate=RATE, return_tensors="pt")).logits[0]
    ours = ctc.load(str(tmp_path), None)
    found = ours.network.infer(ours.features(NOISE)[None])[0]
    assert np.linalg.norm(found - expected.numpy()) < 0.1 * np.linalg.norm(expected)
    assert ours.hop == hop

    emissions = listen(tmp_path).frames
    assert sorted(emissions.alphabet) == ["", " ", *"abcdefghijklmnopqrstuvwxyz"]
    assert (emissions.starts[0], emissions.ends[-1]) == (0, len(NOISE))
    assert np.array_equal(emissions.starts[1:], emissions.ends[:-1])


def test_mms_listens_with_the_adapter_of_the_language(tmp_path):
    checkpoints.mms(tmp_path)
    assert listen(tmp_path, "fi").heard.words == ("ö",)
    assert listener(tmp_path, "sw").adapter == "swh"
    assert listener(tmp_path, "fi").digest != listener(tmp_path, "en").digest
    with pytest.raises(UsageError, match=r"adapter=srp-script_latin\|srp-script_cyrillic"):
        listener(tmp_path, "sr")
    assert listener(tmp_path, "sr", adapter="srp-script_latin").adapter == "srp-script_latin"
    with pytest.raises(UsageError, match="no adapter for 'de'"):
        listener(tmp_path, "de")
    (tmp_path / "adapter.srp-script_cyrillic.safetensors").unlink()
    with pytest.raises(UsageError, match=r"no adapter\.srp-script_cyrillic"):
        listener(tmp_path, "sr", adapter="srp-script_cyrillic")


def test_a_model_without_its_ctc_layer_is_refused(tmp_path):
    checkpoints.wav2vec2(tmp_path).wav2vec2.save_pretrained(tmp_path)
    config = json.loads((tmp_path / "config.json").read_text())
    (tmp_path / "config.json").write_text(json.dumps(config | {"architectures": ["ForCTC"]}))
    with pytest.raises(UsageError, match="lack lm_head"):
        listener(tmp_path).warm()


@pytest.mark.parametrize(
    ("stated", "used"),
    [([[0, 1], [1, 0]], [[1], [0]]), ([[0, 1], [7, 0]], [[], [0, 1]]), ([[1, 5]], [[], [0, 1]])],
)
def test_timing_heads_that_the_model_lacks_are_not_believed(stated, used, tmp_path, monkeypatch):
    monkeypatch.setattr("onrecord.listen.whisper.model.network", lambda *_: None)
    checkpoints.whisper(tmp_path, stated)
    assert Whisper(str(tmp_path)).timing_heads == used


@pytest.mark.parametrize("form", ["shards", "pickle"])
def test_whispers_weights_are_read_in_any_form(form, tmp_path, monkeypatch):
    monkeypatch.setattr("onrecord.listen.whisper.model.network", lambda *_: None)
    theirs = checkpoints.whisper(tmp_path, max_shard_size="50KB" if form == "shards" else "1GB")
    if form == "pickle":
        (tmp_path / "model.safetensors").unlink()
        torch.save(theirs.state_dict(), tmp_path / "pytorch_model.bin")
    ours = Whisper(str(tmp_path))
    expected = theirs.model.decoder.to(ours.dtype).state_dict()
    torch.testing.assert_close(ours.decoder.state_dict(), expected)
