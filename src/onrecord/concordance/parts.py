"""One recording's part of the index: its words in one of the two texts, its clips and speeches."""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache
from itertools import groupby
from typing import Any, Literal, NamedTuple
from unicodedata import normalize

import numpy as np
import regex

from onrecord.concordance.columns import Codebook, Column
from onrecord.concordance.folding import fold, straight
from onrecord.cut.spans import with_leading, with_trailing
from onrecord.data.segment import Segment, Word, as_recorded, edges, joined, located, placed
from onrecord.review.honouring import honour
from onrecord.review.recalibration import reason_if
from onrecord.store.reader import StoredCorpus
from onrecord.store.tags import Annotations, tag_words
from onrecord.text import load_language

Text = Literal["said", "record"]

ATTRIBUTES = ("word", "written", "spoken", "verdict", "kind", "lemma", "pos", "feats", "norm")
FIELDS = (*ATTRIBUTES, "aside")  # which is not empty for a word that no label has
SEPARATOR = "\x1f"
LONGEST_SILENCE = 4.0  # seconds between sentences that a hit may span
LONGEST_PAUSE = 60_000  # ms; a longer one counts as this

TOKEN = np.dtype(  # times are in ms
    [
        ("entry", "i4"),
        ("marks", "i4"),
        ("start", "u4"),
        ("end", "u4"),
        ("pause", "u2"),
        ("pause_after", "u2"),
    ]
)
CLIP = np.dtype(  # a sentence, or a part of one
    [
        ("first", "i8"),  # token
        ("speech", "i4"),
        ("continues", "?"),  # the sentence of the clip before
        ("start", "u4"),
        ("end", "u4"),
        ("rate", "f4"),  # of its whole sentence
        ("score", "f4"),
        ("kept", "?"),
        ("scored", "?"),  # whether a recalibration changes its score
        ("eligible", "?"),  # and whether that score alone then decides if it is kept
    ]
)

_OF_CLIP = {"review", "record_text", "record_span"}  # metadata that is not the speech's
_OUTER_MARKS = regex.compile(r"^[\p{P}\s]+|[\p{P}\s]+$")


@dataclass(frozen=True, slots=True)
class Part:
    """Here a speech is an unbroken run of sentences from one speech of the record, or from none."""

    entries: list[str]  # each kind of word: its FIELDS, joined by SEPARATOR
    marks: list[str]  # the punctuation before and after a word, joined by SEPARATOR
    tokens: np.ndarray  # TOKEN
    clips: np.ndarray  # CLIP
    speeches: dict[str, Column]
    spellings: list[str]  # of all the speakers in its records, heard or not


class _Marked(NamedTuple):
    word: Word
    written: str
    before: str  # punctuation
    after: str  # punctuation and space
    start: float
    end: float


def read_part(corpus: StoredCorpus, recording: str, text: Text = "said") -> Part:
    annotations, language = Annotations(corpus), load_language(corpus.language)
    record, filters = _Record(corpus, recording, annotations), corpus.settings.filters
    built = corpus.segments(recording, unit="sentence", all=True, reviewed=False)
    heard = [clip for clip in honour(built, corpus.judgements, filters) if clip.start is not None]
    entries, marks = Codebook(), Codebook()
    tokens: list[tuple[int, int, float, float]] = []
    clips: list[tuple[Any, ...]] = []
    speeches: list[dict[str, str]] = []
    source, last_end = None, 0.0
    for sentence in record.sentences(clip for clip in heard if clip.reason != "duplicate"):
        whole = replace(sentence[0], words=tuple(word for clip in sentence for word in clip.words))
        rate, continues = whole.speech_rate or np.nan, False
        for clip in sentence:
            if not (marked := list(_marked_words(clip, text))):
                continue
            start, end = edges(clip)
            own = clip.transcript, clip.speech, clip.speaker
            if own != source or (start - last_end > LONGEST_SILENCE and not continues):
                speeches.append(_describe(clip))
            place = len(tokens), len(speeches) - 1, continues and own == source
            source, last_end, continues = own, end, True
            scored = bool(clip.text) and "review" not in clip.meta
            eligible = scored and not reason_if(clip, filters, passes=True)
            timing = round(start * 1000), round(end * 1000), rate
            clips.append((*place, *timing, clip.score, clip.kept, scored, eligible))
            tags = record.tags(clip, [each.word for each in marked])
            for (word, written, before, after, *span), tag in zip(marked, tags, strict=True):
                entry = word.text, written, word.spoken, word.verdict, word.kind or "", tag
                tokens.append((entries[entry], marks[before, after], *span))  # type: ignore[arg-type]

    def spell(label: str, written: str, spoken: str, verdict: str, kind: str, tag: Any) -> str:
        word = label or _OUTER_MARKS.sub("", spoken).lower()
        tag = tag or (annotations.lemma(straight(word)), "", "")
        aside = "" if label else "true"
        return _join([word, written, spoken, verdict, kind, *tag, fold(word, language), aside])

    names = dict.fromkeys(name for speech in speeches for name in speech)
    return Part(
        [spell(*entry) for entry in entries],
        [_join(pair) for pair in marks],
        _with_pauses(tokens, heard),
        np.array(clips, CLIP),
        {name: Column.of(speech.get(name, "") for speech in speeches) for name in names},
        record.spellings(),
    )


