"""The clerks' habits: how often each written form stands for something else that was said."""

from collections import Counter
from collections.abc import Collection
from typing import Any

import numpy as np

from onrecord.data.segment import joined
from onrecord.store.edits import Edit, hashes
from onrecord.store.figures import Census
from onrecord.system import files

Form = tuple[str, ...]


def habits(census: Census) -> list[dict[str, Any]]:
    """The commonest first. They are added up once for each build: judgements do not change them."""
    corpus = census.corpus
    stamps = [corpus.stamp(name, reviewed=False) for name in corpus.recordings]
    key = files.digest(stamps, files.source_digest("reporting/habits"))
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
    found: dict[Form, int] = {(): 0}
    wanted, totals = {}, {}
    for length in {len(form) for form in forms} - {0}:
        own = [form for form in forms if len(form) == length]
        codes = _grams(hashes([word for form in own for word in form]), length)[::length]
        order = np.argsort(codes)
        wanted[length] = codes[order], [own[at] for at in order.tolist()]
        totals[length] = np.zeros(len(own), int)
    for name in census.corpus.recordings:
        text = census.edits(name).written
        found[()] += len(text)
        for length, (codes, _) in wanted.items():
            grams, counts = np.unique(_grams(text, length), return_counts=True)
            at = np.minimum(np.searchsorted(codes, grams), len(codes) - 1)
            totals[length][at[codes[at] == grams]] += counts[codes[at] == grams]
    for length, (_, own) in wanted.items():
        found.update(zip(own, totals[length].tolist(), strict=True))
    return found


def _grams(text: np.ndarray, length: int) -> np.ndarray:
    """A 64-bit hash of each run of so many words."""
    grams = np.zeros(max(len(text) - length + 1, 0), np.uint64)
    for offset in range(length):
        grams = grams * np.uint64(0x9E3779B97F4A7C15) + text[offset:][: len(grams)]
    return grams
