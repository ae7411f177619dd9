"""The record as a draft of what was said: its aligned words, in stretches with their own audio."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np

from onrecord.align.chain import LINK, Chain
from onrecord.align.forced import ForcedAlignment, forced_align
from onrecord.data.interval import Interval, split_at_pauses
from onrecord.data.recognition import Emissions
from onrecord.data.rescoring import Edit
from onrecord.data.script import Script
from onrecord.data.sound import RATE
from onrecord.text import Language

LONGEST = 14 * RATE  # a longer sentence is taken in parts, which also packs windows well
LONGEST_GAP = 4 * RATE  # more than this between two words is an interruption
LONGEST_FRINGE = 3 * RATE  # of unwritten speech that opens or closes a sentence
PAUSE = RATE * 35 // 100  # between letters, which parts unwritten speech from a sentence
MARGIN = RATE // 4
END, NEW = -1, -2  # the word of a slot that closes a stretch, and of one that the record lacks

SLOT = np.dtype(
    [
        ("word", "i4"),
        ("stretch", "i4"),
        ("speech", "i4"),
        ("origin", "i4"),
        ("first", "i8"),
        ("last", "i8"),
    ]
)
STRETCH = np.dtype(
    [
        ("slot", "i4"),
        ("end_slot", "i4"),
        ("first", "i8"),
        ("last", "i8"),
        ("start", "i8"),
        ("end", "i8"),
    ]
)


@dataclass(frozen=True, slots=True)
class Draft:
    """A slot for each word and one after each stretch, so that every gap lies before a slot."""

    slots: np.ndarray  # SLOT: its word of the chain, and its frames (-1 if it has none)
    stretches: np.ndarray  # STRETCH: its slots up to the closing one, its frames and its samples
    folded: tuple[str, ...]  # each slot's reading; "" where it closes a stretch
    printed: tuple[str, ...]
    marks: tuple[str, ...]  # the punctuation after each

    def wordings(self) -> list[tuple[str, ...]]:
        """The folded words of each stretch."""
        return [self.folded[a:b] for a, b in self.stretches[["slot", "end_slot"]].tolist()]

    def part(self, stretches: slice) -> "Draft":
        chosen = self.stretches[stretches].copy()
        own = slice(chosen["slot"][0], chosen["end_slot"][-1] + 1)
        slots = self.slots[own].copy()
        slots["stretch"] -= slots["stretch"][0]
        chosen["slot"] -= own.start
        chosen["end_slot"] -= own.start
        return Draft(slots, chosen, self.folded[own], self.printed[own], self.marks[own])

    def edited(self, edits: Iterable[Edit], printed: Callable[[str], str]) -> "Draft":
        """With these edits, which do not touch. Its new words have no frames yet."""
        rows = [
            (*each, slot)
            for slot, each in enumerate(zip(self.folded, self.printed, self.marks, strict=True))
        ]
        for first, last, words in sorted(edits, reverse=True):
            new = [(word, printed(word), "", ~first) for word in words]
            closing = not self.folded[last] and first and self.folded[first - 1]
            mark = self.marks[last - 1] if first < last or closing else ""
            if first == last and closing:  # the sentence's mark moves to its new end
                rows[first - 1] = (*rows[first - 1][:2], "", rows[first - 1][3])
            if new:
                new[-1] = (*new[-1][:2], mark, ~first)
            elif closing:
                rows[first - 1] = (*rows[first - 1][:2], mark, rows[first - 1][3])
            rows[first:last] = new
        folded, spelled, marks, origins = zip(*rows, strict=True)
        fresh = np.array(origins) < 0
        slots = self.slots[np.where(fresh, np.invert(origins), origins)]
        slots["word"][fresh], slots["first"][fresh], slots["last"][fresh] = NEW, -1, -1
        slots["origin"] = np.where(fresh, np.invert(origins), origins)
        return Draft(slots, _closed(self.stretches, slots), folded, spelled, marks)

    def realigned(self, emissions: Emissions, language: Language) -> "Draft":
        """With every word forced anew through the frames of its stretch."""
        slots, forms = self.slots.copy(), dict[tuple[str, ...], int]()
        said = slots["word"] != END
        if not said.any():
            return self
        links = np.zeros(said.sum(), LINK)
        links["form"] = [forms.setdefault((word,), len(forms)) for word in self.folded if word]
        links["sentence"] = stretch = slots["stretch"][said]
        links["earliest"] = emissions.ends[self.stretches["first"]][stretch]
        links["latest"] = emissions.starts[self.stretches["last"] - 1][stretch]
        low, high = self.stretches["first"][0], self.stretches["last"][-1]
        line = Chain((), np.zeros(0), links, tuple(forms))
        aligned = forced_align(emissions.part(slice(low, high)), line, language)
        for edge, frames in ("first", aligned.firsts), ("last", aligned.lasts):
            slots[edge][said] = np.where(frames < 0, -1, frames + low)
        return replace(self, slots=slots)


def draft_of(
    line: Chain,
    aligned: ForcedAlignment,
    strays: np.ndarray,
    emissions: Emissions,
    scripts: Sequence[Script],
) -> Draft:
    timed = np.flatnonzero(aligned.firsts >= 0)
    starts, ends = emissions.starts[aligned.firsts[timed]], emissions.ends[aligned.lasts[timed]]
    sentence = line.words["sentence"]
    breaks = (np.diff(sentence[timed]) != 0) | (starts[1:] - ends[:-1] > LONGEST_GAP)
    crowded = np.diff(np.searchsorted(strays["first"], aligned.firsts[timed])) > 0
    crowded |= np.diff(timed) > 1

    def merit(run: Interval, places: np.ndarray, pauses: np.ndarray) -> np.ndarray:
        central = np.minimum(places - run.start, run.end - places) ** 0.5
        return (pauses + 1) * central * np.where(crowded[places - 1], 0.1, 1)

    runs = list(split_at_pauses(starts, ends, breaks, LONGEST, merit))
    firsts = np.array([aligned.firsts[timed[run.start]] for run in runs], np.int64)
    lasts = np.array([aligned.lasts[timed[run.end - 1]] for run in runs], np.int64)
    stretches = _with_fringes(firsts, lasts, strays, emissions)

    opens = np.zeros(len(sentence), int)
    for run in runs:  # a sentence's first stretch also has the untimed words that open it
        word = timed[run.start]
        continues = run.start and sentence[timed[run.start - 1]] == sentence[word]
        opens[word if continues else np.searchsorted(sentence, sentence[word])] = 1
    found = np.flatnonzero(aligned.found & np.isin(sentence, sentence[timed]))
    stretch = (np.cumsum(opens) - 1)[found]
    slots = np.full(len(found) + len(runs), -1, SLOT)
    own = np.arange(len(found)) + stretch
    slots["word"][own] = found
    slots["first"][own], slots["last"][own] = aligned.firsts[found], aligned.lasts[found]
    stretches = _closed(stretches, slots)
    slots["stretch"] = np.repeat(
        np.arange(len(runs)), stretches["end_slot"] + 1 - stretches["slot"]
    )
    speeches = np.unique(line.sentences[["transcript", "speech"]], return_inverse=True)[1]
    slots["speech"] = speeches[sentence[slots["word"][stretches["slot"]]]][slots["stretch"]]

    readings = zip(line.words["form"].tolist(), aligned.readings.tolist(), strict=True)
    folded = [line.forms[form][reading] for form, reading in readings]
    texts = ([*each, ""] for each in (folded, *_as_printed(line, scripts)))
    return Draft(slots, stretches, *(tuple(t[w] for w in slots["word"].tolist()) for t in texts))


def _closed(stretches: np.ndarray, slots: np.ndarray) -> np.ndarray:
    stretches = stretches.copy()
    stretches["end_slot"] = np.flatnonzero(slots["word"] == END)
    stretches["slot"] = np.append(0, stretches["end_slot"] + 1)[:-1]
    return stretches


def _with_fringes(
    firsts: np.ndarray, lasts: np.ndarray, strays: np.ndarray, emissions: Emissions
) -> np.ndarray:
    """Widen each stretch by the unwritten words that no pause parts from it, and into the pause."""
    stretches = np.zeros(len(firsts), STRETCH)
    stretches["first"], stretches["last"] = firsts, lasts
    starts, ends = emissions.starts, emissions.ends
    for after in range(len(firsts) + 1):
        low, high = lasts[after - 1] if after else -1, firsts[after] if after < len(firsts) else -1
        inside = np.searchsorted(strays["first"], [low, high if high >= 0 else len(starts)])
        loose = strays[slice(*inside)]
        closes, opens = np.append(low, loose["last"]), np.append(loose["first"], high)
        left = np.where(closes >= 0, ends[closes], -LONGEST_GAP)
        right = np.where(opens >= 0, starts[opens], ends[-1] + LONGEST_GAP)
        gaps = right - left
        pauses = np.flatnonzero(gaps >= min(PAUSE, gaps.max()))
        a = pauses[0] if left[pauses[0]] - left[0] <= LONGEST_FRINGE else 0
        b = pauses[-1] if right[-1] - right[pauses[-1]] <= LONGEST_FRINGE else len(loose)
        if after:
            end = left[a] + min(gaps[a] // 2, MARGIN)
            last = np.clip(
                np.searchsorted(starts, end), closes[a] + 1, opens[a] % (len(starts) + 1)
            )
            stretches["end"][after - 1], stretches["last"][after - 1] = end, last
        if after < len(firsts):
            start = right[b] - min(gaps[b] // 2, MARGIN)
            first = np.clip(np.searchsorted(starts, start), closes[b] + 1, opens[b])
            stretches["start"][after], stretches["first"][after] = max(start, 0), first
    return stretches


def _as_printed(line: Chain, scripts: Sequence[Script]) -> tuple[list[str], list[str]]:
    """Each word in the record's own spelling, and the punctuation that follows it."""
    texts = {script.name: script.texts for script in scripts}
    words, marks = [], []
    rows = line.words[["sentence", "char_start", "char_end"]].tolist()
    for (sentence, start, end), (following, resumes, _) in pairwise([*rows, (-1, 0, 0)]):
        transcript, _, speech, _, closes = line.sentences[sentence].tolist()
        text = texts[line.transcripts[transcript]][speech]
        between = text[end : resumes if following == sentence else closes]
        words.append(text[start:end])
        marks.append("".join(mark for mark in between if mark in ".,;:?!")[:1])
    return words, marks
