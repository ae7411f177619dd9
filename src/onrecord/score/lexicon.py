"""The words that a label may hold, and how the record prints them."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from onrecord.data.script import Script


@dataclass(frozen=True, slots=True)
class Lexicon:
    counts: dict[str, int]  # of each folded word in the transcripts
    printed: dict[str, str]  # its usual spelling, where that is not the folded one
    apostrophe: str = ""  # the one that the record puts inside words, if it does
    # Words that teaching found are seldom said as written: their spoken form, or "" if unknown.
    habits: dict[str, str] = field(default_factory=dict)

    def __contains__(self, word: str) -> bool:
        return word in self.counts

    def print(self, word: str) -> str:
        return self.printed.get(word, word)

    def contracted(self, word: str, written: Sequence[str]) -> str | None:
        """Two written words that were said as one, if this record marks that with an apostrophe."""
        if (
            len(written) == 2
            and self.apostrophe
            and word.startswith(first := written[0].casefold())
        ):
            rest, second = word[len(first) :], written[1].casefold()
            if rest and second.endswith(rest) and rest != second:
                return self.print(first) + self.apostrophe + rest
        return None

    def commonest(self, count: int) -> list[str]:
        return sorted(self.counts, key=lambda word: -self.counts[word])[:count]


def lexicon_of(scripts: Sequence[Script], habits: dict[str, str]) -> Lexicon:
    counts = Counter(dict.fromkeys(filter(None, habits.values()), 1))
    spellings: Counter[tuple[str, str]] = Counter()
    for script in scripts:
        words = script.words
        opens = np.diff(words["sentence"], prepend=-1) != 0
        speeches = script.sentences["speech"][words["sentence"]].tolist()
        rows = zip(speeches, opens.tolist(), words.tolist(), strict=True)
        found = Counter((script.texts[s][a:b], form, first) for s, first, (_, a, b, form) in rows)
        for (printed, form, first), count in found.items():
            reading = script.forms[form][0]
            if " " in reading or any(map(str.isdigit, printed)):
                readings = script.forms[form]
                counts.update(dict.fromkeys({*readings, *" ".join(readings).split()}, count))
                continue
            counts[reading] += count
            # A sentence's first word has a capital whatever it is.
            spellings[reading, printed.lower() if first else printed] += 0 if first else count
    usual = {word: printed for (word, printed), _ in reversed(spellings.most_common())}
    inner = Counter(mark for each in usual.values() for mark in each[1:-1] if mark in "'’")
    printed_otherwise = {word: each for word, each in usual.items() if each != word}
    apostrophe = max(inner, key=inner.__getitem__, default="")
    return Lexicon(dict(counts), printed_otherwise, apostrophe, habits)
