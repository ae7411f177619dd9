"""Where cues and lines break: the cheapest way through a whole speech, by dynamic programming.

A break costs least at the end of a sentence, then at other punctuation, then in a pause. A cue
costs more for lines that are short or uneven, and for too little time to read it.
"""

from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import pairwise
from math import log

import numpy as np
import regex
from rich.cells import cell_len

from onrecord.exports.subtitles.limits import Limits
from onrecord.exports.subtitles.tokens import OPPORTUNITY, Token

Lines = list[Sequence[Token]]

CLAUSE, COMMA, PLAIN = 1.0, 2.0, 7.0  # the cost of a break there; a sentence's end is free
INSIDE_NAME, AFTER_NAME, AFTER_ABBREVIATION = 14.0, 3.0, 7.0
PAUSE, CLEAR_PAUSE = 3.0, 0.5  # what a pause takes off, and the seconds at which it takes all
LINE_BREAK = 0.6  # of the cost of a break between cues
CUE, SLACK = 1.5, 3.0  # the cost of any cue, and of an empty line
ONE_CUE = 1000.0  # keeps a unit whole where it fits
STRADDLE, MID_LINE = 4.0, 1.5  # a sentence that ends inside a cue of parts, or inside a line
TOO_BRIEF, TOO_FAST = 25.0, 3.0  # for each second that a cue lacks
SILENCE, LONGEST_SILENCE = 3.0, 1.5  # for each second of a pause in a cue beyond so many
NAME_ALONE = 100.0
SPARE = 1.0  # seconds after its speech that a cue can count on, if nobody speaks

_CLAUSE = regex.compile(r"[;:–—…!?؛؟；：！？。।][\p{Pe}\p{Pf}\p{Pi}\"'\s]*$|\s-$")
_COMMA = regex.compile(r"[,،，、\p{Pe}][\p{Pe}\p{Pf}\p{Pi}\"'\s]*$")
_MARKED = regex.compile(r"\p{Term}\W*$|\s\p{Pd}$")
_EDGES = regex.compile(r"^\W+|\W+$")


class Bonds:
    """How strongly words hold together, learned from where the record itself puts punctuation.

    No comma follows "the", and many come before "but". So a line should not end in the one, and
    may well start with the other. This needs no list of words, in any language.
    """

    PRIOR = 3  # occurrences that a word borrows from those of its length

    def __init__(self, texts: Iterable[str]) -> None:
        self._seen, self._before, self._after = (Counter[str | int]() for _ in range(3))
        for text in texts:
            marked = True
            for token in OPPORTUNITY.split(text):
                keys = self._keys(token)
                self._seen.update(keys)
                self._before.update(keys if marked and not token[:1].isupper() else ())
                marked = bool(_MARKED.search(token.rstrip()))
                self._after.update(keys if marked else ())
        self._usual = (self._after.total() + 1) / (self._seen.total() + 10)

    def between(self, one: str, two: str) -> float:
        """Minus the log odds of punctuation between two words, against that between any two.

        A word left hanging at the end of a line jars most, so its reluctance counts double.
        """
        after = self._odds(one, self._after)
        return -after - min(after, 0) - self._odds(two, self._before)

    def _odds(self, token: str, marked: Counter[str | int]) -> float:
        share = self._usual
        for key in self._keys(token):
            share = (marked[key] + self.PRIOR * share) / (self._seen[key] + self.PRIOR)
        return log(share / self._usual)

    @staticmethod
    def _keys(token: str) -> tuple[int, str]:
        word = _EDGES.sub("", token).lower()
        return min(len(word), 6), word


def break_cues(
    tokens: Sequence[Token], until: float, bonds: Bonds, limits: Limits, *, whole_units: bool
) -> list[Lines]:
    """The cues of a speech, each as its lines. `until` is when the next speech starts."""
    costs = np.array([0, *(_break_cost(*pair, bonds) for pair in pairwise(tokens)), 0])
    text = _Text(tokens, costs, limits)
    total = text.wrapped + _timing_costs(text, until, limits) + (ONE_CUE if whole_units else CUE)
    total += costs[text.last] + NAME_ALONE * text.flags("is_name")[text.last - 1]
    ends_sentence = np.append(text.flags("opens_sentence")[1:], True)
    whole = np.append(True, ends_sentence)[:-1] & ends_sentence[text.last - 1]
    total += STRADDLE * ((text.inside("opens_sentence") > 0) & ~whole)
    total[text.inside("opens_unit") > 0] = np.inf

    best, sizes = np.zeros(len(tokens) + len(total)), [0] * len(tokens)  # from each token on
    for first in reversed(range(len(tokens))):
        options = total[:, first] + best[first + 1 : first + 1 + len(total)]
        sizes[first] = int(options.argmin()) + 1
        best[first] = options[sizes[first] - 1]
    cues, first = [], 0
    while first < len(tokens):
        cues.append(text.lines(first, sizes[first]))
        first += sizes[first]
    return cues


