"""What a corpus teaches about voices."""

import heapq
import zlib
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import numpy as np

from onrecord.data.alignment import Alignment
from onrecord.speakers.embeddings import (
    FULL_SECONDS,
    Names,
    SpeechKey,
    capped,
    channel,
    embed_pieces,
    pieces,
)
from onrecord.speakers.gmm import Embedder, fit_embedder
from onrecord.speakers.mfcc import CEPSTRA, FRAME_RATE, Mfcc

SPEECHES = 2500  # in the sample, at most
PIECES = 24  # of each, spread over its length
FAIR_SHARE = 60  # seconds of one person that count toward the average voice
LEAST_SECONDS = 30  # from less speech, nothing is learned


@dataclass(frozen=True, slots=True)
class VoiceModel:
    """An embedder that knows no names, and the embedding of each sampled speech.

    They are kept apart so that each can be left out when it is itself judged.
    """

    space: Embedder | None  # None if there was too little speech
    channel: np.ndarray  # the usual mean of a recording's frames
    speeches: tuple[SpeechKey, ...]
    names: tuple[str, ...]
    evidence: np.ndarray

    def offset(self, mean: np.ndarray, trust: float) -> np.ndarray:
        return _offset(self.channel, mean, trust)


@dataclass(frozen=True, slots=True)
class _Sample:
    speech: SpeechKey | None
    name: str | None
    frames: list[np.ndarray]
    mean: np.ndarray
    trust: float


def learn_voices(examples: Iterable[tuple[Mfcc, Alignment, Names]]) -> VoiceModel:
    """Learn from a bounded sample. Recordings are taken one at a time, so pass a generator."""
    ranked = heapq.nsmallest(SPEECHES, _ranked(examples), key=lambda each: each[0])
    samples = [sample for _, sample in ranked]
    if sum(len(each) for s in samples for each in s.frames) < LEAST_SECONDS * FRAME_RATE:
        return VoiceModel(None, np.zeros(CEPSTRA, np.float32), (), (), np.zeros(0, np.float32))
    usual = np.mean([sample.mean for sample in samples], axis=0)
    for sample in samples:
        offset = _offset(usual, sample.mean, sample.trust)
        sample.frames[:] = [(each - offset).astype(np.float16) for each in sample.frames]
    # A chair who does half the talking must not become the average voice, which resembles all.
    talked: Counter[str | None] = Counter()
    for sample in samples:
        talked[sample.name] += sum(map(len, sample.frames))
    weights = np.array([min(FAIR_SHARE * FRAME_RATE / talked[s.name], 1) for s in samples])
    space = fit_embedder([sample.frames for sample in samples], weights)
    named = [(s.speech, s.name, s.frames) for s in samples if s.speech and s.name]
    rows = np.zeros((len(named), space.projection.shape[1] + 2), np.float32)
    for row, (_, _, frames) in zip(rows, named, strict=True):
        row[:] = capped(embed_pieces(space, frames, np.zeros_like(usual)).sum(axis=0))
    speeches, names = tuple(each[0] for each in named), tuple(each[1] for each in named)
    return VoiceModel(space, usual, speeches, names, rows)


def _offset(usual: np.ndarray, mean: np.ndarray, trust: float) -> np.ndarray:
    return usual + trust * (mean - usual)


def _ranked(
    examples: Iterable[tuple[Mfcc, Alignment, Names]],
) -> Iterator[tuple[tuple[int, int], _Sample]]:
    """Everybody's first speech comes before anybody's second; a checksum breaks ties."""
    taken: Counter[str | None] = Counter()
    for mfcc, alignment, names in examples:
        said = pieces(alignment)
        frames = [mfcc.between(piece.start, piece.end) for piece in said]
        mean, trust = channel(frames, said, names)
        groups: dict[SpeechKey | int, list[np.ndarray]] = defaultdict(list)
        run = 0
        for piece, heard in zip(said, frames, strict=True):
            # Unrecorded speech teaches too, in runs short enough to be mostly of one voice.
            run += piece.speech is not None or len(groups[run]) >= PIECES // 3
            if len(heard):
                groups[piece.speech or run].append(heard)
        for key, group in groups.items():
            if not group:
                continue
            speech = None if isinstance(key, int) else key
            name = names.get(speech) if speech else None
            chosen = np.linspace(0, len(group) - 1, min(len(group), PIECES)).round().astype(int)
            kept = [group[i].copy() for i in chosen]
            brief = sum(map(len, kept)) < FULL_SECONDS * FRAME_RATE / 4
            taken[name] += not brief
            rank = taken[name] + 10 * brief, zlib.crc32(kept[0].tobytes())
            yield rank, _Sample(speech, name, kept, mean, trust)
