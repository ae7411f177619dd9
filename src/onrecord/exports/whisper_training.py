"""Windows of up to 30 s for fine-tuning Whisper, with timestamp tokens and the previous text.

A window is one unbroken stretch of a recording. It runs on from one clip to the next only where
nothing between them could be speech: no written or recognised word, and no voice activity.
"""

import logging
from bisect import bisect
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from itertools import pairwise
from math import floor

import numpy as np

from onrecord.data.facts import fact
from onrecord.data.segment import Segment, edges, joined
from onrecord.data.sound import LEVEL_HOP, RATE
from onrecord.exports import parquet, sound
from onrecord.exports.cards import Tally, write_card
from onrecord.exports.export import Export, texts
from onrecord.exports.shards import write_shards
from onrecord.system.escaping import digest, file_name
from onrecord.system.wording import count

LONGEST = 30.0  # seconds
TICK = 0.02  # seconds between timestamp tokens
MOST_TOKENS = 440  # of the decoder's 448, by `most_tokens`
BRIDGED = 1.2  # seconds of VAD that a pause between two clips may hold
FAINT_DB = 15  # how far below both clips' voices that must lie...
CLICK = 0.05  # ...but for this many seconds
SILENT_SHARE = 0.03  # of the windows
SHORTEST_SILENCE = 1.0  # seconds
SILENCE_MARGIN = 0.75  # seconds from any speech

COLUMNS: parquet.Columns = {
    "id": "string",
    "audio": "audio",
    **dict.fromkeys(("text", "timestamped", "previous", "said_text", "record_text"), "string"),
    **dict.fromkeys(("language", "recording"), "string"),
    **dict.fromkeys(("start", "end", "duration", "score"), "float64"),
    "clips": {
        **dict.fromkeys(("id", "speaker", "text"), "string"),
        **dict.fromkeys(("start", "end", "score"), "float64"),
    },
}

ABOUT = """\
## Columns

A row is a window of up to 30 s, which may run across sentences and speakers. `text` is its label,
`timestamped` the same with Whisper's timestamp tokens, and `previous` the label of the window
before, if that ended within 30 s. `said_text` is what was said and `record_text` the record's
version. `score` is the probability that all its `clips` are exact; their times count from the
window's start. A window with an empty `text` holds no speech."""

log = logging.getLogger(__name__)

Window = Segment  # with its row, less the audio, as `meta["row"]`


def write(export: Export) -> None:
    tally, lengths = Tally(export), list[float]()

    def planned() -> Iterator[Window]:
        for window, clips in export.stream(_windows, sound.audible(export)):
            lengths.append(window.duration if clips else 0)
            for clip in clips:
                tally.add(clip)
            yield window

    opener = partial(parquet.shard, COLUMNS, RATE)
    write_shards(export, parquet.PATTERN, planned(), _rows, opener)
    voiced = [length for length in lengths if length]
    figures = (
        f"The clips make {count(len(voiced), 'window')} of {np.mean(voiced or 0):.1f} s on average."
        f" Another {len(lengths) - len(voiced):,} hold no speech."
    )
    header = parquet.header(export.out, COLUMNS, RATE)
    write_card(tally, ABOUT, figures, parquet.LOADING, header=header)


def most_tokens(text: str) -> float:
    """A generous estimate of Whisper's tokens. It spells the scripts it hardly knows in bytes."""
    return sum(
        0.5 if c.isascii() else 1 if c < "\u0530" or "\u0590" <= c < "\u0700" else len(c.encode())
        for c in text
    )


def _rows(export: Export, recording: str) -> Iterator[tuple[Window, parquet.Row]]:
    windows = (window for window, _ in _windows(export, recording))
    for window, audio in sound.encoded(export, recording, windows, sound.flac):
        yield window, window.meta["row"] | {"audio": {"bytes": audio, "path": f"{window.id}.flac"}}


def _windows(export: Export, recording: str) -> Iterator[tuple[Window, Sequence[Segment]]]:
    """The windows with speech in order of time, each with its clips, and then those without."""
    clips = list(export.labelled(recording))
    if long := sum(clip.duration > LONGEST for clip in clips):
        log.warning("%s: left out %s of over 30 s.", recording, count(long, "clip"))
        clips = [clip for clip in clips if clip.duration <= LONGEST]
        export.amounts[recording] = len(clips), sum(clip.duration for clip in clips)
    pauses, runs = _Pauses(export, recording), list[list[Segment]]()
    for clip in clips:
        if runs and _may_follow(export, runs[-1], clip, pauses):
            runs[-1].append(clip)
        else:
            runs.append([clip])

    for before, run in pairwise([[], *runs]):
        start, end = edges(run[0])[0], edges(run[-1])[1]
        near = before and start - edges(before[-1])[1] <= LONGEST and _alike(export, before, run[0])
        previous = joined(map(export.label, before)) if near else ""
        yield _window(export, run[0], start, end, run, previous), run

    starts = [edges(clip)[0] for clip in clips]
    wanted = floor(SILENT_SHARE * len(runs) + int(digest(recording), 16) / 2**64)
    for start, end in pauses.longest(wanted if clips else 0):
        neighbour = clips[max(bisect(starts, start) - 1, 0)]  # whose split it shares
        yield _window(export, neighbour, start, end, (), ""), ()


