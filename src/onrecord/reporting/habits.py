"""The clerks' habits: how often each written form stands for something else that was said."""

from collections import Counter, defaultdict
from collections.abc import Collection
from typing import Any

import numpy as np

from onrecord.data.segment import joined
from onrecord.store.edits import Edit
from onrecord.store.figures import Census
from onrecord.system import files

Form = tuple[str, ...]


def habits(census: Census) -> list[dict[str, Any]]:
    """The commonest first. They are added up once for each build: judgements do not change them."""
    corpus = census.corpus
    key = files.digest([corpus.stamp(name, reviewed=False) for name in corpus.recordings])
    return census.remember("habits", "", key, list[dict[str, Any]], lambda _: _table(census))


def _table(census: Census) -> list[dict[str, Any]]:
    counts = Counter[Edit]()
    for name in census.corpus.recordings:
        counts.update(dict(census.edits(name).counts))
    written = _occurrences(census, {form for form, _, _ in counts}) if counts else {}
    rows: list[dict[str, Any]] = [
        {
            "written": joined(form),
            "said": said,
            "kind": kind,
            "count": count,
            "of": written[form],
            "share": round(count / max(written[form], count), 6),
        }
        for (form, said, kind), count in counts.items()
    ]
    return sorted(rows, key=lambda row: (-row["count"], row["written"], row["said"]))


def _occurrences(census: Census, forms: Collection[Form]) -> dict[Form, int]:
    """How often each is written. The empty form, where a word was dropped, follows every word."""
    words = {word: n for n, word in enumerate({word for form in forms for word in form}, 1)}
    by_length = defaultdict(list)
    for form in forms:
        by_length[len(form)].append(form)
    wanted = {
        length: np.array([_grams(np.array([words[w] for w in form]), length)[0] for form in own])
        for length, own in by_length.items()
        if length
    }
    sorters = {length: np.argsort(codes) for length, codes in wanted.items()}
    ordered = {length: codes[sorters[length]] for length, codes in wanted.items()}
    totals, everything = {length: np.zeros(len(own), int) for length, own in wanted.items()}, 0
    for name in census.corpus.recordings:
        edits = census.edits(name)
        text = np.array([words.get(word, 0) for word in edits.vocabulary], int)[edits.written]
        everything += len(text)
        for length, codes in ordered.items():
            grams, counts = np.unique(_grams(text, length), return_counts=True)
            at = np.minimum(np.searchsorted(codes, grams), len(codes) - 1)
            found = codes[at] == grams
            totals[length][sorters[length][at[found]]] += counts[found]
    return {(): everything} | {
        form: count
        for length, total in totals.items()
        for form, count in zip(by_length[length], total.tolist(), strict=True)
    }


def _grams(text: np.ndarray, length: int) -> np.ndarray:
    """A 64-bit hash of each run of so many words."""
    grams = np.zeros(max(len(text) - length + 1, 0), np.uint64)
    for offset in range(length):
        grams = grams * np.uint64(0x9E3779B97F4A7C15) + text[offset:][: len(grams)].astype(
            np.uint64
        )
    return grams
