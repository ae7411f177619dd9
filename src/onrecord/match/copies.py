"""Stretches that two recordings both hold, whichever transcripts they were matched with.

The same words may be said on two days, but not at the same pace. So a copy is a run of landmarks,
each a few written words and their time, that keep one distance from those of the original.
"""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from zlib import crc32

import numpy as np

from onrecord.data.passage import Match
from onrecord.data.recognition import Hypothesis
from onrecord.data.recording import Repeat
from onrecord.data.script import Script
from onrecord.data.sound import RATE
from onrecord.match.repeats import LONG_RUN, TICK

LANDMARK = np.dtype([("hash", "u4"), ("time", "i4")])  # in ticks
WORDS = 4  # of a landmark
SECOND = RATE // TICK

SAMPLED, FEWEST_SAMPLED = 32, 32  # a sketch has one landmark in so many, and at least so many
NEIGHBOURS, MOST_SUSPECTS = 4, 8  # earlier holders of a landmark; and of a recording's landmarks
JUMP, SPREAD = SECOND, 0.2 * SECOND  # of the distance: between neighbours, and between quartiles
STRAYS = 30  # landmarks that the original lacks do not end a run


def landmarks(match: Match, heard: Hypothesis, scripts: Sequence[Script]) -> np.ndarray:
    """One for each anchor, in order of time."""
    hashes = {script.name: _hashes(script) for script in scripts}
    parts = [np.empty(0, LANDMARK)]
    for passage in match.passages:
        words, said = passage.anchors.T
        parts.append(part := np.empty(len(words), LANDMARK))
        part["hash"] = hashes[passage.transcript][words]
        part["time"] = (heard.starts[said] + heard.ends[said]) // 2 // TICK
    return np.concatenate(parts)


def sketch(marks: np.ndarray) -> bytes:
    """The landmarks with the lowest hashes, which a copy has too."""
    lowest = np.sort(marks["hash"])[:FEWEST_SAMPLED].max(initial=2**32 // SAMPLED)
    return marks[marks["hash"] <= lowest].tobytes()


def suspects(sketches: Mapping[str, bytes]) -> dict[str, list[str]]:
    """For each recording, the earlier ones that share two landmarks at one distance."""
    names = list(sketches)
    marks = np.frombuffer(b"".join(sketches.values()), LANDMARK)
    owners = np.repeat(np.arange(len(names)), [len(s) // marks.itemsize for s in sketches.values()])
    order = np.argsort(marks["hash"].astype(np.uint64) << 32 | np.arange(len(marks), dtype="u8"))
    hashes, times, owners = marks["hash"][order], marks["time"][order], owners[order]
    found = []
    for n in range(1, NEIGHBOURS + 1):
        at = np.flatnonzero((hashes[n:] == hashes[:-n]) & (owners[n:] != owners[:-n]))
        found.append([owners[at + n] * len(names) + owners[at], times[at + n] - times[at]])
    pairs, distances = np.concatenate(found, axis=1)
    order = np.lexsort((distances, pairs))
    agree = (np.diff(pairs[order]) == 0) & (np.diff(distances[order]) <= JUMP)
    pairs, counts = np.unique(pairs[order][1:][agree], return_counts=True)
    earlier = defaultdict(list)
    for pair in pairs[np.argsort(-counts, kind="stable")].tolist():
        earlier[pair // len(names)].append(pair % len(names))
    return {names[n]: [names[m] for m in sorted(own[:MOST_SUSPECTS])] for n, own in earlier.items()}


def find_copies(marks: np.ndarray, earlier: Mapping[str, np.ndarray]) -> Iterator[Repeat]:
    times = marks["time"].astype(np.int64)
    # A landmark's word reaches half-way to its neighbours, or a little into a pause.
    reach = np.minimum(np.diff(times, prepend=0, append=times[-1:] + SECOND) // 2, SECOND // 2)
    for name, others in earlier.items():
        hashes, firsts, counts = np.unique(others["hash"], return_index=True, return_counts=True)
        at = np.searchsorted(hashes, marks["hash"]).clip(max=len(hashes) - 1)
        shared = np.flatnonzero((hashes[at] == marks["hash"]) & (counts[at] == 1))
        distances = times[shared] - others["time"][firsts[at[shared]]]
        steady = np.abs(np.diff(distances)) <= JUMP
        chained = np.append(steady, False) | np.append(False, steady) if len(shared) else steady
        shared, distances = shared[chained], distances[chained]
        breaks = (np.abs(np.diff(distances)) > JUMP) | (np.diff(shared) > STRAYS)
        for run in np.split(np.arange(len(shared)), np.flatnonzero(breaks) + 1):
            if len(run) < max(min(LONG_RUN, 0.7 * len(marks)), 2 * WORDS):
                continue
            drift = distances[run[len(run) // 2 :]][:LONG_RUN]  # clocks differ over hours
            if np.subtract(*np.percentile(drift, [75, 25])) <= SPREAD:
                first, last = shared[run[0]], min(shared[run[-1]] + WORDS - 1, len(marks) - 1)
                start, end = times[first] - reach[first], times[last] + reach[last + 1]
                yield Repeat(int(start) * TICK, int(end) * TICK, name)


def _hashes(script: Script) -> np.ndarray:
    """Of the words from each one on."""
    forms = np.array([crc32(form[0].encode(errors="replace")) for form in script.forms], np.uint32)
    words = np.pad(forms[script.words["form"]], (0, WORDS))
    hashes = np.zeros(len(script.words), np.uint32)
    for n in range(WORDS):
        hashes = (hashes + words[n : n + len(hashes)]) * np.uint32(0x9E3779B1)
    return hashes
