"""Frame scores made from a plan of what was said, so that alignment can be tested with no model."""

import random
import string

import fakes
import numpy as np

from onrecord.data.recognition import BLANK, Recognition
from onrecord.data.transcript import Speech, Transcript
from onrecord.listen.emissions import greedy_decode, top_labels
from onrecord.match import match
from onrecord.score import calibrate, gather_evidence, judge, lattices_of
from onrecord.text import load_language, script

ENGLISH = load_language("en")
ALPHABET = ("", " ", *string.ascii_lowercase)
HOP = 320


def sentence(seed, words=10):
    return " ".join(random.Random(seed).sample(fakes.VOCABULARY.split(), words)).capitalize() + "."


def sentences(count, seed=0):
    return " ".join(sentence(1000 * seed + n) for n in range(count))


def hear(said, *, blanks=2, slips=0.0, alphabet=ALPHABET):
    """Also returns each word's span. `<5>` is five seconds of blank frames, `[5]` of no frames."""
    rng = np.random.default_rng(0)
    labels, positions, spans = [], [], []
    now = 0

    def emit(*row):
        nonlocal now
        labels.extend(row)
        positions.extend(range(now, now + HOP * len(row), HOP))
        now += HOP * len(row)

    for token in said.split():
        if token[0] == "<":
            emit(*[BLANK] * round(50 * float(token[1:-1])))
        elif token[0] == "[":
            now += HOP * round(50 * float(token[1:-1]))
        else:
            start = now
            for letter in ENGLISH.fold(token):
                emit(alphabet.index(letter), *[BLANK] * blanks)
            spans.append((start, now - blanks * HOP))
            emit(1, *[BLANK] * (20 if token.endswith(".") else blanks))

    logits = rng.normal(0, 1, (len(labels), len(alphabet)))
    logits[np.arange(len(labels)), labels] += 14
    slipped = np.flatnonzero((np.array(labels) > 1) & (rng.random(len(labels)) < slips))
    logits[slipped, rng.integers(2, len(alphabet), len(slipped))] += 15
    probabilities = np.exp(logits) / np.exp(logits).sum(axis=1, keepdims=True)
    frames = top_labels(alphabet, [probabilities], np.array(positions), HOP)
    return Recognition(greedy_decode(frames, ENGLISH), frames), spans


def align(hearing, *speeches, restore=False):
    """Match, align, calibrate and judge, as a build does."""
    record = Transcript("record", tuple(Speech(str(n), None, t) for n, t in enumerate(speeches)))
    scripts = [script(record, ENGLISH)]
    found = gather_evidence(
        hearing, match(hearing.heard, scripts), scripts, ENGLISH, synthetic=True
    )
    lattices = list(lattices_of(found, hearing, ENGLISH)) if found else []
    calibration = calibrate([(found, lattices)] if found else [])
    return judge(found, lattices, calibration, hearing, ENGLISH, restore=restore)


def texts(alignment, *speeches):
    speech = alignment.sentences["speech"][alignment.words["sentence"]]
    spans = zip(speech, alignment.words["char_start"], alignment.words["char_end"], strict=True)
    return [speeches[number][start:end] for number, start, end in spans]


def sentence_scores(alignment):
    words = alignment.words
    return [words["score"][words["sentence"] == n].prod() for n in range(len(alignment.sentences))]
