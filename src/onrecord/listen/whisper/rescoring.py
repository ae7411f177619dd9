"""Whisper as a judge: how likely each word of a given text is, in one pass with no search."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np
import torch

from onrecord.audio.clips import read_samples
from onrecord.data.rescoring import GAP, WORD_COSTS, Answers, Query, Text
from onrecord.listen.whisper.model import KVCache, Whisper, whisper
from onrecord.text import Language


@dataclass(frozen=True, slots=True)
class WhisperRescorer:
    model: str

    @torch.inference_mode()
    def rescore(
        self,
        flac: Path,
        queries: Sequence[Query],
        language: Language,
        progress: Callable[[float], None] = lambda share: None,
    ) -> Answers:
        answers: Answers = []
        if not queries:
            return answers
        model = whisper(self.model)
        for batch, encoded in model.encode(partial(_samples, flac), queries):
            for query, one in zip(batch, encoded, strict=True):
                cross_kv = model.cross_kv_cache(one[None])
                answers.append([_force(model, cross_kv, text, language) for text in query.texts])
                progress(1 / len(queries))
        return answers


def _samples(flac: Path, query: Query) -> np.ndarray:
    clips = [read_samples(flac, max(start, 0), end) for start, end in query.stretches]
    return np.concatenate([np.pad(clip / (clip.std() + 1e-9), (0, GAP)) for clip in clips])


def _force(model: Whisper, cross_kv: KVCache, text: Text, language: Language) -> np.ndarray:
    prompt = model.prompt(language)
    parts = []
    for marks, word in zip(text.marks, [*text.words, ""], strict=True):
        lead = marks.rstrip(" ")
        parts += [lead, " " * (lead != marks) + word]
    pieces = model.tokenizer.encode_batch(parts, add_special_tokens=False)
    rows = [piece.ids for piece in pieces[:-1]] + [[model.end]]
    part = np.repeat(np.arange(len(rows)), [len(row) for row in rows])
    tokens = [token for row in rows for token in row][: model.context - len(prompt)]
    found = np.full(len(text.words), np.nan, WORD_COSTS)

    given = torch.tensor([prompt + tokens[:-1]], device=model.device)
    logits = model.decode(given, cross_kv, [])[0, len(prompt) - 1 :, : model.end + 1]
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
