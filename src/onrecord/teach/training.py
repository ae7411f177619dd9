"""Training CTC heads on the encoded excerpts, a fold held out from each (cross-fitting)."""

import unicodedata
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field

import numpy as np
import torch
from torch import nn
from torch.nn import functional

from onrecord.data.alignment import Alignment
from onrecord.data.recognition import Recognition
from onrecord.data.script import Script
from onrecord.listen.emissions import greedy_decode, top_labels
from onrecord.listen.heads import Heads, new_heads
from onrecord.listen.runtime import device_and_dtype
from onrecord.listen.whisper.mel import HOP
from onrecord.listen.whisper.model import Whisper
from onrecord.listen.whisper.transcribe import transcribe
from onrecord.match import Index, candidates, match
from onrecord.score import calibrate, gather_evidence, judge
from onrecord.system.machine import cores
from onrecord.teach.excerpts import SPEEDS, Excerpt
from onrecord.teach.pseudo_labels import pseudo_labels
from onrecord.text import Language
from onrecord.text.labels import Speller

Alignments = Mapping[int, Alignment]  # by excerpt

MOST_NUMBERS = 400_000_000  # of the encoder's output that are held in memory, two bytes each
MOST_LETTERS = 4000
FEWEST_STEPS = 250
BATCH = 1000  # frames
LEARNING_RATE, WEIGHT_DECAY = 3e-3, 0.5


@dataclass(frozen=True, slots=True)
class Example:
    encodings: Sequence[torch.Tensor]  # the encoder's frames for one stretch, at several speeds
    labels: Sequence[int]


@dataclass
class Trainer:
    """Excerpts and their encodings, with the steps of self-training that work on them."""

    model: Whisper
    excerpts: list[Excerpt]
    language: Language
    index: Index
    load_script: Callable[[str], Script]
    progress: Callable[[float], None]  # shares of the whole job
    scripts: dict[str, Script] = field(default_factory=dict)  # those met so far
    encodings: list[list[torch.Tensor]] = field(default_factory=list)  # by excerpt and speed
    alphabet: tuple[str, ...] = ()

    def transcribe(self, number: int) -> Recognition:
        """Once only: where Whisper loses its way, a fresh excerpt is the better use of time."""
        voiced = self.excerpts[number].voiced
        return Recognition(transcribe(self.model, voiced, self.language, halvings=0))

    def align(self, recognitions: Mapping[int, Recognition]) -> Alignments:
        evidence, aligned = {}, 0
        for number, recognition in recognitions.items():
            scripts = [self.load_script(name) for name in candidates(recognition.heard, self.index)]
            matched = match(recognition.heard, scripts)
            if not self.alphabet:
                self.scripts |= {script.name: script for script in scripts}
            if matched.passages:
                audio, synthetic = self.excerpts[number].audio, aligned % 4 == 0
                evidence[number] = gather_evidence(
                    recognition, matched, scripts, self.language, audio=audio, synthetic=synthetic
                )
                aligned += 1
        calibration = calibrate(evidence.values())
        return {number: judge(each, calibration) for number, each in evidence.items()}

    def prepare(self, share: float) -> None:
        """Settle the alphabet and run the encoder, at as many speeds as memory has room for."""
        letters: Counter[str] = Counter()
        for script in self.scripts.values():
            letters.update("".join(_letters(form[0]) for form in script.forms))
        common = (letter for letter, count in letters.most_common(MOST_LETTERS) if count > 1)
        self.alphabet = "", " ", *sorted(set(common) - {" ", *"0123456789"})

        room = MOST_NUMBERS // self.model.decoder.config.d_model
        lengths = np.cumsum([len(excerpt) for excerpt in self.excerpts])
        self.excerpts = self.excerpts[: np.searchsorted(lengths, room) + 1]
        speeds = SPEEDS[: max(room // lengths[-1], 1)]
        for excerpt in self.excerpts:
            self.encodings.append([excerpt.encode(self.model, speed) for speed in speeds])
            self.progress(share / len(self.excerpts))

    def new_heads(self, count: int) -> Heads:
        frames = torch.cat([encodings[0][::20] for encodings in self.encodings])
        return new_heads(count, frames, len(self.alphabet))

    def train(self, heads: Heads, alignments: Alignments, epochs: int, share: float) -> None:
        """Head k never sees the excerpts of fold k; a lone head sees all."""
        examples = [
            (n % len(heads), e) for n in alignments for e in self._examples(n, alignments[n])
        ]
        by_head = [
            [example for fold, example in examples if fold != head or len(heads) == 1]
            for head in range(len(heads))
        ]
        frames = sum(len(example.encodings[0]) for chosen in by_head for example in chosen)
        steps = max(epochs * frames // len(heads) // BATCH, FEWEST_STEPS)
        train_heads(heads, by_head, steps, lambda: self.progress(share / steps / len(heads)))

    @torch.inference_mode()
    def recognise(self, heads: Heads) -> Alignments:
        recognitions = {}
        for number, (excerpt, encodings) in enumerate(
            zip(self.excerpts, self.encodings, strict=True)
        ):
            logits = heads[number % len(heads)](encodings[0].to(self.model.device, torch.float32))
            probabilities = logits.softmax(dim=1).cpu().numpy()
            emissions = top_labels(self.alphabet, [probabilities], excerpt.voiced.positions, HOP)
            recognitions[number] = Recognition(greedy_decode(emissions, self.language), emissions)
        return self.align(recognitions)

    def _examples(self, number: int, alignment: Alignment) -> list[Example]:
        speller, examples = Speller(self.alphabet), []
        for label in pseudo_labels(alignment):
            first, last = np.searchsorted(
                self.excerpts[number].voiced.positions, [label.span.start, label.span.end]
            )
            text = f"{label.text} " if self.language.spaced else label.text.replace(" ", "")
            labels = speller.spell(text)
            encodings = [
                encoding[first * SPEEDS[0] // speed : last * SPEEDS[0] // speed]
                for speed, encoding in zip(SPEEDS, self.encodings[number], strict=False)
            ]
            if 0 < len(labels) < min(map(len, encodings)) and not any(map(str.isdigit, label.text)):
                examples.append(Example(encodings, labels))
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
        encodings, labels = [], []
        lengths: list[int] = []
        while sum(lengths) < BATCH:
            waiting = waiting or order.permutation(len(examples)).tolist()
            example = examples[waiting.pop()]
            encodings.append(example.encodings[int(order.integers(len(example.encodings)))])
            labels.append(example.labels)
            lengths.append(len(encodings[-1]))
        # One shape for every batch: the matrix kernels are built anew for each one they meet.
        frames = functional.pad(torch.cat(encodings), (0, 0, 0, -sum(lengths) % 128)).to(device)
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
