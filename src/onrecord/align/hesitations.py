"""Filled pauses, found in the sound itself, since listeners skip them or spell them as words.

Every syllable nucleus is a candidate. A filled pause is a long and steady one, low in pitch and
neutral in colour, that starts from silence and that no word needs for its letters. Each cue is
measured against the speech around it, and logistic regression weighs them. The likeliest
candidates then show which vowel this recording hesitates on, and that is one more cue.
"""

from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path

import numpy as np
from scipy.ndimage import gaussian_filter1d, maximum_filter1d, median_filter, uniform_filter1d
from scipy.special import expit

from onrecord.align.acoustics import HOP, Voice, lag, voice, whitening
from onrecord.align.forced import ForcedAlignment, Spelled, greedy_letters, strays
from onrecord.data.recognition import Emissions, Recognition
from onrecord.data.sound import Audio
from onrecord.text import Language

BLOCK = 1500  # words measured together
CONTEXT = 10  # and those on either side
DIP, EDGE = 3, 7  # dB between two nuclei; and below its peak, where one ends
FAINTEST = 22  # dB below the speech around it
SHORTEST, LONGEST = 8, 250  # frames
VOICED = 0.11  # noise has a harmonicity of 0.08
SPIKY_REACH, ROUGH_REACH = (-3, 6), (0, 12)  # frames by which a word outlasts its listener's span
FREE = 1.5  # the room of a nucleus that no word needs
DOUBTFUL = 0.8  # and under a short word that the record lacks, which may be its spelling
SHORT_WORD = 3  # letters
DIGIT = 5  # letters that it takes to say one
TRUST = 3  # examples at which the recording's own vowel counts as much as a neutral one

# Fitted by benchmarks/hesitations.py.
WEIGHTS = {
    "length": 4.12,
    "flux": -2.65,  # how fast the spectrum changes
    "drift": -2.59,  # between the two halves
    "onset": -1.45,  # how unlike the rest its start is, as after a consonant
    "pitch": -0.59,
    "glide": -3.09,  # how fast the pitch changes
    "loudness": -0.38,
    "rise": 0.13,  # over what came just before
    "room": 3.46,
    "colour": -1.56,  # the distance from the speaker's mean vowel
}
BIAS = -13.85
LIKELY = -0.3  # log odds

WORD = np.dtype([("start", "f8"), ("end", "f8"), ("letters", "i4"), ("room", "f8")])
NUCLEUS = np.dtype(
    [("span", "i8", 2), ("vowel", "f4", 9), ("possible", "?"), *((cue, "f4") for cue in WEIGHTS)]
)


@dataclass(frozen=True, slots=True)
class _Heard:
    words: np.ndarray  # WORD, in samples; `room` is the least that a nucleus under it has
    letters: np.ndarray  # the listener's own, as labels
    times: np.ndarray  # and in samples
    spiky: bool


def find_hesitations(
    recognition: Recognition,
    emissions: Emissions,
    aligned: ForcedAlignment,
    language: Language,
    audio: Audio | None,
) -> np.ndarray:
    """The (n, 2) spans of filled pauses in samples, in order and apart.

    The language's fillers count wherever they were heard and not written. A span covers the
    letters that the listener gave it, and may lie inside the rough span of a word.
    """
    heard, listed = _heard(recognition, emissions, aligned, language)
    if not audio or not len(heard.words):
        return listed
    found = _nuclei(heard, audio.flac)
    odds = log_odds(found, _overlapping(found["span"], listed))
    spans = found["span"][odds > LIKELY].clip(0, audio.sound.length)
    short = heard.words[heard.words["room"] > 0]
    spelled = np.column_stack([short["start"], short["end"]]).astype(np.int64)
    return _union(np.concatenate([spans, listed, spelled[_overlapping(spelled, spans)]]))


def candidates(
    recognition: Recognition,
    emissions: Emissions,
    aligned: ForcedAlignment,
    language: Language,
    audio: Audio,
) -> np.ndarray:
    """Every NUCLEUS with its cues, to fit the weights on."""
    return _nuclei(_heard(recognition, emissions, aligned, language)[0], audio.flac)


def log_odds(nuclei: np.ndarray, known: np.ndarray) -> np.ndarray:
    """Of each nucleus being a filled pause. The `known` ones were heard as fillers."""
    merit = BIAS + sum(weight * nuclei[cue] for cue, weight in WEIGHTS.items())
    odds = np.where(nuclei["possible"], merit, -np.inf)
    return odds + likeness(nuclei["vowel"], np.maximum(expit(odds), known))


