"""A transcript becomes a script: its sentences, its words and their readings."""

import numpy as np
import regex

from onrecord.data.script import SENTENCE, WRITTEN, Script
from onrecord.data.transcript import Transcript
from onrecord.text.language import Language

_WORD = regex.compile(r"[\p{L}\p{N}](?:[\p{L}\p{N}\p{M}\p{Cf}]|['’-](?=[\p{L}\p{N}]))*")
_SENTENCE = regex.compile(r"\S.*?(?:[.?!]+[\"'”’)]*(?=\s+[^\p{Ll}\s])|(?=\s*$))", regex.M)


def script(transcript: Transcript, language: Language) -> Script:
    sentences: list[tuple[int, int, int]] = []
    words, forms = [], dict[str, int]()
    for n, speech in enumerate(transcript.speeches):
        for start, end in speech.sentences or (m.span() for m in _SENTENCE.finditer(speech.text)):
            before = len(words)
            for word in _WORD.finditer(speech.text, start, end):
                if folded := language.fold(word[0]):
                    words.append((len(sentences), *word.span(), forms.setdefault(folded, len(forms))))
            if len(words) > before:
                sentences.append((n, start, end))
    said = tuple(language.say(form) if form.isdigit() else (form,) for form in forms)
    return Script(transcript.name, np.array(sentences, SENTENCE), np.array(words, WRITTEN), said)
