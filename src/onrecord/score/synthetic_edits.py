"""Edits planted in a copy of the matched text, to learn what an edit looks like to a listener."""

from collections import defaultdict
from dataclasses import dataclass, replace

import numpy as np

from onrecord.align.chain import Chain

KINDS = ADDED, DROPPED, REPLACED, INFLECTED = range(4)  # a moved word is dropped and added
SPACING = 7  # words from one edit to the next, so that each is seen alone
LONGEST_ENDING = 3


@dataclass(frozen=True, slots=True)
class EditedCopy:
    line: Chain
    slots: np.ndarray  # for each word, the original whose place it takes
    sites: np.ndarray  # the words at which an edit shows
    kinds: np.ndarray  # of the edit at each


def plant(line: Chain, seed: int) -> EditedCopy:
    """Edit as clerks do: add, drop or replace words, mostly common ones, and change endings."""
    rng = np.random.default_rng(seed)
    count, sentence = len(line.words), line.words["sentence"].tolist()
    form = line.words["form"].tolist()
    forms = list(line.forms)
    endings = _Endings([forms[number][0] for number in set(form)])
    slots: list[int] = []
    new_forms: list[int] = []
    sites: list[int] = []
    kinds: list[int] = []

    def put(slot: int, origin: int) -> None:
        slots.append(slot)
        new_forms.append(form[origin] if origin >= 0 else len(forms) - 1)

    def same_sentence(word: int, other: int) -> bool:
        return 0 <= other < count and sentence[word] == sentence[other]

    word, due = 0, int(rng.integers(SPACING))
    while word < count:
        kind = int(rng.integers(len(KINDS))) if word >= due else -1
        at, other = len(slots), int(rng.integers(count)) if word >= due else 0
        left, right = same_sentence(word, word - 1), same_sentence(word, word + 1)
        site: set[int] = set()
        if kind == ADDED:
            last = not right and rng.random() < 0.5
            for origin in (word, other) if last else (other, word):
                put(word, origin)
            site = {at + last}
        elif kind == DROPPED and (left or right):
            site = {at - left, at - (not right)}
        elif kind == REPLACED and form[other] != form[word]:
            put(word, other)
            site = {at}
        elif kind == INFLECTED and (changed := endings.change(forms[form[word]], rng)):
            forms.append((changed,))
            put(word, -1)
            site = {at}
        else:
            put(word, word)
        if site:
            sites += sorted(site)
            kinds += [kind] * len(site)
            due = word + SPACING + int(rng.integers(-1, 2))
        word += 1

    words = line.words[slots]
    words["form"] = new_forms
    return EditedCopy(
        replace(line, words=words, forms=tuple(forms)),
        np.array(slots),
        np.array(sites, np.int64),
        np.array(kinds, np.int8),
    )


class _Endings:
    """The endings that alternate on one stem in this text, whatever the language."""

    def __init__(self, words: list[str]) -> None:
        stems = defaultdict(list)
        for word in sorted(filter(str.isalpha, words)):
            for cut in range(max(len(word) - LONGEST_ENDING, 3), len(word) + 1):
                stems[word[:cut]].append(word[cut:])
        self.others: dict[str, list[str]] = defaultdict(list)
        for endings in stems.values():
            for ending in endings[:8]:
                self.others[ending] += [e for e in endings[:8] if e[:1] != ending[:1]]

    def change(self, form: tuple[str, ...], rng: np.random.Generator) -> str | None:
        word = form[0]
        cuts = range(max(len(word) - LONGEST_ENDING, 3), len(word) + 1)
        choices = [(cut, others) for cut in cuts if (others := self.others.get(word[cut:]))]
        if len(form) > 1 or not choices:
            return None
        cut, others = choices[rng.integers(len(choices))]
        return word[:cut] + others[rng.integers(len(others))]
