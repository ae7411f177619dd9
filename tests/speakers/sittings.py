"""Sittings whose voices are planted straight into the MFCCs."""

import zlib
from dataclasses import dataclass

import numpy as np

from onrecord.data.alignment import EXTRA, PLACED_SENTENCE, PLACED_WORD, Alignment
from onrecord.data.recognition import Hypothesis
from onrecord.speakers import Mfcc
from onrecord.speakers.mfcc import CEPSTRA, HOP

WORD, GAP, SOUND = 16, 3, 4  # frames
SOUNDS = np.random.default_rng(0).normal(size=(12, CEPSTRA)) * np.linspace(14, 4, CEPSTRA)


@dataclass
class Say:
    voice: str
    words: int = 40
    name: str | None = ""  # in the record; "" is the right one
    recorded: bool = True
    continues: str = ""  # "speech" or "sentence"
    unspoken: bool = False  # a sentence that nobody said comes before it


@dataclass
class Sitting:
    mfcc: Mfcc
    alignment: Alignment
    names: dict
    spans: list  # of each Say

    @property
    def example(self):
        return self.mfcc, self.alignment, self.names

    def labels(self, voices):
        """The set of voices that each Say was given."""
        return [{t.voice for t in voices.turns if t.start < b and t.end > a} for a, b in self.spans]


def seeded(text):
    return np.random.default_rng(zlib.crc32(text.encode()))


def rounds(voices, count=3, words=40):
    return [Say(voice, words) for _ in range(count) for voice in voices]


def sitting(says, day="monday", room=0):
    random = seeded(day)
    colour = random.normal(size=CEPSTRA) * room
    times, cepstra, words, sentences, extras, heard, names, spans = [], [], [], [], [], [], {}, []
    now = 0
    for say in says:
        voice = seeded(say.voice).normal(size=CEPSTRA) * 2.2 + random.normal(size=CEPSTRA) * 0.6
        sounds = SOUNDS[random.integers(len(SOUNDS), size=say.words * WORD // SOUND)]
        frames = np.repeat(sounds + random.normal(size=sounds.shape) * 6, SOUND, axis=0)
        cepstra.append(frames + voice + colour + random.normal(size=frames.shape) * 5)
        starts = now + np.arange(say.words) * (WORD + GAP)
        times.append((starts[:, None] + np.arange(WORD)).ravel())
        said = [(start * HOP, (start + WORD) * HOP) for start in starts.tolist()]
        heard += said
        spans.append((said[0][0], said[-1][1]))
        now = starts[-1] + WORD + 2 * GAP
        if not say.recorded:
            extras.append((*spans[-1], 0, False))
            continue
        if not say.continues:
            names[day, len(names)] = say.voice if say.name == "" else say.name
        for i, word in enumerate(said):
            if i % 10 == 0 and say.continues != "sentence":
                number = sentences[-1][1] + 1 + (say.unspoken and not i) if sentences else 0
                sentences.append((0, number, len(names) - 1, 0, 0))
            words.append((len(sentences) - 1, 0, 0, *word, 1, 0))
    alignment = Alignment(
        (day,),
        np.array(sentences, PLACED_SENTENCE),
        np.array(words, PLACED_WORD),
        (),
        (),
        np.array(extras, EXTRA),
        Hypothesis((), (), *np.array(heard, np.int64).reshape(-1, 2).T),
    )
    mfcc = Mfcc(
        np.concatenate([[], *times]).astype(np.int32),
        np.concatenate([np.zeros((0, CEPSTRA)), *cepstra]).round().astype(np.int8),
    )
    return Sitting(mfcc, alignment, names, spans)