class _Pauses:
    """Where a recording holds no speech, by all that the corpus knows of it."""

    def __init__(self, export: Export, recording: str) -> None:
        corpus = export.corpus
        segments = corpus.segments(recording, unit=export.unit, filters=export.filters, all=True)
        timed = [edges(word) for each in segments for word in each.words if word.start is not None]
        heard, known = corpus.alignment(recording).heard, corpus.sound(recording)
        assert known
        self.length, self.levels, self.active = (
            known.length / RATE,
            known.levels,
            known.speech / RATE,
        )
        recognised = np.column_stack([heard.starts, heard.ends]) / RATE
        self.words = np.concatenate([recognised, np.reshape(timed, (-1, 2))])
        self.middles = np.sort(self.words.mean(1))

    def lies_between(self, one: Segment, other: Segment) -> bool:
        """Whether two clips are parted by nothing but a pause.

        The VAD bridges short pauses, so a little of it may be there if it is also faint.
        """
        start, end = edges(one)[1], edges(other)[0]
        if start >= end:
            return start == end
        if np.ptp(self.middles.searchsorted([start, end])):
            return False
        first, last = self.active[:, 1].searchsorted(start), self.active[:, 0].searchsorted(end)
        active = self.active[first:last].clip(start, end).tolist()
        if len(active) > 2 or any(start < a and b < end for a, b in active):
            return False
        voice = min(np.percentile(self._levels(*edges(clip)), 80) for clip in (one, other))
        loud = sum((self._levels(*each) > voice - FAINT_DB).sum() for each in active)
        return sum(b - a for a, b in active) <= BRIDGED and loud * LEVEL_HOP / RATE <= CLICK

    def longest(self, wanted: int) -> list[tuple[float, float]]:
        """Those far from any word or VAD. Applause and room noise teach more than a breath."""
        busy = np.concatenate([self.active, self.words, [(0, 0), (self.length, self.length)]])
        busy = busy[busy[:, 0].argsort(kind="stable")]
        starts = np.maximum.accumulate(busy[:-1, 1]) + SILENCE_MARGIN
        gaps = np.round(np.column_stack([starts, busy[1:, 0] - SILENCE_MARGIN]), 3)
        found = gaps[np.argsort(gaps[:, 0] - gaps[:, 1], kind="stable")[:wanted]].tolist()
        return sorted(
            (a, min(b, a + LONGEST - TICK)) for a, b in found if b - a >= SHORTEST_SILENCE
        )

    def _levels(self, start: float, end: float) -> np.ndarray:
        first = min(int(start * RATE / LEVEL_HOP), len(self.levels) - 1)
        return self.levels[first : max(int(end * RATE / LEVEL_HOP), first + 1)]


def _may_follow(export: Export, run: list[Segment], clip: Segment, pauses: _Pauses) -> bool:
    return (
        edges(clip)[1] - edges(run[0])[0] <= LONGEST
        and sum(most_tokens(export.label(each)) + 3 for each in (*run, clip)) <= MOST_TOKENS
        and _alike(export, run, clip)
        and pauses.lies_between(run[-1], clip)
    )


def _alike(export: Export, run: Sequence[Segment], clip: Segment) -> bool:
    same_language = fact(run[-1].meta, "language") == fact(clip.meta, "language")
    return same_language and export.split(run[-1]) == export.split(clip)


def _window(
    export: Export, like: Segment, start: float, end: float, clips: Sequence[Segment], previous: str
) -> Window:
    recording, times = like.recording or "", list(_times(clips, start, end))
    labels = [export.label(clip) for clip in clips]
    space = " " * export.language(recording).spaced
    id = f"{file_name(recording)}-{round(start * 1000):09}"
    row = {
        "id": id,
        "text": _harmless(joined(labels)),
        "timestamped": "".join(
            f"<|{first:.2f}|>{space}{_harmless(label)}<|{last:.2f}|>"
            for label, (first, last) in zip(labels, times, strict=True)
        ),
        "previous": _harmless(previous),
        **{
            key: joined(" ".join(texts(clip)[key].split()) for clip in clips)
            for key in ("said_text", "record_text")
        },
        "language": fact(like.meta, "language") or export.corpus.language,
        "recording": recording,
        **{"start": start, "end": end, "duration": round(end - start, 7)},
        "score": round(float(np.prod([clip.score for clip in clips])), 4) if clips else None,
        "clips": [
            {"id": clip.id, "speaker": clip.speaker, "text": label, "score": clip.score}
            | {"start": first, "end": last}
            for clip, label, (first, last) in zip(clips, labels, times, strict=True)
        ],
    }
    return replace(like, id=id, start=start, end=end, words=(), meta={"row": row})


def _times(clips: Sequence[Segment], start: float, end: float) -> Iterator[tuple[float, float]]:
    """From each clip's first word to its last, in whole ticks that never run backwards."""
    tick, most = 0, floor((end - start) / TICK + 1e-6)
    for clip in clips:
        timed = [edges(word) for word in clip.words if word.start is not None] or [edges(clip)]
        first = min(max(round((timed[0][0] - start) / TICK), tick), most)
        tick = min(max(round((timed[-1][1] - start) / TICK), first + 1), most)
        yield round(first * TICK, 2), round(tick * TICK, 2)


def _harmless(text: str) -> str:
    """A record that prints `<|endoftext|>` must not give the tokenizer that token."""
    return text.replace("<|", "< |")
