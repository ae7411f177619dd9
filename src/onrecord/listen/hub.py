"""A model's files, in a folder or on the Hugging Face hub: found whole, and told apart."""

import hashlib
import json
import os
from collections.abc import Iterable
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

from safetensors import SafetensorError, safe_open

from onrecord.errors import UsageError


class Pin(NamedTuple):
    revision: str
    content: str  # of its weights and of every file in COMPANIONS


PINNED = {
    "facebook/wav2vec2-base-960h": Pin(
        "22aad52d435eb6dbaf354bdad9b0da84ce7d6156", "1791e51a94ac223b7f89a4f7"
    ),
    "openai/whisper-tiny": Pin(
        "169d4a4341b33bc18d8881c4b69c2e104e1cc0af", "092e5696e7ed602c0bd61e4e"
    ),
    "openai/whisper-base": Pin(
        "e37978b90ca9030d5170a5c07aadb050351a65bb", "36113bc76ead7b701e3ab657"
    ),
    "openai/whisper-small": Pin(
        "973afd24965f72e36ca33b3055d56a652f456b4d", "2bcbb1dfae838f2b1f847579"
    ),
    "openai/whisper-large-v3-turbo": Pin(
        "41f01f3fe87f28c78e2fbf8b568835947dd65ed9", "99c1b85dcabb5fbc3ec00aad"
    ),
}
WEIGHTS = ("model.safetensors", "pytorch_model.bin")  # in order of preference; or their shards
VOCABULARIES = ("tokenizer.json", "vocab.json", "tokenizer.model", "spiece.model")
PREPROCESSORS = ("preprocessor_config.json", "processor_config.json")
COMPANIONS = (
    *VOCABULARIES,
    *PREPROCESSORS,
    "added_tokens.json",
    "generation_config.json",
    "merges.txt",
    "special_tokens_map.json",
    "tokenizer_config.json",
)
SETTINGS = ["config.json", *COMPANIONS, *(f"{name}.index.json" for name in WEIGHTS)]


@cache
def locate(model: str) -> Path:
    """The folder that holds a model. A model already downloaded whole needs no network."""
    folder = Path(model) if Path(model).is_dir() else _cached(model) or _download(model)
    if not (folder / "config.json").is_file() or not _weights(folder):
        raise UsageError(f"{model}: not a model folder; it needs a config.json and weights")
    return folder


def configuration(model: str, name: str = "config.json") -> dict[str, Any]:
    """One of the model's JSON files; empty if it has no such file."""
    return _json(locate(model) / name)


def weights(model: str) -> list[Path]:
    return _weights(locate(model))


@cache
def fingerprint(model: str, adapter: str | None = None) -> str:
    """Tells models apart wherever they lie. One that lacks a part is refused."""
    folder = locate(model)
    if fault := _fault(folder):
        raise UsageError(f"{model}: {fault}")
    bare, content = _digests(folder)
    if adapter:
        file = adapter_file(model, adapter)
        return _sampled(f"{content} {adapter}".encode(), [file] if file else [])
    # Corpora of format 1 know the pinned models by their weights alone.
    return bare if any(content == pin.content for pin in PINNED.values()) else content


@cache
def adapter_file(model: str, adapter: str) -> Path | None:
    """A language's adapter, or None if the model was saved with that adapter in its weights."""
    folder, names = locate(model), [f"adapter.{adapter}.{kind}" for kind in ("safetensors", "bin")]
    for name in names:
        if (folder / name).is_file():
            return folder / name
    if list(configuration(model, "vocab.json")) == [adapter]:
        return None
    for name in names if not Path(model).is_dir() else []:
        if (file := _fetch(model, [name], folder.name) / name).is_file():
            return file
    raise UsageError(f"{model}: it has no {names[0]}")


def pretrained(kind: str, model: str, **options: Any) -> Any:
    """Load one of Transformers' classes, without its progress bars and advice.

    Importing Transformers takes seconds, so the usual models need it only to be converted.
    """
    import transformers

    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    folder = locate(model)
    try:
        return getattr(transformers, kind).from_pretrained(folder, **options)
    except Exception as error:  # Transformers raises many kinds, none of them its own
        cause = str(error).strip().partition("\n")[0]
        raise UsageError(f"{model}: cannot be loaded: {cause}") from error


