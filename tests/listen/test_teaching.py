"""Teaching on a sitting spoken by eSpeak, with the smallest encoder and little training."""

import io
import json
import random
import shutil
import subprocess

import numpy as np
import pytest
import soundfile

import onrecord
from onrecord.listen.taught import Outcome
from onrecord.teach import seeds, training
from onrecord.teach import self_training as teach

pytestmark = [
    pytest.mark.model,
    pytest.mark.skipif(not shutil.which("espeak-ng"), reason="espeak-ng is not installed"),
]

WORDS = """
    casa mesa camino gobierno ministro pueblo ciudad escuela trabajo dinero tiempo semana mañana
    noche ley puente río montaña familia niños salud hospital médico maestro libro mercado precio
    nuevo grande pequeño bueno importante necesario quiere puede tiene necesita presenta aprueba
    para sobre entre desde con sin porque cuando también siempre nunca nosotros ustedes todos
"""
OPTIONS = {"language": "es", "workers": 0, "quiet": True, "second_look": "none"}


def sitting(folder, seed, count):
    """Every fifth sentence has one word replaced in the record. Returns those sentences."""
    rng = random.Random(seed)
    said = [rng.sample(WORDS.split(), 8) for _ in range(count)]
    written = [[*s[:3], "elefante", *s[4:]] if n % 5 == 0 else s for n, s in enumerate(said)]
    said, written = ([" ".join(s).capitalize() + "." for s in each] for each in (said, written))
    speak = ["espeak-ng", "-v", "es", "-s", "150", "--stdout", " ".join(said)]
    samples, rate = soundfile.read(io.BytesIO(subprocess.check_output(speak)))
    folder.mkdir(exist_ok=True)
    soundfile.write(folder / f"tape-{seed}.flac", samples, rate)
    lines = (json.dumps({"text": " ".join(written[n : n + 5])}) for n in range(0, count, 5))
    (folder / f"record-{seed}.jsonl").write_text("\n".join(lines))
    return set(written[::5])


@pytest.fixture(scope="module")
def taught(tmp_path_factory):
    folder = tmp_path_factory.mktemp("taught")
    edited = sitting(folder / "in", 0, 120)
    trainers, trained_on = [], []

    def prepare(trainer, *rest, real=training.Trainer.__init__):
        real(trainer, *rest)
        trainers.append(trainer)

    def train_heads(heads, by_head, *rest, real=training.train_heads):
        """Note where the excerpts start that each head is given examples from."""
        (trainer,) = trainers
        starts = {
            encodings[0].untyped_storage().data_ptr(): int(excerpt.voiced.positions[0])
            for excerpt, encodings in zip(trainer.excerpts, trainer.encodings, strict=True)
        }
        trained_on.append(
            [{starts[e.encodings[0].untyped_storage().data_ptr()] for e in x} for x in by_head]
        )
        real(heads, by_head, *rest)

    with pytest.MonkeyPatch.context() as patch:
        for name, value in {
            "FEWEST_MINUTES": 5,
            "AFFORDABLE_MINUTES": 0,
        }.items():
            patch.setattr(teach, name, value)
        patch.setattr(training, "FEWEST_STEPS", 120)
        patch.setattr(seeds, "SEED_MINUTES", 2)
        patch.setattr(training.Trainer, "__init__", prepare)
        patch.setattr(training, "train_heads", train_heads)
        options = OPTIONS | {"encoder": "openai/whisper-tiny"}
        corpus = onrecord.build([folder / "in"], folder / "corpus", **options)
    return corpus, edited, trained_on


def test_a_taught_listener_keeps_the_faithful_sentences_and_no_edited_one(taught):
    corpus, edited, _ = taught
    kept = {segment.text for segment in corpus.segments()}
    assert corpus.listener == "taught"
    assert len(kept) > 80 and not kept & edited


def test_every_excerpt_has_a_head_that_never_trained_on_it(taught):
    corpus, _, trained_on = taught
    rounds = [heads for heads in trained_on if len(heads) > 1]
    (held_out,) = Outcome.load(corpus.path / "listener").held_out.values()
    assert len({head for _, _, head in held_out}) == teach.FOLDS
    seen = [set().union(*by_round) for by_round in zip(*rounds, strict=True)]
    assert len(set().union(*seen)) >= teach.FOLDS
    for start, _, head in held_out:
        assert start not in seen[head]


def test_another_corpus_can_borrow_the_listener(taught, tmp_path):
    edited = sitting(tmp_path / "in", 1, 20)
    corpus = onrecord.build([tmp_path / "in"], tmp_path / "c", model=str(taught[0].path), **OPTIONS)
    kept = list(corpus.segments())
    assert len({segment.text for segment in kept} - edited) >= 14
    assert np.mean([segment.cer for segment in kept]) < 0.1


def test_teaching_from_the_wrong_record_fails_and_says_why(tmp_path, monkeypatch):
    sitting(tmp_path / "in", 2, 10)
    (tmp_path / "in" / "record-2.jsonl").write_text(json.dumps({"text": "Nada de esto se dijo."}))
    monkeypatch.setattr(teach, "FEWEST_MINUTES", 0)
    monkeypatch.setattr("onrecord.listen.whisper.WHISPER", "openai/whisper-tiny")
    corpus = onrecord.build(
        [tmp_path / "in"], tmp_path / "c", encoder="openai/whisper-tiny", **OPTIONS
    )
    assert "only 0.0 matched the transcripts" in Outcome.load(corpus.path / "listener").summary
    assert not list(corpus.segments()) and corpus.failures
