"""What is gathered on a recording before anything is judged: a draft, and then its lattices."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from onrecord.align.chain import Chain, chain
from onrecord.align.forced import ForcedAlignment, emissions_of, forced_align, greedy_words, strays
from onrecord.align.hesitations import find_hesitations
from onrecord.align.viterbi import UNLISTED
from onrecord.data.passage import Match
from onrecord.data.recognition import SPACE, Emissions, Recognition
from onrecord.data.rescoring import Rescorer
from onrecord.data.script import Script
from onrecord.data.sound import RATE, Audio, Sound
from onrecord.score.differences import Words
from onrecord.score.draft import Draft, draft_of
from onrecord.score.features import COLUMN, features
from onrecord.score.lattice import Lattice, build_lattice
from onrecord.score.lexicon import Lexicon, lexicon_of
from onrecord.score.odds import Examples
from onrecord.score.second_look import SecondLook
from onrecord.score.synthetic_edits import SPACING, plant
from onrecord.text import Language

WANTED_EDITS = 2000  # synthetic ones from one recording, so a short one is copied several times
NO_FRAMES = np.zeros(0, int)
BLOCK = 3600 * RATE  # of speech in one lattice, which bounds memory


@dataclass(frozen=True, slots=True)
class Evidence:
    line: Chain
    draft: Draft
    heard: list[Words]  # the listener's own words in each stretch
    lexicon: Lexicon
    framed: bool  # whether the listener gave emissions
    hesitations: np.ndarray  # (n, 2) samples
    hushed: np.ndarray  # the frames in which the listener spelled one as a word
    examples: Examples | None  # for calibration


def emissions_for(recognition: Recognition, hushed: np.ndarray = NO_FRAMES) -> Emissions:
    """The listener's own, or those that its words imply, with the `hushed` frames made blank."""
    emissions = recognition.frames or emissions_of(recognition.heard)
    if not len(hushed):
        return emissions
    labels, scores = emissions.labels.copy(), emissions.scores.copy()
    labels[hushed], scores[hushed] = np.arange(labels.shape[1]), -UNLISTED
    scores[hushed, 0] = 0
    return replace(emissions, labels=labels, scores=scores)


def force(
    recognition: Recognition, match: Match, scripts: Sequence[Script], language: Language
) -> tuple[Chain, ForcedAlignment] | None:
    """The matched words, forced through the emissions; or None if no sentence fits."""
    line = chain(match, recognition.heard, scripts)
    if not len(line.words):
        return None
    if (
        not recognition.frames
    ):  # recognisers print `km` for a word that is written, and said, in full
        line = replace(line, forms=tuple(form + language.shortened(form) for form in line.forms))
    aligned = forced_align(emissions_for(recognition), line, language)
    return (line, aligned) if aligned.found.any() else None


def gather_evidence(
    recognition: Recognition,
    match: Match,
    scripts: Sequence[Script],
    language: Language,
    *,
    audio: Audio | None = None,
    habits: Sequence[tuple[str, str]] = (),
    synthetic: bool = False,
) -> Evidence | None:
    """Force the record through the emissions. `habits` are those that teaching has found."""
    if not (forced := force(recognition, match, scripts, language)):
        return None
    (line, aligned), emissions = forced, emissions_for(recognition)
    framed = recognition.frames is not None
    draft = draft_of(line, aligned, strays(emissions, aligned, language), emissions, scripts)
    hesitations = find_hesitations(recognition, emissions, aligned, language, audio)
    inside = np.searchsorted(hesitations.ravel(), emissions.starts, "right") % 2 == 1
    hushed = np.flatnonzero(inside & (aligned.forced <= SPACE) & (emissions.labels[:, 0] > SPACE))
    words, frames = greedy_words(emissions_for(recognition, hushed), language)
    bounds = np.searchsorted(frames, [draft.stretches["first"], draft.stretches["last"]]).T.tolist()
    heard = [tuple(w for w in words[a:b] if w not in language.fillers) for a, b in bounds]
    lexicon = lexicon_of(scripts, dict(habits))
    sound = audio.sound if audio else None
    examples = synthetic_examples(emissions, line, aligned, language, sound) if synthetic else None
    return Evidence(line, draft, heard, lexicon, framed, hesitations, hushed, examples)


def lattices_of(
    evidence: Evidence,
    recognition: Recognition,
    language: Language,
    *,
    rescorer: Rescorer | None = None,
    flac: Path | None = None,
    probabilities: bool = False,
    progress: Callable[[float], None] = lambda share: None,
) -> Iterator[Lattice]:
    """A lattice for each hour or so of the draft. A `rescorer` takes a second look at `flac`."""
    draft = evidence.draft
    emissions, framed = emissions_for(recognition, evidence.hushed), evidence.framed
    passed = np.cumsum(draft.stretches["end"] - draft.stretches["start"])
    count = int(passed[-1] // BLOCK) + 1
    edges = np.searchsorted(passed, np.linspace(0, passed[-1], count + 1), "right").tolist()
    for block in map(slice, [0, *edges[1:-1]], edges[1:]):
        part, look = draft.part(block), None
        if rescorer and flac:
            look = SecondLook(
                rescorer, flac, part, language, lambda n: progress(n / count), transcribe=framed
            )
        yield build_lattice(
            part,
            emissions,
            evidence.heard[block],
            evidence.lexicon,
            language,
            look,
            framed=framed,
            probabilities=probabilities,
        )


def synthetic_examples(
    emissions: Emissions,
    line: Chain,
    aligned: ForcedAlignment,
    language: Language,
    sound: Sound | None,
    most_copies: int = 24,
) -> Examples:
    """The features of the record's own words, and of synthetic edits planted in copies of it."""
    rows = features(emissions, line, aligned, language, sound)
    edited, kinds = [], []
    for seed in range(min(-(-WANTED_EDITS * SPACING // len(line.words)), most_copies)):
        copy = plant(line, seed)
        forced = forced_align(emissions, copy.line, language)
        found = features(emissions, copy.line, forced, language, sound)
        around = COLUMN["around"]  # as in the original, or the other edits would give one away
        found[:, around] = rows[copy.slots, around]
        usable = aligned.found[copy.slots][copy.sites]
        edited.append(found[copy.sites[usable]])
        kinds.append(copy.kinds[usable])
    own = rows[aligned.found].astype(np.float16)
    return Examples(own, np.concatenate(edited, dtype=np.float16), np.concatenate(kinds))