def _break_cost(one: Token, two: Token, bonds: Bonds) -> float:
    if one.is_name:
        return INSIDE_NAME if two.is_name else AFTER_NAME
    if two.opens_sentence:
        return 0
    pause = min(max(two.start - one.end, 0) / CLEAR_PAUSE, 1)
    if _CLAUSE.search(one.text):
        return CLAUSE * (1 - pause / 2)
    if _COMMA.search(one.text):
        return COMMA * (1 - pause / 2)
    bond = bonds.between(one.text, two.text)
    if one.text.endswith("."):  # "Mr." or an ordinal, as the sentence goes on
        bond = AFTER_ABBREVIATION
    elif one.text[0].isupper() and two.text[0].isupper() and not one.opens_sentence:
        bond = max(bond, 0) + AFTER_NAME
    return max(PLAIN + bond - PAUSE * pause, COMMA)


class _Text:
    """Tables over every possible cue: `[k, i]` is the one of tokens i to i + k, both included."""

    def __init__(self, tokens: Sequence[Token], costs: np.ndarray, limits: Limits) -> None:
        self.tokens, count = tokens, len(tokens)
        spaces = self.flags("spaced")
        edges = np.append(0, np.cumsum([cell_len(token.text) for token in tokens] + spaces))
        room = (limits.line_length + 1) * limits.lines
        most = int((np.searchsorted(edges, edges[:-1] + room, "right") - np.arange(count)).max())
        beyond = np.arange(count) + np.arange(1, most + 1)[:, None]
        self.last = beyond.clip(max=count)  # the token after the cue
        self.width = edges[self.last] - edges[:-1] - spaces
        line = SLACK * (1 - self.width / limits.line_length) ** 2
        line += MID_LINE * self.inside("opens_sentence")
        line[(self.width > limits.line_length) | (beyond > count)] = np.inf

        self.wrapped, self._heads = line, list[np.ndarray]()
        for _ in range(limits.lines - 1):
            # With one more line allowed: a first line of `size` tokens, and the best of the rest.
            best, heads = line.copy(), np.zeros(line.shape, int)
            for size in range(1, min(int(np.isfinite(line).sum(axis=0).max()) + 1, most, count)):
                head = line[size - 1, :-size] + LINE_BREAK * costs[size:-1]
                option = head + self.wrapped[:-size, size:]
                better = option < best[size:, :-size]
                best[size:, :-size][better], heads[size:, :-size][better] = option[better], size
            self.wrapped = best
            self._heads.insert(0, heads)

    def flags(self, name: str) -> np.ndarray:
        return np.array([getattr(token, name) for token in self.tokens])

    def inside(self, name: str) -> np.ndarray:
        """How many tokens of each cue, after its first, have this flag."""
        return self.summed(self.flags(name))

    def summed(self, values: np.ndarray) -> np.ndarray:
        sums = np.cumsum(values)
        return sums[self.last - 1] - sums

    def lines(self, first: int, size: int) -> Lines:
        lines = []
        for heads in self._heads:
            if not (head := int(heads[size - 1, first])):
                break
            lines.append(self.tokens[first : first + head])
            first, size = first + head, size - head
        return [*lines, self.tokens[first : first + size]]


def _timing_costs(text: _Text, until: float, limits: Limits) -> np.ndarray:
    starts, ends = text.flags("start"), text.flags("end")
    spoken = ends[text.last - 1] - starts
    shown = np.minimum(np.append(starts, until)[text.last] - starts, spoken + SPARE)
    silences = np.append(0, starts[1:] - ends[:-1] - LONGEST_SILENCE).clip(0)
    costs = TOO_BRIEF * (limits.min_duration - shown).clip(0) + SILENCE * text.summed(silences)
    costs += TOO_FAST * (text.width / limits.reading_speed - shown).clip(0)
    costs[1:][spoken[1:] > limits.max_duration] = np.inf
    return costs
