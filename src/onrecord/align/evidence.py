"""Placing a recording's words and gathering the evidence on each."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from onrecord.align.chain import Chain, chain
from onrecord.align.decoys import SPACING, Decoy, plant
from onrecord.align.edges import refine
from onrecord.align.features import features, strays
from onrecord.align.letters import frames_of
from onrecord.align.placement import Placement, place
from onrecord.data.alignment import EXTRA, PLACED_SENTENCE, PLACED_WORD, Alignment
from onrecord.data.hearing import Frames, Hearing
from onrecord.data.passage import Match
from onrecord.data.script import Script
from onrecord.data.sound import RATE, Source
from onrecord.text import Language

LETTER = np.dtype([("word", "i4"), ("letter", "u4")])
WANTED_DECOYS = 2000  # from one recording, so a short one is copied several times
MOST_COPIES = 12
MOST_LOOKED_COPIES = 4
FAINT = 4.0  # the cost, in nats, at which a stray word is as likely speech as noise


@dataclass(frozen=True, slots=True)
class Look:
    """Rows of features for some of a recording's words, and for edits planted among them."""

    words: np.ndarray
    rows: np.ndarray
    decoys: np.ndarray
    kinds: np.ndarray


@dataclass(frozen=True, slots=True)
class Evidence:
    alignment: Alignment  # with no word judged yet
    looks: tuple[Look, ...]  # the listener's and, where it was in doubt, a second one


