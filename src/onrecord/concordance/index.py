"""The search index: every word of a corpus as a number, for what was said or for the record.

Each recording has a part, kept under a key made of all that it depends on. The parts are merged
into arrays that queries map into memory. All of it is a cache.
"""

import os
import shutil
from collections import defaultdict
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property, partial
from pathlib import Path
from unicodedata import normalize

import msgspec
import numpy as np

from onrecord.concordance.columns import Codebook, Column, escape, find_name
from onrecord.concordance.parts import CLIP, FIELDS, SEPARATOR, TOKEN, Part, Text, read_part
from onrecord.concordance.query import WILDCARD, Compare, Parts
from onrecord.data.sound import RATE
from onrecord.errors import UsageError
from onrecord.store.reader import StoredCorpus
from onrecord.store.tags import Annotations
from onrecord.system import files
from onrecord.system.progress import OnProgress
from onrecord.system.workers import start_workers
from onrecord.text import load_language

_LISTED = {"lemma", "pos", "feats"}  # a value may have several parts
_OTHER_NAMES = {"upos": "pos", "tag": "pos", "msd": "feats", "lc": "norm"}
_WORTH_WORKERS = 30 * 3600 * RATE  # less audio is indexed before processes would have started


@dataclass(frozen=True, slots=True)
class _Tables:
    lexicon: dict[str, Column]
    speeches: dict[str, Column]
    marks: list[str]
    clips: np.ndarray
    spellings: list[str]


