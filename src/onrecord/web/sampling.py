"""Which clip to judge next, and what the judgements say of the whole corpus."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from math import sqrt

from onrecord.data.segment import Segment
from onrecord.review import Judgement, is_same_clip
from onrecord.store.reader import StoredCorpus
from onrecord.system import files
from onrecord.system.progress import OnProgress

EDGES = (0.0, 0.2, 0.5, 0.8, 0.9, 0.97, 1.0)  # of the score bands
MOST_RECORDINGS = 200  # that clips are drawn from
MOST_CLIPS = 500  # that are drawn from each band
_Z = 1.96  # of a 95% interval


@dataclass(frozen=True, slots=True)
class Band:
    """The clips of one range of scores that the filter kept, or those that it rejected."""

    low: float
    high: float
    kept: bool
    size: int
    drawn: list[Segment]  # the first few in a fixed, arbitrary order


@dataclass(frozen=True, slots=True)
class Pool:
    bands: list[Band]
    recordings: int


@dataclass(frozen=True, slots=True)
class Share:
    """A measured share of exact clips, with its 95% interval."""

    value: float
    low: float
    high: float
    judged: int


@dataclass(frozen=True, slots=True)
class Tally:
    band: Band
    judged: int
    right: int
    waiting: list[Segment]


def draw_pool(corpus: StoredCorpus, progress: OnProgress) -> Pool:
    """Clips as the filter left them, so that judging some does not change what is measured."""
    audible = (name for name in corpus.recordings if corpus.audio(name))
    names = sorted(audible, key=files.digest)[:MOST_RECORDINGS]
    sizes: dict[tuple[bool, int], int] = {}
    drawn: dict[tuple[bool, int], list[tuple[str, Segment]]] = {}
    for done, name in enumerate(names):
        progress(done, len(names))
        for clip in corpus.segments(name, all=True, reviewed=False):
            if clip.text and clip.start is not None and clip.reason != "duplicate":
                band = clip.kept, sum(clip.score >= edge for edge in EDGES[1:-1])
                sizes[band] = sizes.get(band, 0) + 1
                drawn.setdefault(band, []).append((files.digest(clip.id), clip))
        for clips in drawn.values():
            clips[:] = sorted(clips, key=lambda pair: pair[0])[:MOST_CLIPS]
    bands = [
        Band(EDGES[n], EDGES[n + 1], kept, size, [clip for _, clip in drawn[kept, n]])
        for (kept, n), size in sorted(sizes.items(), reverse=True)
    ]
    return Pool(bands, len(names))


def tally(pool: Pool, judgements: Iterable[Judgement]) -> list[Tally]:
    by_recording: dict[str | None, list[Judgement]] = {}
    for judgement in judgements:
        by_recording.setdefault(judgement.recording, []).append(judgement)
    tallies = []
    for band in pool.bands:
        rulings, waiting = [], []
        for clip in band.drawn:
            own = [j for j in by_recording.get(clip.recording, ()) if is_same_clip(clip, j)]
            if own:
                rulings.append(own[-1].ruling)
            else:
                waiting.append(clip)
        tallies.append(Tally(band, len(rulings), rulings.count("right"), waiting))
    return tallies


def next_clip(tallies: Sequence[Tally], skipped: Collection[str] = ()) -> Segment | None:
    """Every band gets turns. Most go to the kept clips, by their number, to narrow the interval."""
    kept = sum(each.band.size for each in tallies if each.band.kept)

    def due(each: Tally) -> float:
        return (each.judged + 0.5) / (0.1 + (each.band.size / kept if each.band.kept else 0))

    waiting = (clip for each in sorted(tallies, key=due) for clip in each.waiting)
    return next((clip for clip in waiting if clip.id not in skipped), None)


def measure(tallies: Sequence[Tally]) -> Share | None:
    """The share of these bands' clips that are exact, each band weighted by its size.

    The interval is Wilson's, for the sample size that the weights leave. A band with no
    judgement widens it by its whole weight.
    """
    heard = [each for each in tallies if each.judged]
    if not heard:
        return None
    size = sum(each.band.size for each in heard)
    value = sum(each.band.size / size * each.right / each.judged for each in heard)
    n = 1 / sum((each.band.size / size) ** 2 / each.judged for each in heard)
    centre, scale = value + _Z**2 / (2 * n), 1 + _Z**2 / n
    reach = _Z * sqrt(max(value * (1 - value), 0) / n + _Z**2 / (4 * n**2))
    known = size / sum(each.band.size for each in tallies)
    low, high = known * (centre - reach) / scale, known * (centre + reach) / scale + 1 - known
    return Share(value, max(low, 0), min(high, 1), sum(each.judged for each in heard))
