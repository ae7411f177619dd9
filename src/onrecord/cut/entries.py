"""An alignment as one sequence of words, whether written, only heard, or never said."""

from collections.abc import Sequence

import numpy as np

from onrecord.cut.spans import brackets
from onrecord.data.alignment import EXTRA, Alignment, Verdict
from onrecord.data.sound import RATE

NO_SENTENCE = -1
PAUSE = round(0.1 * RATE)  # the shortest gap that is one
LONGEST_ASIDE = 4 * RATE  # more unrecorded speech than this interrupts a sentence or a turn
LONGEST_FRINGE = round(1.2 * RATE)  # more is not the dropped opening or close of a sentence

ENTRY = np.dtype(
    [
        ("sentence", "i4"),
        ("char_start", "i4"),
        ("char_end", "i4"),
        ("start", "i8"),
        ("end", "i8"),
        ("score", "f4"),
        ("verdict", "u1"),
        ("factor", "f8"),  # its part in a clip's score
        ("remark", "?"),  # in brackets of which nothing was said
        ("omitted", "?"),  # from the label
        ("hesitation", "?"),
        ("heard", "i4"),  # for an unrecorded word, in `Alignment.heard`; else -1
        ("word", "i4"),  # for a written word, in `Alignment.words`; else -1
    ],
    align=True,
)


def entries(alignment: Alignment, texts: Sequence[str]) -> np.ndarray:
    """Every word in order of time. `texts` holds the text of each sentence's speech."""
    written, unrecorded = _written(alignment, texts), _unrecorded(alignment)
    both = np.concatenate([written, unrecorded], dtype=ENTRY)
    keys = np.concatenate([_places(written), unrecorded["start"]])
    merged = both[np.argsort(keys, kind="stable")]
    _adopt(merged)
    return merged


def _written(alignment: Alignment, texts: Sequence[str]) -> np.ndarray:
    words = alignment.words
    found = np.zeros(len(words), ENTRY)
    for name in ("sentence", "char_start", "char_end", "start", "end", "score", "verdict"):
        found[name] = words[name]
    found["factor"], found["word"], found["heard"] = words["score"], range(len(words)), -1
    omitted = [word for word, label in (alignment.labels or {}).items() if not label]
    found["factor"][omitted], found["omitted"][omitted] = 1, True
    bounds = np.searchsorted(words["sentence"], np.arange(len(texts) + 1))
    for index in np.unique(words["sentence"][words["start"] < 0]).tolist():
        own, sentence = found[bounds[index] : bounds[index + 1]], alignment.sentences[index]
        for start, end in brackets(texts[index], sentence["char_start"], sentence["char_end"]):
            inside = (own["char_start"] > start) & (own["char_end"] < end)
            own["remark"][inside] = (own["start"][inside] < 0).all()
    return found


def _places(written: np.ndarray) -> np.ndarray:
    """A time to sort each word by: an unspoken one stays beside a timed word of its sentence."""
    timed = np.flatnonzero(written["start"] >= 0)
    previous = np.searchsorted(timed, np.arange(len(written)), "right") - 1
    before, after = timed.take(previous, mode="clip"), timed.take(previous + 1, mode="clip")
    follows = written["sentence"][before] == written["sentence"]
    return written["start"][np.where(follows, before, after)]


def _unrecorded(alignment: Alignment) -> np.ndarray:
    """The extras, divided into the words that were heard in them."""
    extras, heard = alignment.extras, alignment.heard
    middles = (heard.starts + heard.ends) // 2
    firsts, lasts = np.searchsorted(middles, [extras["start"], extras["end"]])
    marked = extras["hesitation"] if extras.dtype == EXTRA else np.zeros(len(extras), bool)
    # A hesitation has no word but its own: not the neighbour whose rough span swallowed it.
    own = firsts[marked].clip(max=len(middles) - 1)
    spelled = heard.ends[own] - heard.starts[own] <= (extras["end"] - extras["start"])[marked]
    lasts[marked] = np.minimum(lasts[marked], firsts[marked] + spelled)
    counts = np.maximum(lasts - firsts, 1)
    owner = np.repeat(np.arange(len(extras)), counts)
    rank = np.arange(len(owner)) - (np.cumsum(counts) - counts)[owner]
    index = firsts[owner] + rank
    found = np.zeros(len(owner), ENTRY)
    found["sentence"], found["verdict"], found["word"] = NO_SENTENCE, Verdict.UNRECORDED, -1
    found["heard"] = np.where((lasts > firsts)[owner], index, -1)
    found["start"], found["end"] = extras["start"][owner], extras["end"][owner]
    inner = np.flatnonzero(rank > 0)
    found["start"][inner] = heard.starts[index[inner]]
    found["end"][inner - 1] = heard.ends[index[inner] - 1]
    found["score"], found["hesitation"] = extras["score"][owner], marked[owner]
    found["factor"] = np.where(rank == 0, found["score"], 1)
    return found


def _adopt(merged: np.ndarray) -> None:
    """Give a sentence the unrecorded words inside it, and those that no pause parts from it."""
    timed = np.flatnonzero(merged["start"] >= 0)
    sentences = merged["sentence"][timed].tolist()
    starts, ends = merged["start"][timed].tolist(), merged["end"][timed].tolist()
    gaps = [np.inf, *np.subtract(starts[1:], ends[:-1]).tolist(), np.inf]  # before each word
    unrecorded = np.pad(merged["word"][timed] < 0, 1)
    for first, last in np.flatnonzero(np.diff(unrecorded)).reshape(-1, 2).tolist():
        before = sentences[first - 1] if first else NO_SENTENCE
        after = sentences[last] if last < len(timed) else NO_SENTENCE
        if before == after != NO_SENTENCE:
            if ends[last - 1] - starts[first] <= LONGEST_ASIDE:
                merged["sentence"][timed[first:last]] = before
                merged["factor"][timed[first:last]] = 1  # its neighbours' scores count it
            continue
        pauses = [at for at in range(first, last + 1) if gaps[at] >= PAUSE]
        pauses = pauses or [max(range(first, last + 1), key=gaps.__getitem__)]
        for low, high, sentence in ((first, pauses[0], before), (pauses[-1], last, after)):
            if low < high and ends[high - 1] - starts[low] <= LONGEST_FRINGE:
                merged["sentence"][timed[low:high]] = sentence
