"""The small CTC heads that a taught listener puts on Whisper's encoder."""

import torch
from torch import nn
from torch.nn import functional

from onrecord.listen.runtime import device_and_dtype

WIDTH, BLOCKS, KERNEL = 192, 2, 5
DROPOUT = 0.3
MASKS = 64  # dropout masks drawn for a batch; frames share them, which is far cheaper


class Head(nn.Module):
    """From the encoder's frames, shaped (frames, width), to logits."""

    centre: torch.Tensor
    spread: torch.Tensor

    def __init__(self, sample: torch.Tensor, labels: int) -> None:
        """Frames will be scaled to the mean and spread of `sample`."""
        super().__init__()
        self.register_buffer("centre", sample.mean(dim=0))
        self.register_buffer("spread", sample.std(dim=0) + 1e-3)
        self.entry = nn.Linear(sample.shape[1], WIDTH)
        self.convolutions = nn.ModuleList(nn.Linear(KERNEL * WIDTH, WIDTH) for _ in range(BLOCKS))
        self.exit = nn.Linear(WIDTH, labels)

    def forward(self, frames: torch.Tensor, rng: torch.Generator | None = None) -> torch.Tensor:
        def thinned(states: torch.Tensor, share: float) -> torch.Tensor:
            if rng is None:
                return states
            masks = (torch.rand(MASKS, states.shape[1], generator=rng) > share) / (1 - share)
            return states * masks.to(states)[torch.randint(MASKS, (len(states),), generator=rng)]

        def normal(states: torch.Tensor) -> torch.Tensor:
            return thinned(functional.layer_norm(states, (WIDTH,)), DROPOUT / 2)

        count = frames.shape[0]
        states = self.entry(thinned((frames - self.centre) / self.spread, DROPOUT))
        for convolution in self.convolutions:
            around = functional.pad(normal(states), (0, 0, KERNEL // 2, KERNEL // 2))
            stacked = torch.cat([around[at : at + count] for at in range(KERNEL)], dim=1)
            states = states + functional.gelu(convolution(stacked))
        return self.exit(normal(states))


class Heads(nn.ModuleList):
    """Every head's probabilities for a batch of windows, shaped (batch, heads, frames, labels)."""

    def forward(self, windows: torch.Tensor) -> torch.Tensor:
        rows = [torch.stack([head(window) for head in self]) for window in windows]
        return torch.stack(rows).softmax(dim=3)


def new_heads(count: int, frames: torch.Tensor, labels: int) -> Heads:
    """Untrained heads, scaled to a sample of the encoder's frames."""
    with torch.random.fork_rng([]):
        torch.manual_seed(0)
        heads = Heads(Head(frames.float(), labels) for _ in range(count))
    return heads.to(device_and_dtype()[0])