def _json(path: Path) -> dict[str, Any]:
    try:
        return dict(json.loads(path.read_bytes())) if path.is_file() else {}
    except (ValueError, TypeError) as error:
        raise UsageError(f"{path}: not valid JSON") from error


def _weights(folder: Path) -> list[Path]:
    """One set of weights, as Transformers would choose it. Shards are listed even if absent."""
    for name in WEIGHTS:
        if (folder / name).is_file():
            return [folder / name]
        if shards := _json(folder / f"{name}.index.json").get("weight_map"):
            return [folder / shard for shard in sorted(set(shards.values()))]
    return []


def _fault(folder: Path) -> str | None:
    """What keeps the model in this folder from being whole."""
    if not (files := _weights(folder)):
        return "it has no weights"
    for path in (folder / "config.json", *files):
        if not path.is_file():
            return f"its {path.name} is missing"
        try:
            if path.suffix == ".safetensors":
                safe_open(path, "numpy")
        except SafetensorError:
            return f"its {path.name} is cut short or damaged"
    if not any((folder / name).is_file() for name in VOCABULARIES):
        return "its tokenizer is missing: it needs a tokenizer.json or a vocab.json"
    whisper = _json(folder / "config.json").get("model_type") == "whisper"
    if not (whisper or any((folder / name).is_file() for name in PREPROCESSORS)):
        return f"its {PREPROCESSORS[0]} is missing"
    return None


def _digests(folder: Path) -> tuple[str, str]:
    """Of the configuration and weights, and of those with their companions."""
    bare = _sampled((folder / "config.json").read_bytes(), _weights(folder))
    whole = hashlib.sha256(bare.encode())
    for path in (folder / name for name in COMPANIONS if (folder / name).is_file()):
        whole.update(path.name.encode() + path.read_bytes())
    return bare, whole.hexdigest()[:24]


def _sampled(start: bytes, paths: Iterable[Path]) -> str:
    """A digest of a thousand blocks of each file, since weights run to gigabytes."""
    digest = hashlib.sha256(start)
    for path in paths:
        size = path.stat().st_size
        with path.open("rb") as file:
            for at in range(0, size, size // 1024 + 1):
                file.seek(at)
                digest.update(file.read(4096))
    return digest.hexdigest()[:24]


def _cached(model: str) -> Path | None:
    """The model's folder in the user's cache, unless some of it has yet to be downloaded."""
    from huggingface_hub import constants, snapshot_download

    if pin := PINNED.get(model):
        repository = f"models--{model.replace('/', '--')}"
        folder = Path(constants.HF_HUB_CACHE, repository, "snapshots", pin.revision)
        return None if _fault(folder) or _digests(folder)[1] != pin.content else folder
    with suppress(OSError, ValueError):
        folder = Path(snapshot_download(model, allow_patterns=SETTINGS, local_files_only=True))
        return None if _fault(folder) else folder
    return None


def _download(model: str) -> Path:
    """Only one set of weights is fetched, and last, so that a model with weights has the rest."""
    pin = PINNED.get(model)
    folder = _fetch(model, SETTINGS, pin.revision if pin else None)
    for name in WEIGHTS:
        if not (folder / name).is_file():
            _fetch(model, [name], folder.name)
        if files := _weights(folder):
            _fetch(model, [path.name for path in files], folder.name)
            break
    fault = _fault(folder)
    if pin and not fault and _digests(folder)[1] != pin.content:
        fault = "some of its files are missing or changed"
    if fault:
        raise UsageError(
            f"{model}: {fault}. If its download was cut short, connect to the network and run "
            f"this again; if it is damaged, delete {folder.parents[1]}"
        )
    return folder


def _fetch(model: str, names: list[str], revision: str | None) -> Path:
    os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")
    from huggingface_hub import snapshot_download

    try:
        return Path(snapshot_download(model, revision=revision, allow_patterns=names))
    except Exception as error:  # the hub's errors come from several libraries
        raise UsageError(
            f"{model}: no such model folder, and it could not be downloaded whole from Hugging "
            f"Face ({type(error).__name__})"
        ) from error
