"""Our Whisper against Transformers' own."""

import numpy as np
import pytest
import torch

from onrecord.data.rescoring import Edit
from onrecord.listen.hub import pretrained
from onrecord.listen.whisper import model as ours
from onrecord.listen.whisper.mel import FULL_WINDOW, HOP, log_mel
from onrecord.listen.whisper.rescoring import EncodedWindow
from onrecord.text import load_language

pytestmark = pytest.mark.model

TINY = "openai/whisper-tiny"


@torch.inference_mode()
def test_logits_are_those_of_transformers_in_one_pass_and_through_the_kv_cache(monkeypatch):
    """In 32 bits. What narrower numbers cost is tested with the runtime."""
    monkeypatch.setattr(ours, "device_and_dtype", lambda: ("cpu", torch.float32))
    monkeypatch.setattr(ours, "network", lambda key, make, shape: make().eval())
    model = ours.Whisper(TINY)
    samples = np.random.default_rng(0).normal(size=FULL_WINDOW * HOP // 4).astype(np.float32)
    mel = torch.from_numpy(log_mel(samples, FULL_WINDOW, model.bands))[None]
    prompt = model.prompt(load_language("en"))
    said = model.tokenizer.encode(" The sitting is open.", add_special_tokens=False).ids
    tokens = torch.tensor([prompt + said])
    theirs = pretrained("WhisperForConditionalGeneration", TINY, dtype=torch.float32)
    expected = theirs(input_features=mel, decoder_input_ids=tokens).logits

    cross_kv, kv_cache = model.cross_kv_cache(model.encoder(mel)), []
    pieces = tokens.split([len(prompt), *[1] * len(said)], dim=1)
    stepwise = torch.cat([model.decode(piece, cross_kv, kv_cache) for piece in pieces], dim=1)
    torch.testing.assert_close(model.decode(tokens, cross_kv, []), expected, atol=2e-3, rtol=0)
    torch.testing.assert_close(stepwise, expected, atol=2e-3, rtol=0)


@torch.inference_mode()
def test_edits_scored_as_a_tree_gain_what_they_would_one_by_one(monkeypatch):
    monkeypatch.setattr(ours, "device_and_dtype", lambda: ("cpu", torch.float32))
    monkeypatch.setattr(ours, "network", lambda key, make, shape: make().eval())
    model = ours.Whisper(TINY)
    samples = np.random.default_rng(0).normal(size=FULL_WINDOW * HOP // 4).astype(np.float32)
    encoded = model.encoder(torch.from_numpy(log_mel(samples, FULL_WINDOW, model.bands))[None])
    window = EncodedWindow(model, load_language("en"), encoded[0], "")
    words, marks = ["The", "sitting", "is", "now", "open", ""], ["", "", "", "", ".", ""]
    edits = [Edit(0, 0, ("so",)), Edit(1, 2, ("meeting",)), Edit(3, 4, ()), Edit(5, 5, ("again",))]
    alone = [window.rescore(words, marks, [edit]).gains[0] for edit in edits]
    assert window.rescore(words, marks, edits).gains == pytest.approx(alone, abs=0.01)
    there = window.rescore(words, marks, edits[1:2]).gains[0]
    back = window.rescore(["The", "meeting", *words[2:]], marks, [Edit(1, 2, ("sitting",))])
    assert abs(there) > 0.1 and back.gains[0] == pytest.approx(-there, abs=0.01)