def likeness(vowels: np.ndarray, chances: np.ndarray) -> np.ndarray:
    """The log likelihood ratio of each vowel, between the other filled pauses and any vowel."""
    others = chances.sum() - chances + TRUST
    usual = (chances @ vowels - chances[:, None] * vowels) / others[:, None]
    return np.sum(usual * (vowels - usual / 2), axis=1).clip(-4, 4)


def _heard(
    recognition: Recognition, emissions: Emissions, aligned: ForcedAlignment, language: Language
) -> tuple[_Heard, np.ndarray]:
    """The words, written or not, and the spans of the listed fillers, which are not among them."""
    loose = strays(emissions, aligned, language)
    said = Spelled(emissions).between(loose["first"], loose["last"])
    listed = np.array([word in language.fillers for word in said], bool)
    # A letter that only clings to a written word may be a hesitation's.
    spikes = np.flatnonzero(aligned.spikes)
    bounds = np.flatnonzero(np.diff(aligned.owners[spikes], prepend=-1, append=-1))
    firsts = np.concatenate([spikes[bounds[:-1]], loose["first"][~listed]])
    lasts = np.concatenate([spikes[bounds[1:] - 1], loose["last"][~listed]])

    own = greedy_letters(emissions)
    labels = emissions.labels[own, 0]
    digits = own[np.array([piece.isdigit() for piece in emissions.alphabet])[labels]]
    words = np.zeros(len(firsts), WORD)
    words["start"], words["end"] = emissions.starts[firsts], emissions.ends[lasts]
    words["letters"] = np.append(np.diff(bounds), np.array([*map(len, said)], int)[~listed])
    words["letters"] += (DIGIT - 1) * (digits.searchsorted(lasts + 1) - digits.searchsorted(firsts))
    if spiky := recognition.frames is not None:
        unwritten = words[len(bounds[1:]) :]
        unwritten["room"][unwritten["letters"] <= SHORT_WORD] = DOUBTFUL
    times = (emissions.starts[own] + emissions.ends[own]) / 2
    fillers = np.column_stack([emissions.starts[loose["first"]], emissions.ends[loose["last"]]])
    return _Heard(words[np.argsort(firsts)], labels, times, spiky), fillers[listed]


