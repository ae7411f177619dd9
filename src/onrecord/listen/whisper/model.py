"""A Whisper checkpoint, loaded: the encoder on the fast runtime and the decoder in PyTorch."""

from collections.abc import Callable, Iterator, Sequence
from functools import cached_property
from itertools import islice, product
from typing import Any, TypeVar

import numpy as np
import torch
from torch import nn
from torch.nn.functional import gelu, scaled_dot_product_attention

from onrecord.listen.hub import configuration, fingerprint
from onrecord.listen.runtime import Batching, device_and_dtype, network, resident
from onrecord.listen.whisper import whisper_code
from onrecord.listen.whisper.checkpoint import load_stack, load_tokenizer
from onrecord.listen.whisper.mel import FULL_WINDOW, log_mel
from onrecord.text import Language

TWINS = 8  # spellings of one token, at most

T = TypeVar("T")
KVCache = list[tuple[torch.Tensor, torch.Tensor]]  # keys and values, for each layer


class Whisper:
    def __init__(self, model: str) -> None:
        self.bands = configuration(model)["num_mel_bins"]
        shape = self.bands, 2 * FULL_WINDOW
        self.encoder = network(f"whisper {fingerprint(model)}", lambda: Encoder(model), shape)
        self.device, self.dtype = device_and_dtype()
        self.decoder = load_stack(model, "decoder", self.dtype).to(self.device)
        self.tokenizer = load_tokenizer(model)
        self.end: int = self.tokenizer.token_to_id("<|endoftext|>")
        config = self.decoder.config
        self.context = config.max_target_positions
        layers, heads = config.decoder_layers, config.decoder_attention_heads

        # Keys and values, twice over since they are copied, in two bytes each.
        window_bytes = 8 * layers * config.d_model * (FULL_WINDOW + self.context)
        self.batching = Batching.fitting(window_bytes) if self.device == "cuda" else Batching(8)

        self.generation = configuration(model, "generation_config.json")
        timing = self.generation.get("alignment_heads")
        # A distilled model may still list its teacher's heads, and then none of them is its own.
        if not timing or any(layer >= layers or head >= heads for layer, head in timing):
            timing = list(product(range(layers // 2, layers), range(heads)))
        self.timing_heads = [[h for at, h in timing if at == layer] for layer in range(layers)]

    @cached_property
    def pieces(self) -> list[str]:
        """The text of each ordinary token."""
        return self.tokenizer.decode_batch([[i] for i in range(self.end)])

    @cached_property
    def twins(self) -> np.ndarray:
        """For each token up to the end mark, those that differ only in case or spacing, then -1."""
        keys = [i if "\ufffd" in p else p.strip().casefold() for i, p in enumerate(self.pieces)]
        groups: dict[str | int, list[int]] = {}
        for token, key in enumerate([*keys, self.end]):
            groups.setdefault(key, []).append(token)
        return np.array([(groups[key] + [-1] * TWINS)[:TWINS] for key in [*keys, self.end]])

    @cached_property
    def is_punctuation(self) -> np.ndarray:
        lettered = [any(c.isalnum() or c == "\ufffd" for c in piece) for piece in self.pieces]
        return np.logical_not([*lettered, True])

    def tokens_of(self, text: str) -> list[int]:
        return self.tokenizer.encode(text, add_special_tokens=False).ids

    def prompt(self, language: Language) -> list[int]:
        task = [f"<|{whisper_code(language.code)}|>", "<|transcribe|>"]
        multilingual = self.decoder.config.vocab_size > 51864
        tokens = ["<|startoftranscript|>", *task * multilingual, "<|notimestamps|>"]
        return [self.tokenizer.token_to_id(token) for token in tokens]

    def encode(
        self, read: Callable[[T], np.ndarray], windows: Sequence[T]
    ) -> Iterator[tuple[Sequence[T], torch.Tensor]]:
        """Batches of windows with their encodings. Encoder and decoder take turns on a CPU."""
        batch = self.batching.size
        size = batch * (16 if self.device == "cuda" else 1)
        for first in range(0, len(windows), size):
            turn = windows[first : first + size]
            outputs = self.encoder.run(lambda w: log_mel(read(w), FULL_WINDOW, self.bands), turn)
            for at in range(0, len(turn), batch):
                encoded = torch.from_numpy(np.stack(list(islice(outputs, batch))))
                yield turn[at : at + batch], encoded.to(self.device, self.dtype)

    def cross_kv_cache(self, encoded: torch.Tensor) -> KVCache:
        pairs = (keys_and_values(layer.encoder_attn, encoded) for layer in self.decoder.layers)
        return [(keys.contiguous(), values.contiguous()) for keys, values in pairs]

    def decode(
        self,
        tokens: torch.Tensor,
        cross_kv: KVCache,
        kv_cache: KVCache,
        attention: list[torch.Tensor] | None = None,
    ) -> torch.Tensor:
        """Logits after each token. Extends `kv_cache`, and `attention` with the last token's."""
        done = kv_cache[0][0].shape[2] if kv_cache else 0
        positions = self.decoder.embed_positions.weight[done : done + tokens.shape[1]]
        states = self.decoder.embed_tokens(tokens) + positions
        looks = []
        for depth, layer in enumerate(self.decoder.layers):
            normal = layer.self_attn_layer_norm(states)
            keys, values = keys_and_values(layer.self_attn, normal)
            if done:
                keys = torch.cat([kv_cache[depth][0], keys], dim=2)
                values = torch.cat([kv_cache[depth][1], values], dim=2)
            kv_cache[depth : depth + 1] = [(keys, values)]
            states = states + attend(layer.self_attn, normal, keys, values, causal=not done)

            cross, normal = layer.encoder_attn, layer.encoder_attn_layer_norm(states)
            keys, values = cross_kv[depth]
            queries = split_heads(cross.q_proj(normal) * cross.scaling, cross.num_heads)
            weights = (queries @ keys.mT).softmax(dim=3)  # for few queries, beats the fused kernel
            looks.append(weights[:, self.timing_heads[depth], -1])
            states = states + cross.out_proj((weights @ values).transpose(1, 2).flatten(2))
            states = states + feed_forward(layer, states)
        if attention is not None:
            attention.append(torch.cat(looks, dim=1).float().mean(dim=1))
        table = self.decoder.embed_tokens.weight
        return torch.nn.functional.linear(self.decoder.layer_norm(states), table).float()

    def decode_tree(
        self, tokens: np.ndarray, ancestry: np.ndarray, cross_kv: KVCache
    ) -> torch.Tensor:
        """Logits of the ordinary tokens after each node of a tree, given which nodes it follows."""
        mask = torch.as_tensor(ancestry, device=self.device)
        depths = (mask.sum(dim=1) - 1).clamp(max=self.context - 1)
        states = self.decoder.embed_tokens(torch.as_tensor(tokens, device=self.device))
        states = (states + self.decoder.embed_positions.weight[depths])[None]
        for layer, heard in zip(self.decoder.layers, cross_kv, strict=True):
            normal = layer.self_attn_layer_norm(states)
            own = keys_and_values(layer.self_attn, normal)
            states = states + attend(layer.self_attn, normal, *own, mask=mask)
            normal = layer.encoder_attn_layer_norm(states)
            states = states + attend(layer.encoder_attn, normal, *heard)
            states = states + feed_forward(layer, states)
        table = self.decoder.embed_tokens.weight[: self.end + 1]
        return torch.nn.functional.linear(self.decoder.layer_norm(states[0]), table).float()


whisper = resident(Whisper)


def split_heads(states: torch.Tensor, heads: int) -> torch.Tensor:
    return states.unflatten(2, (heads, -1)).transpose(1, 2)


def attend(
    attention: Any,
    states: torch.Tensor,
    keys: torch.Tensor,
    values: torch.Tensor,
    causal: bool = False,
    mask: torch.Tensor | None = None,
) -> torch.Tensor:
    queries = split_heads(attention.q_proj(states), attention.num_heads)
    mixed = scaled_dot_product_attention(queries, keys, values, mask, is_causal=causal)
    return attention.out_proj(mixed.transpose(1, 2).flatten(2))


def keys_and_values(attention: Any, states: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor]:
    """The keys and values, each shaped (batch, heads, frames, width)."""
    heads = attention.num_heads
    keys, values = attention.k_proj(states), attention.v_proj(states)
    return split_heads(keys, heads), split_heads(values, heads)


def feed_forward(layer: Any, states: torch.Tensor) -> torch.Tensor:
    return layer.fc2(gelu(layer.fc1(layer.final_layer_norm(states))))


class Encoder(nn.Module):
    """The encoder as a plain module, which can be traced."""

    def __init__(self, model: str) -> None:
        super().__init__()
        self.whisper = load_stack(model, "encoder", torch.float32)

    def forward(self, mel: torch.Tensor) -> torch.Tensor:
        whisper = self.whisper
        states = gelu(whisper.conv2(gelu(whisper.conv1(mel)))).transpose(1, 2)
        states = states + whisper.embed_positions.weight
        for layer in whisper.layers:
            normal = layer.self_attn_layer_norm(states)
            states = states + attend(
                layer.self_attn, normal, *keys_and_values(layer.self_attn, normal)
            )
            states = states + feed_forward(layer, states)
        return whisper.layer_norm(states)
