"""Excerpts and their encodings, with the steps of teaching that work on them."""

import unicodedata
from collections import Counter
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field

import numpy as np
import torch

from onrecord.data.alignment import Alignment
from onrecord.data.recognition import Recognition
from onrecord.data.script import Script
from onrecord.listen.emissions import greedy_decode, top_labels
from onrecord.listen.heads import BATCH, Example, Heads, new_heads, train
from onrecord.listen.whisper.mel import HOP
from onrecord.listen.whisper.model import Whisper
from onrecord.listen.whisper.transcribe import transcribe
from onrecord.match import Index, candidates, match
from onrecord.score import calibrate, gather_evidence, judge
from onrecord.teach.excerpts import SPEEDS, Excerpt
from onrecord.teach.pseudo_labels import runs
from onrecord.text import Language
from onrecord.text.labels import Speller

Found = Mapping[int, Alignment]  # by excerpt

MOST_NUMBERS = 400_000_000  # of the encoder's output that are held in memory, two bytes each
MOST_LETTERS = 4000
FEWEST_STEPS = 250


@dataclass
class Classroom:
    model: Whisper
    excerpts: list[Excerpt]
    language: Language
    index: Index
    load_script: Callable[[str], Script]
    progress: Callable[[float], None]  # shares of the whole job
    scripts: dict[str, Script] = field(default_factory=dict)  # those met so far
    takes: list[list[torch.Tensor]] = field(default_factory=list)  # by excerpt and speed
    alphabet: tuple[str, ...] = ()

    def transcribe(self, number: int) -> Recognition:
        """Once only: where Whisper loses its way, a fresh excerpt is the better use of time."""
        voiced = self.excerpts[number].voiced
        return Recognition(transcribe(self.model, voiced, self.language, halvings=0))

    def align(self, hearings: Mapping[int, Recognition]) -> Found:
        evidence, planted = {}, 0
        for number, hearing in hearings.items():
            scripts = [self.load_script(name) for name in candidates(hearing.heard, self.index)]
            matched = match(hearing.heard, scripts)
            if not self.alphabet:
                self.scripts |= {script.name: script for script in scripts}
            if matched.passages:
                source, decoys = self.excerpts[number].source, planted % 4 == 0
                evidence[number] = gather_evidence(
                    hearing, matched, scripts, self.language, audio=source, synthetic=decoys
                )
                planted += 1
        calibration = calibrate(evidence.values())
        return {number: judge(found, calibration) for number, found in evidence.items()}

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
            self.takes.append([excerpt.encode(self.model, speed) for speed in speeds])
            self.progress(share / len(self.excerpts))

    def new_heads(self, count: int) -> Heads:
        frames = torch.cat([takes[0][::20] for takes in self.takes])
        return new_heads(count, frames, len(self.alphabet))

    def train(self, heads: Heads, found: Found, epochs: int, share: float) -> None:
        """Head k never sees the excerpts of fold k; a lone head sees all."""
        examples = [(n % len(heads), e) for n in found for e in self._examples(n, found[n])]
        lessons = [
            [example for fold, example in examples if fold != head or len(heads) == 1]
            for head in range(len(heads))
        ]
        frames = sum(len(example.takes[0]) for lesson in lessons for example in lesson)
        steps = max(epochs * frames // len(heads) // BATCH, FEWEST_STEPS)
        train(heads, lessons, steps, lambda: self.progress(share / steps / len(heads)))

    @torch.inference_mode()
    def hear(self, heads: Heads) -> Found:
        hearings = {}
        for number, (excerpt, takes) in enumerate(zip(self.excerpts, self.takes, strict=True)):
            logits = heads[number % len(heads)](takes[0].to(self.model.device, torch.float32))
            probabilities = logits.softmax(dim=1).cpu().numpy()
            frames = top_labels(self.alphabet, [probabilities], excerpt.voiced.positions, HOP)
            hearings[number] = Recognition(greedy_decode(frames, self.language), frames)
        return self.align(hearings)

    def _examples(self, number: int, alignment: Alignment) -> list[Example]:
        speller, examples = Speller(self.alphabet), []
        for run in runs(alignment):
            first, last = np.searchsorted(
                self.excerpts[number].voiced.positions, [run.start, run.end]
            )
            text = f"{run.text} " if self.language.spaced else run.text.replace(" ", "")
            labels = speller.spell(text)
            takes = [
                take[first * SPEEDS[0] // speed : last * SPEEDS[0] // speed]
                for speed, take in zip(SPEEDS, self.takes[number], strict=False)
            ]
            if 0 < len(labels) < min(map(len, takes)) and not any(map(str.isdigit, run.text)):
                examples.append(Example(takes, labels))
        return examples


def _letters(word: str) -> str:
    """Hangul syllables are many and their parts are few, so the parts are taught."""
    return unicodedata.normalize("NFD", word) if "가" <= word[0] <= "힣" else word
