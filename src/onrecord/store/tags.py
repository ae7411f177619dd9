"""Lemmas, parts of speech and features of speeches, from the best source there is."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Sequence
from functools import lru_cache
from operator import attrgetter
from pathlib import Path
from typing import TYPE_CHECKING

import regex

from onrecord.data.transcript import Speech, Tag
from onrecord.system import files

if TYPE_CHECKING:
    from onrecord.store.reader import StoredCorpus

Tagged = dict[str, tuple[Tag, ...]]  # by the digest of a speech's text

_WORD = regex.compile(r"[\p{L}\p{N}](?:[\p{L}\p{N}\p{M}\p{Cf}]|['’\"״-](?=[\p{L}\p{N}]))*")
_SIMPLEMMA_CODES = {"hr": "hbs", "sr": "hbs", "bs": "hbs", "no": "nb"}


class Annotations:
    """The record's own tags, else those stored by `annotate`, else simplemma's lemmas."""

    def __init__(self, corpus: "StoredCorpus") -> None:
        self._folder = corpus.store.tags
        self._language = corpus.language
        self._stored = lru_cache(4)(self.stored)

    def tags(self, transcript: str, speech: Speech) -> tuple[Tag, ...]:
        return self.given(transcript, speech) or tuple(
            Tag(word.start(), word.end(), self.lemma(word[0]))
            for word in _WORD.finditer(speech.text)
        )

    def given(self, transcript: str, speech: Speech) -> tuple[Tag, ...]:
        """What a tagger made of the speech, if one has seen it."""
        return speech.tags or self._stored(transcript).get(files.digest(speech.text), ())

    def lemma(self, word: str) -> str:
        """The lemma of a word out of context."""
        return _lemma(word, self._language)

    def stored(self, transcript: str) -> Tagged:
        file = self._file(transcript)
        return files.load(file, Tagged) if file.exists() else {}

    def store(self, transcript: str, tagged: Tagged) -> None:
        files.save(self._file(transcript), tagged)

    def stamp(self, transcript: str) -> int:
        file = self._file(transcript)
        return file.stat().st_mtime_ns if file.exists() else 0

    def _file(self, transcript: str) -> Path:
        return self._folder / files.digest(transcript)


def tag_words(tags: Sequence[Tag], spans: Iterable[tuple[int, int]]) -> list[tuple[str, str, str]]:
    """The lemma, part of speech and features of each span of a speech.

    A word that the tagger took apart, as it does with clitics, gets every part's, joined by `|`.
    """
    start, end = attrgetter("start"), attrgetter("end")
    found = (
        tags[bisect_right(tags, a, key=end) : bisect_left(tags, b, key=start)] for a, b in spans
    )
    return [_join([tag for tag in own if tag.pos != "PUNCT"]) for own in found]


def _join(tags: Sequence[Tag]) -> tuple[str, str, str]:
    if len(tags) == 1:
        return tags[0].lemma, tags[0].pos, tags[0].feats
    return (
        "|".join(tag.lemma for tag in tags),
        "|".join(tag.pos for tag in tags if tag.pos),
        "|".join(tag.feats for tag in tags if tag.feats),
    )


@lru_cache(1 << 19)
def _lemma(word: str, language: str) -> str:
    import simplemma
    from simplemma.strategies.dictionaries.dictionary_factory import SUPPORTED_LANGUAGES

    code = _SIMPLEMMA_CODES.get(language, language)
    return simplemma.lemmatize(word, lang=code) if code in SUPPORTED_LANGUAGES else word.lower()
