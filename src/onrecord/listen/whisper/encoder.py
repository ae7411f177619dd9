"""Whisper's encoder as a plain module that can be traced, and the parts shared with the decoder."""

from typing import Any

import torch
from torch import nn
from torch.nn.functional import gelu, scaled_dot_product_attention

from onrecord.listen.hub import pretrained


def split_heads(states: torch.Tensor, heads: int) -> torch.Tensor:
    return states.unflatten(2, (heads, -1)).transpose(1, 2)


def attend(
    attention: Any,
    states: torch.Tensor,
    keys: torch.Tensor,
    values: torch.Tensor,
    causal: bool = False,
) -> torch.Tensor:
    queries = split_heads(attention.q_proj(states), attention.num_heads)
    mixed = scaled_dot_product_attention(queries, keys, values, is_causal=causal)
    return attention.out_proj(mixed.transpose(1, 2).flatten(2))


def remember(attention: Any, states: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor]:
    """The keys and values, each shaped (batch, heads, frames, width)."""
    heads = attention.num_heads
    return split_heads(attention.k_proj(states), heads), split_heads(
        attention.v_proj(states), heads
    )


def feed_forward(layer: Any, states: torch.Tensor) -> torch.Tensor:
    return layer.fc2(gelu(layer.fc1(layer.final_layer_norm(states))))


class Encoder(nn.Module):
    def __init__(self, model: str) -> None:
        super().__init__()
        self.whisper = pretrained("WhisperModel", model, dtype=torch.float32).encoder

    def forward(self, mel: torch.Tensor) -> torch.Tensor:
        whisper = self.whisper
        states = gelu(whisper.conv2(gelu(whisper.conv1(mel)))).transpose(1, 2)
        states = states + whisper.embed_positions.weight
        for layer in whisper.layers:
            normal = layer.self_attn_layer_norm(states)
            states = states + attend(layer.self_attn, normal, *remember(layer.self_attn, normal))
            states = states + feed_forward(layer, states)
        return whisper.layer_norm(states)
