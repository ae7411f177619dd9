"""The search index: every timed word of a corpus as a number.

Each recording has a part, kept under a key made of all that it depends on. The parts are merged
into arrays that queries map into memory. All of it is a cache.
"""

import shutil
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property, partial
from pathlib import Path
from typing import Any
from unicodedata import normalize

import msgspec
import numpy as np

from onrecord.concordance.columns import Codebook, Column
from onrecord.cut.spans import with_leading, with_trailing
from onrecord.data.segment import Segment, Word, located
from onrecord.data.sound import RATE
from onrecord.review.honouring import honour
from onrecord.review.recalibration import reason_if
from onrecord.store.reader import StoredCorpus
from onrecord.store.tags import Annotations, tag_words
from onrecord.system import files
from onrecord.system.progress import OnProgress
from onrecord.system.workers import start_workers
from onrecord.text import Language, load_language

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
        ("scored", "?"),  # whether a recalibration changes its score
        ("eligible", "?"),  # and whether that score alone then decides if it is kept
    ]
)

Marked = tuple[Word, str, str, str]  # a word, the marks before and after it, and its space

_WORTH_WORKERS = 30 * 3600 * RATE  # less audio is indexed before processes would have started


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
    sentences: list[tuple[int, int, int, int, int, float, bool, bool, bool]] = []
    speeches: list[dict[str, str]] = []
    source, last_end = None, 0.0
    filters = corpus.settings.filters
    built = corpus.segments(recording, unit="sentence", all=True, reviewed=False)
    for segment in honour(built, corpus.judgements, filters):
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
        scored = bool(segment.text) and "review" not in segment.meta
        eligible = scored and not reason_if(segment, filters, passes=True)
        sentences.append((*counts, *edges, segment.score, segment.kept, scored, eligible))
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
    text, spans = segment.text, [(start, end) for _, start, end in located(segment)]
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


@dataclass(frozen=True, slots=True)
class _Tables:
    lexicon: dict[str, Column]
    speeches: dict[str, Column]
    marks: list[str]
    sentences: np.ndarray


