"""The search index: every timed word of a corpus as a number, in `CORPUS/search`.

Each recording has a part, kept under a key made of all that it depends on. The parts are merged
into arrays that queries map into memory. All of it is a cache.
"""

import shutil
from collections import defaultdict
from dataclasses import dataclass
from functools import cached_property, partial
from pathlib import Path

import msgspec
import numpy as np

from onrecord.concordance.annotation import Annotations, Progress
from onrecord.concordance.columns import Codebook, Column
from onrecord.concordance.parts import ATTRIBUTES, SENTENCE, SEPARATOR, TOKEN, Part, read_part
from onrecord.data.sound import RATE
from onrecord.store.reader import StoredCorpus
from onrecord.system import files
from onrecord.system.workers import start_workers
from onrecord.text import Language, load_language

_WORTH_WORKERS = 30 * 3600 * RATE  # less audio is indexed before processes would have started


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
            files.source_digest("concordance"),
        )
        for name, recording in corpus.recordings.items()
    }


def open_index(corpus: StoredCorpus, progress: Progress | None = None) -> Index:
    """The index, after reading again whichever recordings have changed."""
    from filelock import FileLock

    keys, language = part_keys(corpus), load_language(corpus.language)
    home = corpus.path / "search"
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
    corpus: StoredCorpus, stale: list[tuple[str, Path]], progress: Progress | None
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
