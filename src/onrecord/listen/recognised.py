"""Recordings that somebody has already recognised: CTM, and the JSON of Whisper and its like."""

import json
import math
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import pairwise
from pathlib import Path
from typing import Any

import numpy as np
import regex

from onrecord.data.interval import in_order
from onrecord.data.recognition import Hypothesis
from onrecord.data.sound import MAX_HOURS, RATE
from onrecord.errors import BadInput
from onrecord.listen.dialects import segments_of
from onrecord.readers.document import Document
from onrecord.text import Language

SHORTEST_WORD = RATE // 100  # samples given to a word that came with no length
LETTER_SECONDS = 0.07  # for untimed words with no timed neighbour on one side
LATEST_SECONDS = 1e7
LONGEST_WORD_SECONDS = 60
STRAY_SECONDS, STRAY_WORDS = 3600, 5  # so few words, so long after all others, are mistimed
TURN_SECONDS = 1.0  # the pause with which a channel gives up the floor

_NOT_SPEECH = re.compile(r"<(?!unk>).*>|\[(?!unk\]).*\]|!sil|@", re.IGNORECASE)
_CHARACTER = regex.compile(r"\W*(?:[\p{Latin}\d]+|\X)\W*")

Timed = tuple[str, float, float, str]  # a word, its start and end in seconds, and its speaker


def read_recognised(
    path: Path, language: Language, warn: Callable[[str], object] = lambda _: None
) -> Hypothesis:
    """`warn` is told, in a sentence, of words that had to be moved or left out."""
    if path.suffix.lower() == ".ctm":
        timed = _one_at_a_time(_without_strays(_read_ctm(path), warn), warn)
    else:
        timed = _without_strays(_read_whisper(path, language), warn)
    words, starts, ends, speakers = zip(*timed, strict=True) if timed else ((), (), (), ())
    if max(ends, default=0) > MAX_HOURS * 3600:
        limit = f"the limit is {MAX_HOURS} hours; are its times in seconds?"
        raise BadInput(path, f"its words last until hour {max(ends) / 3600:,.0f}, and {limit}")
    starts_at, ends_at = np.rint(np.array([starts, ends]) * RATE)
    heard = heard_from(words, starts_at, ends_at, language, speakers)
    if not heard.words:
        raise BadInput(path, "holds no recognised words")
    return heard


def echoes(path: Path, others: Iterable[Path]) -> Iterator[Path]:
    """Those of the files that only repeat this recogniser's JSON, as subtitles or text."""
    try:
        said = [" ".join(text.split()) for text in _printed(path)]
    except (BadInput, KeyError, TypeError, AttributeError):
        return
    for other in others:
        try:
            text = Document(other).text
        except BadInput:
            continue
        if other.suffix.lower() == ".txt":  # a true record can have the words, but not the lines
            lines = [" ".join(line.split()) for line in text.splitlines() if line.strip()]
            is_echo = len(said) > 1 and lines == said
        else:
            text, at = " ".join(text.replace('""', '"').replace('\\"', '"').split()), 0
            is_echo = bool(said) and all((at := text.find(each, at)) >= 0 for each in said)
        if is_echo:
            yield other


def _printed(path: Path) -> list[str]:
    result = _json(path)
    keys = ("transcription", "chunks", "segments")
    entries = result if isinstance(result, list) else next(filter(None, map(result.get, keys)), [])
    return [entry["text"] for entry in entries if entry["text"].strip()]


def heard_from(
    words: Iterable[str],
    starts: Sequence[int] | np.ndarray,
    ends: Sequence[int] | np.ndarray,
    language: Language,
    speakers: Sequence[str] = (),
) -> Hypothesis:
    """Make a `Hypothesis` of words in spoken order, timed in samples.

    Words with no letters are dropped. Each of the others gets a length and ends before the next.
    """
    printed = [word.strip() for word in words]
    first, last = np.asarray(starts, np.int64).clip(0), np.asarray(ends, np.int64)
    labels = speakers or [""] * len(printed)
    if not language.spaced:
        printed, first, last, labels = _characters(printed, first, last, labels)
    folded = list(map(language.fold, printed))
    kept = [n for n, word in enumerate(folded) if word]
    first, last = first[kept], last[kept]
    stray = 1 + np.flatnonzero((first[1:-1] > first[2:]) & (first[:-2] <= first[2:]))
    first[stray] = np.minimum(last[stray - 1], first[stray + 1] - SHORTEST_WORD).clip(0)
    first = in_order(first, np.full(len(kept), SHORTEST_WORD))
    last = np.maximum(last, first + SHORTEST_WORD)
    last[:-1] = np.minimum(last[:-1], first[1:])
    said, compared, voices = (tuple(each[n] for n in kept) for each in (printed, folded, labels))
    return Hypothesis(said, compared, first, last, voices if any(voices) else ())