class Index:
    def __init__(self, folder: Path, corpus: StoredCorpus, text: Text) -> None:
        tables = files.load(folder / "tables", _Tables)
        self.text, self.language = text, load_language(corpus.language)
        asides, self.lexicon = tables.lexicon.pop("aside"), tables.lexicon  # rows: entries
        self.asides = np.array(list(map(bool, asides.values)), bool)[asides.codes]
        self.speeches = _with_persons(tables, corpus)  # rows: speeches
        self.marks: list[tuple[str, str]] = [
            pair.partition(SEPARATOR)[::2] for pair in tables.marks
        ]
        self.clips = tables.clips
        self.tokens = _map(folder / "tokens", TOKEN)
        self.entries = _map(folder / "entries", np.dtype("i4"))  # a copy that is quick to scan
        self.firsts = np.append(self.clips["first"], len(self.entries))  # of each clip
        self.sentence_firsts = self.firsts[np.append(~self.clips["continues"], True)]
        self.speech = np.ascontiguousarray(self.clips["speech"])  # of each clip
        opens = np.flatnonzero(np.diff(self.speech, prepend=-1, append=-1))
        self.speech_firsts = self.firsts[opens] if len(opens) else self.firsts

    @cached_property
    def sample(self) -> np.ndarray:
        """Enough entries, from all over the corpus, to tell a rare word from a common one."""
        return self.entries[:: len(self.entries) // 20_000 + 1].copy()

    def clip_of(self, tokens: np.ndarray) -> np.ndarray:
        return np.searchsorted(self.firsts, tokens, "right") - 1

    def attribute_name(self, name: str) -> str | None:
        name = _OTHER_NAMES.get(name.lower(), name.lower())
        return name if name in self.lexicon else None

    def facet_name(self, name: str) -> str | None:
        """Of something that is known of the speeches."""
        return find_name(name, self.speeches) or ("speaker" if name.lower() == "person" else None)

    def facet(self, name: str, others: tuple[str, ...]) -> Column:
        """`others` are the names that the user could also have meant."""
        if (own := self.facet_name(name)) is None:
            known = ", ".join([*others, *self.speeches])
            raise UsageError(f"There is no {name!r}; choose from {known}")
        return self.speeches[own]

    def entries_with(self, test: Compare) -> np.ndarray:
        name = self.attribute_name(test.attribute) or ""
        return self.lexicon[name].matches(test, listed=name in _LISTED)

    def entries_holding(self, test: Parts) -> np.ndarray:
        text, norms, (rows, compounds) = " ".join(test.parts), self.lexicon["norm"], self._compounds
        pattern = escape(text).replace(WILDCARD, ".*")
        if len(test.parts) > 1:
            found = np.zeros(len(norms.codes), bool)
        else:
            literal = WILDCARD not in text
            found = norms.matches(Compare("norm", text if literal else pattern, literal))
        if len(rows):
            pattern = "(.* )?" * test.more_before + pattern + "( .*)?" * test.more_after
            found[rows] |= compounds.matches(Compare("norm", pattern))
        return found

    def speeches_with(self, test: Compare) -> np.ndarray:
        """A speaker is found by any spelling of the name."""
        name = self.facet_name(test.attribute) or ""
        column = self.speeches[name]
        found = column.matches(test, listed=True)
        if name == "speaker":
            found |= self.speeches["spelling"].matches(test, listed=True)
            return np.isin(column.codes, column.codes[found])
        return found

    @cached_property
    def _compounds(self) -> tuple[np.ndarray, Column]:
        """The entries whose folded form has several parts, and those forms."""
        norms = self.lexicon["norm"]
        rows = np.flatnonzero(np.array([" " in each for each in norms.values], bool)[norms.codes])
        return rows, Column.of(norms[row] for row in rows.tolist())


def _with_persons(tables: _Tables, corpus: StoredCorpus) -> dict[str, Column]:
    """`speaker` becomes the person, or the role. So a change to `people.csv` changes no part."""
    printed = tables.speeches["speaker"]
    persons = {normalize("NFC", s): p for s, p in corpus.people(tables.spellings).items()}
    own = Column.of(normalize("NFC", persons.get(each) or each) for each in printed.values)
    speakers = Column(own.values, own.codes[printed.codes])
    return tables.speeches | {"speaker": speakers, "spelling": printed}


def part_keys(corpus: StoredCorpus) -> dict[str, str]:
    """For each recording, a name that changes with anything that its part depends on."""
    annotations = Annotations(corpus)
    return {
        name: files.digest(
            corpus.stamp(name),
            [annotations.stamp(pairing.transcript) for pairing in recording.pairings],
            files.source_digest("concordance", "store/tags", "text"),
        )
        for name, recording in corpus.recordings.items()
    }


def open_index(
    corpus: StoredCorpus, progress: OnProgress | None = None, text: Text = "said"
) -> Index:
    """The index, after reading again whichever recordings have changed.

    Its scores are corrected as it is opened, so a judgement changes only its recording's part.
    """
    index = _up_to_date(corpus, text, progress)
    if (recalibration := corpus.recalibration()).weights:
        rows = index.clips
        built = rows["score"].astype(float).round(4)
        scores = recalibration(built, (rows["end"] - rows["start"]) / 1000)
        np.copyto(rows["score"], scores, where=rows["scored"])
        np.copyto(rows["kept"], scores >= corpus.settings.filters.min_score, where=rows["eligible"])
    return index


def _up_to_date(corpus: StoredCorpus, text: Text, progress: OnProgress | None) -> Index:
    """The index of a corpus that cannot be written to is kept in the user's cache."""
    from filelock import FileLock

    keys, store = part_keys(corpus), corpus.store
    homes = [root if text == "said" else root / text for root in (store.search, store.spare_search)]
    own = Path("merged", files.digest(keys))
    for home in homes:
        with suppress(OSError, msgspec.DecodeError):
            return Index(home / own, corpus, text)
    nearest = next(folder for folder in (homes[0], *homes[0].parents) if folder.exists())
    home = homes[0] if os.access(nearest, os.W_OK) else homes[1]
    home.mkdir(parents=True, exist_ok=True)
    with FileLock(home / "lock"):
        parts = {name: home / "parts" / key for name, key in keys.items()}
        stale = [each for each in parts.items() if not each[1].exists()]
        _write_parts(corpus, text, stale, progress)
        with files.atomic(home / own) as draft:
            _merge(corpus, text, parts, draft)
        for file in set(home.glob("parts/*")) - set(parts.values()):
            file.unlink()
        for folder in set(home.glob("merged/*")) - {home / own}:
            shutil.rmtree(folder, ignore_errors=True)  # Windows keeps what a server has open
        return Index(home / own, corpus, text)


def _write_parts(
    corpus: StoredCorpus, text: Text, stale: list[tuple[str, Path]], progress: OnProgress | None
) -> None:
    length = sum(corpus.recordings[name].length for name, _ in stale)
    with start_workers(None if len(stale) > 1 and length > _WORTH_WORKERS else 0) as workers:
        for done, _ in enumerate(workers.map(partial(_write_part, corpus, text), stale), 1):
            if progress:
                progress(done, len(stale))


def _write_part(corpus: StoredCorpus, text: Text, which: tuple[str, Path]) -> None:
    recording, file = which
    files.save(file, read_part(corpus, recording, text))


def _merge(corpus: StoredCorpus, text: Text, parts: dict[str, Path], folder: Path) -> None:
    folder.mkdir()
    entries, marks = Codebook(), Codebook()
    books: dict[str, Codebook] = defaultdict(lambda: Codebook({"": 0}))
    books.update(speaker=Codebook(), recording=Codebook())
    spellings: set[str] = set()
    pieces: dict[str, list[tuple[int, np.ndarray]]] = defaultdict(list)
    clips, words, speeches = [np.empty(0, CLIP)], 0, 0
    with (
        (folder / "tokens").open("wb") as token_file,
        (folder / "entries").open("wb") as entry_file,
    ):
        for recording, file in parts.items():
            try:
                part = files.load(file, Part)
            except msgspec.DecodeError:
                files.save(file, part := read_part(corpus, recording, text))
            part.tokens["entry"] = entries.encode(part.entries)[part.tokens["entry"]]
            part.tokens["marks"] = marks.encode(part.marks)[part.tokens["marks"]]
            token_file.write(part.tokens.tobytes())
            entry_file.write(part.tokens["entry"].tobytes())
            for name, column in part.speeches.items():
                pieces[name].append((speeches, books[name].encode(column.values)[column.codes]))
            part.clips["first"] += words
            part.clips["speech"] += speeches
            clips.append(part.clips)
            spellings.update(part.spellings)
            words += len(part.tokens)
            speeches = int(part.clips["speech"].max(initial=speeches - 1)) + 1
    fields = SEPARATOR.join(entries).split(SEPARATOR) if entries else []
    lexicon = {name: Column.of(fields[n :: len(FIELDS)]) for n, name in enumerate(FIELDS)}
    columns = {name: Column(list(books[name]), np.zeros(speeches, np.int32)) for name in books}
    for name, column in columns.items():
        for first, codes in pieces[name]:
            column.codes[first : first + len(codes)] = codes
    tables = _Tables(lexicon, columns, list(marks), np.concatenate(clips), sorted(spellings))
    files.save(folder / "tables", tables)


def _map(file: Path, kind: np.dtype) -> np.ndarray:
    return np.asarray(np.memmap(file, kind, "r")) if file.stat().st_size else np.empty(0, kind)
