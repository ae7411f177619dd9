"""Whisper as a recogniser: greedy, in batches over the speech, with times from its attention."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import torch
from numba import njit

from onrecord.data.recognition import Hypothesis
from onrecord.data.sound import RATE
from onrecord.listen.recognised import heard_from
from onrecord.listen.whisper import KNOWN
from onrecord.listen.whisper.mel import FULL_WINDOW, HOP
from onrecord.listen.whisper.model import KVCache, Whisper
from onrecord.listen.windows import VoicedAudio, Window
from onrecord.text import Language

SLACK = 250  # frames
MOST_TOKENS = 16  # a second; more than anybody speaks
LOOP = 24  # tokens that repeat themselves this long are a fault of the model's
NO_SPEECH, UNSURE = 0.6, -1.0  # Whisper's own test of invented text: both must hold
LONGEST_WORD = 100  # frames
LONGEST_GAP = 150  # frames of speech without a word; more, and Whisper has skipped some
HALVINGS = 2  # of a window in which Whisper loses its way
MARKS = frozenset([*".,;:?!。，", "..."])


@dataclass(frozen=True, slots=True)
class Decoded:
    tokens: list[int]
    attention: np.ndarray  # (tokens + 1, frames)
    looped: bool


@torch.inference_mode()
def transcribe(
    model: Whisper,
    voiced: VoicedAudio,
    language: Language,
    progress: Callable[[float], None] = lambda seconds: None,
    halvings: int = HALVINGS,
) -> Hypothesis:
    """A window in which Whisper loops or skips speech is heard again, in halves."""
    found: list[tuple[int, int, str]] = []
    windows = voiced.windows(FULL_WINDOW, slack=SLACK)
    for left in range(halvings, -1, -1):
        again: list[Window] = []
        for window, decoded in _decode_windows(model, voiced, windows, language):
            words, length = list(_timed_words(model, decoded, language)), window.last - window.first
            if left and length > 2 * LONGEST_GAP and (decoded.looped or _skips(words, length)):
                again += voiced.halves(window)
                continue
            positions = voiced.positions[window.first : window.last]
            found += [(*_unbroken(positions[first:last]), word) for word, first, last in words]
            progress(voiced.share(window))
        windows = again
    found.sort(key=lambda word: word[0])
    starts, ends = np.array([word[:2] for word in found], np.int64).reshape(-1, 2).T
    return heard_from([word[2] for word in found], starts, ends, language)


@torch.inference_mode()
def likeliest_languages(model: Whisper, samples: Sequence[VoicedAudio]) -> list[str]:
    """Whisper's codes, in the order in which it takes the beginnings of these for each language."""
    codes = [code for code in KNOWN if model.tokenizer.token_to_id(f"<|{code}|>")]
    tokens = [model.tokenizer.token_to_id(f"<|{code}|>") for code in codes]
    start = model.tokenizer.token_to_id("<|startoftranscript|>")
    total = torch.zeros(len(codes))
    for batch, encoded in model.encode(lambda voiced: voiced.read(0, FULL_WINDOW), samples):
        opening = torch.tensor([[start]] * len(batch), device=model.device)
        total += model.decode(opening, model.cross_kv_cache(encoded), [])[:, 0, tokens].sum(0).cpu()
    return [codes[n] for n in total.argsort(descending=True).tolist()]


def _skips(words: list[tuple[str, int, int]], length: int) -> bool:
    edges = [0, *(edge for _, first, last in words for edge in (first, last)), length]
    return bool(np.diff(edges)[::2].max() > LONGEST_GAP)


def _decode_windows(
    model: Whisper, voiced: VoicedAudio, windows: Sequence[Window], language: Language
) -> Iterator[tuple[Window, Decoded]]:
    def decode(encoded: torch.Tensor, batch: Sequence[Window]) -> Iterator[Decoded]:
        return greedy_decode(model, encoded, [w.last - w.first for w in batch], language)

    for batch, encoded in model.encode(lambda w: voiced.read(w.first, w.last), windows):
        yield from zip(batch, model.batching.map(decode, encoded, batch), strict=True)


