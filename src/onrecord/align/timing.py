"""From frames to an alignment with exact times, before any word is judged."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from onrecord.align.boundaries import refine
from onrecord.align.chain import Chain
from onrecord.align.forced import ForcedAlignment, strays
from onrecord.data.alignment import EXTRA, PLACED_LETTER, PLACED_SENTENCE, PLACED_WORD, Alignment
from onrecord.data.interval import in_order
from onrecord.data.recognition import Emissions, Hypothesis, Recognition
from onrecord.data.sound import RATE, Audio
from onrecord.text import Language

LETTER = np.dtype([("word", "i4"), ("letter", "u4")])
EVEN = 0.25  # the share of a word that its letters get in equal parts, so that none is empty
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
    spoken = tuple(_as_spoken(form, reading, language) for form, reading in readings)
    return replace(
        unmatched(recognition.heard),
        transcripts=line.transcripts,
        sentences=line.sentences[sentences],
        words=words,
        spoken=spoken,
        compared=tuple(reading for _, reading in readings),
        extras=extras,
        letters=_placed_letters(emissions, aligned, words, spoken),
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


def _placed_letters(
    emissions: Emissions, aligned: ForcedAlignment, words: np.ndarray, readings: Sequence[str]
) -> np.ndarray:
    """Each timed word's span, divided among its letters half-way between their spikes."""
    at = np.flatnonzero(aligned.spikes)
    owners = (np.cumsum(aligned.found) - 1)[aligned.owners[at]]
    spikes = (emissions.starts[at] + emissions.ends[at]) / 2
    between = np.append(spikes[:1], (spikes[:-1] + spikes[1:]) / 2)  # before each spike
    # Where words touch, the exact edge shows how early or late this listener's spikes come.
    opens = np.flatnonzero(np.diff(owners)) + 1
    opens = opens[words["start"][owners[opens]] == words["end"][owners[opens - 1]]]
    between += np.median(words["start"][owners[opens]] - between[opens]) if len(opens) else 0

    spelled = [reading.replace(" ", "") for reading in readings]
    counts = np.array([*map(len, spelled)], int)
    letters = np.zeros(counts.sum(), PLACED_LETTER)
    letters["letter"] = list("".join(spelled))
    letters["word"] = word = np.repeat(np.arange(len(words)), counts)
    rank = np.arange(len(word)) - (np.cumsum(counts) - counts)[word]
    start, end, count = words["start"][word], words["end"][word], counts[word]
    evenly = start + (end - start) * rank / count
    # A listener may have one label for two letters, or none for a letter.
    bounds = np.searchsorted(owners, np.arange(len(words) + 1))
    place = bounds[word] + rank * np.diff(bounds)[word] / count
    heard = np.interp(place, np.arange(len(at)), between) if len(at) else evenly
    heard = np.where(rank > 0, heard.clip(start, end), start)
    letters["start"] = np.round(heard + EVEN * (evenly - heard))
    letters["end"] = np.where(rank < count - 1, np.roll(letters["start"], -1), end)
    return letters[start >= 0]


def _apart(starts: np.ndarray, ends: np.ndarray, limit: int) -> tuple[np.ndarray, np.ndarray]:
    """Give a millisecond to words that fell between the letters of another."""
    least = np.tile([0, RATE // 1000], len(starts))
    edges = in_order(np.column_stack([starts, ends]).ravel(), least, limit)
    return edges[::2].copy(), edges[1::2].copy()