def _with_pauses(tokens: list[tuple[int, int, float, float]], heard: list[Segment]) -> np.ndarray:
    """A pause is silence, so it ends at any word that was said, be it searched or not."""
    entries, marks, starts, ends = (np.array(tokens).reshape(-1, 4) * (1, 1, 1000, 1000)).round().T
    said = [edges(word) for clip in heard for word in clip.words if word.start is not None]
    onsets, offsets = np.sort((np.array(said).reshape(-1, 2) * 1000).round().T)
    before = starts - np.append(0, offsets)[np.searchsorted(onsets, starts)]
    after = np.append(onsets, np.inf)[np.searchsorted(offsets, ends, "right")] - ends
    pauses = (np.clip(gap, 0, LONGEST_PAUSE) * (ends > starts) for gap in (before, after))
    return np.asarray(np.rec.fromarrays([entries, marks, starts, ends, *pauses], TOKEN))


class _Record:
    """What the transcripts of a recording say of its clips."""

    def __init__(self, corpus: StoredCorpus, recording: str, annotations: Annotations) -> None:
        alignment = corpus.alignment(recording)
        self._speeches = {n: corpus.transcripts[n].speeches for n in alignment.transcripts}
        self._openings: dict[tuple[str | None, str | None], list[int]] = defaultdict(list)
        rows = alignment.sentences[["transcript", "speech", "char_start"]].tolist()
        for number, speech, start in sorted(rows):
            name = alignment.transcripts[number]
            self._openings[name, self._speeches[name][speech].id].append(start)
        self._tags = cache(
            lambda name: {each.id: annotations.given(name, each) for each in self._speeches[name]}
        )

    def spellings(self) -> list[str]:
        return sorted({s.speaker for own in self._speeches.values() for s in own if s.speaker})

    def sentences(self, clips: Iterable[Segment]) -> Iterator[list[Segment]]:
        """Runs of clips that were cut from one sentence."""
        run: list[Segment] = []
        last: tuple[Any, ...] = ()
        for clip in clips:
            speech = clip.transcript, clip.speech
            places = [word.char_start for word in clip.words if word.char_start is not None]
            own = [(speech, bisect_right(self._openings[speech], at)) for at in places]
            same = own[0] == last if own else clip.speech is not None and last[:1] == (speech,)
            if run and not same:
                yield run
                run = []
            run.append(clip)
            last = own[-1] if own else last if same else ()
        if run:
            yield run

    def tags(self, clip: Segment, words: Sequence[Word]) -> list[Any]:
        """Lemma, part of speech and features; None for a word that no tagger has seen."""
        if clip.transcript is None or not (
            tags := self._tags(clip.transcript).get(clip.speech or "")
        ):
            return [None] * len(words)
        found = tag_words(tags, [(word.char_start or 0, word.char_end or 0) for word in words])
        same = (w.written is None or w.written.casefold() == w.text.casefold() for w in words)
        return [tag if own and any(tag) else None for tag, own in zip(found, same, strict=True)]


def _marked_words(clip: Segment, text: Text) -> Iterator[_Marked]:
    """The words that were said, or the record's. One left out takes its punctuation with it."""
    clip = as_recorded(clip) if text == "record" else clip
    punctuation, times = _punctuation(clip), placed(clip.words, edges(clip)[0])
    for word, written, span in zip(clip.words, _written(clip.words), times, strict=True):
        if word.text:
            before, after = next(punctuation)
            if word.start is not None or text == "record":
                yield _Marked(word, written, before, after, *span)
        elif text == "said" and word.start is not None and any(map(str.isalnum, word.spoken)):
            yield _Marked(word, written, "", " ", *span)


def _written(words: Sequence[Word]) -> list[str]:
    """The record's form of each word. Where two became one, as in "I'm", that one has both."""
    forms = [word.text if word.written is None else word.written for word in words]
    at = 0
    for merged, run in groupby(words, lambda word: word.verdict == "changed" and not word.text):
        first, at = at, at + len(list(run))
        if merged and first and words[first - 1].written:
            forms[first - 1] = joined(forms[first - 1 : at])
    return forms


def _punctuation(clip: Segment) -> Iterator[tuple[str, str]]:
    """For each word of the text: the marks before it, and the marks and space after it."""
    text, spans, done = clip.text, [(start, end) for _, start, end in located(clip)], 0
    for (start, end), (following, _) in zip(spans, [*spans[1:], (None, None)], strict=False):
        before = text[done:start]
        if following is None:
            yield before, text[end:] + " "
        elif text[end:following] == " ":
            done = following
            yield before, " "
        else:
            done = max(with_leading(text, end, following), with_trailing(text, end, following))
            after = text[end:done].rstrip()
            yield before, after + " " * (end + len(after) < done)


def _describe(clip: Segment) -> dict[str, str]:
    own = {name: getattr(clip, name) for name in ("speaker", "recording", "transcript", "speech")}
    meta = {k: v for k, v in clip.meta.items() if k not in own and k not in _OF_CLIP}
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
