"""Alignments written as text, for tests of cutting.

Words are 0.3 s long and touch each other. Sentences end at `.` and are 0.5 s apart; `|` starts
a new speech. `~word` was never said, `*word` was changed, `+word` was said but not recorded,
`word@0.9` has that score and `<2>` is a pause of that many seconds.
"""

import re

import numpy as np

from onrecord.cut import cut
from onrecord.data.alignment import EXTRA, PLACED_SENTENCE, PLACED_WORD, Alignment, Verdict
from onrecord.data.recognition import Hypothesis
from onrecord.data.recording import Recording
from onrecord.data.script import SENTENCE, WRITTEN, Script
from onrecord.data.sound import RATE
from onrecord.data.transcript import Speech, Transcript
from onrecord.settings import Filters

WORD, BETWEEN = round(0.3 * RATE), RATE // 2
TOKEN = r"([~*+]?)(.*?)(?:@(0\.\d+))?(\.?)"


def plant(plan, name="monday"):
    """A recording, its alignment and its transcripts."""
    now, number, done = RATE, 0, 0
    speeches, sentences, words, spoken, extras, heard = [], [], [], [], [], []
    for speech, part in enumerate(plan.split("|")):
        text, opened = "", None
        for token in part.split():
            if token.startswith("<"):
                now += round(float(token[1:-1]) * RATE)
                continue
            mark, printed, score, stop = re.fullmatch(TOKEN, token).groups()
            printed += stop
            score = float(score or (0.01 if mark else 1))
            core = re.search(r"\w+", printed)
            span = (-1, -1) if mark == "~" else (now, now + WORD)
            if mark != "~":
                heard.append(("other" if mark == "*" else core[0].lower(), *span))
                now += WORD
            if mark == "+":
                extras.append((*span, score, False))
                continue
            text += " " * bool(text)
            opened = len(text) if opened is None else opened
            verdict = {"": Verdict.SPOKEN, "*": Verdict.CHANGED, "~": Verdict.UNSPOKEN}[mark]
            chars = len(text) + core.start(), len(text) + core.end()
            words.append((len(sentences), *chars, *span, score, verdict))
            spoken.append(core[0].lower())
            text += printed
            if printed.endswith("."):
                if any(word[3] >= 0 for word in words[done:]):
                    sentences.append((0, number, speech, opened, len(text)))
                    now += BETWEEN
                    done = len(words)
                del words[done:], spoken[done:]  # a sentence that was not found at all
                opened, number = None, number + 1
        speeches.append(Speech(f"s{speech}", f"Speaker {speech}", text, {"party": f"P{speech}"}))
    said = tuple(row[0] for row in heard)
    starts, ends = np.array([row[1:] for row in heard], np.int64).reshape(-1, 2).T
    alignment = Alignment(
        ("record",),
        np.array(sentences, PLACED_SENTENCE),
        np.array(words, PLACED_WORD),
        tuple(spoken),
        tuple(spoken),
        np.array(extras, EXTRA),
        Hypothesis(said, said, starts, ends),
    )
    transcript = Transcript("record", tuple(speeches), {"date": "2024-01-01", "people": ["x"]})
    return Recording(name, f"{name}.wav", now + RATE), alignment, {"record": transcript}


def script_of(transcript):
    sentences, words, forms = [], [], []
    for number, speech in enumerate(transcript.speeches):
        for sentence in re.finditer(r"\S.*?\.", speech.text):
            for word in re.compile(r"\w+").finditer(speech.text, *sentence.span()):
                words.append((len(sentences), *word.span(), len(forms)))
                forms.append((word[0].lower(),))
            sentences.append((number, *sentence.span()))
    arrays = np.array(sentences, SENTENCE), np.array(words, WRITTEN)
    return Script(transcript.name, *arrays, tuple(forms))


def segments(plan, unit="sentence", sound=None, voices=None, **filters):
    found = cut(
        *plant(plan),
        sound=sound,
        voices=voices,
        unit=unit,
        filters=Filters(**{"min_score": 0.8, **filters}),
    )
    return list(found)
