"""From frames to an alignment with exact times, before any word is judged."""

from dataclasses import replace

import numpy as np

from onrecord.align.boundaries import refine
from onrecord.align.chain import Chain
from onrecord.align.forced import ForcedAlignment, strays
from onrecord.data.alignment import EXTRA, PLACED_SENTENCE, PLACED_WORD, Alignment
from onrecord.data.interval import in_order
from onrecord.data.recognition import Emissions, Hypothesis, Recognition
from onrecord.data.sound import RATE, Audio
from onrecord.text import Language

LETTER = np.dtype([("word", "i4"), ("letter", "u4")])
FAINT = 4.0  # the cost, in nats, at which a stray word is as likely speech as noise


def unmatched(heard: Hypothesis) -> Alignment:
    extras = np.zeros(len(heard.words), EXTRA)
    extras["start"], extras["end"] = heard.starts, heard.ends
    sentences, words = np.zeros(0, PLACED_SENTENCE), np.zeros(0, PLACED_WORD)
    return Alignment((), sentences, words, (), (), extras, heard)


def timed(
    recognition: Recognition,
    emissions: Emissions,
    line: Chain,
    aligned: ForcedAlignment,
    language: Language,
    source: Audio | None,
) -> tuple[Alignment, np.ndarray]:
    """The sentences that were found; and the start and end of every word of the chain, or -1."""
    loose = strays(emissions, aligned, language)
    firsts = np.concatenate([aligned.firsts, loose["first"]])
    lasts = np.concatenate([aligned.lasts, loose["last"]])
    order = np.argsort(firsts)[np.count_nonzero(firsts < 0) :]
    starts, ends = _apart(
        emissions.starts[firsts[order]], emissions.ends[lasts[order]], emissions.ends[-1]
    )
    if source and len(order):
        letters, spiky = _letters(emissions, aligned, firsts[order]), recognition.frames is not None
        starts, ends = refine(source.flac, source.sound, letters, starts, ends, spiky=spiky)
    spans = np.full((len(firsts), 2), -1)
    spans[order, 0], spans[order, 1] = starts, ends
    spans, stray_spans = np.split(spans, [len(line.words)])

    extras = np.empty(len(loose), EXTRA)
    extras["start"], extras["end"] = stray_spans.T
    extras["score"] = 0.5 ** ((loose["cost"] / FAINT) ** 2)

    links = line.words[aligned.found]
    words = np.zeros(len(links), PLACED_WORD)
    sentences, words["sentence"] = np.unique(links["sentence"], return_inverse=True)
    words["char_start"], words["char_end"] = links["char_start"], links["char_end"]
    words["start"], words["end"] = spans[aligned.found].T
    chosen = zip(links["form"].tolist(), aligned.readings[aligned.found].tolist(), strict=True)
    readings = [(line.forms[form], line.forms[form][reading]) for form, reading in chosen]
    return replace(
        unmatched(recognition.heard),
        transcripts=line.transcripts,
        sentences=line.sentences[sentences],
        words=words,
        spoken=tuple(_as_spoken(form, reading, language) for form, reading in readings),
        compared=tuple(reading for _, reading in readings),
        extras=extras,
    ), spans


def _as_spoken(form: tuple[str, ...], reading: str, language: Language) -> str:
    """A recogniser's digits and abbreviations hide what was said: the likeliest stands in."""
    if reading == form[0]:
        return reading
    printed = any(map(str.isdigit, reading)) or reading in language.shortened(form[:1])
    return form[0] if printed else reading


def _letters(emissions: Emissions, aligned: ForcedAlignment, firsts: np.ndarray) -> np.ndarray:
    """The letters of everything timed, which starts at the frames `firsts`."""
    at = np.flatnonzero(aligned.spikes | (aligned.strays >= 0))
    labels = np.where(aligned.spikes, aligned.forced, emissions.labels[:, 0])[at]
    letters = np.empty(len(at), LETTER)
    letters["word"] = np.searchsorted(firsts, at, "right") - 1
    points = np.array([ord(piece[:1] or "?") for piece in [*emissions.alphabet, ""]])
    letters["letter"] = points[labels]
    return letters


def _apart(starts: np.ndarray, ends: np.ndarray, limit: int) -> tuple[np.ndarray, np.ndarray]:
    """Give a millisecond to words that fell between the letters of another."""
    least = np.tile([0, RATE // 1000], len(starts))
    edges = in_order(np.column_stack([starts, ends]).ravel(), least, limit)
    return edges[::2].copy(), edges[1::2].copy()
