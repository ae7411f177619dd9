import json
import string
import subprocess
import sys

from onrecord.data.recognition import Emissions
from onrecord.jobs import SAMPLE
from onrecord.store.folder import EMISSIONS
from onrecord.system import files


def test_a_model_in_a_folder_needs_no_network(tmp_path, monkeypatch):
    """Its weights are random, so it hears nothing that fits; but it listens."""
    import torch
    import transformers

    model, letters = tmp_path / "model", ["<pad>", "<s>", "</s>", "<unk>", "|"]
    letters += string.ascii_lowercase
    small = {"hidden_size": 16, "num_hidden_layers": 1, "num_attention_heads": 1}
    small |= {"intermediate_size": 16, "conv_dim": [4, 4], "conv_stride": [20, 16]}
    config = transformers.Wav2Vec2Config(vocab_size=len(letters), conv_kernel=[20, 20], **small)
    torch.manual_seed(0)
    transformers.Wav2Vec2ForCTC(config).save_pretrained(model)
    transformers.Wav2Vec2FeatureExtractor().save_pretrained(model)
    (model / "vocab.json").write_text(json.dumps({letter: n for n, letter in enumerate(letters)}))
    transformers.Wav2Vec2CTCTokenizer(str(model / "vocab.json")).save_pretrained(model)
    for name in "HF_HOME", "HF_HUB_CACHE", "XDG_CACHE_HOME":
        monkeypatch.setenv(name, str(tmp_path / "empty"))
    monkeypatch.setenv("HF_HUB_OFFLINE", "1")

    given = SAMPLE / "sitting.opus", SAMPLE / "record.txt"
    options = "-o", tmp_path / "corpus", "-l", "en", "--model", model, "--workers", "0"
    options += "--second-look", "none"
    ended = subprocess.run(
        [sys.executable, "-m", "onrecord", "build", *given, *options],
        capture_output=True,
        text=True,
    )
    assert ended.stderr.endswith("no transcript fits this recording\n")
    (frames,) = (tmp_path / "corpus" / EMISSIONS.folder).iterdir()
    assert len(files.load(frames, Emissions).labels) > 1000
