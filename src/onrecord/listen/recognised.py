"""Recordings that somebody has already recognised: CTM, and Whisper's JSON in its dialects."""

import json
import math
import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np
import regex

from onrecord.data.interval import in_order
from onrecord.data.recognition import Hypothesis
from onrecord.data.sound import RATE
from onrecord.errors import BadInput
from onrecord.readers.document import Document
from onrecord.text import Language

SHORTEST_WORD = RATE // 100  # samples given to a word that came with no length
LETTER_SECONDS = 0.07  # for untimed words with no timed neighbour on one side
LATEST_SECONDS = 1e7

_FIRST_SEGMENT = re.compile(r'\A\s*(?P<bare>\[)\s*|"segments"\s*:\s*\[\s*')
_STRING = re.compile(r'"(?:[^"\\]++|\\.)*+"')
_MODEL_FIELDS = {"words", "tokens", "seek", "avg_logprob", "no_speech_prob"}
_NOT_SPEECH = re.compile(r"<(?!unk>).*>|\[(?!unk\]).*\]|!sil|@", re.IGNORECASE)
_CHARACTER = regex.compile(r"\W*(?:[\p{Latin}\d]+|\X)\W*")

Timed = tuple[str, float, float, str]  # a word, its start and end in seconds, and its speaker


def is_recognised(path: Path) -> bool:
    """Tell a recogniser's output from a transcript, parsing no more than its first segment."""
    if path.suffix.lower() != ".json":
        return path.suffix.lower() == ".ctm"
    try:
        text = Document(path).text
        lists = filter(_is_outermost, islice(_FIRST_SEGMENT.finditer(text), 4))
        if not (found := next(lists, None)):
            return False
        if text.startswith("]", found.end()):
            return not found["bare"]
        first, _ = json.JSONDecoder().raw_decode(text, found.end())
    except (BadInput, ValueError, RecursionError):
        return False
    if not isinstance(first, dict):
        return False
    timed, modelled = {"start", "end"} <= first.keys(), bool(_MODEL_FIELDS & first.keys())
    if found["bare"]:
        return modelled and (timed or isinstance(first.get("words"), list))
    return timed or modelled


def _is_outermost(found: re.Match[str]) -> bool:
    before = _STRING.sub("", found.string[: found.start()])
    return before.count("{") - before.count("}") <= 1


def read_recognised(path: Path, language: Language) -> Hypothesis:
    text, ctm = Document(path).text, path.suffix.lower() == ".ctm"
    timed = _read_ctm(path, text) if ctm else _read_whisper(path, text, language)
    words, starts, ends, speakers = zip(*timed, strict=True) if timed else ((), (), (), ())
    starts_at, ends_at = np.rint(np.array([starts, ends]) * RATE)
    heard = heard_from(words, starts_at, ends_at, language, speakers)
    if not heard.words:
        raise BadInput(path, "holds no recognised words")
    return heard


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


def _read_ctm(path: Path, text: str) -> list[Timed]:
    timed: list[Timed] = []
    recording = None
    for number, line in enumerate(text.splitlines(), 1):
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
                timed.append((fields[4], start, start + _seconds(fields[3]), ""))
        except ValueError as error:
            raise BadInput(path, f"line {number}: {error}") from error
    return sorted(timed, key=lambda word: word[1])


def _seconds(value: Any) -> float:
    try:
        seconds = float(value.replace(",", ".") if isinstance(value, str) else value)
    except (TypeError, ValueError, OverflowError):
        seconds = math.nan
    if not -1 < seconds < LATEST_SECONDS:
        raise ValueError(f"{value!r} is not a time in seconds")
    return seconds


def _read_whisper(path: Path, text: str, language: Language) -> list[Timed]:
    try:
        result = json.loads(text, parse_constant=lambda _: None)
    except json.JSONDecodeError as error:
        raise BadInput(path, f"line {error.lineno}: not valid JSON ({error.msg})") from error
    except (ValueError, RecursionError) as error:
        raise BadInput(path, f"not valid JSON ({error})") from error
    segments = result.get("segments") if isinstance(result, dict) else result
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
