"""From frames to an alignment with exact times, before any word is judged."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from onrecord.align.boundaries import refine
from onrecord.align.chain import Chain
from onrecord.align.forced import ForcedAlignment, strays
from onrecord.align.hesitations import find_hesitations
from onrecord.data.alignment import EXTRA, PLACED_LETTER, PLACED_SENTENCE, PLACED_WORD, Alignment
from onrecord.data.interval import in_order
from onrecord.data.recognition import Emissions, Hypothesis, Recognition
from onrecord.data.sound import RATE, Audio
from onrecord.text import Language

LETTER = np.dtype([("word", "i4"), ("letter", "u4")])
EVEN = 0.25  # the share of a word that its letters get in equal parts, so that none is empty
HESITATION = 1  # the code of its one letter
BRIEFEST = RATE // 20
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
    hesitations: np.ndarray | None = None,
) -> Alignment:
    """The sentences that were found, with the times of their words.

    `hesitations` are those of `find_hesitations`, if they were found on an earlier alignment.
    """
    if hesitations is None:
        hesitations = find_hesitations(recognition, emissions, aligned, language, source)
    loose = strays(emissions, aligned, language)
    firsts = np.concatenate([aligned.firsts, loose["first"]])
    lasts = np.concatenate([aligned.lasts, loose["last"]])
    order = np.argsort(firsts)[np.count_nonzero(firsts < 0) :]
    letters = _letters(emissions, aligned, firsts[order])
    rough = np.column_stack([emissions.starts[firsts], emissions.ends[lasts]])
    rough, merged = _among(rough, order, hesitations, len(line.words))
    starts, ends = _apart(rough[merged], max(emissions.ends[-1], rough.max()))
    if source and len(merged):
        letters, spiky = _respelled(letters, order, merged, rough), recognition.frames is not None
        starts, ends = refine(source.flac, source.sound, letters, starts, ends, spiky=spiky)
    spans = np.full((len(rough), 2), -1)
    spans[merged, 0], spans[merged, 1] = starts, ends

    unwritten = merged[merged >= len(line.words)]
    costs = np.append(loose["cost"], np.zeros(len(hesitations)))[unwritten - len(line.words)]
    extras = np.empty(len(unwritten), EXTRA)
    extras["start"], extras["end"] = spans[unwritten].T
    extras["score"], extras["hesitation"] = 0.5 ** ((costs / FAINT) ** 2), unwritten >= len(firsts)
    if source:  # where the words closed in on a hesitation, the sound was theirs after all
        extras = extras[~extras["hesitation"] | (extras["end"] - extras["start"] >= BRIEFEST)]
    spans = spans[: len(line.words)]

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
    )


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


def _among(
    spans: np.ndarray, order: np.ndarray, hesitations: np.ndarray, written: int
) -> tuple[np.ndarray, np.ndarray]:
    """Put hesitations among the timed words, which `order` lists. The written ones come first.

    One replaces the unwritten words inside it, gives way to a written one, and trims the others.
    Returns the spans of the words and then of the hesitations, and their order in time.
    """
    both = np.concatenate([spans, hesitations])
    if not len(hesitations):
        return both, order
    starts, ends = spans[order].T
    last = (np.searchsorted(hesitations[:, 0], ends) - 1).clip(0)  # to begin before a word ends
    opens, closes = hesitations[last].T
    inside = (opens <= starts) & (ends <= closes)
    standing = np.setdiff1d(np.arange(len(hesitations)), last[inside & (order < written)])
    cut = (opens < ends) & (starts < closes) & np.isin(last, standing)
    precedes = cut & (ends <= closes)
    both[order[precedes], 1] = opens[precedes]
    both[order[cut & ~precedes], 0] = closes[cut & ~precedes]
    kept = order[~(cut & inside)]
    places = np.searchsorted(
        np.maximum.accumulate(both[kept, 1]), hesitations[standing, 1], "right"
    )
    return both, np.insert(kept, places, len(spans) + standing)


def _respelled(
    letters: np.ndarray, order: np.ndarray, merged: np.ndarray, spans: np.ndarray
) -> np.ndarray:
    """The letters of `order` for `merged`, whose hesitations have a vowel of their own."""
    places = np.full(len(spans), -1)
    places[merged] = np.arange(len(merged))
    moved = letters.copy()
    moved["word"] = places[order[letters["word"]]]
    vowels = [(place, HESITATION) for place in np.flatnonzero(~np.isin(merged, order))]
    letters = np.append(moved[moved["word"] >= 0], np.array(vowels, LETTER))
    return letters[np.argsort(letters["word"], kind="stable")]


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


def _apart(spans: np.ndarray, limit: int) -> tuple[np.ndarray, np.ndarray]:
    """Give a millisecond to words that fell between the letters of another."""
    least = np.tile([0, RATE // 1000], len(spans))
    edges = in_order(spans.ravel(), least, limit)
    return edges[::2].copy(), edges[1::2].copy()
