"""Finding the words that the clerks always print otherwise than they are said.

A head that always saw "going to" written for a spoken "gonna" hears "going to". So common words
are dealt into folds, and each head is kept from the spelling of one fold. It then spells those
words as it hears them, and the evidence is pooled over all their occurrences. A head is also
unsure of any word that it never learned, so Whisper's decoder is asked too.
"""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np
from anyascii import anyascii

from onrecord.align.ctc import CtcScorer
from onrecord.align.forced import Spelled
from onrecord.data.recognition import BLANK, Emissions
from onrecord.data.rescoring import GAP, WINDOW, Edit, Rescorer
from onrecord.data.sound import RATE
from onrecord.teach.excerpts import Excerpt
from onrecord.teach.pseudo_labels import Alignments
from onrecord.text import Language

FEWEST = 5  # occurrences from which a habit can be told
RIVALS = 6  # spellings that are weighed for a word
NEAR = RATE // 2
BLANK_BIAS = 3  # nats; a head that is unsure of a letter leaves it out, which is no evidence
# Median gains in nats: by the head alone, and then with half of Whisper's added.
SUSPECT, DOUBTFUL, LIKELY, PLAIN = 2.5, 0.5, 4.0, 7.0
# Whisper's own median gain. It prefers any real word, but where a head merely spells by ear, as in
# English, it objects far more.
AGREED, CONTRADICTED = -2.5, -7.0
MENDING = 4  # plain, agreed habits, from which the clerks are known to mend words
CLEAR = 0.5  # nats by which a spelling must lead the next to be taught
MOST_SUSPECTS, WITNESSED = 60, 10  # words, and occurrences of each that Whisper hears

Place = tuple[int, int]  # an excerpt, and a word of its alignment


@dataclass(frozen=True, slots=True)
class Occurrences:
    word: str
    places: list[Place]
    rivals: list[str]
    gains: np.ndarray  # (places, rivals) nats by which each fits better than the written word


def deal(alignments: Alignments, folds: int) -> dict[str, int]:
    """The fold of each common word."""
    counts = Counter(word for each in alignments.values() for word in each.spoken if word.isalpha())
    common = [word for word, count in counts.most_common() if count >= FEWEST]
    return {word: rank % folds for rank, word in enumerate(common)}


def weigh(
    alignments: Alignments, emissions: Mapping[int, Sequence[Emissions]], folds: Mapping[str, int]
) -> list[Occurrences]:
    """What the head that never learned each word hears there. `emissions` has every head's."""
    emissions = {number: list(map(_unbiased, each)) for number, each in emissions.items()}
    sites: dict[str, list[tuple[Place, str, str, tuple[int, int]]]] = defaultdict(list)
    heard: dict[str, Counter[str]] = defaultdict(Counter)
    for number, alignment in alignments.items():
        spelled, frames = list(map(Spelled, emissions[number])), emissions[number][0].starts
        starts, ends = alignment.words["start"].tolist(), alignment.words["end"].tolist()
        for n, word in enumerate(alignment.spoken):
            if word not in folds or starts[n] < 0:
                continue
            a = n - (n > 0 and starts[n - 1] >= 0 and starts[n] - ends[n - 1] < NEAR)
            b = n + (n + 1 < len(starts) and 0 <= starts[n + 1] - ends[n] < NEAR)
            low, high, first, last = np.searchsorted(
                frames, [starts[a] - 480, ends[b] + 320, starts[n] - 320, ends[n]]
            )
            around = alignment.spoken[a] * (a < n), alignment.spoken[b] * (b > n)
            sites[word].append(((number, n), *around, (low, high)))
            heard[word].update(spelled[folds[word]].between(first[None], last[None] - 1))

    scorers = {number: list(map(CtcScorer, each)) for number, each in emissions.items()}
    found = []
    for word, own in sites.items():
        rivals = [each for each, _ in heard[word].most_common() if each not in ("", word)][:RIVALS]
        if len(own) >= FEWEST and rivals:
            costs = np.array(
                [
                    scorers[place[0]][folds[word]].costs(
                        [filter(None, (before, each, after)) for each in (word, *rivals)],
                        np.tile(span, (len(rivals) + 1, 1)),
                    )
                    for place, before, after, span in own
                ]
            )
            found.append(
                Occurrences(word, [site[0] for site in own], rivals, costs[:, :1] - costs[:, 1:])
            )
    return found


