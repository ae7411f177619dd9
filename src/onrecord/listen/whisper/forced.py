"""Whisper as a judge: how likely each word of a given text is, in one pass with no search."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import torch

from onrecord.listen.whisper.model import Memory, Whisper
from onrecord.text import Language

SURPRISE = np.dtype(
    [
        ("opening", "f4"),  # nats by which the word's first token falls short of the best
        ("rest", "f4"),  # the same, summed over its other tokens
        ("following", "f4"),  # the same for what follows it
        ("doubt", "f4"),  # how unsure Whisper is of its own choice there, in nats
        ("probability", "f4"),  # the mean of its tokens' plain probabilities
    ]
)


@dataclass(frozen=True, slots=True)
class Text:
    """Words with the punctuation and spaces that come before each, and after the last."""

    words: Sequence[str]
    marks: Sequence[str]


@torch.inference_mode()
def surprises(
    model: Whisper,
    windows: Sequence[tuple[Callable[[], np.ndarray], Sequence[Text]]],
    language: Language,
) -> Iterator[list[np.ndarray]]:
    """For each window of audio and each text offered for it, a SURPRISE for every word."""
    for batch, encoded in model.encode(lambda window: window[0](), windows):
        for (_, texts), one in zip(batch, encoded, strict=True):
            memory = model.memory(one[None])
            yield [_force(model, memory, text, language) for text in texts]


def _force(model: Whisper, memory: Memory, text: Text, language: Language) -> np.ndarray:
    prompt = model.prompt(language)
    parts = []
    for marks, word in zip(text.marks, [*text.words, ""], strict=True):
        lead = marks.rstrip(" ")
        parts += [lead, " " * (lead != marks) + word]
    pieces = model.tokenizer.backend_tokenizer.encode_batch(parts, add_special_tokens=False)
    rows = [piece.ids for piece in pieces[:-1]] + [[model.end]]
    part = np.repeat(np.arange(len(rows)), [len(row) for row in rows])
    tokens = [token for row in rows for token in row][: model.context - len(prompt)]
    found = np.full(len(text.words), np.nan, SURPRISE)

    given = torch.tensor([prompt + tokens[:-1]], device=model.device)
    logits = model.decode(given, memory, [])[0, len(prompt) - 1 :, : model.end + 1]
    spoken = np.flatnonzero(part[: len(tokens)] % 2)  # punctuation is nobody's mistake
    plain = logits[spoken].softmax(dim=1).cpu().numpy()
    asked = np.array(tokens)[spoken]
    own = np.array([row[model.twins[t]].sum() for row, t in zip(plain, asked, strict=True)])
    probability = plain[np.arange(len(asked)), asked]
    plain[:, model.punctuation] = 0
    best = np.maximum(plain.max(axis=1), own) + 1e-12
    costs = np.log(best / (own + 1e-12))
    doubts = np.log(np.maximum(plain.sum(axis=1) / best, 1))

    opens = np.flatnonzero(np.diff(part[spoken], prepend=-1))
    count = len(opens) - 1  # words whose follower fitted in too
    found["opening"][:count] = costs[opens[:-1]]
    found["rest"][:count] = (np.add.reduceat(costs, opens) - costs[opens])[:-1]
    found["following"][:count] = costs[opens[1:]]
    found["doubt"][:count] = doubts[opens[:-1]]
    found["probability"][:count] = np.add.reduceat(probability, opens)[:-1] / np.diff(opens)
    return found
