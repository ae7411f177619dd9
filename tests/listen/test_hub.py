"""Models are fetched whole and once, and told apart by all that decides what they hear."""

import json
import shutil
from pathlib import Path

import huggingface_hub
import numpy as np
import pytest
from safetensors.numpy import save

from onrecord.errors import UsageError
from onrecord.listen import choose, hub
from onrecord.settings import ListenSettings
from onrecord.text import load_language

WEIGHTS = save({"w": np.zeros(100)})
WHOLE = {
    "config.json": b'{"architectures": ["Wav2Vec2ForCTC"]}',
    "vocab.json": b'{"a": 0}',
    "preprocessor_config.json": b"{}",
    "model.safetensors": WEIGHTS,
}


def forget():
    for cached in hub.locate, hub.fingerprint, hub.adapter_file:
        cached.cache_clear()


@pytest.fixture(autouse=True)
def fresh():
    forget()
    yield
    forget()


def folder_of(folder, files):
    folder.mkdir(parents=True, exist_ok=True)
    for name, content in files.items():
        (folder / name).write_bytes(content)
    return str(folder)


class Hub:
    """Serves `files` for any name, and drops the connection at the file `broken`."""

    def __init__(self, cache):
        self.cache, self.files, self.fetched, self.broken = cache, dict(WHOLE), [], None

    def __call__(self, model, *, allow_patterns, revision=None, local_files_only=False):
        repository = self.cache / f"models--{model.replace('/', '--')}"
        folder = repository / "snapshots" / (revision or "latest")
        if local_files_only and not folder.is_dir():
            raise FileNotFoundError
        for name in [] if local_files_only else allow_patterns:
            if name == self.broken:
                raise ConnectionError
            if name in self.files and not (folder / name).exists():
                folder_of(folder, {name: self.files[name]})
                self.fetched.append(name)
        return str(folder)


@pytest.fixture
def served(tmp_path, monkeypatch):
    monkeypatch.setattr(huggingface_hub, "snapshot_download", Hub(tmp_path))
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_CACHE", str(tmp_path))
    return huggingface_hub.snapshot_download


def test_only_one_set_of_weights_is_fetched_and_then_no_network_is_needed(served):
    served.files |= {"model.fp32-00001-of-00002.safetensors": b"", "pytorch_model.bin": b""}
    folder = hub.locate("some/model")
    assert sorted(served.fetched) == sorted(WHOLE)
    forget()
    served.broken = "config.json"
    assert hub.locate("some/model") == folder


def test_an_interrupted_download_is_an_error_and_is_resumed(served):
    shards = {"a": "model-1.safetensors", "b": "model-2.safetensors"}
    del served.files["model.safetensors"]
    served.files |= dict.fromkeys(shards.values(), WEIGHTS)
    served.files["model.safetensors.index.json"] = json.dumps({"weight_map": shards}).encode()
    served.broken = shards["b"]
    for _ in range(2):
        with pytest.raises(UsageError, match=r"some/model.*downloaded"):
            hub.locate("some/model")
    served.broken = None
    assert all(path.is_file() for path in hub.weights("some/model"))


def test_only_the_adapter_that_is_needed_is_fetched(served):
    served.files["vocab.json"] = b'{"eng": {"a": 0}, "fin": {"a": 0}}'
    served.files |= {f"adapter.{code}.safetensors": WEIGHTS for code in ("eng", "fin")}
    choose(ListenSettings(model="some/mms", second_look="none"), load_language("fi"))
    assert set(served.fetched) - set(WHOLE) == {"adapter.fin.safetensors"}


def test_a_second_look_that_cannot_be_had_is_an_error(served, tmp_path):
    served.broken = "config.json"
    settings = ListenSettings(model=folder_of(tmp_path / "model", WHOLE))
    with pytest.raises(UsageError, match=r"whisper-base.*--second-look none"):
        choose(settings, load_language("en"))


def test_a_pinned_model_must_be_what_was_pinned(served):
    with pytest.raises(UsageError, match=f"missing or changed.*{served.cache.name}"):
        hub.locate("openai/whisper-base")
    (folder,) = served.cache.glob("*/snapshots/*")
    assert folder.name == hub.PINNED["openai/whisper-base"].revision


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("vocab.json", None, "tokenizer is missing"),
        ("preprocessor_config.json", None, "preprocessor_config.json is missing"),
        ("model.safetensors", WEIGHTS[:-9], "cut short"),
    ],
)
def test_a_folder_that_lacks_a_part_is_refused(name, content, cause, tmp_path):
    files = {each: data for each, data in (WHOLE | {name: content}).items() if data}
    settings = ListenSettings(model=folder_of(tmp_path, files), second_look="none")
    with pytest.raises(UsageError, match=cause):
        choose(settings, load_language("en"))


def test_identity_follows_every_part_and_not_the_place(tmp_path):
    changes = [{name: content + b" "} for name, content in WHOLE.items() if "json" in name]
    changes += [{"model.safetensors": save({"w": np.ones(100)})}, {"generation_config.json": b"{}"}]
    changes += [{}, {"README.md": b"The same model."}]
    folders = [folder_of(tmp_path / str(n), WHOLE | each) for n, each in enumerate(changes)]
    *others, plain, described = map(hub.fingerprint, folders)
    assert plain == described and len({plain, *others}) == 1 + len(others)


@pytest.mark.model
def test_the_default_models_keep_the_identity_that_stored_corpora_know(tmp_path):
    assert hub.fingerprint("facebook/wav2vec2-base-960h") == "ffab9910d171b604ce1ccd52"
    assert hub.fingerprint("openai/whisper-tiny") == "20aaeb9da3eae814052b2fea"
    copy = shutil.copytree(hub.locate("openai/whisper-tiny"), tmp_path / "copy")
    assert hub.fingerprint(str(copy)) == "20aaeb9da3eae814052b2fea"
    forget()
    Path(copy, "generation_config.json").write_text("{}")
    assert hub.fingerprint(str(copy)) != "20aaeb9da3eae814052b2fea"
