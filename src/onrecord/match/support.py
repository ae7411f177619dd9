"""Which fits have the support of their own speech.

Everybody says "Thank you", so hearing it does not show whose it was. A few words count only as
part of their speech: beside more of it or, if the speech is short, in its place in the record.
"""

import numpy as np

from onrecord.match.fitting import pair_letters
from onrecord.match.letters import Said, Written, ranges

# In letters. One that was heard is distinctive as far as the record does not repeat its phrase.
TELLING = 50  # distinctive ones, which need no support
LONG = 250  # or any
OWN_WORDING = 0.6  # or this share of a whole speech is distinctive
INTERRUPTION = 600  # heard between two parts of a speech, beyond what it has between them
SHORT_REST = 200  # of a speech, which may be missing around a few words
NEAR = 200  # on either side, between neighbours


def supported(path: np.ndarray, said: Said, written: Written) -> np.ndarray:
    """Mark the fits that are no stray phrases."""
    if said.brief or not len(path):  # a clip is judged as a whole when it is paired
        return np.ones(len(path), bool)
    part, sizes, missing = _parts(path, said, written)
    distinctive = path["same"].astype(float)
    short = np.bincount(part, path["same"])[part] < LONG
    distinctive[short] = _distinctive(path[short], said, written)

    def telling(groups: np.ndarray, own: np.ndarray | slice) -> np.ndarray:
        same = np.bincount(groups, path["same"][own])
        return ((np.bincount(groups, distinctive[own]) >= TELLING) | (same >= LONG))[groups]

    sure = (
        telling(part, slice(None)) | (np.bincount(part, distinctive) >= OWN_WORDING * sizes)[part]
    )
    # The others need neighbours, which cannot make up for a long speech that is not there.
    possible = np.flatnonzero(sure | (missing <= SHORT_REST)[part])
    if len(possible):
        fits, pieces = path[possible], written.pieces[path["piece"][possible]]
        skipped, holes = (each["start"][1:] - each["end"][:-1] for each in (pieces, fits))
        run = np.append(0, np.cumsum((skipped < 0) | (skipped > NEAR) | (holes > NEAR)))
        sure[possible] = telling(run, possible) | (np.bincount(run, sure[possible]) > 0)[run]
    return (np.bincount(part, sure) > 0)[part]


def _distinctive(fits: np.ndarray, said: Said, written: Written) -> np.ndarray:
    pieces = written.pieces[fits["piece"]]
    sizes = pieces["end"] - pieces["start"]
    letters, owners = ranges(pieces["start"], sizes), np.repeat(np.arange(len(fits)), sizes)
    heard = pair_letters(fits, said, written)[letters] >= 0
    return np.bincount(owners, heard * written.novelty[letters], len(fits))


def _parts(path: np.ndarray, said: Said, written: Written) -> tuple[np.ndarray, ...]:
    """Number the fits by the part of a speech that they are in: those that were heard together.

    Also gives the size of each part's speech, and how much of it should be there but is not.
    """
    order = np.argsort(written.pieces["speech"][path["piece"]], kind="stable")
    fits, pieces = path[order], written.pieces[path["piece"][order]]
    between = fits["start"][1:] - fits["end"][:-1]
    skipped = (pieces["start"][1:] - pieces["end"][:-1]).clip(0)
    opens = np.append(True, (np.diff(pieces["speech"]) != 0) | (between > skipped + INTERRUPTION))
    firsts = np.flatnonzero(opens)
    part = np.empty(len(path), int)
    part[order] = np.cumsum(opens) - 1

    speeches, own = written.pieces["speech"], pieces["speech"][firsts]
    start = np.minimum.reduceat(pieces["start"], firsts)
    end = np.maximum.reduceat(pieces["end"], firsts)
    before = start - written.pieces["start"][np.searchsorted(speeches, own)]
    after = written.pieces["end"][np.searchsorted(speeches, own, "right") - 1] - end
    left = len(said.letters.codes) - np.maximum.reduceat(fits["end"], firsts)
    inside = end - start - np.add.reduceat(pieces["end"] - pieces["start"], firsts)
    missing = np.minimum(before, fits["start"][firsts]) + inside + np.minimum(after, left)
    return part, before + end - start + after, missing