class Index:
    def __init__(self, folder: Path, language: Language) -> None:
        tables = files.load(folder / "tables", _Tables)
        self.key, self.language = folder.name, language
        self.lexicon, self.speeches = tables.lexicon, tables.speeches  # rows: entries, speeches
        self.marks: list[tuple[str, str]] = [
            pair.partition(SEPARATOR)[::2] for pair in tables.marks
        ]
        self.sentences = tables.sentences
        self.tokens = _map(folder / "tokens", TOKEN)
        self.entries = _map(folder / "entries", np.dtype("i4"))  # a copy that is quick to scan
        self.firsts = np.append(self.sentences["first"], len(self.entries))  # of each sentence
        self.speech = np.ascontiguousarray(self.sentences["speech"])  # of each sentence
        opens = np.flatnonzero(np.diff(self.speech, prepend=-1, append=-1))
        self.speech_firsts = self.firsts[opens] if len(opens) else self.firsts

    @cached_property
    def heard_only(self) -> np.ndarray:
        """Which entries are words that the record lacks."""
        verdicts = self.lexicon["verdict"]
        return np.array([each == "unrecorded" for each in verdicts.values], bool)[verdicts.codes]

    @cached_property
    def sample(self) -> np.ndarray:
        """Enough entries, from all over the corpus, to tell a rare word from a common one."""
        return self.entries[:: len(self.entries) // 20_000 + 1].copy()

    def sentence_of(self, tokens: np.ndarray) -> np.ndarray:
        return np.searchsorted(self.firsts, tokens, "right") - 1


def part_keys(corpus: StoredCorpus) -> dict[str, str]:
    """For each recording, a name that changes with anything that its part depends on."""
    annotations = Annotations(corpus)
    return {
        name: files.digest(
            corpus.stamp(name),
            [annotations.stamp(pairing.transcript) for pairing in recording.pairings],
            files.source_digest("concordance", "store/tags"),
        )
        for name, recording in corpus.recordings.items()
    }


def open_index(corpus: StoredCorpus, progress: OnProgress | None = None) -> Index:
    """The index, after reading again whichever recordings have changed.

    Its scores are corrected as it is opened, so a judgement changes only its recording's part.
    """
    index = _up_to_date(corpus, progress)
    if (recalibration := corpus.recalibration()).weights:
        rows = index.sentences
        built = rows["score"].astype(float).round(4)
        scores = recalibration(built, (rows["end"] - rows["start"]) / 1000)
        np.copyto(rows["score"], scores, where=rows["scored"])
        np.copyto(rows["kept"], scores >= corpus.settings.filters.min_score, where=rows["eligible"])
    return index


def _up_to_date(corpus: StoredCorpus, progress: OnProgress | None) -> Index:
    from filelock import FileLock

    keys, language = part_keys(corpus), load_language(corpus.language)
    home = corpus.store.search
    merged = home / "merged" / files.digest(keys)
    try:
        return Index(merged, language)
    except (FileNotFoundError, msgspec.DecodeError):
        home.mkdir(exist_ok=True)
    with FileLock(home / "lock"):
        parts = {name: home / "parts" / key for name, key in keys.items()}
        _write_parts(corpus, [each for each in parts.items() if not each[1].exists()], progress)
        with files.atomic(merged) as draft:
            _merge(corpus, parts, draft)
        for file in set(home.glob("parts/*")) - set(parts.values()):
            file.unlink()
        for folder in set(home.glob("merged/*")) - {merged}:
            shutil.rmtree(folder, ignore_errors=True)  # Windows keeps what a server has open
        return Index(merged, language)


def _write_parts(
    corpus: StoredCorpus, stale: list[tuple[str, Path]], progress: OnProgress | None
) -> None:
    length = sum(corpus.recordings[name].length for name, _ in stale)
    with start_workers(None if len(stale) > 1 and length > _WORTH_WORKERS else 0) as workers:
        for done, _ in enumerate(workers.map(partial(_write_part, corpus), stale), 1):
            if progress:
                progress(done, len(stale))


def _write_part(corpus: StoredCorpus, which: tuple[str, Path]) -> None:
    recording, file = which
    files.save(file, read_part(corpus, recording))


def _merge(corpus: StoredCorpus, parts: dict[str, Path], folder: Path) -> None:
    folder.mkdir()
    entries, marks = Codebook(), Codebook()
    books: dict[str, Codebook] = defaultdict(lambda: Codebook({"": 0}), recording=Codebook())
    pieces: dict[str, list[tuple[int, np.ndarray]]] = defaultdict(list)
    sentences, words, speeches = [np.empty(0, SENTENCE)], 0, 0
    with (
        (folder / "tokens").open("wb") as token_file,
        (folder / "entries").open("wb") as entry_file,
    ):
        for recording, file in parts.items():
            try:
                part = files.load(file, Part)
            except msgspec.DecodeError:
                files.save(file, part := read_part(corpus, recording))
            part.tokens["entry"] = entries.encode(part.entries)[part.tokens["entry"]]
            part.tokens["marks"] = marks.encode(part.marks)[part.tokens["marks"]]
            token_file.write(part.tokens.tobytes())
            entry_file.write(part.tokens["entry"].tobytes())
            for name, column in part.speeches.items():
                pieces[name].append((speeches, books[name].encode(column.values)[column.codes]))
            part.sentences["first"] += words
            part.sentences["speech"] += speeches
            sentences.append(part.sentences)
            words += len(part.tokens)
            speeches = int(part.sentences["speech"].max(initial=speeches - 1)) + 1
    fields = SEPARATOR.join(entries).split(SEPARATOR) if entries else []
    lexicon = {name: Column.of(fields[n :: len(ATTRIBUTES)]) for n, name in enumerate(ATTRIBUTES)}
    columns = {name: Column(list(books[name]), np.zeros(speeches, np.int32)) for name in books}
    for name, column in columns.items():
        for first, codes in pieces[name]:
            column.codes[first : first + len(codes)] = codes
    files.save(folder / "tables", _Tables(lexicon, columns, list(marks), np.concatenate(sentences)))


def _map(file: Path, kind: np.dtype) -> np.ndarray:
    return np.asarray(np.memmap(file, kind, "r")) if file.stat().st_size else np.empty(0, kind)
