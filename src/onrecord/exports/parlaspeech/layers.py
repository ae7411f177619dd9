"""The layers that ParlaSpeech 3 adds to a sentence, less stress, sentiment and syntax."""

from collections.abc import Iterator
from functools import lru_cache
from typing import TYPE_CHECKING, Any

import regex
from rapidfuzz.distance import Levenshtein

from onrecord.data.alignment import Alignment
from onrecord.data.segment import Segment, Word, edges, located
from onrecord.data.transcript import Speech, Tag
from onrecord.exports.tiers import lacks_letters, letters
from onrecord.store.tags import Annotations, tag_words

if TYPE_CHECKING:
    from onrecord.store.reader import StoredCorpus

Json = dict[str, Any]
Located = tuple[Word, int, int]
Token = tuple[int, int, str, str, str]  # its span in the text, lemma, part of speech, features


class Tagger:
    """Gives sentences the tags of their speeches."""

    def __init__(self, corpus: "StoredCorpus") -> None:
        self._corpus, self._annotations = corpus, Annotations(corpus)
        self._speeches = lru_cache(4)(self._by_id)
        self._tags = lru_cache(1)(self._of_speech)

    def tags(self, sentence: Segment) -> tuple[Tag, ...]:
        return self._tags(sentence.transcript or "", sentence.speech or "")

    def tokens(self, sentence: Segment) -> list[Token]:
        """The words, and the marks between them. A word that the record lacks has only a lemma."""
        tags, text, tokens, done = self.tags(sentence), sentence.text, list[Token](), 0
        for word, start, end in located(sentence):
            if word.char_start is None or word.char_end is None or word.written is not None:
                lemma, pos, feats = self._annotations.lemma(word.text), "", ""
            else:
                [(lemma, pos, feats)] = tag_words(tags, [(word.char_start, word.char_end)])
            tokens += [*_marks(text, done, start), (start, end, lemma or word.text, pos, feats)]
            done = end
        return tokens + _marks(text, done, len(text))

    def _by_id(self, transcript: str) -> dict[str, Speech]:
        return {speech.id: speech for speech in self._corpus.transcripts[transcript].speeches}

    def _of_speech(self, transcript: str, id: str) -> tuple[Tag, ...]:
        return self._annotations.tags(transcript, self._speeches(transcript)[id])


def _marks(text: str, start: int, end: int) -> list[Token]:
    found = regex.finditer(r"\.{2,}|[^\s\p{C}]", text, pos=start, endpos=max(start, end))
    return [(mark.start(), mark.end(), mark[0], "PUNCT", "") for mark in found]


def layers(sentence: Segment, alignment: Alignment, tagger: Tagger) -> Json:
    """`words_idx` counts the timed words. A layer that was never looked for is null."""
    origin, older = edges(sentence)[0], lacks_letters(alignment)
    timed = [each for each in located(sentence) if each[0].start is not None]
    pauses = [
        _times(*edges(word), origin) | {"words_idx": _word_before(word, timed)}
        for word in sentence.words
        if word.kind == "hesitation" and word.start is not None
    ]
    words = [
        {"text": word.spoken, "char_s": start, "char_e": end}
        | _times(*edges(word), origin)
        | {"words_idx": index}
        for index, (word, start, end) in enumerate(timed)
    ]
    characters = [list(_characters(each, alignment, origin)) for each in timed]
    return {
        "filled_pauses": None if older else pauses,
        "words_align": words,
        "chars_align": None if older else characters,
        "linguistic_annotation": list(_annotation(sentence, timed, tagger)),
    }


def _times(start: float, end: float, origin: float) -> Json:
    return {"time_s": round(start - origin, 3), "time_e": round(end - origin, 3)}


def _word_before(pause: Word, timed: list[Located]) -> int:
    """The first word stands in for a pause that opens the sentence."""
    return max(sum(edges(word) < edges(pause) for word, _, _ in timed) - 1, 0)


def _characters(where: Located, alignment: Alignment, origin: float) -> Iterator[Json]:
    """A letter that the written word lacks, as those of a number do, points at the whole word."""
    word, start, end = where
    own = letters(word, alignment.letters)
    written = [letter.lower() for letter in word.text]
    edits = Levenshtein.opcodes([text for *_, text in own], written)
    places = {
        same.a + step: start + same.b + step
        for same in edits.as_matching_blocks()
        for step in range(same.size)
    }
    for index, (*span, text) in enumerate(own):
        low, high = (places[index], places[index] + 1) if index in places else (start, end)
        yield {"text": text, **_times(span[0], span[1], origin), "char_s": low, "char_e": high}


def _annotation(sentence: Segment, timed: list[Located], tagger: Tagger) -> Iterator[Json]:
    indices = {start: index for index, (_, start, _) in enumerate(timed)}
    for number, (start, end, lemma, pos, feats) in enumerate(tagger.tokens(sentence), 1):
        text = sentence.text[start:end]
        yield {
            **{"words_idx": indices.get(start), "id": number, "text": text, "lemma": lemma},
            **{"upos": pos or None, "xpos": None, "feats": feats or None},
            **{"head": None, "deprel": None, "misc": f"start_char={start}|end_char={end}"},
        }
