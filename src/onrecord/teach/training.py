"""Training CTC heads on the encoded excerpts, a fold held out from each (cross-fitting)."""

import unicodedata
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

import numpy as np
import torch
from torch import nn
from torch.nn import functional

from onrecord.data.alignment import Alignment
from onrecord.data.recognition import SPACE, Emissions
from onrecord.data.script import Script
from onrecord.listen.emissions import top_labels
from onrecord.listen.heads import Heads, new_heads
from onrecord.listen.runtime import device_and_dtype
from onrecord.listen.whisper.mel import HOP
from onrecord.listen.whisper.model import Whisper
from onrecord.system.machine import cores
from onrecord.teach.excerpts import SPEEDS, Excerpt
from onrecord.teach.pseudo_labels import Alignments, pseudo_labels
from onrecord.text import Language
from onrecord.text.labels import Speller

MOST_NUMBERS = 400_000_000  # of the encoder's output that are held in memory, two bytes each
MOST_LETTERS = 4000
FEWEST_STEPS = 250
BATCH = 1000  # frames
LEARNING_RATE, WEIGHT_DECAY = 3e-3, 0.5

Hidden = Callable[[int, str], bool]  # whether a head is kept from a word's spelling


@dataclass(frozen=True, slots=True)
class Example:
    encodings: Sequence[torch.Tensor]  # the encoder's frames for one stretch, at several speeds
    labels: Sequence[int]  # one past the alphabet stands for any word (a wildcard)
    wild: Sequence[tuple[float, float]] = ()  # the shares of the stretch where those may lie


