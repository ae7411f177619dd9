"""Whisper's weights and tokenizer, read without Transformers, whose import takes seconds."""

from collections.abc import Iterator
from types import SimpleNamespace
from typing import Any

import torch
from safetensors import safe_open
from tokenizers import Tokenizer
from torch import nn

from onrecord.errors import UsageError
from onrecord.listen import hub

TASK_TOKENS = ("<|endoftext|>", "<|startoftranscript|>", "<|transcribe|>", "<|notimestamps|>")


def load_stack(model: str, part: str, dtype: torch.dtype) -> Any:
    """The layers of the "encoder" or the "decoder", by the names that the checkpoint gives them."""
    with torch.device("meta"):
        stack = _stack(SimpleNamespace(**hub.configuration(model)), part)
    state = {name: tensor.to(dtype) for name, tensor in _tensors(model, f"{part}.")}
    if part == "decoder" and not getattr(stack.config, "tie_word_embeddings", True):
        raise UsageError(f"{model}: a Whisper with an output layer of its own is not supported")
    try:
        stack.load_state_dict(state, assign=True)
    except RuntimeError as error:
        cause = str(error).splitlines()[1].strip()[:200]
        raise UsageError(f"{model}: its weights do not fit its config.json: {cause}") from error
    return stack.requires_grad_(False)


def load_tokenizer(model: str) -> Any:
    if (path := hub.locate(model) / "tokenizer.json").is_file():
        try:
            tokenizer = Tokenizer.from_file(str(path))
        except Exception as error:  # the library raises nothing narrower
            raise UsageError(f"{model}: its tokenizer.json cannot be read: {error}") from error
    else:
        tokenizer = hub.pretrained("AutoTokenizer", model).backend_tokenizer
    marks = [tokenizer.token_to_id(token) for token in TASK_TOKENS]
    if None in marks or (marks[0] or 0) < 256:  # with no vocabulary, the marks come first
        raise UsageError(f"{model}: its tokenizer is incomplete, or not Whisper's")
    tokenizer.no_padding()
    tokenizer.no_truncation()
    return tokenizer


def _tensors(model: str, prefix: str) -> Iterator[tuple[str, torch.Tensor]]:
    for path in hub.weights(model):
        if path.suffix == ".safetensors":
            file = safe_open(path, "pt")
            names, read = file.keys(), file.get_tensor
        else:
            state = torch.load(path, "cpu", weights_only=True)
            names, read = list(state), state.get
        for name in names:
            if (inner := name.removeprefix("model.")).startswith(prefix):
                yield inner.removeprefix(prefix), read(name)


def _stack(config: Any, part: str) -> Any:
    width = config.d_model
    layers, heads, inner = (
        getattr(config, f"{part}_{name}") for name in ("layers", "attention_heads", "ffn_dim")
    )

    def attention() -> nn.Module:
        names = "q_proj", "k_proj", "v_proj", "out_proj"
        parts = {name: nn.Linear(width, width, bias=name != "k_proj") for name in names}
        return _holding(num_heads=heads, scaling=(width // heads) ** -0.5, **parts)

    def layer() -> nn.Module:
        parts = {"fc1": nn.Linear(width, inner), "fc2": nn.Linear(inner, width)}
        own: dict[str, Any] = {"final_layer_norm": nn.LayerNorm(width), **parts}
        for name in ["self_attn", *["encoder_attn"] * (part == "decoder")]:
            own |= {name: attention(), f"{name}_layer_norm": nn.LayerNorm(width)}
        return _holding(**own)

    def table(rows: int) -> nn.Module:  # not initialised, which would import PyTorch's compiler
        return nn.Embedding.from_pretrained(torch.empty(rows, width))

    if part == "decoder":
        positions, entry = config.max_target_positions, {"embed_tokens": table(config.vocab_size)}
    else:
        positions = config.max_source_positions
        entry = {
            "conv1": nn.Conv1d(config.num_mel_bins, width, 3, padding=1),
            "conv2": nn.Conv1d(width, width, 3, stride=2, padding=1),
        }
    return _holding(
        config=config,
        embed_positions=table(positions),
        layers=nn.ModuleList(layer() for _ in range(layers)),
        layer_norm=nn.LayerNorm(width),
        **entry,
    )


def _holding(**parts: Any) -> nn.Module:
    module = nn.Module()
    for name, part in parts.items():
        setattr(module, name, part)
    return module
