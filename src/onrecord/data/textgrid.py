"""Tiers of labels in whole milliseconds that never overlap, and Praat's file for them."""

from collections.abc import Iterator, Sequence

import numpy as np

from onrecord.data.interval import Interval, in_order

Label = tuple[int, int, str]  # start, end and text


def apart(
    spans: Sequence[tuple[float, float]], needs: Sequence[int], low: int, high: int
) -> list[Interval]:
    """Seconds to milliseconds within `low` to `high`, nudged until each has the length it needs."""
    edges = np.rint(np.ravel(spans) * 1000).astype(int) - low
    least = np.zeros_like(edges)
    least[1::2] = needs
    pairs = (in_order(edges, least, high - low) + low).reshape(-1, 2)
    return [Interval(*pair) for pair in pairs.tolist()]


def grid(tiers: dict[str, list[Label]], length: int) -> Iterator[str]:
    """The text of a TextGrid. Times are milliseconds, as `apart` gives them."""
    yield (
        'File type = "ooTextFile"\nObject class = "TextGrid"\n\n'
        f"xmin = 0\nxmax = {length / 1000}\ntiers? <exists>\nsize = {len(tiers)}\nitem []:\n"
    )
    for number, (name, labelled) in enumerate(tiers.items(), 1):
        intervals = list(_filled(labelled, length))
        yield (
            f'    item [{number}]:\n        class = "IntervalTier"\n        name = "{name}"\n'
            f"        xmin = 0\n        xmax = {length / 1000}\n"
            f"        intervals: size = {len(intervals)}\n"
        )
        for index, (start, end, text) in enumerate(intervals, 1):
            quoted = text.replace("\\", r"\bs").replace('"', '""')
            yield (
                f"        intervals [{index}]:\n            xmin = {start / 1000}\n"
                f'            xmax = {end / 1000}\n            text = "{quoted}"\n'
            )


def _filled(intervals: list[Label], length: int) -> Iterator[Label]:
    now = 0
    for start, end, text in intervals:
        if now < start:
            yield now, start, ""
        yield start, end, text
        now = end
    if now < length:
        yield now, length, ""
