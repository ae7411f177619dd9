"""Where one recording's restored labels differ from the record: what habits are counted from."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from hashlib import blake2b

import numpy as np

from onrecord.data.segment import Segment, Word, joined

LEAST_SCORE = 0.5  # of a restored word that counts

Edit = tuple[tuple[str, ...], str, str | None]  # the written words, what was said, and its kind


@dataclass(frozen=True, slots=True)
class Edits:
    counts: list[tuple[Edit, int]]
    written: np.ndarray  # the `hashes` of the record's words in these clips, in order


def hashes(words: Sequence[str]) -> np.ndarray:
    """A 64-bit number for each word, the same in every recording."""
    known = {word: blake2b(word.encode(), digest_size=8).digest() for word in set(words)}
    return np.frombuffer(b"".join(map(known.__getitem__, words)), "<u8")


def count_edits(segments: Iterable[Segment]) -> Edits:
    counts, written = Counter[Edit](), []
    for segment in segments:
        if segment.start is None or not segment.text or segment.reason == "duplicate":
            continue
        forms = (word.text if word.written is None else word.written for word in segment.words)
        written += [_plain(form) for form in forms if form]
        counts.update(_edits(segment.words))
    return Edits(list(counts.items()), hashes(written))


def _edits(words: Sequence[Word]) -> Iterator[Edit]:
    runs: list[list[Word]] = []
    previous = None
    for word in words:
        # Two words that became one, or one that became two, are one edit.
        joins = previous and previous.verdict == word.verdict == "changed"
        if word.written is None and word.kind is None:
            previous = None
            continue
        if joins and not (word.text and word.written):
            runs[-1].append(word)
        else:
            runs.append([word])
        previous = word
    for run in runs:
        first = run[0]
        written = tuple(
            _plain(form) for w in run if (form := w.text if w.written is None else w.written)
        )
        said = _plain(joined(w.text for w in run if w.text) or first.spoken * bool(first.kind))
        if first.score >= LEAST_SCORE and joined(written) != said:
            yield written, said, first.kind


def _plain(word: str) -> str:
    return word.lower().replace("’", "'")
