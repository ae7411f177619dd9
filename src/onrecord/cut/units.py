"""The ways to divide a run of one speech into clips."""

from bisect import bisect_left
from collections.abc import Callable, Iterator
from dataclasses import replace
from itertools import pairwise
from math import exp, inf, log

from onrecord.cut.entries import NO_SENTENCE, PAUSE
from onrecord.cut.track import Piece, Track
from onrecord.data.interval import Interval
from onrecord.data.sound import RATE
from onrecord.errors import UsageError
from onrecord.settings import Filters

PHRASE = 3 * RATE, 6 * RATE
SHORTEST_PART = 2.0  # seconds, of a clip that is cut out of a sentence
LONGEST_UNRECORDED = 30 * RATE - 1
CLEAR_PAUSE = round(0.6 * RATE)  # a longer one is no better a place to cut
SENTENCE_END = round(0.3 * RATE)  # is worth as much as this much pause
SHORTFALL = 2  # samples of pause given up for each that a part would be too short


def sentences(track: Track, run: Piece, filters: Filters) -> Iterator[Piece]:
    longest = _longest(filters)
    for piece in pairwise(_places(run, track.border.__getitem__)):
        yield from _split(track, piece, longest // 4, longest)


def turns(track: Track, run: Piece, filters: Filters) -> Iterator[Piece]:
    longest = _longest(filters)
    return _split(track, run, longest // 2, longest)


def phrases(track: Track, run: Piece, filters: Filters) -> Iterator[Piece]:
    longest = min(PHRASE[1], _longest(filters))
    return _split(track, run, min(PHRASE[0], longest // 2), longest)


def stretches(track: Track, run: Piece, filters: Filters) -> Iterator[Piece]:
    longest = _longest(filters)
    return _split(track, run, longest * 2 // 3, longest)


def chunks(track: Track, run: Piece, filters: Filters) -> Iterator[Piece]:
    places = [run[0], *(last for _, last in sentences(track, run, filters))]
    return (piece for piece, _ in _pack(track, places, filters, price=4 * RATE))


def verbatim(track: Track, run: Piece, filters: Filters) -> Iterator[Piece]:
    longest = _longest(filters)
    between = pairwise(_places(run, lambda at: track.border[at] or track.gap[at] >= PAUSE))
    pieces = (part for piece in between for part in _split(track, piece, longest // 4, longest))
    places = [run[0], *(last for _, last in pieces)]
    rest = run[0]  # where the part that is not kept begins
    for (first, last), good in _pack(track, places, filters, price=RATE):
        if good:
            yield from sentences(track, (rest, first), filters) if rest < first else ()
            yield first, last
            rest = last
    yield from sentences(track, (rest, run[1]), filters) if rest < run[1] else ()


def trusted_parts(track: Track, run: Piece, filters: Filters) -> Iterator[Piece]:
    """Each sentence whole if all of it is trusted, and otherwise its trusted parts."""
    for piece in sentences(track, run, filters):
        if track.score(*piece) >= filters.min_score:
            yield piece
        else:
            yield from verbatim(track, piece, limits("verbatim", filters))


Cutter = Callable[[Track, Piece, Filters], Iterator[Piece]]
CUTTERS: dict[str, Cutter] = {
    "sentence": sentences,
    "turn": turns,
    "phrase": phrases,
    "chunk": chunks,
    "verbatim": verbatim,
    "stretch": stretches,
}


def limits(unit: str, filters: Filters) -> Filters:
    """The filters as they apply to this unit."""
    if unit not in CUTTERS:
        raise UsageError(f"There is no unit {unit!r}. Choose from {', '.join(CUTTERS)}.")
    if unit == "turn":
        return replace(filters, max_duration=filters.max_turn_duration or inf)
    if unit == "verbatim":
        return replace(filters, min_duration=max(filters.min_duration or 0, SHORTEST_PART))
    return filters


def pieces(track: Track, cutter: Cutter, filters: Filters) -> Iterator[Piece]:
    """Every word of the track in exactly one piece, in order."""
    for run in track.runs:
        if track.sentence[run[0]] == NO_SENTENCE:
            longest = min(_longest(filters), LONGEST_UNRECORDED)
            yield from _split(track, run, longest // 4, longest)
        else:
            yield from cutter(track, run, filters)


def _longest(filters: Filters) -> int:
    """A sample short of the limit, which then holds for `end - start` in floating point too."""
    return round(min(filters.max_duration, 1e9) * RATE) - 1


def _places(piece: Piece, wanted: Callable[[int], bool]) -> list[int]:
    first, last = piece
    return [first, *filter(wanted, range(first + 1, last)), last]


def _split(track: Track, piece: Piece, shortest: int, longest: int) -> Iterator[Piece]:
    """Cut at the best pauses, or between any two words, until no part is too long."""
    passed, starts, ends = track.passed, track.start, track.end

    def best_pause(part: Interval) -> int | None:
        first, last = part
        best = None
        for at in range(first + 1, last) if track.duration(first, last) > longest else ():
            if not (track.chosen[at] and passed[first] < passed[at] < passed[last]):
                continue
            head, tail = ends[at] - starts[first], ends[last] - starts[at]
            if head > longest and best:
                break
            shortfall = max(shortest - head, min(shortest, longest // 2) - tail, 0)
            worth = min(track.gap[at], CLEAR_PAUSE) + SENTENCE_END * track.border[at]
            merit = worth - SHORTFALL * shortfall, at
            best = max(best or merit, merit)
        return best[1] if best else None

    return Interval(*piece).split(best_pause)


def _pack(
    track: Track, places: list[int], filters: Filters, price: int
) -> list[tuple[Piece, bool]]:
    """Join neighbouring pieces so as to keep the most exact speech; say which are to be kept.

    A clip is worth its duration times its score squared, since a wrong clip is worse than none.
    Every cut has a price, which favours long clips.
    """
    shortest, longest = max((filters.min_duration or 0) * RATE, 1), _longest(filters)
    most_doubt = -log(max(filters.min_score - 1e-4, 1e-300))
    starts, doubt = track.start, track.doubt
    best = [(0.0, 0, False)]  # at each place: the worth so far, the last cut, whether kept since
    for index in range(1, len(places)):
        last = places[index]
        end, choice = track.end[last], (best[-1][0] - price, index - 1, False)
        origins = range(index) if track.sentence[last - 1] != NO_SENTENCE else ()
        reach = bisect_left(origins, end - longest, key=lambda origin: starts[places[origin]])
        for origin in origins[reach:]:
            first, before = places[origin], best[origin][0] - price
            duration, unsure = end - starts[first], doubt[last] - doubt[first]
            if unsure > most_doubt or before + duration * exp(-2 * unsure) <= choice[0]:
                continue  # it cannot win, even if its edges are sure
            score, written = track.score(first, last), track.sentence[first] != NO_SENTENCE
            if written and duration >= shortest and score >= filters.min_score:
                choice = max(choice, (before + duration * score**2, origin, True))
        best.append(choice)
    packed, index = [], len(places) - 1
    while index:
        _, origin, good = best[index]
        packed.append(((places[origin], places[index]), good))
        index = origin
    return packed[::-1]
