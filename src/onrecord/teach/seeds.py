"""The first pseudo-labels: from Whisper, also for a language that it does not know.

Whisper then transcribes as if it heard the known language that spells this one best, and both
sides are compared in plain Latin letters, without tones or accents.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cache

import numpy as np
from anyascii import anyascii

from onrecord.data.alignment import Alignment
from onrecord.data.recognition import Hypothesis, Recognition
from onrecord.data.script import Script
from onrecord.data.sound import RATE
from onrecord.listen.whisper import whisper_code
from onrecord.listen.whisper.model import Whisper
from onrecord.listen.whisper.transcribe import likeliest_languages, transcribe
from onrecord.match import build_index, candidates, match
from onrecord.teach.excerpts import FRAMES_A_MINUTE, Excerpt
from onrecord.teach.pseudo_labels import Alignments, Found, align, minutes
from onrecord.text import Language, load_language

SEED_MINUTES = 5  # of pseudo-labels
MOST_EXCERPTS = 24
TRIED_LANGUAGES = 5
MOST_SCRIPTS = 200  # that are searched in plain letters
GRAM = 5  # letters


@dataclass(frozen=True, slots=True)
class Seeds:
    alignments: Alignments
    scripts: list[Script]  # that they were looked for in
    minutes: float  # that were transcribed
    stand_in: Language | None  # as which Whisper heard a language that it does not know


def seed(
    model: Whisper,
    excerpts: Sequence[Excerpt],
    language: Language,
    find: Callable[[Hypothesis], list[Script]],
    archive: Iterator[Script],
) -> Seeds:
    """Have Whisper transcribe excerpts until enough of them matches the transcripts."""
    stand_in, originals = None, {}
    if not whisper_code(language.code):
        originals = {
            script.name: script for script, _ in zip(archive, range(MOST_SCRIPTS), strict=False)
        }
        plain = {name: _plain_script(script) for name, script in originals.items()}
        stand_in, index = (
            _stand_in(model, excerpts, list(plain.values())),
            build_index(plain.values()),
        )

        def find(heard: Hypothesis) -> list[Script]:
            return [plain[name] for name in candidates(heard, index)]

    found: dict[int, Found] = {}
    alignments: Alignments = {}
    for number, excerpt in enumerate(excerpts[:MOST_EXCERPTS]):
        # Once only: where Whisper loses its way, a fresh excerpt is the better use of time.
        heard = transcribe(model, excerpt.voiced, stand_in or language, halvings=0)
        heard = replace(heard, folded=tuple(map(_plain, heard.folded))) if stand_in else heard
        scripts = find(heard)
        found[number] = Found(Recognition(heard), match(heard, scripts), scripts, excerpt.audio)
        if _matched_minutes(found) >= SEED_MINUTES or number + 1 == min(
            len(excerpts), MOST_EXCERPTS
        ):
            alignments = align(found, language)
            if minutes(alignments) >= SEED_MINUTES:
                break
    searched = {s.name: originals.get(s.name, s) for each in found.values() for s in each.scripts}
    if stand_in:
        alignments = {n: _respelled(each, originals) for n, each in alignments.items()}
    transcribed = sum(len(excerpts[number]) for number in found) / FRAMES_A_MINUTE
    return Seeds(alignments, list(searched.values()), transcribed, stand_in)


def _matched_minutes(found: dict[int, Found]) -> float:
    """An upper bound, which spares aligning."""
    spans = (
        each.recognition.heard.ends[passage.anchors[-1, 1]]
        - each.recognition.heard.starts[passage.anchors[0, 1]]
        for each in found.values()
        for passage in each.match.passages
    )
    return sum(spans) / RATE / 60


def _stand_in(model: Whisper, excerpts: Sequence[Excerpt], scripts: list[Script]) -> Language:
    """Of the languages that Whisper takes this for, the one that it spells most alike."""
    written: set[str] = set()
    for script in scripts:
        written |= _grams(
            [script.forms[form][0] for form in script.words["form"][:20_000].tolist()]
        )

    def likeness(language: Language) -> int:
        heard = transcribe(model, excerpts[0].voiced, language, halvings=0)
        return len(_grams(list(map(_plain, heard.folded))) & written)

    codes = likeliest_languages(model, [each.voiced for each in excerpts[:4]])[:TRIED_LANGUAGES]
    return max(map(load_language, codes), key=likeness)


def _grams(words: list[str]) -> set[str]:
    text = "".join(words).replace(" ", "")
    return {text[at : at + GRAM] for at in range(len(text) - GRAM + 1)}


@cache
def _plain(word: str) -> str:
    return "".join(x for x in anyascii(word).lower() if x.isalnum() or x == " ").strip() or word


def _plain_script(script: Script) -> Script:
    return replace(script, forms=tuple(tuple(map(_plain, form)) for form in script.forms))


def _respelled(alignment: Alignment, scripts: dict[str, Script]) -> Alignment:
    """With the record's own letters again. An alignment holds all the words of its sentences."""
    spoken = []
    for transcript, sentence in alignment.sentences[["transcript", "sentence"]].tolist():
        script = scripts[alignment.transcripts[transcript]]
        own = slice(*np.searchsorted(script.words["sentence"], [sentence, sentence + 1]))
        spoken += [script.forms[form][0] for form in script.words["form"][own].tolist()]
    return replace(alignment, spoken=tuple(spoken))
