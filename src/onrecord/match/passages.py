"""A path of placed pieces becomes passages of whole sentences, with anchors."""

import numpy as np

from onrecord.data.passage import Passage
from onrecord.match.fitting import pair_letters
from onrecord.match.letters import ranges
from onrecord.match.sides import Said, Written

LONGEST_HOLE = 300  # unexplained heard letters between two sentences of one passage


def whole_sentences(path: np.ndarray, written: Written) -> np.ndarray:
    """Drop placements until each sentence's pieces follow one another, in order."""
    pieces, scores = path["piece"], path["score"].clip(1)
    sentences = written.pieces["sentence"][pieces]
    opens = (np.diff(sentences, prepend=-1) != 0) | (np.diff(pieces, prepend=-1) <= 0)
    firsts = np.flatnonzero(opens)
    lasts = np.append(firsts[1:], len(path))
    kept = np.ones(len(path), bool)
    split, counts = np.unique(sentences[firsts], return_counts=True)
    for sentence in split[counts > 1]:
        parts = [(firsts[n], lasts[n]) for n in np.flatnonzero(sentences[firsts] == sentence)]
        weights = [scores[a:b][kept[a:b]].sum() for a, b in parts]
        main = int(np.argmax(weights))
        first, last = parts[main]
        for n in [*range(main + 1, len(parts)), *range(main - 1, -1, -1)]:
            a, b = parts[n]
            between = slice(last, a) if n > main else slice(b, first)
            ordered = pieces[between.start - 1] < pieces[between.stop]
            if ordered and weights[n] > scores[between][kept[between]].sum():
                kept[between] = False
                first, last = min(first, a), max(last, b)
            else:
                kept[a:b] = False
    return path[kept]


def passages(path: np.ndarray, said: Said, written: Written) -> tuple[Passage, ...]:
    owners, anchors = _anchors(path, said, written)
    if not len(anchors):
        return ()
    pieces = written.pieces[path["piece"]]
    steps = np.diff(pieces["sentence"], prepend=-2)
    holes = path["start"] - np.append(0, path["end"][:-1])
    opens = (steps != 0) & ((steps != 1) | (holes > LONGEST_HOLE))
    firsts = np.flatnonzero(opens | (np.diff(pieces["speech"], prepend=-1) != 0))
    lasts = np.append(firsts[1:], len(path)) - 1
    found = []
    groups = np.split(anchors, np.searchsorted(owners, firsts[1:]))
    for first, last, group in zip(pieces[firsts], pieces[lasts], groups, strict=True):
        if len(group):
            offset = written.script_words[first["script"]]
            start, end = written.sentence_words[[first["sentence"], last["sentence"] + 1]] - offset
            group = (group - [offset, 0]).astype(np.int32)
            found.append(Passage(written.names[first["script"]], int(start), int(end), group))
    return tuple(found)


def _anchors(path: np.ndarray, said: Said, written: Written) -> tuple[np.ndarray, np.ndarray]:
    """Pair the well-heard written words with heard words; also say whose placement each is in."""
    pieces = written.pieces[path["piece"]]
    sizes = pieces["end"] - pieces["start"]
    letters, owners = ranges(pieces["start"], sizes), np.repeat(np.arange(len(path)), sizes)
    heard = pair_letters(path, said, written)[letters]
    letters, owners, heard = letters[heard >= 0], owners[heard >= 0], heard[heard >= 0]
    joined = (np.diff(letters, prepend=-2) == 1) & (np.diff(heard, prepend=-2) == 1)
    runs = np.cumsum(~joined)
    solid = np.bincount(runs)[runs] >= 3  # chance pairs single letters almost anywhere

    words, heard = written.letters.words_at(letters), said.letters.words_at(heard)
    firsts = np.flatnonzero((np.diff(words, prepend=-1) != 0) | (np.diff(heard, prepend=-1) != 0))
    if not len(firsts):
        return firsts, np.empty((0, 2), np.int64)
    shared = np.add.reduceat(np.where(solid, 1, 0.6), firsts)
    words, heard, owners = words[firsts], heard[firsts], owners[firsts]
    sizes = np.maximum(np.diff(written.letters.edges)[words], np.diff(said.letters.edges)[heard])
    quality = shared / (sizes + 0.5)
    best = np.zeros(len(path))
    np.maximum.at(best, owners, quality)
    good = (quality > 0.45) | (quality == best[owners])
    words, heard, owners, quality = words[good], heard[good], owners[good], quality[good]
    beaten = np.zeros(len(words), bool)
    rivals = (np.diff(words) == 0) | (np.diff(heard) <= 0)
    beaten[:-1] = rivals & (quality[:-1] < quality[1:])
    beaten[1:] |= rivals & (quality[:-1] >= quality[1:])
    words, heard, owners = words[~beaten], heard[~beaten], owners[~beaten]
    rising = heard > np.maximum.accumulate(np.append(-1, heard[:-1]))
    words, heard, owners = words[rising], heard[rising], owners[rising]
    distinct = np.diff(words, prepend=-1) != 0
    return owners[distinct], np.column_stack([words, heard])[distinct]