def _characters(
    words: list[str], starts: np.ndarray, ends: np.ndarray, speakers: Sequence[str]
) -> tuple[list[str], np.ndarray, np.ndarray, list[str]]:
    rows = zip(words, starts.tolist(), ends.tolist(), speakers, strict=True)
    parts = [part for row in rows for part in _spread(_CHARACTER.findall(row[0]), *row[1:])]
    first, last = np.array([part[1:3] for part in parts], np.int64).reshape(-1, 2).T
    return [part[0].strip() for part in parts], first, last, [part[3] for part in parts]


def _spread(words: Sequence[str], start: float, end: float, speaker: str) -> Iterator[Timed]:
    """Share a stretch of time among words, by their lengths."""
    step = max(end - start, 0) / max(sum(len(word) + 1 for word in words), 1)
    for word in words:
        yield word, start, (start := start + step * (len(word) + 1)), speaker


def _without_strays(timed: list[Timed], warn: Callable[[str], object]) -> list[Timed]:
    """A word with an impossible time follows the word that is printed before it."""
    starts = sorted(start for _, start, _, _ in timed)
    last = starts[-min(STRAY_WORDS, len(starts) // 2) - 1 :]
    latest = next((a for a, b in pairwise(last) if b - a > STRAY_SECONDS), math.inf)
    mended: list[Timed] = []
    for word, start, end, speaker in timed:
        if start > latest:
            warn(f"The word {word!r} at {start:,.0f} s is hours after the rest, and was moved.")
            start = end = mended[-1][2] if mended else 0.0
        if end - start > LONGEST_WORD_SECONDS and (end > starts[-1] + STRAY_SECONDS):
            warn(f"The word {word!r} at {start:,.0f} s lasts for hours, and was shortened.")
            end = start + LETTER_SECONDS * len(word)
        mended.append((word, start, end, speaker))
    return mended


def _one_at_a_time(timed: list[Timed], warn: Callable[[str], object]) -> list[Timed]:
    """A CTM's words in order. Where channels overlap, the one that has the floor is kept.

    A recording has one line of words, and two that are interleaved would match neither's text.
    """
    timed = sorted(timed, key=lambda word: word[1])
    if len({channel for *_, channel in timed}) < 2:
        return [(word, start, end, "") for word, start, end, _ in timed]
    turns: list[list[Timed]] = []
    latest: dict[str, list[Timed]] = {}
    for word in timed:
        if word[3] not in latest or word[1] - latest[word[3]][-1][2] > TURN_SECONDS:
            turns.append([])
            latest[word[3]] = turns[-1]
        latest[word[3]].append(word)
    crossing = [(a, b) for a, b in pairwise(timed) if a[3] != b[3] and b[1] < a[2]]
    crossed = {word for pair in crossing for word in pair}
    kept: list[Timed] = []
    free = -math.inf
    for turn in turns:
        in_a_pause = crossed.isdisjoint(turn)
        kept += [word for word in turn if in_a_pause or (word[1] + word[2]) / 2 >= free]
        free = max(free, turn[-1][2])
    if lost := len(timed) - len(kept):
        warn(
            f"Its channels overlap, and {lost} of {len(timed)} words, said over another channel, "
            "were left out. To keep them, give each channel its own CTM file and audio."
        )
    return sorted(kept, key=lambda word: word[1])


def _read_ctm(path: Path) -> list[Timed]:
    """In the file's order, each with its channel for a speaker."""
    timed: list[Timed] = []
    recording = None
    for number, line in enumerate(Document(path).text.splitlines(), 1):
        fields = line.split()
        if not fields or fields[0].startswith((";;", "#")):
            continue
        try:
            if len(fields) < 5:
                raise ValueError("expected a recording, a channel, a start, a duration and a word")
            recording = recording or fields[0]
            if fields[0] != recording:
                raise ValueError(
                    f"names the recording {fields[0]!r} after {recording!r}; "
                    "give each recording a CTM file of its own"
                )
            if not _NOT_SPEECH.fullmatch(fields[4]):
                start = _seconds(fields[2])
                timed.append((fields[4], start, start + _seconds(fields[3]), fields[1]))
        except ValueError as error:
            raise BadInput(path, f"line {number}: {error}") from error
    return timed


def _seconds(value: Any) -> float:
    try:
        seconds = float(value.replace(",", ".") if isinstance(value, str) else value)
    except (TypeError, ValueError, OverflowError):
        seconds = math.nan
    if not -1 < seconds < LATEST_SECONDS:
        raise ValueError(f"{value!r} is not a time in seconds")
    return seconds


def _json(path: Path) -> Any:
    try:
        return json.loads(Document(path).text, parse_constant=lambda _: None)
    except json.JSONDecodeError as error:
        raise BadInput(path, f"line {error.lineno}: not valid JSON ({error.msg})") from error
    except (ValueError, RecursionError) as error:
        raise BadInput(path, f"not valid JSON ({error})") from error


def _read_whisper(path: Path, language: Language) -> list[Timed]:
    try:
        segments = segments_of(_json(path))
    except (KeyError, TypeError, AttributeError, ValueError) as error:
        raise BadInput(path, f"has an entry without its text or its times ({error})") from error
    if not isinstance(segments, list):
        raise BadInput(path, "has no list of segments")
    read = []
    for number, segment in enumerate(segments, 1):
        try:
            if words := _segment_words(segment, language):
                read.append(words)
        except ValueError as error:
            raise BadInput(path, f"segment {number}: {error}") from error
    return [word for words in sorted(read, key=lambda words: words[0][1]) for word in words]


def _segment_words(segment: Any, language: Language) -> list[Timed]:
    """Time a segment's words, placing those without times between their neighbours."""
    if not isinstance(segment, dict):
        raise ValueError("expected an object with a text and times")
    entries = segment.get("words") or [{"word": word} for word in _text(segment, "text").split()]
    if not isinstance(entries, list) or not all(isinstance(entry, dict) for entry in entries):
        raise ValueError("its words are not a list of objects")
    if language.spaced:
        entries = _join_parts(entries)
    timed: list[Timed] = []
    waiting: list[str] = []

    def place_waiting(end: float | None) -> None:
        start = timed[-1][2] if timed else _time(segment, "start")
        guess = LETTER_SECONDS * sum(map(len, waiting))
        if start is None:
            if end is None:
                raise ValueError("has no times")
            start = max(end - guess, 0)
        end = start + guess if end is None else end
        timed.extend(_spread(waiting, start, end, _speaker(segment)))
        waiting.clear()

    for entry in entries:
        word, start, end = _text(entry, "word"), _time(entry, "start"), _time(entry, "end")
        if start is None:
            waiting.append(word)
            continue
        if waiting:
            place_waiting(start)
        end = start + LETTER_SECONDS * len(word) if end is None else end
        timed.append((word, start, end, _speaker(entry) or _speaker(segment)))
    if waiting:
        place_waiting(_time(segment, "end"))
    return timed


def _join_parts(entries: list[dict[str, Any]]) -> list[dict[str, Any]]:
    """Rejoin what Whisper cuts at punctuation: " 1" and ",500" are one word."""
    if not any(_text(entry, "word").startswith(" ") for entry in entries):
        return entries
    joined = entries[:1]
    for entry in entries[1:]:
        word, before = _text(entry, "word"), joined[-1]
        if word[:1].isspace() or word[:1].isalnum():
            joined.append(entry)
        else:
            joined[-1] = before | {"word": _text(before, "word") + word, "end": entry.get("end")}
    return joined


def _text(entry: dict[str, Any], key: str) -> str:
    text = entry.get(key, entry.get("text"))
    if not isinstance(text, str):
        raise ValueError(f"has no {key}")
    return text.encode(errors="ignore").decode()  # JSON can hold half a character


def _speaker(entry: dict[str, Any]) -> str:
    label = entry.get("speaker")
    return "" if label is None else str(label).encode(errors="ignore").decode()


def _time(entry: dict[str, Any], key: str) -> float | None:
    return None if entry.get(key) is None else _seconds(entry[key])
