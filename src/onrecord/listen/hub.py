"""Finding a model's files, in a folder or on the Hugging Face hub."""

import hashlib
import json
import os
from functools import cache
from pathlib import Path
from typing import Any

from onrecord.errors import UsageError

SETTINGS = ["*.json", "*.txt", "*.model"]
WEIGHTS = ["model*.safetensors", "pytorch_model*.bin"]  # in order of preference


@cache
def locate(model: str) -> Path:
    """The folder that holds a model. A model already downloaded needs no network."""
    folder = Path(model) if Path(model).is_dir() else _download(model)
    if not (folder / "config.json").is_file() or not _weights(folder):
        raise UsageError(f"{model}: not a model folder; it needs a config.json and weights")
    return folder


def available(model: str) -> bool:
    try:
        return bool(locate(model))
    except UsageError:
        return False


def configuration(model: str) -> dict[str, Any]:
    try:
        return json.loads((locate(model) / "config.json").read_bytes())
    except ValueError as error:
        raise UsageError(f"{model}: its config.json is not valid JSON") from error


@cache
def fingerprint(model: str) -> str:
    """Tells models apart wherever they lie, from a sample of their weights."""
    digest = hashlib.sha256((locate(model) / "config.json").read_bytes())
    for path in _weights(locate(model)):
        size = path.stat().st_size
        with path.open("rb") as file:
            for at in range(0, size, size // 1024 + 1):
                file.seek(at)
                digest.update(file.read(4096))
    return digest.hexdigest()[:24]


def pretrained(kind: str, model: str, **options: Any) -> Any:
    """Load one of Transformers' classes, without its progress bars and advice."""
    import transformers

    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    try:
        return getattr(transformers, kind).from_pretrained(locate(model), **options)
    except Exception as error:  # Transformers raises many kinds, none of them its own
        raise UsageError(f"{model}: cannot be loaded: {str(error).splitlines()[0]}") from error


def _weights(folder: Path) -> list[Path]:
    return next((found for pattern in WEIGHTS if (found := sorted(folder.glob(pattern)))), [])


def _download(model: str) -> Path:
    os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")
    from huggingface_hub import snapshot_download, try_to_load_from_cache

    try:
        known = try_to_load_from_cache(model, "config.json")
        if isinstance(known, str) and _weights(Path(known).parent):
            return Path(known).parent
        folder = Path(snapshot_download(model, allow_patterns=SETTINGS))
        for pattern in WEIGHTS:
            if not _weights(folder):
                snapshot_download(model, allow_patterns=[pattern])
    except Exception as error:  # the hub's errors come from several libraries
        raise UsageError(
            f"{model}: no such model folder, and it could not be downloaded from Hugging Face "
            f"({type(error).__name__})"
        ) from error
    return folder
