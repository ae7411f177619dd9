"""Which clip to judge next: a random sample, stratified by score."""

import threading
import time
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from onrecord.cut.units import limits
from onrecord.data.segment import Segment, edges
from onrecord.review import Judgement, Recalibration, Share, is_same_clip
from onrecord.review.recalibration import EDGES, band_of, measure, reason_if
from onrecord.settings import Filters
from onrecord.store.reader import StoredCorpus
from onrecord.store.selection import Selection, conditions
from onrecord.system import files
from onrecord.system.progress import OnProgress
from onrecord.text import load_language

MOST_RECORDINGS = 200  # that clips are drawn from
MOST_CLIPS = 500  # that are drawn from each band
LEAST_TURNS = 0.03  # of a band without kept audio, where all kept audio together has 1
LEASE = 600  # seconds for which a clip in one tab is offered to no other


@dataclass(frozen=True, slots=True)
class Band:
    """The clips of one range of scores that the build kept, or those that it rejected."""

    low: float
    high: float
    kept: bool
    size: int
    drawn: list[Segment]  # the first few in a fixed, arbitrary order
    limits: Filters

    def kept_seconds(self, recalibration: Recalibration) -> float:
        """About how much of its audio is kept once the scores are corrected."""
        rows = [
            (c.score, _seconds(c)) for c in self.drawn if not reason_if(c, self.limits, passes=True)
        ]
        scores, seconds = np.array(rows, float).reshape(-1, 2).T
        passed = recalibration(scores, seconds) >= self.limits.min_score
        return seconds[passed].sum() * self.size / (len(self.drawn) or 1)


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
    heard: list[tuple[float, float, bool]]  # each sampled clip's score, seconds and exactness
    waiting: list[Segment]

    @property
    def share(self) -> Share | None:
        _, seconds, exact = np.array(self.heard, float).reshape(-1, 3).T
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
    own = limits(corpus.settings.unit, corpus.settings.filters)
    bands = [
        Band(EDGES[n], EDGES[n + 1], kept, size, [clip for _, clip in drawn[kept, n]], own)
        for (kept, n), size in sorted(sizes.items(), reverse=True)
    ]
    return Pool(bands, len(names), load_language(corpus.language).fillers)


def whole_split(name: str, corpus: StoredCorpus, progress: OnProgress) -> Pool:
    """Every kept clip of a split, in order of time. That is no sample of the corpus."""
    selection, clips = Selection(conditions(corpus, {"split": name})), list[Segment]()
    for done, recording in enumerate(corpus.recordings):
        progress(done, len(corpus.recordings))
        if corpus.audio(recording):
            own = corpus.segments(recording, all=True, reviewed=False)
            kept = {clip.id for clip in selection.chosen(corpus.segments(recording))}
            clips += (clip for clip in own if clip.id in kept)
    return Pool(
        [Band(0, 1, True, len(clips), clips, corpus.settings.filters)], len(corpus.recordings)
    )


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
                each.heard.append((clip.score, _seconds(clip), own[-1].finds_exact(pool.fillers)))
    return tallies


def next_clip(tallies: Sequence[Tally], skipped: Collection[str] = ()) -> Segment | None:
    """Every band gets turns. Most go where the kept audio now lies, to narrow the interval."""
    sample = np.array([row for each in tallies for row in each.heard], float).reshape(-1, 3)
    recalibration = Recalibration.fit(*sample.T)
    kept = {id(each): each.band.kept_seconds(recalibration) for each in tallies}
    whole = sum(kept.values()) or 1

    def due(each: Tally) -> float:
        return (len(each.heard) + 0.5) / (LEAST_TURNS + kept[id(each)] / whole)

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


def _seconds(clip: Segment) -> float:
    start, end = edges(clip)
    return end - start
