"""Invented records, and recordings of them with known answers."""

import random
from itertools import accumulate

import numpy as np

from onrecord.data.sound import RATE
from onrecord.data.transcript import Speech, Transcript
from onrecord.listen.recognised import heard_from
from onrecord.match import build_index, candidates, match
from onrecord.text import load_language, script

ENGLISH = load_language("en")
SYLLABLES = [consonant + vowel for consonant in "bdfgklmnprstvz" for vowel in "aeiou"]
_random = random.Random(0)
WORDS = ["".join(_random.choices(SYLLABLES, k=2 + n // 50 % 3)) for n in range(3000)]
WEIGHTS = list(accumulate(1 / (rank + 3) for rank in range(len(WORDS))))


def sentences(count, seed, shortest=5, longest=20):
    rng = random.Random(seed)
    lengths = [rng.randint(shortest, longest) for _ in range(count)]
    drawn = (rng.choices(WORDS, cum_weights=WEIGHTS, k=length) for length in lengths)
    return [" ".join(words).capitalize() + "." for words in drawn]


def record(texts, name="record", per_speech=4, language=ENGLISH):
    """Make a script whose sentences are exactly `texts`."""
    speeches = []
    for n in range(0, len(texts), per_speech):
        own = texts[n : n + per_speech]
        ends = accumulate(len(text) + 1 for text in own)
        spans = tuple((end - len(text) - 1, end - 1) for end, text in zip(ends, own, strict=True))
        speeches.append(Speech(f"{name}.{n}", None, " ".join(own), sentences=spans))
    return script(Transcript(name, tuple(speeches)), language)


def garble(text, cer, rng):
    """Change, drop and add letters and spaces."""
    letters = text.lower().strip(".")

    def mishear(letter):
        other = rng.choice(letters)
        return rng.choice([other, other, "", letter + other]) if rng.random() < cer else letter

    return "".join(map(mishear, letters))


def say(texts, cer=0.0, language=ENGLISH):
    """Return what was heard, and for each heard word the number of its text."""
    rng, words, starts, ends, at = random.Random(1), [], [], [], 0
    for text in texts:
        for word in garble(text, cer, rng).split():
            words.append(word)
            starts.append(at)
            at += len(word) * RATE // 14
            ends.append(at)
        at += RATE // 2
    heard = heard_from(words, starts, ends, language)
    return heard, np.cumsum(heard.starts - np.append(0, heard.ends[:-1]) > RATE // 4)


def placed(found, scripts, sources):
    """Map each (transcript, sentence) of the passages to the text that most of its anchors hit."""
    places = {}
    for passage in found.passages:
        owner = next(each for each in scripts if each.name == passage.transcript)
        numbers = owner.words["sentence"]
        for sentence in range(numbers[passage.first], numbers[passage.last - 1] + 1):
            heard = passage.anchors[numbers[passage.anchors[:, 0]] == sentence, 1]
            where = int(np.bincount(sources[heard]).argmax()) if len(heard) else None
            places[owner.name, sentence] = where
    return places


def locate(written, spoken, cer=0.0, language=ENGLISH, per_speech=4):
    """Map the numbers of written sentences to those of the spoken ones, pairing included."""
    scripts = [record(written, "record", per_speech, language)]
    heard, sources = say(spoken, cer, language)
    found = match(heard, scripts if candidates(heard, build_index(scripts)) else [])
    return {sentence: at for (_, sentence), at in placed(found, scripts, sources).items()}
