"""The two sides of a match: what was said, and the candidate transcripts cut into pieces."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass

import numpy as np

from onrecord.data.recognition import Hypothesis
from onrecord.data.script import Script
from onrecord.data.sound import RATE
from onrecord.match.letters import Letters, ranges, spell, spell_script

LONGEST_PIECE = 160  # letters; a longer sentence is matched in even parts
WORD_BREAK, PAUSE = 4, 14  # points for a piece that starts or ends there
FULL_PAUSE = 0.4 * RATE
CLIP = 30 * RATE
SMALLEST_SAMPLE = 10_000  # words; a shorter script cannot tell how rare its rarest words are

PIECE = np.dtype(
    [
        ("start", "i8"),  # letters of `Written`
        ("end", "i8"),
        ("script", "i8"),
        ("speech", "i8"),  # numbered through all the scripts, as is the sentence
        ("sentence", "i8"),
        ("preferred", "i8"),
        ("surprise", "f8"),  # nats of information in its words
    ]
)


@dataclass(frozen=True, slots=True)
class Said:
    letters: Letters
    breaks: np.ndarray  # for each gap between letters, the points for a piece's edge there
    voices: np.ndarray  # for each letter, a number for its speaker, or -1
    brief: bool  # a clip rather than a sitting, so it is allowed to say very little


@dataclass(frozen=True, slots=True)
class Written:
    """Scripts end to end. A piece is a sentence, or part of a long one."""

    names: tuple[str, ...]
    letters: Letters
    pieces: np.ndarray  # PIECE
    script_words: np.ndarray  # each script's first word, and the last one's end
    sentence_words: np.ndarray

    @property
    def script_letters(self) -> np.ndarray:
        return self.letters.edges[self.script_words]


def said_side(heard: Hypothesis) -> Said:
    letters = spell(heard.folded)
    pauses = np.concatenate([[FULL_PAUSE], heard.starts[1:] - heard.ends[:-1], [FULL_PAUSE]])
    breaks = np.zeros(len(letters.codes) + 1, np.int32)
    breaks[letters.edges] = np.interp(pauses, [0, FULL_PAUSE], [WORD_BREAK, PAUSE])
    voices = np.full(len(heard.folded), -1, np.int32)
    if heard.speakers:
        numbers = {label: n for n, label in enumerate(dict.fromkeys(heard.speakers))} | {"": -1}
        voices[:] = [numbers[label] for label in heard.speakers]
    return Said(letters, breaks, np.repeat(voices, np.diff(letters.edges)), heard.ends[-1] <= CLIP)


def written_side(
    scripts: Sequence[Script], heard: Hypothesis, preferred: Collection[str]
) -> Written:
    printed = set(" ".join(heard.folded).split())
    spelt = [spell_script(script, printed) for script in scripts]
    sizes = np.concatenate([np.diff(letters.edges) for letters in spelt])
    letters = Letters(np.concatenate([s.codes for s in spelt]), np.append(0, np.cumsum(sizes)))
    counts = np.concatenate([np.bincount(script.words["sentence"]) for script in scripts])
    sentence_words = np.append(0, np.cumsum(counts))
    owners = np.repeat(np.arange(len(scripts)), [len(script.sentences) for script in scripts])
    speeches = np.concatenate([script.sentences["speech"] for script in scripts])
    speeches = np.cumsum((np.diff(speeches, prepend=-1) != 0) | (np.diff(owners, prepend=-1) != 0))

    starts = _piece_starts(letters, letters.edges[sentence_words])
    pieces = np.zeros(len(starts), PIECE)
    pieces["start"], pieces["end"] = starts, np.append(starts[1:], len(letters.codes))
    pieces["sentence"] = np.searchsorted(letters.edges[sentence_words], starts, "right") - 1
    pieces["script"], pieces["speech"] = owners[pieces["sentence"]], speeches[pieces["sentence"]]
    names = tuple(script.name for script in scripts)
    pieces["preferred"] = np.array([name in preferred for name in names])[pieces["script"]]
    surprise = np.append(0, np.cumsum(np.concatenate([_surprise(script) for script in scripts])))
    pieces["surprise"] = np.diff(np.interp([*starts, len(letters.codes)], letters.edges, surprise))
    script_words = np.cumsum([0, *(len(script.words) for script in scripts)])
    return Written(names, letters, pieces, script_words, sentence_words)


def _surprise(script: Script) -> np.ndarray:
    forms = script.words["form"]
    return np.log(max(len(forms), SMALLEST_SAMPLE) / np.bincount(forms)[forms])


def _piece_starts(letters: Letters, sentences: np.ndarray) -> np.ndarray:
    """Cut sentences evenly at the starts of words, or inside a word too long for that."""
    sizes = np.diff(sentences)
    parts = -(-sizes // LONGEST_PIECE)
    owners = np.repeat(np.arange(len(sizes)), parts)
    cuts = sentences[owners] + ranges(np.zeros_like(parts), parts) * sizes[owners] // parts[owners]
    words = letters.edges[letters.words_at(cuts)]
    return np.where(cuts - words < LONGEST_PIECE // 4, words, cuts)