def _nuclei(heard: _Heard, flac: Path) -> np.ndarray:
    count, blocks = len(heard.words), []
    bounds = np.linspace(0, count, -(-count // BLOCK) + 1).astype(int)
    seams = [-np.inf, *heard.words["start"][bounds[1:-1]], np.inf]
    for (first, last), (start, end) in zip(pairwise(bounds), pairwise(seams), strict=True):
        block = _measure(heard, heard.words[max(first - CONTEXT, 0) : last + CONTEXT], flac)
        blocks.append(block[(start <= block["span"][:, 0]) & (block["span"][:, 0] < end)])
    found = np.concatenate(blocks)
    found["vowel"] = found["vowel"] @ whitening(found["vowel"])
    found["colour"] = np.log(np.sum(found["vowel"][:, :4] ** 2, axis=1) + 0.5)
    return found


def _measure(heard: _Heard, words: np.ndarray, flac: Path) -> np.ndarray:
    """The nuclei in and around these words."""
    sound = voice(flac, np.sort(np.append(words["start"], words["end"])).astype(np.int64))
    level = gaussian_filter1d(sound.level, 1.2)
    usual = uniform_filter1d(maximum_filter1d(level, 100), 200)
    usual = np.maximum(usual, np.quantile(level, 0.7) - 10)  # in a pause, noise is not the usual
    starts, ends, peaks = _syllables(level, usual)
    found = np.zeros(len(starts), NUCLEUS)
    if not len(found):
        return found
    found["span"] = HOP * np.column_stack([sound.numbers[starts], sound.numbers[ends - 1] + 1])

    vowels = _mean(sound.cepstra[:, 1:], starts, ends)
    found["vowel"] = vowels - uniform_filter1d(vowels, 61, axis=0)
    shape = sound.cepstra[:, 1:] @ whitening(found["vowel"]).astype(np.float32)
    change = np.linalg.norm(np.roll(shape, -2, axis=0) - np.roll(shape, 2, axis=0), axis=1)
    middles = (starts + ends) // 2
    early, late, onset = _mean(
        shape, np.stack([starts, middles, starts - 3]), np.stack([middles, ends, starts + 2])
    )
    found["length"] = np.log(np.minimum(ends - starts, 40))
    found["flux"] = np.log(_mean(change, starts + 2, ends - 2) + 0.1)
    found["drift"] = np.log(np.linalg.norm(early - late, axis=1) + 0.1)
    found["onset"] = np.log(np.linalg.norm(onset - (early + late) / 2, axis=1) + 0.1)

    samples = np.linspace(starts, ends - 1, 9).round().astype(int)
    pitch = np.median(sound.pitch[samples], axis=0)
    found["pitch"] = (pitch - median_filter(pitch, 21)).clip(-4, 3)
    found["glide"] = _mean(np.minimum(abs(np.gradient(sound.pitch)), 0.5), starts + 1, ends - 1)
    found["loudness"] = np.maximum(level[peaks] - usual[peaks], -6)
    found["rise"] = np.minimum(level[peaks] - _mean(level, starts - 20, starts), 25)

    sounding = ((level - usual + 28) / 10).clip(0, 1)
    found["room"] = _room(heard, words, sound, sounding, starts, ends)
    found["possible"] = _mean(sound.harmonicity, starts, ends) > VOICED
    found["possible"] &= (found["room"] > 0) & (ends - starts <= LONGEST)
    return found


def _syllables(level: np.ndarray, usual: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The start, end and peak of each nucleus: a hill of the level between two dips."""
    from scipy.signal import find_peaks

    peaks = find_peaks(level, height=usual - FAINTEST, prominence=DIP, wlen=121)[0]
    dips = [0, *(a + level[a:b].argmin() for a, b in pairwise(peaks.tolist())), len(level)]
    hills = np.repeat(level[peaks] if len(peaks) else np.inf, np.diff(dips))
    high = np.flatnonzero(level > hills - EDGE)
    bounds = np.searchsorted(high, dips[: len(peaks) + 1])
    starts, ends = high[bounds[:-1]], high[bounds[1:] - 1] + 1
    long = ends - starts >= SHORTEST
    return starts[long], ends[long], peaks[long]


def _room(
    heard: _Heard,
    words: np.ndarray,
    sound: Voice,
    sounding: np.ndarray,
    starts: np.ndarray,
    ends: np.ndarray,
) -> np.ndarray:
    """How much sound the words over a nucleus have left after it, as a share of what they need.

    A listener that skips a hesitation counts it to the word that follows.
    """
    rows = np.arange(len(sounding))

    def row(samples: np.ndarray) -> np.ndarray:
        return np.interp(samples / HOP, sound.numbers, rows)

    def sounded(until: np.ndarray) -> np.ndarray:
        return np.interp(until, rows, np.cumsum(sounding))

    inside = slice(*np.searchsorted(heard.times, [words["start"][0], words["end"][-1]]))
    letters = row(heard.times[inside])
    late = lag(sound.cepstra, letters, heard.letters[inside])
    before, after = SPIKY_REACH if heard.spiky else ROUGH_REACH
    opens, closes = row(words["start"]) + late + before, row(words["end"]) + late + after
    pace = uniform_filter1d(sounded(closes) - sounded(opens), 41)
    pace /= uniform_filter1d(words["letters"].astype(float), 41)
    needed = np.maximum(pace, 1) * (words["letters"] + 0.5)

    near = (np.searchsorted(closes, starts) + np.arange(4)[:, None]).clip(max=len(words) - 1)
    shared = np.minimum(closes[near], ends) - np.maximum(opens[near], starts)
    over = shared > 0.3 * np.minimum(ends - starts, (closes - opens)[near])
    left = (sounded(closes)[near] - sounded(ends)).clip(0) / needed[near]
    if heard.spiky:  # two of a word's spikes in a nucleus leave no doubt whose it is
        left *= np.diff(np.searchsorted(letters + late, [starts, ends]), axis=0) < 2
    return np.where(over, np.maximum(left, words["room"][near]), FREE).min(axis=0).clip(max=FREE)


def _mean(frames: np.ndarray, starts: np.ndarray, ends: np.ndarray) -> np.ndarray:
    sums = np.cumsum(np.insert(frames, 0, 0, axis=0), axis=0, dtype=float)
    starts, ends = starts.clip(0, len(frames) - 1), ends.clip(1, len(frames))
    return ((sums[ends] - sums[starts]).T / np.maximum(ends - starts, 1).T).T


def _overlapping(spans: np.ndarray, others: np.ndarray) -> np.ndarray:
    """Which spans share time with any of the others, which are in order."""
    return others[:, 0].searchsorted(spans[:, 1]) > others[:, 1].searchsorted(spans[:, 0], "right")


def _union(spans: np.ndarray) -> np.ndarray:
    starts, ends = np.sort(spans, axis=0).T
    apart = starts[1:] > ends[:-1]
    return np.column_stack(
        [np.append(starts[:1], starts[1:][apart]), np.append(ends[:-1][apart], ends[-1:])]
    )