def find_habits(
    weighed: Sequence[Occurrences],
    alignments: Alignments,
    excerpts: Sequence[Excerpt],
    rescorer: Rescorer,
    language: Language,
) -> dict[str, str]:
    """The spoken form of each word that is seldom said as written; "" if it cannot be spelled."""
    suspects = [each for each in weighed if np.median(each.gains, axis=0).max() > SUSPECT]
    found: dict[str, str] = {}
    plain: dict[str, str] = {}
    for each in sorted(suspects, key=lambda each: -len(each.places))[:MOST_SUSPECTS]:
        heard = np.median(each.gains, axis=0)
        if anyascii(each.rivals[heard.argmax()]) == anyascii(each.word):
            continue  # an accent or a tone that the head has seen too seldom
        witness = _witnessed(each, alignments, excerpts, rescorer, language)
        support = heard + witness / 2
        best, *others = np.argsort(-support).tolist()
        clear = not others or support[best] - support[others[0]] > CLEAR
        if support[best] > DOUBTFUL and np.mean(each.gains[:, best] > 0) > 0.6:
            spelled = clear and support[best] > LIKELY and witness[best] > CONTRADICTED
            found[each.word] = each.rivals[best] if spelled else ""
            if support[best] > PLAIN and witness[best] > AGREED:
                plain[each.word] = found[each.word]
    return found if len(plain) >= MENDING else plain


def relabelled(
    alignments: Alignments, weighed: Sequence[Occurrences], habits: Mapping[str, str]
) -> Alignments:
    """Each habit's word as the head heard it said, or "" where that is in doubt."""
    spoken = {n: ["" if w in habits else w for w in each.spoken] for n, each in alignments.items()}
    for each in weighed:
        if said := habits.get(each.word):
            gains = each.gains[:, each.rivals.index(said)].tolist()
            for (number, word), gain in zip(each.places, gains, strict=True):
                spoken[number][word] = said if gain > 0 else each.word * (gain < -LIKELY)
    return {n: replace(each, spoken=tuple(spoken[n])) for n, each in alignments.items()}


def _witnessed(
    word: Occurrences,
    alignments: Alignments,
    excerpts: Sequence[Excerpt],
    rescorer: Rescorer,
    language: Language,
) -> np.ndarray:
    """Whisper's median gain for each rival, in some of the word's phrases from one recording."""
    flac = Counter(excerpts[number].audio.flac for number, _ in word.places).most_common(1)[0][0]
    places = [place for place in word.places if excerpts[place[0]].audio.flac == flac]
    window: list[tuple[int, int]] = []
    words: list[str] = []
    edits: list[Edit] = []
    for number, own in places[:: max(len(places) // WITNESSED, 1)]:
        rows, spoken = alignments[number].words, alignments[number].spoken
        near = (rows["sentence"] == rows["sentence"][own]) & (
            abs(rows["start"] - rows["start"][own]) < RATE
        )
        phrase = np.flatnonzero(near & (rows["start"] >= 0)).tolist()
        span = max(int(rows["start"][phrase[0]]) - 800, 0), int(rows["end"][phrase[-1]]) + 800
        if not window or sum(end - start + GAP for start, end in [*window, span]) <= WINDOW:
            at = len(words) + phrase.index(own)
            window.append(span)
            words += [*(spoken[n] for n in phrase), ""]
            edits += [Edit(at, at + 1, (rival,)) for rival in word.rivals]
    (encoded,) = rescorer.encode(flac, [window], language, transcribe=False)
    gains = encoded.rescore(words, [""] * len(words), edits).gains
    return np.median(gains.reshape(len(window), -1), axis=0)


def _unbiased(emissions: Emissions) -> Emissions:
    scores = emissions.scores - np.float16(BLANK_BIAS) * (emissions.labels == BLANK)
    order = np.argsort(-scores, axis=1, kind="stable")
    labels, scores = (np.take_along_axis(each, order, 1) for each in (emissions.labels, scores))
    return replace(emissions, labels=labels, scores=scores)
