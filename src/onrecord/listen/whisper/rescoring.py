"""Whisper as a judge: how likely a text is, and every edit of it, in one pass with no search.

The text and its edits share their beginnings, so they form a tree of tokens. Each token attends
to its own ancestors alone (tree attention, as in speculative decoding).
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np
import torch

from onrecord.audio.clips import read_samples
from onrecord.data.rescoring import GAP, WINDOW, Edit, Rescored, Window
from onrecord.listen.whisper.mel import HOP
from onrecord.listen.whisper.model import Whisper, whisper
from onrecord.listen.whisper.transcribe import greedy_decode
from onrecord.text import Language

FOLLOWING = 3  # tokens after an edit that are scored with it
MOST_NODES = 1024  # in one pass, which bounds its memory


@dataclass(frozen=True, slots=True)
class WhisperRescorer:
    model: str

    @torch.inference_mode()
    def encode(
        self, flac: Path, windows: Sequence[Window], language: Language, *, transcribe: bool
    ) -> Iterator["EncodedWindow"]:
        model = whisper(self.model)

        def decode(encoded: torch.Tensor, batch: Sequence[Window]) -> Iterator[str]:
            lengths = [sum(end - start + GAP for start, end in each) // HOP for each in batch]
            for decoded in greedy_decode(model, encoded, lengths, language):
                yield model.tokenizer.decode(decoded.tokens)

        for batch, encoded in model.encode(partial(_samples, flac), windows):
            transcripts = (
                model.batching.map(decode, encoded, batch) if transcribe else [""] * len(batch)
            )
            for transcript, one in zip(transcripts, encoded, strict=True):
                yield EncodedWindow(model, language, one, transcript)


def _samples(flac: Path, window: Window) -> np.ndarray:
    clips = [read_samples(flac, start, end) for start, end in window]
    return np.concatenate([np.pad(clip / (clip.std() + 1e-9), (0, GAP)) for clip in clips])[:WINDOW]


class _Tree:
    """Tokens with their parents. Node 0 is the root, and the first nodes are the trunk."""

    def __init__(self, trunk: list[int]) -> None:
        self.tokens, self.parents = trunk.copy(), list(range(-1, len(trunk) - 1))
        self._children = {(node - 1, token): node for node, token in enumerate(trunk)}

    def branch(self, node: int, tokens: list[int]) -> list[int]:
        path = []
        for token in tokens:
            if (node, token) not in self._children:
                self._children[node, token] = len(self.tokens)
                self.tokens.append(token)
                self.parents.append(node)
            path.append(node := self._children[node, token])
        return path

    def ancestry(self) -> tuple[np.ndarray, np.ndarray]:
        """The nodes that have children, and which of those each descends from or is."""
        inner = np.unique(self.parents[1:])
        mask = np.eye(len(inner), dtype=bool)
        for row, parent in enumerate(np.searchsorted(inner, np.take(self.parents, inner[1:])), 1):
            mask[row] |= mask[parent]
        return inner, mask


@dataclass(frozen=True, slots=True)
class EncodedWindow:
    model: Whisper
    language: Language
    encoded: torch.Tensor
    transcript: str

    @torch.inference_mode()
    def rescore(
        self, words: Sequence[str], marks: Sequence[str], edits: Sequence[Edit] = ()
    ) -> Rescored:
        model = self.model
        trunk, before, opens = model.prompt(self.language), [], []
        for mark, word in zip(["", *marks], words, strict=False):
            before.append(len(trunk))  # the word's place, with and without the mark before it
            trunk += model.tokens_of(mark)
            opens.append(len(trunk))
            trunk += self._tokens([word] if word else [])
        before.append(len(trunk))
        trunk.append(model.end)
        counted = ~model.is_punctuation[np.minimum(trunk, model.end)]
        passed = np.cumsum(counted)
        cross_kv = model.cross_kv_cache(self.encoded[None])

        def score(tree: _Tree) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
            inner, mask = tree.ancestry()
            logits = model.decode_tree(np.take(tree.tokens, inner), mask, cross_kv)
            return _log_probs(model, logits, np.searchsorted(inner, tree.parents), tree.tokens)

        gains: list[float] = []
        while True:
            tree, paths = _Tree(trunk), []
            for first, last, said in edits[len(gains) :]:
                start = opens[first] if words[first] else before[first]
                marked = start > before[first] or not (first and words[first - 1])
                rejoins = before[last]
                if words[last] and (first == last or (marked and not said)):
                    rejoins = opens[last]  # one mark is enough
                end = min(int(passed.searchsorted(passed[rejoins - 1] + FOLLOWING)) + 1, len(trunk))
                paths.append(
                    (tree.branch(start - 1, self._tokens(said) + trunk[rejoins:end]), start, end)
                )
                if len(tree.tokens) > len(trunk) + MOST_NODES:
                    break
            own, best, plain = score(tree)
            gains += [own[path].sum() - own[start:end].sum() for path, start, end in paths]
            if len(gains) == len(edits):
                break
        spans = [slice(*span) for span in zip(opens, before[1:], strict=True)]
        return Rescored(
            np.array(gains, np.float32),
            np.array([(best[span] - own[span]).clip(0).sum() for span in spans], np.float32),
            np.array([plain[span].sum() / max(len(plain[span]), 1) for span in spans], np.float32),
        )

    def _tokens(self, words: Sequence[str]) -> list[int]:
        space = " " * self.language.spaced
        return [token for word in words for token in self.model.tokens_of(space + word)]


def _log_probs(
    model: Whisper, logits: torch.Tensor, rows: np.ndarray, tokens: list[int]
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Each token's log prob, that of the model's own choice there, and its plain probability.

    Punctuation is nobody's mistake, and nor is case: the first two count neither.
    """
    asked = np.minimum(tokens, model.end)
    at, twins = torch.as_tensor(rows), torch.as_tensor(model.twins[asked], device=logits.device)
    peak = logits.max(dim=1, keepdim=True).values
    weights = logits.sub_(peak).exp_()
    plain = weights[at, torch.as_tensor(asked)] / weights.sum(dim=1)[at]
    own = (weights[at[:, None], twins] * (twins >= 0)).sum(dim=1)
    weights[:, np.flatnonzero(model.is_punctuation)] = 0
    total = weights.sum(dim=1)[at] + 1e-30
    shares = torch.stack([own, weights.amax(dim=1)[at]]) / total
    logs = (shares + 1e-30).log().cpu().numpy() * ~model.is_punctuation[asked]
    return logs[0], logs[1], plain.cpu().numpy()