class Trainer:
    """Excerpts and their encodings, at as many speeds as memory has room for."""

    def __init__(
        self,
        model: Whisper,
        excerpts: Sequence[Excerpt],
        scripts: Iterable[Script],
        language: Language,
        progress: Callable[[float], None],
    ) -> None:
        self.device, self.language = model.device, language
        letters = Counter("".join(_letters(form[0]) for each in scripts for form in each.forms))
        common = (letter for letter, count in letters.most_common(MOST_LETTERS) if count > 1)
        self.alphabet = "", " ", *sorted(set(common) - {" ", *"0123456789"})

        room = MOST_NUMBERS // model.decoder.config.d_model
        lengths = np.cumsum([len(excerpt) for excerpt in excerpts])
        self.excerpts = excerpts[: np.searchsorted(lengths, room) + 1]
        speeds = SPEEDS[: max(room // lengths[-1], 1)]
        self.encodings = []  # by excerpt and speed
        for excerpt in self.excerpts:
            self.encodings.append([excerpt.encode(model, speed) for speed in speeds])
            progress(1 / len(self.excerpts))

    def new_heads(self, count: int) -> Heads:
        frames = torch.cat([encodings[0][::20] for encodings in self.encodings])
        return new_heads(count, frames, len(self.alphabet))

    def train(
        self,
        heads: Heads,
        alignments: Alignments,
        epochs: int,
        progress: Callable[[float], None],
        hidden: Hidden = lambda head, word: False,
    ) -> None:
        """Head k never sees the excerpts of fold k; a lone head sees all."""
        by_head = [
            [
                example
                for number, alignment in alignments.items()
                if number % len(heads) != head or len(heads) == 1
                for example in self._examples(number, alignment, head, hidden)
            ]
            for head in range(len(heads))
        ]
        frames = sum(len(example.encodings[0]) for chosen in by_head for example in chosen)
        steps = max(epochs * frames // len(heads) // BATCH, FEWEST_STEPS)
        train_heads(heads, by_head, steps, lambda: progress(1 / steps / len(heads)))

    @torch.inference_mode()
    def emissions(self, head: nn.Module, number: int) -> Emissions:
        logits = head(self.encodings[number][0].to(self.device, torch.float32))
        probabilities = logits.softmax(dim=1).cpu().numpy()
        return top_labels(
            self.alphabet, [probabilities], self.excerpts[number].voiced.positions, HOP
        )

    def _examples(
        self, number: int, alignment: Alignment, head: int, hidden: Hidden
    ) -> list[Example]:
        speller, examples = Speller(self.alphabet), []
        positions = self.excerpts[number].voiced.positions
        for label in pseudo_labels(alignment):
            first, last = np.searchsorted(positions, label.span)
            labels, wild = [], []
            for n in label.words.tolist():
                word = alignment.spoken[n]
                if not word or hidden(head, word) or any(map(str.isdigit, word)):
                    labels.append(speller.unknown)
                    span = np.searchsorted(positions, alignment.words[["start", "end"]][n].tolist())
                    wild.append(tuple((span + np.array([-1, 1]) - first) / max(last - first, 1)))
                else:
                    labels += speller.spell(word if self.language.spaced else word.replace(" ", ""))
                labels += [SPACE] * self.language.spaced
            encodings = [
                encoding[first * SPEEDS[0] // speed : last * SPEEDS[0] // speed]
                for speed, encoding in zip(SPEEDS, self.encodings[number], strict=False)
            ]
            if len(wild) < len(label.words) and 0 < len(labels) < min(map(len, encodings)):
                examples.append(Example(encodings, labels, wild))
        return examples


def _letters(word: str) -> str:
    """Hangul syllables are many and their parts are few, so the parts are taught."""
    return unicodedata.normalize("NFD", word) if "가" <= word[0] <= "힣" else word


def train_heads(
    heads: Heads, by_head: Sequence[Sequence[Example]], steps: int, tick: Callable[[], None]
) -> None:
    """Train each head on its own examples, side by side."""
    threads = torch.get_num_threads()
    with ThreadPoolExecutor(cores(), initializer=torch.set_num_threads, initargs=(1,)) as pool:
        jobs = [
            pool.submit(_train_head, h, e, steps, tick) for h, e in zip(heads, by_head, strict=True)
        ]
        for job in jobs:
            job.result()
    torch.set_num_threads(threads)


def _train_head(
    head: nn.Module, examples: Sequence[Example], steps: int, tick: Callable[[], None]
) -> None:
    device, dtype = device_and_dtype()
    dtype = torch.bfloat16 if dtype == torch.float16 else dtype  # its range needs no loss scaling
    order, masks = np.random.default_rng(steps), torch.Generator().manual_seed(steps)
    optimizer = torch.optim.AdamW(
        head.parameters(), LEARNING_RATE, betas=(0.9, 0.98), weight_decay=WEIGHT_DECAY, fused=True
    )
    schedule = torch.optim.lr_scheduler.OneCycleLR(
        optimizer, LEARNING_RATE, steps, pct_start=0.15, cycle_momentum=False
    )
    waiting: list[int] = []
    for _ in range(steps):
        encodings, labels, wild = [], [], []
        lengths: list[int] = []
        while sum(lengths) < BATCH:
            waiting = waiting or order.permutation(len(examples)).tolist()
            example = examples[waiting.pop()]
            encodings.append(example.encodings[int(order.integers(len(example.encodings)))])
            labels.append(example.labels)
            length = len(encodings[-1])
            wild.append(torch.full((length, 1), -50.0))
            for start, end in example.wild:
                wild[-1][max(int(start * length), 0) : int(end * length) + 1] = 0
            lengths.append(length)
        # One shape for every batch: the matrix kernels are built anew for each one they meet.
        frames = functional.pad(torch.cat(encodings), (0, 0, 0, -sum(lengths) % 128)).to(device)
        with torch.autocast(device, dtype, dtype != torch.float32):
            logits = head(frames, masks)[: sum(lengths)]
        log_probs = torch.cat([logits.float().log_softmax(dim=1), torch.cat(wild).to(device)], 1)
        loss = functional.ctc_loss(
            nn.utils.rnn.pad_sequence(log_probs.split(lengths)),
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