def examine(
    hearing: Hearing,
    match: Match,
    scripts: Sequence[Script],
    language: Language,
    *,
    source: Source | None = None,
    second_look: str | None = None,
    whisper_scores: bool = False,
    decoys: bool = False,
    progress: Callable[[float], None] = lambda seconds: None,
) -> Evidence:
    frames = hearing.frames or frames_of(hearing.heard)
    sound = source.sound if source else None
    line = chain(match, hearing.heard, scripts)
    if not len(line.words):
        return Evidence(_nothing_found(hearing), ())

    placed = place(frames, line, language)
    spans, extras = _times(frames, placed, language, source, hearing.frames is not None)
    sentence = line.words["sentence"]
    found = np.isin(sentence, sentence[placed.firsts >= 0])
    alignment = _alignment(line, placed, found, spans, extras, hearing)

    copies = min(-(-WANTED_DECOYS * SPACING // len(line.words)), MOST_COPIES) if decoys else 0
    planted = [plant(line, seed) for seed in range(copies)]
    rows = [features(frames, line, placed, language, sound)]
    for decoy in planted:
        rows.append(
            features(frames, decoy.line, place(frames, decoy.line, language), language, sound)
        )
    looks = [_look(rows, planted, found)]
    if not (second_look and source):
        return Evidence(alignment, tuple(looks))

    from onrecord.align import second_look as second

    planted = planted[:MOST_LOOKED_COPIES]
    chosen = second.stretches(line, spans, found if whisper_scores else doubtful(rows[0], sentence))
    seconds = source.sound.length / RATE
    surprises = second.look(
        second_look,
        source.flac,
        chosen,
        line,
        planted,
        scripts,
        language,
        lambda share: progress(share * seconds),
    )
    both = [np.hstack([r, second.columns(s)]) for r, s in zip(rows, surprises, strict=False)]
    looks.append(_look(both, planted, found))
    if whisper_scores:
        probabilities = np.nan_to_num(surprises[0]["probability"][found])
        alignment = replace(alignment, probabilities=tuple(probabilities.tolist()))
    return Evidence(alignment, tuple(looks))


def doubtful(rows: np.ndarray, sentence: np.ndarray) -> np.ndarray:
    return np.ones(len(rows), bool)


def _look(rows: list[np.ndarray], planted: list[Decoy], found: np.ndarray) -> Look:
    own = rows[0][found]
    decoys, kinds = [own[:0]], [np.zeros(0, np.int8)]
    for decoy, edited in zip(planted, rows[1:], strict=True):
        usable = found[decoy.slots] & ~np.isnan(edited[:, -1])
        for side, apart in enumerate([True, decoy.sites[:, 0] != decoy.sites[:, 1]]):
            taken = usable[decoy.sites[:, side]] & apart
            decoys.append(edited[decoy.sites[taken, side]])
            kinds.append(decoy.kinds[taken])
    words = np.flatnonzero(~np.isnan(own[:, -1])).astype(np.int32)
    return Look(
        words,
        own[words].astype(np.float16),
        np.concatenate(decoys).astype(np.float16),
        np.concatenate(kinds),
    )


def _times(
    frames: Frames, placed: Placement, language: Language, source: Source | None, spiky: bool
) -> tuple[np.ndarray, np.ndarray]:
    """Each word's start and end, and the extras, with their edges refined if there is audio."""
    loose = strays(frames, placed, language)
    firsts = np.concatenate([placed.firsts, loose["first"]])
    lasts = np.concatenate([placed.lasts, loose["last"]])
    order = np.argsort(firsts)[np.count_nonzero(firsts < 0) :]
    starts, ends = _apart(frames.starts[firsts[order]], frames.ends[lasts[order]])
    if source and len(order):
        voiced = placed.spikes | (placed.strays >= 0)
        at = np.flatnonzero(voiced)
        labels = np.where(placed.spikes, placed.forced, frames.labels[:, 0])[at]
        letters = np.empty(len(at), LETTER)
        letters["word"] = np.searchsorted(firsts[order], at, "right") - 1
        letters["letter"] = np.array([ord(p[:1] or "?") for p in [*frames.alphabet, ""]])[labels]
        starts, ends = refine(source.flac, source.sound, letters, starts, ends, spiky=spiky)
    spans = np.full((len(firsts), 2), -1)
    spans[order, 0], spans[order, 1] = starts, ends
    count = len(placed.firsts)
    extras = np.empty(len(loose), EXTRA)
    extras["start"], extras["end"] = spans[count:].T
    extras["score"] = 0.5 ** ((loose["cost"] / FAINT) ** 2)
    return spans[:count], extras


def _apart(starts: np.ndarray, ends: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Give a millisecond to words that fell between the letters of another."""
    edges = np.column_stack([starts, ends]).ravel()
    least = (np.arange(len(edges)) + 1) // 2 * (RATE // 1000)
    edges = np.maximum.accumulate(edges - least) + least
    return edges[::2].copy(), edges[1::2].copy()


def _alignment(
    line: Chain,
    placed: Placement,
    found: np.ndarray,
    spans: np.ndarray,
    extras: np.ndarray,
    hearing: Hearing,
) -> Alignment:
    links = line.words[found]
    words = np.zeros(len(links), PLACED_WORD)
    sentences, words["sentence"] = np.unique(links["sentence"], return_inverse=True)
    words["char_start"], words["char_end"] = links["char_start"], links["char_end"]
    words["start"], words["end"] = spans[found].T
    forms = [line.forms[form] for form in links["form"].tolist()]
    compared = [form[n] for form, n in zip(forms, placed.readings[found].tolist(), strict=True)]
    spoken = [
        form[0] if len(form) > 1 and any(map(str.isdigit, reading)) else reading
        for form, reading in zip(forms, compared, strict=True)
    ]
    return replace(
        _nothing_found(hearing),
        transcripts=line.transcripts,
        sentences=line.sentences[sentences],
        words=words,
        spoken=tuple(spoken),
        compared=tuple(compared),
        extras=extras,
    )


def _nothing_found(hearing: Hearing) -> Alignment:
    heard = hearing.heard
    extras = np.zeros(len(heard.words), EXTRA)
    extras["start"], extras["end"] = heard.starts, heard.ends
    sentences, words = np.zeros(0, PLACED_SENTENCE), np.zeros(0, PLACED_WORD)
    return Alignment((), sentences, words, (), (), extras, heard)
