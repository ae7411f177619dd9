"""Whether given words can have been said, and whether two files hold the same sitting."""

import re
from dataclasses import replace

import numpy as np

from onrecord.data.recognition import Hypothesis
from onrecord.data.segment import UNSPACED
from onrecord.data.sound import LEVEL_HOP, RATE, Sound

SECOND = RATE // LEVEL_HOP  # frames

PACE_WORDS, FASTEST = 6, 70  # letters a second over so many words; fast speech has 25
SILENT_DB = -55

PAUSE, FEWEST_PAUSES = 0.3 * RATE, 12  # fewer give words no rhythm to compare
FLAT_DB = 2  # audio whose level varies less has none either
SLACK, TREND = SECOND // 2, 5 * SECOND
UNRELATED, RELATED = 3, 6  # standard deviations of the correlation at other lags

FILLED = 0.8  # of audio from another folder, where only the length can show that words are its own

WORD = re.compile(rf"{UNSPACED}|\w+")
SHINGLE, SHARED = 3, 0.25  # words; and the share of them that an edit leaves at least


def spoken(heard: Hypothesis, sound: Sound | None) -> tuple[Hypothesis, tuple[str, ...]]:
    """The words that can have been said, and a sentence on each kind of those that cannot.

    Raises `ValueError` if they are not the words of this audio, or their times are of no use.
    """
    notes = []
    if sound and not (inside := (heard.starts + heard.ends) // 2 < sound.length).all():
        if not inside.any():
            raise ValueError("its words all lie past the end of its audio")
        end = sound.length / RATE
        notes.append(f"The audio ends at {end:.0f} s, before {(~inside).sum()} of its words.")
        heard = heard.only(inside)
    faults = {"are timed faster than anybody speaks": _rushed(heard)}
    if sound:
        heard = replace(heard, ends=heard.ends.clip(max=sound.length))
        faults["lie where its audio is silent"] = _silent(heard, sound)
    wrong = np.zeros(len(heard.words), bool)
    for fault, words in faults.items():
        wrong |= words
        if wrong.mean() > 0.5:
            raise ValueError(f"most of its words {fault}")
        if words.any():
            notes.append(f"{words.sum()} of its words {fault}, and are left out.")
    heard = heard.only(~wrong)
    if sound and (rhythm := fit(heard, sound)):
        here, best, lag = rhythm
        if best > max(RELATED, 2 * here):
            raise ValueError(f"its words fit its audio only if moved by {lag:+.1f} s")
        if here < UNRELATED:
            raise ValueError("the pauses between its words are not those of its audio")
    return heard, tuple(notes)


def belong(heard: Hypothesis, sound: Sound) -> bool:
    """Whether there is good evidence that these are the words of this audio."""
    try:
        inside, _ = spoken(heard, sound)
    except ValueError:
        return False
    if rhythm := fit(inside, sound):
        return rhythm[0] >= (UNRELATED + RELATED) / 2
    return FILLED * sound.length <= heard.ends[-1] <= sound.length + RATE


def fit(heard: Hypothesis, sound: Sound) -> tuple[float, float, float] | None:
    """How well words and pauses follow the loudness, as `_correlation`. None if nothing tells."""
    pauses = np.sum(heard.starts[1:] - heard.ends[:-1] >= PAUSE)
    first, last = heard.starts[0] // LEVEL_HOP, heard.ends[-1] // LEVEL_HOP
    levels = _loudness(sound)[first:last]
    if pauses < FEWEST_PAUSES or _detail(levels).std() < FLAT_DB:
        return None
    talking = _covered(heard.starts, heard.ends, len(sound.levels))[first:last]
    return _correlation(talking, levels)


def same_sound(one: Sound, other: Sound) -> bool:
    """Whether one is the other, or a part of it, however it was encoded or trimmed."""
    levels = _loudness(one), _loudness(other)
    if len(one.levels) == len(other.levels) and np.abs(np.subtract(*levels)).mean() < 1:
        return True
    size = min(map(len, levels))
    a, b = (_detail(each) for each in levels)
    chance = np.sqrt(size * a.var() * b.var() * size)
    return bool(_lagged(a, b).max() > 0.8 * chance > 0)


def same_words(one: str, other: str) -> bool:
    """Whether one text is an edit of the other, or another recogniser's version of it."""
    texts = [WORD.findall(text.casefold()) for text in (one, other)]
    size = SHINGLE if min(map(len, texts)) > 10 * SHINGLE else 1
    a, b = (set(zip(*(words[n:] for n in range(size)), strict=False)) for words in texts)
    return len(a & b) >= SHARED * min(len(a), len(b))


def _rushed(heard: Hypothesis) -> np.ndarray:
    size = min(PACE_WORDS, len(heard.words) - 1)
    if size < 2:
        return np.zeros(len(heard.words), bool)
    letters = np.cumsum([0, *map(len, heard.folded[:-1])])
    spans = (heard.starts[size:] - heard.starts[:-size]) / RATE
    return np.convolve(letters[size:] - letters[:-size] > FASTEST * spans, np.ones(size + 1)) > 0


def _silent(heard: Hypothesis, sound: Sound) -> np.ndarray:
    active = _covered(sound.speech[:, 0], sound.speech[:, 1], len(sound.levels))
    sounded = np.append(0, np.cumsum(active | (sound.levels > SILENT_DB)))
    starts, ends = heard.starts // LEVEL_HOP - SLACK, heard.ends // LEVEL_HOP + SLACK
    return sounded.take(starts, mode="clip") == sounded.take(ends, mode="clip")


def _covered(starts: np.ndarray, ends: np.ndarray, frames: int) -> np.ndarray:
    opened, closed = (np.bincount(at // LEVEL_HOP, minlength=frames) for at in (starts, ends))
    return np.cumsum(opened[:frames] - closed[:frames]) > 0


def _loudness(sound: Sound) -> np.ndarray:
    """Levels above a floor, since how quiet a pause is depends on the codec."""
    levels = sound.levels.astype(np.float32)
    return levels.clip(np.percentile(levels, 95) - 35)


def _detail(signal: np.ndarray) -> np.ndarray:
    from scipy.ndimage import uniform_filter1d

    signal = signal.astype(np.float32)
    return signal - uniform_filter1d(signal, TREND)


def _lagged(one: np.ndarray, other: np.ndarray, size: int = 0) -> np.ndarray:
    """The products of two signals at every lag, round a circle of `size` frames."""
    size = size or len(one) + len(other)
    return np.fft.irfft(np.fft.rfft(one, size).conj() * np.fft.rfft(other, size), size)


def _correlation(one: np.ndarray, other: np.ndarray) -> tuple[float, float, float]:
    """The standard score near lag 0, the best at any lag, and that lag in seconds."""
    scores = _lagged(_detail(one), _detail(other), len(one))
    scores /= 1.48 * np.median(np.abs(scores)) + 1e-9
    best, half = int(scores.argmax()), len(scores) // 2
    lag = ((best + half) % len(scores) - half) / SECOND
    return float(np.roll(scores, SLACK)[: 2 * SLACK + 1].max()), float(scores[best]), lag
