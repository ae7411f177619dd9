"""Frame scores become timed words, a stretch of speech at a time."""

import math
from collections.abc import Iterator, Sequence

import numpy as np
import regex

from onrecord.data.recognition import BLANK, Emissions, Hypothesis, collapse
from onrecord.errors import UsageError
from onrecord.listen.ngram.lexicon import spell_out
from onrecord.listen.ngram.model import START, NGram
from onrecord.listen.ngram.search import Judge, search
from onrecord.text.words import UNIT

LONGEST_STRETCH = 2000  # frames searched at once
WIDEST_BEAM = 10_000

_UNIT = regex.compile(UNIT, regex.V1)


def decode(
    frames: Emissions, model: NGram, *, alpha: float = 0.5, beta: float = 1.5, beam: int = 100
) -> Hypothesis:
    """The words that maximise log P(frames) + alpha * log P(words) + beta * number of words."""
    if not 1 <= beam <= WIDEST_BEAM:
        raise UsageError(f"the beam must be between 1 and {WIDEST_BEAM}, not {beam}")
    if not (math.isfinite(alpha) and math.isfinite(beta)):
        raise UsageError("alpha and beta must be finite numbers")
    # In a script without spaces each character is a word, as it is in the transcripts.
    alphabet = [_UNIT.sub(r" \g<0>", piece) for piece in frames.alphabet]
    pieces = np.array(alphabet, str).view(np.int32).reshape(len(alphabet), -1)
    judge = Judge(model.tree, spell_out(model), alpha * math.log(10), float(beta))

    words: list[str] = []
    times = [np.empty((0, 2), np.int64)]
    state = START
    for first, last in _stretches(frames, alphabet):
        labels = np.ascontiguousarray(frames.labels[first:last])
        scores = np.nan_to_num(frames.scores[first:last].astype(np.float32), nan=-99, neginf=-99)
        path, state = search(labels, scores, pieces, judge, beam, state)
        spelled, spans = _words(path, alphabet)
        words += spelled
        starts, ends = frames.starts[first + spans[:, 0]], frames.ends[first + spans[:, 1]]
        times.append(np.column_stack([starts, ends]))
    starts, ends = np.concatenate(times).T.copy()
    return Hypothesis(tuple(words), tuple(words), starts, ends)


def _stretches(frames: Emissions, alphabet: Sequence[str]) -> Iterator[tuple[int, int]]:
    """Runs of frames with no jump in time. A long one is cut where a word most surely starts."""
    opens = np.array([piece.startswith(" ") for piece in alphabet])
    first = 0
    while first < len(frames.starts):
        last = min(first + LONGEST_STRETCH, len(frames.starts))
        starts, ends = frames.starts[first:last], frames.ends[first:last]
        jumps = np.flatnonzero((starts[1:] - ends[:-1]) * 2 > (ends - starts)[:-1])
        if len(jumps):
            last = first + int(jumps[0]) + 1
        elif last < len(frames.starts):
            middle = (first + last) // 2
            best, before = frames.labels[middle:last, 0], frames.labels[middle - 1 : last - 1, 0]
            fitness = 100 * (opens[best] & (best != before)) + 10 * (best == BLANK)
            last = middle + int(np.argmax(fitness + frames.scores[middle:last, 0].astype(float)))
        yield first, last
        first = last


def _words(path: np.ndarray, alphabet: Sequence[str]) -> tuple[list[str], np.ndarray]:
    """The words that a label for each frame spells, with their first and last frames."""
    runs = zip(*(each.tolist() for each in collapse(path)), strict=True)
    words: list[str] = []
    spans: list[list[int]] = []
    apart = True
    for label, first, last in runs:
        apart = apart or alphabet[label].startswith(" ")
        if letters := alphabet[label].replace(" ", ""):
            if apart:
                words.append("")
                spans.append([first, first])
            words[-1] += letters
            spans[-1][1], apart = last, False
    return words, np.array(spans, np.int64).reshape(-1, 2)
