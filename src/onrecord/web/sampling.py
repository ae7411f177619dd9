"""Which clip to judge next: a random sample, stratified by score."""

import threading
import time
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from onrecord.data.segment import Segment, edges
from onrecord.review import Judgement, Share, is_same_clip
from onrecord.review.recalibration import EDGES, band_of, measure
from onrecord.store.reader import StoredCorpus
from onrecord.system import files
from onrecord.system.progress import OnProgress
from onrecord.text import load_language

MOST_RECORDINGS = 200  # that clips are drawn from
MOST_CLIPS = 500  # that are drawn from each band
LEASE = 600  # seconds for which a clip in one tab is offered to no other


@dataclass(frozen=True, slots=True)
class Band:
    """The clips of one range of scores that the build kept, or those that it rejected."""

    low: float
    high: float
    kept: bool
    size: int
    drawn: list[Segment]  # the first few in a fixed, arbitrary order


@dataclass(frozen=True, slots=True)
class Pool:
    bands: list[Band]
    recordings: int
    fillers: Collection[str] = ()

    def find(self, id: str) -> Segment | None:
        return next((clip for band in self.bands for clip in band.drawn if clip.id == id), None)


@dataclass(frozen=True, slots=True)
class Tally:
    band: Band
    heard: list[tuple[float, bool]]  # each sampled clip's seconds, and whether it was exact
    waiting: list[Segment]

    @property
    def share(self) -> Share | None:
        seconds, exact = np.array(self.heard, float).reshape(-1, 2).T
        return measure(np.ones(1), np.zeros(len(seconds), int), seconds, exact)


def draw_pool(corpus: StoredCorpus, progress: OnProgress) -> Pool:
    """Clips as the build left them, so that judging some does not change what is sampled."""
    audible = (name for name in corpus.recordings if corpus.audio(name))
    names = sorted(audible, key=files.digest)[:MOST_RECORDINGS]
    sizes = Counter[tuple[bool, int]]()
    drawn: dict[tuple[bool, int], list[tuple[str, Segment]]] = defaultdict(list)
    for done, name in enumerate(names):
        progress(done, len(names))
        for clip in corpus.segments(name, all=True, reviewed=False):
            if clip.text and clip.start is not None and clip.reason != "duplicate":
                band = clip.kept, int(band_of(clip.score))
                sizes[band] += 1
                drawn[band].append((files.digest(clip.id), clip))
        for clips in drawn.values():
            clips[:] = sorted(clips, key=lambda pair: pair[0])[:MOST_CLIPS]
    bands = [
        Band(EDGES[n], EDGES[n + 1], kept, size, [clip for _, clip in drawn[kept, n]])
        for (kept, n), size in sorted(sizes.items(), reverse=True)
    ]
    return Pool(bands, len(names), load_language(corpus.language).fillers)


def tally(pool: Pool, judgements: Iterable[Judgement]) -> list[Tally]:
    """A clip that was judged by hand is neither in the sample nor waiting."""
    by_recording: dict[str | None, list[Judgement]] = defaultdict(list)
    for judgement in judgements:
        by_recording[judgement.recording].append(judgement)
    tallies = [Tally(band, [], []) for band in pool.bands]
    for each in tallies:
        for clip in each.band.drawn:
            own = [j for j in by_recording[clip.recording] if is_same_clip(clip, j)]
            if not own:
                each.waiting.append(clip)
            elif own[-1].sampled:
                start, end = edges(clip)
                each.heard.append((end - start, own[-1].finds_exact(pool.fillers)))
    return tallies


def next_clip(tallies: Sequence[Tally], skipped: Collection[str] = ()) -> Segment | None:
    """Every band gets turns. Most go to the kept clips, by their number, to narrow the interval."""
    kept = sum(each.band.size for each in tallies if each.band.kept)

    def due(each: Tally) -> float:
        return (len(each.heard) + 0.5) / (0.1 + (each.band.size / kept if each.band.kept else 0))

    waiting = (clip for each in sorted(tallies, key=due) for clip in each.waiting)
    return next((clip for clip in waiting if clip.id not in skipped), None)


class Leases:
    """Gives each open tab a clip of its own, for as long as there are enough."""

    def __init__(self) -> None:
        self._held: dict[str, tuple[str, float]] = {}  # by tab: its clip, and since when
        self._lock = threading.Lock()

    def deal(
        self, tab: str, tallies: Sequence[Tally], skipped: Collection[str], wanted: str = ""
    ) -> Segment | None:
        """The tab's `wanted` clip if it still waits, else the next one."""
        with self._lock:
            now = time.monotonic()
            held = {t: own for t, own in self._held.items() if t != tab and now - own[1] < LEASE}
            clip = (
                next((c for each in tallies for c in each.waiting if c.id == wanted), None)
                or next_clip(tallies, {*skipped, *(id for id, _ in held.values())})
                or next_clip(tallies, skipped)
            )
            self._held = held | ({tab: (clip.id, now)} if clip else {})
            return clip
