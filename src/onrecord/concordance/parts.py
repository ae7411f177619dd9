"""One recording's timed words, ready to be merged into the index."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any
from unicodedata import normalize

import numpy as np

from onrecord.concordance.annotation import Annotations, tag_words
from onrecord.concordance.columns import Codebook, Column
from onrecord.cut.spans import with_leading, with_trailing
from onrecord.data.segment import Segment, Word
from onrecord.store.reader import StoredCorpus
from onrecord.text import load_language

ATTRIBUTES = ("word", "spoken", "verdict", "lemma", "pos", "feats", "norm")
SEPARATOR = "\x1f"
LONGEST_SILENCE = 4.0  # seconds between sentences that a hit may span
_OF_CLIP = {"review", "record_text", "record_span"}  # metadata that is not the speech's

TOKEN = np.dtype([("entry", "i4"), ("marks", "i4"), ("start", "u4"), ("end", "u4")])  # in ms
SENTENCE = np.dtype(
    [
        ("first", "i8"),  # token
        ("speech", "i4"),
        ("written", "i4"),  # how many of its tokens are in the record
        ("start", "u4"),
        ("end", "u4"),
        ("score", "f4"),
        ("kept", "?"),
    ]
)

Marked = tuple[Word, str, str, str]  # a word, the marks before and after it, and its space


@dataclass(frozen=True, slots=True)
class Part:
    """Here a speech is an unbroken run of sentences from one speech of the record, or from none."""

    entries: list[str]  # each kind of word: its ATTRIBUTES, joined by SEPARATOR
    marks: list[str]  # the punctuation before and after a word, joined by SEPARATOR
    tokens: np.ndarray  # TOKEN
    sentences: np.ndarray  # SENTENCE
    speeches: dict[str, Column]


def read_part(corpus: StoredCorpus, recording: str) -> Part:
    annotations, fold = Annotations(corpus), load_language(corpus.language).fold
    tagged = _Tagged(corpus, annotations)
    entries, marks = Codebook(), Codebook()
    tokens: list[tuple[int, int, float | None, float | None]] = []
    sentences: list[tuple[int, int, int, int, int, float, bool]] = []
    speeches: list[dict[str, str]] = []
    source, last_end = None, 0.0
    for segment in corpus.segments(recording, unit="sentence", all=True):
        if segment.start is None or segment.end is None or segment.reason == "duplicate":
            continue
        if not (marked := list(_timed_words(segment))):
            continue
        own = segment.transcript, segment.speech, segment.speaker
        if own != source or segment.start - last_end > LONGEST_SILENCE:
            speeches.append(_describe(segment))
        source, last_end = own, segment.end
        edges = round(segment.start * 1000), round(segment.end * 1000)
        words = [each[0] for each in marked]
        counts = len(tokens), len(speeches) - 1, sum(bool(word.text) for word in words)
        sentences.append((*counts, *edges, segment.score, segment.kept))
        tags = tagged(segment, words)
        for (word, before, after, space), tag in zip(marked, tags, strict=True):
            entry = word.text or fold(word.spoken), word.spoken, word.verdict, tag
            tokens.append((entries[entry], marks[before, after + space], word.start, word.end))
    table = np.array(tokens, float).reshape(-1, 4) * (1, 1, 1000, 1000)
    names = dict.fromkeys(name for speech in speeches for name in speech)
    return Part(
        [
            _join([word, spoken, verdict, *(tag or (annotations.lemma(word), "", "")), fold(word)])
            for word, spoken, verdict, tag in entries
        ],
        [_join(pair) for pair in marks],
        np.asarray(np.rec.fromarrays(table.round().T, TOKEN)),
        np.array(sentences, SENTENCE),
        {name: Column.of(speech.get(name, "") for speech in speeches) for name in names},
    )


class _Tagged:
    """The lemma, part of speech and features of words, or None where no tagger has seen them."""

    def __init__(self, corpus: StoredCorpus, annotations: Annotations) -> None:
        self._corpus, self._annotations = corpus, annotations
        self._tags: dict[str, dict[str, Any]] = {}

    def __call__(self, segment: Segment, words: list[Word]) -> list[Any]:
        if (name := segment.transcript) is None or segment.speech is None:
            return [None] * len(words)
        if name not in self._tags:
            speeches = self._corpus.transcripts[name].speeches
            self._tags[name] = {s.id: self._annotations.given(name, s) for s in speeches}
        if not (tags := self._tags[name][segment.speech]):
            return [None] * len(words)
        found = tag_words(tags, [(word.char_start or 0, word.char_end or 0) for word in words])
        return [tag if any(tag) else None for tag in found]


def _timed_words(segment: Segment) -> Iterator[Marked]:
    """The words that were said. Unspoken ones take their punctuation with them."""
    text, spans = segment.text, list(word_spans(segment))
    starts = [start for start, _ in spans] + [len(text)]
    written, done = 0, 0
    for word in segment.words:
        if not word.text:
            if word.start is not None and any(map(str.isalnum, word.spoken)):
                yield word, "", "", " "
            continue
        (start, end), following = spans[written], starts[written + 1]
        written += 1
        before = text[done:start]
        if following == len(text):
            after, space, done = text[end:], " ", following
        elif text[end:following] == " ":
            after, space, done = "", " ", following
        else:
            done = max(with_leading(text, end, following), with_trailing(text, end, following))
            after = text[end:done].rstrip()
            space = " " if end + len(after) < done else ""
        if word.start is not None:
            yield word, before, after, space


def word_spans(segment: Segment) -> Iterator[tuple[int, int]]:
    """Where the written words lie in the segment's text. A correction has no offsets."""
    end = 0
    for word in segment.words:
        if word.text:
            if segment.char_start is None or word.char_start is None:
                start = segment.text.index(word.text, end)
            else:
                start = word.char_start - segment.char_start
            end = start + len(word.text)
            yield start, end


def _describe(segment: Segment) -> dict[str, str]:
    own = {
        name: getattr(segment, name) for name in ("speaker", "recording", "transcript", "speech")
    }
    meta = {k: v for k, v in segment.meta.items() if k not in own and k not in _OF_CLIP}
    return {name: _as_text(value) for name, value in (own | meta).items()}


def _as_text(value: Any) -> str:
    if isinstance(value, list | tuple):
        return "|".join(map(_as_text, value))
    if isinstance(value, Mapping):
        return "|".join(f"{key}={_as_text(part)}" for key, part in value.items())
    if isinstance(value, bool):
        return str(value).lower()
    return "" if value is None else normalize("NFC", str(value))


def _join(values: Iterable[str]) -> str:
    return normalize("NFC", SEPARATOR.join(value.replace(SEPARATOR, " ") for value in values))
