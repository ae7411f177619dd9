"""What may have been said in place of a draft's words, and what the emissions say of it."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import lru_cache

import numpy as np
from rapidfuzz import process
from rapidfuzz.distance import Levenshtein

from onrecord.align.ctc import CtcScorer
from onrecord.data.interval import runs
from onrecord.data.rescoring import Edit
from onrecord.score.differences import Words, letters, partial_differences
from onrecord.score.draft import END, Draft
from onrecord.score.lexicon import Lexicon

SHORT_WORDS = 12  # of the commonest, which are offered in every gap
LONGEST_REPETITION = 3  # words
NEAR = 0.6  # the share of letters that a misheard word has in common with a known one
SEARCHED_WORDS = 20_000  # the commonest, among which a misheard word is looked for


def from_wordings(draft: Draft, wordings: Sequence[Words]) -> set[Edit]:
    """What makes each stretch of the draft, or a part of it, read as in another wording."""
    rows = zip(draft.wordings(), wordings, draft.stretches["slot"].tolist(), strict=True)
    found = {edit for own, other, at in rows for edit in partial_differences(own, other, at)}
    return found.union(*(_slid(draft.folded, edit) for edit in found if edit.first == edit.last))


def _slid(folded: Words, insertion: Edit) -> Iterator[Edit]:
    """The same text from other gaps: the aligner may have taken either copy of a repetition."""
    at, _, words = insertion
    while folded[at] == words[0]:
        at, words = at + 1, (*words[1:], words[0])
        yield Edit(at, at, words)
    at, _, words = insertion
    while folded[at - 1] == words[-1]:
        at, words = at - 1, (words[-1], *words[:-1])
        yield Edit(at, at, words)


class Respeller:
    """Offers the nearest known words for a recogniser's misspellings."""

    def __init__(self, lexicon: Lexicon, searched: int) -> None:
        self._lexicon, self._known = lexicon, lexicon.commonest(searched)
        self._nearest = lru_cache(None)(self._search)

    def __call__(self, edits: Iterable[Edit]) -> set[Edit]:
        wordy = (edit for edit in edits if len(edit.words) <= 4)
        return {edit._replace(words=tuple(map(self._nearest, edit.words))) for edit in wordy}

    def _search(self, word: str) -> str:
        if word in self._lexicon:
            return word
        likeness = Levenshtein.normalized_similarity
        found = process.extractOne(word, self._known, scorer=likeness, score_cutoff=NEAR)
        return found[0] if found else word


def untimed(draft: Draft) -> set[Edit]:
    """Leaving out the words for which the aligner found no room."""
    missing = (draft.slots["word"] != END) & (draft.slots["first"] < 0)
    return {Edit(*run, ()) for run in runs(np.diff(missing)) if missing[run.start]}


def habitual(draft: Draft, habits: Iterable[tuple[Words, Words]]) -> set[Edit]:
    """Each habit's spoken form, wherever its written form stands."""
    spoken: Mapping[Words, list[Words]] = defaultdict(list)
    for written, said in habits:
        spoken[written].append(said)
    return {
        Edit(at, at + size, said)
        for at in range(len(draft.folded))
        for size in (1, 2)
        for said in spoken.get(draft.folded[at : at + size], ())
    }


def recurring(draft: Draft, edits: Iterable[Edit]) -> list[tuple[Words, Words]]:
    """The short edits that were offered more than once, commonest first: written, then said."""
    counts = Counter((draft.folded[first:last], words) for first, last, words in sorted(edits))
    return [
        (written, said)
        for (written, said), count in counts.most_common()
        if count > 1 and len(written) <= 2 and 0 < len(said) <= 2
    ]


def faint(draft: Draft, short_words: Sequence[Words]) -> Iterator[Edit]:
    """Edits that no recogniser may have heard: a short word, a repetition, a word less."""
    folded = draft.folded
    for at, word in enumerate(folded):
        yield from (Edit(at, at, each) for each in short_words if each != folded[at - 1 : at])
        for size in range(1, LONGEST_REPETITION + 1):
            if all(repeated := folded[at : at + size]):
                yield Edit(at, at, repeated)
                yield Edit(at + size, at + size, repeated)
        if word:
            yield Edit(at, at + 1, ())


def usable(draft: Draft, edits: Iterable[Edit]) -> list[Edit]:
    """In order, those that change some letter, between words that have frames of their own."""
    anchors = ((draft.slots["word"] == END) | (draft.slots["first"] >= 0)).tolist()
    return sorted(
        edit
        for edit in edits
        if anchors[edit.first - 1]
        and anchors[edit.last]
        and letters(draft.folded[edit.first : edit.last]) != letters(edit.words)
    )


def ctc_gains(
    draft: Draft, edits: Sequence[Edit], scorer: CtcScorer
) -> tuple[np.ndarray, np.ndarray]:
    """The nats by which each edit fits the emissions better, and by which it still falls short.

    Both readings are scored between the same two neighbours, over the same frames.
    """
    slots, folded = draft.slots, draft.folded
    closing, stretches = slots["word"] == END, draft.stretches[slots["stretch"]]
    lows = np.where(np.roll(closing, 1), stretches["first"], np.roll(slots["first"], 1)).tolist()
    highs = np.where(closing, stretches["last"], slots["last"] + 1).tolist()

    def costs(readings: Sequence[Edit]) -> np.ndarray:
        texts = [filter(None, (folded[a - 1], *words, folded[b])) for a, b, words in readings]
        return scorer.costs(texts, np.array([(lows[a], highs[b]) for a, b, _ in readings]))

    sites = list(dict.fromkeys(edit[:2] for edit in edits))
    own = dict(zip(sites, costs([Edit(a, b, folded[a:b]) for a, b in sites]), strict=True))
    left = costs(edits)
    return np.array([own[edit[:2]] for edit in edits]) - left, left


def nearing(draft: Draft, edits: Sequence[Edit], wordings: Sequence[Words]) -> np.ndarray:
    """By how many letters each edit brings its stretch nearer to another wording."""
    own, others = list(map(letters, draft.wordings())), list(map(letters, wordings))
    apart = list(map(Levenshtein.distance, own, others))
    passed = np.cumsum([0, *(len(letters([word])) for word in draft.folded)])
    offsets = (passed[:-1] - passed[draft.stretches["slot"][draft.slots["stretch"]]]).tolist()
    stretch, gains = draft.slots["stretch"].tolist(), []
    for first, last, words in edits:
        n = stretch[first]
        edited = own[n][: offsets[first]] + letters(words) + own[n][offsets[last] :]
        gains.append(apart[n] - Levenshtein.distance(edited, others[n]))
    return np.array(gains, np.float32)
