"""A stretch of samples, frames or words, and the two things that every stage does with some."""

from collections.abc import Callable, Iterator
from itertools import pairwise
from typing import NamedTuple, Self

import numpy as np

Merit = Callable[["Interval", np.ndarray, np.ndarray], np.ndarray]


class Interval(NamedTuple):
    """From `start` up to `end`, which is excluded."""

    start: int
    end: int

    @property
    def length(self) -> int:
        return self.end - self.start

    @property
    def slice(self) -> slice:
        return slice(self.start, self.end)

    def split(self, cut: Callable[[Self], int | None]) -> Iterator[Self]:
        """The parts in order, each cut again for as long as `cut` names a place inside it.

        >>> list(Interval(0, 5).split(lambda part: part.start + 2 if part.length > 2 else None))
        [Interval(start=0, end=2), Interval(start=2, end=4), Interval(start=4, end=5)]
        """
        pending = [self]
        while pending:
            part = pending.pop()
            if (at := cut(part)) is None:
                yield part
            else:
                pending += [part._replace(start=at), part._replace(end=at)]


def runs(breaks: np.ndarray) -> list[Interval]:
    """The stretches of items that no break parts. `breaks[i]` lies between items i and i + 1."""
    edges = [0, *(np.flatnonzero(breaks) + 1).tolist(), len(breaks) + 1]
    return [Interval(*pair) for pair in pairwise(edges)]


def split_at_pauses(
    starts: np.ndarray, ends: np.ndarray, breaks: np.ndarray, longest: int, merit: Merit
) -> Iterator[Interval]:
    """Runs of words, parted at the `breaks` and then at their best pauses until none is too long.

    `merit` gets a run, the places in it and the pause at each. Place `i` lies before word `i`.
    """

    def best_pause(run: Interval) -> int | None:
        if run.length < 2 or ends[run.end - 1] - starts[run.start] <= longest:
            return None
        places = np.arange(run.start + 1, run.end)
        return int(places[np.argmax(merit(run, places, starts[places] - ends[places - 1]))])

    for run in runs(breaks) if len(starts) else ():
        yield from run.split(best_pause)


def in_order(
    edges: np.ndarray, least: np.ndarray, limit: int | None = None, *, both_ways: bool = False
) -> np.ndarray:
    """Move edges so that each lies `least[i]` or more after the one before, and within `limit`.

    Edges that crossed move forwards or, with `both_ways`, meet half-way.
    """
    needed = np.cumsum(least)
    slack = np.maximum.accumulate(edges - needed)
    if both_ways:
        slack = (slack + np.minimum.accumulate((edges - needed)[::-1])[::-1]) // 2
    if limit is not None:
        slack = slack.clip(0, max(limit - int(least.sum()), 0))
    return slack + needed
