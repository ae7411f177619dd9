"""A small CTC head, and its training."""

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

import numpy as np
import torch
from torch import nn
from torch.nn import functional

from onrecord.listen.runtime import placement
from onrecord.system.machine import cores

WIDTH, BLOCKS, KERNEL = 192, 2, 5
DROPOUT = 0.3
BATCH = 1000  # frames
RATE, DECAY = 3e-3, 0.5
MASKS = 64  # dropout masks drawn for a batch; frames share them, which is far cheaper


@dataclass(frozen=True, slots=True)
class Example:
    takes: Sequence[torch.Tensor]  # the encoder's frames for one stretch, at several speeds
    labels: Sequence[int]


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
    return heads.to(placement()[0])


def train(
    heads: Heads, lessons: Sequence[Sequence[Example]], steps: int, tick: Callable[[], None]
) -> None:
    """Train each head on its own examples, side by side."""
    threads = torch.get_num_threads()
    with ThreadPoolExecutor(cores(), initializer=torch.set_num_threads, initargs=(1,)) as pool:
        jobs = [pool.submit(_train, h, e, steps, tick) for h, e in zip(heads, lessons, strict=True)]
        for job in jobs:
            job.result()
    torch.set_num_threads(threads)


def _train(
    head: nn.Module, examples: Sequence[Example], steps: int, tick: Callable[[], None]
) -> None:
    device, dtype = placement()
    dtype = torch.bfloat16 if dtype == torch.float16 else dtype  # its range needs no loss scaling
    order, masks = np.random.default_rng(steps), torch.Generator().manual_seed(steps)
    optimizer = torch.optim.AdamW(
        head.parameters(), RATE, betas=(0.9, 0.98), weight_decay=DECAY, fused=True
    )
    schedule = torch.optim.lr_scheduler.OneCycleLR(
        optimizer, RATE, steps, pct_start=0.15, cycle_momentum=False
    )
    waiting: list[int] = []
    for _ in range(steps):
        takes, labels = [], []
        lengths: list[int] = []
        while sum(lengths) < BATCH:
            waiting = waiting or order.permutation(len(examples)).tolist()
            example = examples[waiting.pop()]
            takes.append(example.takes[int(order.integers(len(example.takes)))])
            labels.append(example.labels)
            lengths.append(len(takes[-1]))
        # One shape for every batch: the matrix kernels are built anew for each one they meet.
        frames = functional.pad(torch.cat(takes), (0, 0, 0, -sum(lengths) % 128)).to(device)
        with torch.autocast(device, dtype, dtype != torch.float32):
            logits = head(frames, masks)[: sum(lengths)]
        loss = functional.ctc_loss(
            nn.utils.rnn.pad_sequence(logits.float().log_softmax(dim=1).split(lengths)),
            torch.tensor([label for row in labels for label in row], device=device),
            torch.tensor(lengths),
            torch.tensor([len(row) for row in labels]),
            reduction="sum",
            zero_infinity=True,
        )
        optimizer.zero_grad()
        (loss / sum(lengths)).backward()
        nn.utils.clip_grad_norm_(head.parameters(), 1)
        optimizer.step()
        schedule.step()
        tick()