def greedy_decode(
    model: Whisper, encoded: torch.Tensor, lengths: list[int], language: Language
) -> Iterator[Decoded]:
    prompt = model.prompt(language)
    cross_kv = model.cross_kv_cache(encoded)
    kv_cache: KVCache = []
    attention: list[torch.Tensor] = []
    opening = torch.tensor([prompt] * len(lengths), device=model.device)
    logits = model.decode(opening, cross_kv, kv_cache, attention)
    silent = logits[:, 0].softmax(dim=1)[:, prompt[-1] - 1] > NO_SPEECH  # that token is "no speech"
    banned = [token for token in model.generation.get("suppress_tokens") or [] if token < model.end]
    limits = [min(8 + n * HOP * MOST_TOKENS // RATE, model.context - len(prompt)) for n in lengths]

    rows: list[list[int]] = [[] for _ in lengths]
    log_probs = np.zeros(len(rows))
    going, ended = set(range(len(rows))), set()
    while True:
        scores = logits[:, -1, : model.end + 1]
        scores[:, banned] = -torch.inf
        best, tokens = scores.log_softmax(dim=1).max(dim=1)
        for row, (token, score) in enumerate(zip(tokens.tolist(), best.tolist(), strict=True)):
            if row not in going:
                continue
            log_probs[row] += score
            if token == model.end:
                ended.add(row)
            else:
                rows[row].append(token)
            if row in ended or _cut_loop(rows[row]) or len(rows[row]) >= limits[row]:
                going.remove(row)
        logits = model.decode(tokens[:, None], cross_kv, kv_cache, attention)
        if not going:
            break

    looked = torch.stack(attention, dim=1).cpu().numpy()
    for row, said in enumerate(rows):
        invented = silent[row] and log_probs[row] / (len(said) + 1) < UNSURE
        attended = looked[row, : len(said) + 1, : lengths[row]]
        yield Decoded([] if invented else said, attended, looped=row not in ended)


def _cut_loop(tokens: list[int]) -> bool:
    """If the tokens end in a loop, remove all but its first round."""
    for period in range(1, len(tokens) // 3 + 1):
        span = max(LOOP, 2 * period)
        if len(tokens) >= span + period and tokens[-span:] == tokens[-span - period : -period]:
            del tokens[-span:]
            return True
    return False


def _timed_words(
    model: Whisper, decoded: Decoded, language: Language
) -> Iterator[tuple[str, int, int]]:
    if not decoded.tokens:
        return
    spread = decoded.attention / (np.linalg.norm(decoded.attention, axis=1, keepdims=True) + 1e-9)
    entries = _dtw(spread).tolist()
    pieces = [*(model.pieces[token] for token in decoded.tokens), " "]
    first = 0
    for last in range(1, len(pieces)):
        if language.spaced and not pieces[last].startswith(" "):
            continue
        word = model.tokenizer.decode(decoded.tokens[first:last])
        if word.endswith("\ufffd") and not pieces[last].startswith(" "):
            continue  # a character's bytes go on in the next token
        closing = last - (last - first > 1 and pieces[last - 1] in MARKS)  # a mark times the pause
        end = max(entries[closing], entries[first] + 1)
        yield word.strip(), max(entries[first], end - LONGEST_WORD), end
        first = last


@njit(cache=True, nogil=True)
def _dtw(attention: np.ndarray) -> np.ndarray:
    """The frame at which each token takes over, on the rising path with the most attention."""
    tokens, frames = attention.shape
    total = np.zeros((tokens + 1, frames + 1))
    total[0, 1:] = -np.inf
    for token in range(tokens):
        for frame in range(frames):
            stay = total[token + 1, frame] + attention[token, frame]
            total[token + 1, frame + 1] = max(stay, total[token, frame + 1])
    entries, frame = np.zeros(tokens, np.int64), frames
    for token in range(tokens - 1, 0, -1):
        while frame > 0 and total[token + 1, frame] > total[token, frame]:
            frame -= 1
        entries[token] = min(frame, frames - 1)
    return entries


def _unbroken(positions: np.ndarray) -> tuple[int, int]:
    """The longest stretch of these frames that has no splice in it, in samples."""
    run = max(np.split(positions, np.flatnonzero(np.diff(positions) != HOP) + 1), key=len)
    return int(run[0]), int(run[-1]) + HOP
