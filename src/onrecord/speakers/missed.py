"""Headings that the reader missed: words that nobody spoke, and then another voice."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import groupby, pairwise

import numpy as np

from onrecord.data.alignment import Alignment
from onrecord.data.voices import MissedHeading
from onrecord.speakers.diarization import SPLIT
from onrecord.speakers.embeddings import SAME, Piece, capped, seconds, similarity
from onrecord.speakers.verification import LEAST_SECONDS


def split_at_missed_headings(
    alignment: Alignment, said: Sequence[Piece], rows: np.ndarray
) -> tuple[list[Piece], tuple[MissedHeading, ...]]:
    """The pieces, of which those after a missed heading form a nameless speech of their own."""
    after_seam = seams(alignment)
    written = [at for at, piece in enumerate(said) if piece.speech]
    pieces, missed = list(said), list[MissedHeading]()
    for speech, group in groupby(written, lambda at: said[at].speech):
        assert speech
        own = list(group)
        cuts = [
            n
            for n, (before, at) in enumerate(pairwise(own), 1)
            if said[at].sentence != said[before].sentence and after_seam[said[at].sentence]
        ]
        parts = [own[a:b] for a, b in pairwise([0, *cuts, len(own)])]
        for part in _strangers(parts, rows):
            missed.append(
                MissedHeading(speech[0], speech[1], said[part[0]].start, said[part[-1]].end)
            )
            for at in part:
                pieces[at] = replace(said[at], speech=(speech[0], -len(missed)))
    return pieces, tuple(missed)


def seams(alignment: Alignment) -> np.ndarray:
    """For each sentence, whether the record has words just before it that nobody spoke."""
    words, sentences = alignment.words, alignment.sentences
    bounds = np.searchsorted(words["sentence"], np.arange(len(sentences) + 1))
    unspoken = words["start"] < 0
    skipped = np.diff(sentences["sentence"], prepend=sentences["sentence"][:1]) > 1
    found: np.ndarray = skipped | unspoken[bounds[:-1]] | np.roll(unspoken[bounds[1:] - 1], 1)
    return found


def _strangers(parts: list[list[int]], rows: np.ndarray) -> Iterator[list[int]]:
    """The runs of parts that are not in the voice with which the speech began."""
    sums = [rows[part].sum(axis=0) for part in parts]
    named, stranger, run = sums[0], np.zeros_like(sums[0]), list[int]()
    for part, row in zip(parts[1:], sums[1:], strict=True):
        (alike, other), (error, _) = (
            each[0] for each in similarity(capped(row[None]), capped(np.stack([named, stranger])))
        )
        judged = min(seconds(row), seconds(named)) >= LEAST_SECONDS
        if (judged and alike + error < SPLIT) or (run and alike < max(other, SAME)):
            run, stranger = run + part, stranger + row
            continue
        if run:
            yield run
        named, stranger, run = named + row, np.zeros_like(row), []
    if run:
        yield run
