"""A word-piece model's emissions align, score and decode as a letter model's do."""

import json
from types import SimpleNamespace

import fakes
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from onrecord.data.sound import RATE
from onrecord.listen import ctc
from onrecord.listen.emissions import greedy_decode, top_labels
from onrecord.listen.pieces import by_letter
from onrecord.listen.runtime import Network
from onrecord.text import load_language

HOP = 1280
ALPHABET = ["", " ", " the", " then", " a", "ll", "l", " ca", "t", " cat", " cut", "s"]
ENGLISH = load_language("en")


def emissions(*frames):
    """Each frame is a piece, or the probabilities of several."""
    rows = np.full((len(frames), len(ALPHABET)), 1e-9)
    for row, frame in zip(rows, frames, strict=True):
        for piece, share in ({frame: 1} if isinstance(frame, str) else frame).items():
            row[ALPHABET.index(piece)] = share
    return top_labels(ALPHABET, [rows], np.arange(len(rows)) * HOP, HOP)


def text(found):
    return "".join(found.alphabet[label] for label in found.best_path()[0])


@settings(max_examples=60, derandomize=True, deadline=None)
@given(st.integers(0, 10**6), st.integers(0, 40))
def test_the_best_path_spells_the_same_in_the_same_time(seed, count):
    rows = np.random.default_rng(seed).dirichlet([1, *[0.1] * (len(ALPHABET) - 1)], count)
    pieces = top_labels(ALPHABET, [rows], np.arange(count) * HOP, HOP)
    letters = by_letter(pieces)
    assert all(len(letter) <= 1 for letter in letters.alphabet)
    assert np.array_equal(letters.starts[1:], letters.ends[:-1])
    assert set(pieces.starts) <= set(letters.starts) and set(pieces.ends) <= set(letters.ends)
    if (np.diff(np.sort(rows)[:, -2:]) > 0.01).all():
        assert text(letters) == text(pieces)


def test_a_held_piece_is_said_once_and_a_doubled_letter_twice():
    found = by_letter(emissions({" a": 0.6, "": 0.4}, " a", "ll", "", "", " the", "", " the"))
    heard = greedy_decode(found, ENGLISH)
    assert heard.words == ("all", "the", "the")
    assert (heard.starts // HOP).tolist() == [1, 5, 7]


def test_doubt_between_pieces_falls_on_the_letter_in_which_they_differ():
    found = by_letter(emissions({" cat": 0.7, " cut": 0.3}))
    assert np.allclose(np.exp(found.scores[::2, 0]), [1, 1, 0.7, 1], atol=0.01)
    assert found.alphabet[found.labels[4, 1]] == "u"


def planted_model(folder, ctm, size):
    """A CTC model that hears a CTM file's words in pieces of `size` letters."""
    frames = {}
    for line in ctm.read_text().splitlines():
        *_, start, _, word = line.split()
        cut = [word[at : at + size] for at in range(0, len(word), size)]
        cut = ["▁", *cut] if size == 1 else [f"▁{cut[0]}", *cut[1:]]
        frames[float(start)] = cut
    tokens = ["<pad>", *sorted({piece for cut in frames.values() for piece in cut})]
    hop, step = (320, 2) if size == 1 else (HOP, 1)
    logits = np.random.default_rng(0).normal(size=(200 * RATE // hop, len(tokens)))
    logits[:, 0] += 14
    for start, cut in frames.items():
        at = round(start * RATE / hop) + step * np.arange(len(cut))
        logits[at, [tokens.index(piece) for piece in cut]] += 28
        logits[at] = np.maximum(logits[at] - 14, logits[at].clip(max=0))
    folder.mkdir()
    (folder / "vocab.json").write_text(json.dumps({token: n for n, token in enumerate(tokens)}))
    (folder / "config.json").write_text('{"architectures": ["ForCTC"]}')
    (folder / "preprocessor_config.json").write_text("{}")
    (folder / "pytorch_model.bin").touch()
    network = Network(lambda positions: logits[positions // hop], 1, 1)
    return SimpleNamespace(hop=hop, features=np.asarray, network=network)


@pytest.mark.parametrize("ngram", [False, True])
def test_a_build_keeps_the_same_clips_as_with_letters(ngram, tmp_path, monkeypatch):
    turns = fakes.speeches(1, count=6)
    edited = turns[2]["text"].split(". ")[0] + "."
    turns[2]["said"] = turns[2]["text"].replace(" ", " harbour island ", 1)
    fakes.sitting(tmp_path / "input", "one", turns)
    ctm = (tmp_path / "input" / "one.ctm").rename(tmp_path / "one.ctm")
    monkeypatch.setattr(ctc.VoicedAudio, "read", lambda self, start, end: self.positions[start:end])
    monkeypatch.setattr("onrecord.listen.windows.gate", lambda sound, _: [(0, sound.length)])
    kept = {}
    for size in 1, 3:
        model = planted_model(tmp_path / f"model-{size}", ctm, size)
        monkeypatch.setattr(ctc, "load", lambda *_, model=model: model)
        options = {"model": tmp_path / f"model-{size}", "second_look": "none", "restore": False}
        corpus = fakes.build(tmp_path / "input", tmp_path / f"{size}", ngram=ngram, **options)
        kept[size] = {clip.text: clip for clip in corpus.segments()}
    assert kept[1].keys() == kept[3].keys()
    assert len(kept[3]) == 17 and edited not in kept[3]
    words = [[word for clip in clips.values() for word in clip.words] for clips in kept.values()]
    apart = [abs(one.start - other.start) for one, other in zip(*words, strict=True)]
    assert np.median(apart) < HOP / RATE
