"""A sitting's record as text files, and its timed transcripts: heard, aligned and refined."""

import shutil
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import count
from pathlib import Path

import numpy as np

from onrecord.data.recognition import Hypothesis
from onrecord.data.segment import Segment, edges
from onrecord.data.sound import LEVEL_HOP, RATE, Sound
from onrecord.data.transcript import Speech, Transcript
from onrecord.exports import whisper
from onrecord.exports.export import Export
from onrecord.exports.whisper import Json
from onrecord.readers.knesset import SYNTHETIC_IDS, paragraphs
from onrecord.system.escaping import file_name, one_line

UNKNOWN = "-"

MOST_WORDS = 25  # in a merged segment
NEAR = 0.5  # seconds; a wider gap parts two segments, and has room to move their edges
REACH = 0.4  # seconds that an edge may move


class Protocol:
    """The speeches of one or more transcripts, joined by spaces. Offsets count characters."""

    def __init__(self, transcripts: Sequence[Transcript]) -> None:
        self.transcripts = transcripts
        self.speakers: dict[int, str] = {}
        self.turns: dict[tuple[str | None, str | None], tuple[int, int, int]] = {}
        spoken = [(each.name, s) for each in transcripts for s in each.speeches if s.text]
        self.text = " ".join(speech.text for _, speech in spoken).replace("\n", " ")
        official = {_number(speech) for _, speech in spoken}
        free = (number for number in count(SYNTHETIC_IDS) if number not in official)
        synthetic: dict[str, int] = {}
        start = 0
        for transcript, speech in spoken:
            name = one_line(str(speech.meta.get("heading") or speech.speaker or "")) or UNKNOWN
            who = str(speech.speaker or name)
            if (number := _number(speech)) is None:
                number = synthetic[who] = synthetic.get(who) or next(free)
            self.speakers.setdefault(number, name)
            self.turns[transcript, speech.id] = number, start, start + len(speech.text)
            start += len(speech.text) + 1

    def place(self, first: Segment, last: Segment) -> dict[str, object]:
        """The map's entry for the text from one segment to another of the same speech."""
        number, start, _ = self.turns[first.transcript, first.speech]
        if first.char_start is None or last.char_end is None:  # a reviewer's correction
            return {"start_char": -1, "end_char": -1, "speaker_ids": []}
        span = {"start_char": start + first.char_start, "end_char": start + last.char_end}
        return {**span, "speaker_ids": [number]}

    def adjacent(self, one: Segment, two: Segment) -> bool:
        """Whether they belong to one speech, with nothing but a space between them."""
        speech = one.transcript, one.speech
        if speech != (two.transcript, two.speech) or one.char_end is None or two.char_start is None:
            return False
        start = self.turns[speech][1]
        between = self.text[start + one.char_end : start + two.char_start]
        return one.char_end <= two.char_start and between in ("", " ")

    def write(self, export: Export, folder: Path) -> None:
        files = {
            "raw.protocol.txt": self.text,
            "raw.full.protocol.txt": "\n".join(p for t in self.transcripts for p in _full(t)),
            "speakers.txt": "".join(f"{n}\t{name}\n" for n, name in sorted(self.speakers.items())),
            "speakers.segments.txt": "".join(f"{n}\t{a}\t{b}\n" for n, a, b in self.turns.values()),
        }
        for name, text in files.items():
            (folder / name).write_text(text, encoding="utf-8", newline="")
        for index, transcript in enumerate(self.transcripts, 1):
            source = export.corpus.transcript_source(transcript.name)
            suffix = file_name(source.suffix.lower()[1:] or "txt")
            suffix = "doc" if suffix == "docx" else suffix
            stem = folder.name + (f".{index}" if index > 1 else "")
            if source.is_file():
                path = folder / f"{stem}.{suffix}"
                reserved = path.exists() or stem.startswith(("metadata", "transcript.", "prealign"))
                shutil.copyfile(source, folder / f"record-{path.name}" if reserved else path)


def _number(speech: Speech) -> int | None:
    """The speaker's number, if the parliament gave it."""
    number = str(speech.meta.get("speaker_id"))
    return int(number) if number.isdecimal() and len(number) < len(str(SYNTHETIC_IDS)) else None


def _full(transcript: Transcript) -> Iterator[str]:
    """Every paragraph. Formats that have no speaker headings get them."""
    for speech in transcript.speeches:
        if speech.speaker and not any(note.kind == "speaker" for note in speech.notes):
            yield f"{speech.speaker}:"
        yield from paragraphs(Transcript(transcript.name, (speech,)))


@dataclass(frozen=True, slots=True)
class Stretch:
    """The words of one segment, or of several that follow each other in a speech."""

    first: Segment
    last: Segment
    words: list[Json]


def prealigned(heard: Hypothesis, space: str) -> Iterator[Json]:
    words: list[Json] = []
    times = zip((heard.starts / RATE).tolist(), (heard.ends / RATE).tolist(), strict=True)
    for text, (start, end) in zip(heard.words, times, strict=True):
        if words and (
            start - words[-1]["end"] > NEAR
            or len(words) == MOST_WORDS
            or words[-1]["word"].endswith((".", "?", "!"))
        ):
            yield whisper.from_words(words)
            words = []
        words.append(whisper.word(space + text, start, end, None))
    if words:
        yield whisper.from_words(words)


def aligned_record(segments: Sequence[Segment], space: str) -> list[Stretch]:
    stretches = []
    for segment in segments:
        words = whisper.written_words(segment, space)
        if _is_wrong(segment):  # users filter this release by its probabilities
            words = [word | {"probability": 0.0} for word in words]
        if words:
            stretches.append(Stretch(segment, segment, words))
    return stretches


def refined_record(
    stretches: Sequence[Stretch],
    segments: Sequence[Segment],
    protocol: Protocol,
    sound: Sound | None,
) -> list[Stretch]:
    """Near neighbours merged, and the edges moved out to where no voice is active."""
    merged: list[Stretch] = []
    for stretch in stretches:
        words = [dict(word) for word in stretch.words]
        if merged and _joins(merged[-1], stretch, protocol):
            earlier = merged.pop()
            merged.append(Stretch(earlier.first, stretch.last, earlier.words + words))
        else:
            merged.append(Stretch(stretch.first, stretch.last, words))
    if sound is None or not merged:
        return merged
    # Speech that the record lacks bounds a gap too.
    said = [edges(word) for each in segments for word in each.words if word.start is not None]
    starts, ends = np.round(said, 3).T
    silence = _Silence(sound)
    for stretch in merged:
        first, last = stretch.words[0], stretch.words[-1]
        earlier = np.searchsorted(ends, first["start"] + 0.001, "right")
        later = np.searchsorted(starts, last["end"] - 0.001)
        before = ends[earlier - 1] if earlier else -REACH * 2
        after = starts[later] if later < len(starts) else sound.length / RATE + REACH * 2
        first["start"] = silence.towards(first["start"], before)
        last["end"] = silence.towards(last["end"], after)
    return merged


def _joins(one: Stretch, two: Stretch, protocol: Protocol) -> bool:
    return (
        two.words[0]["start"] - one.words[-1]["end"] <= NEAR
        and len(one.words) + len(two.words) <= MOST_WORDS
        and protocol.adjacent(one.last, two.first)
        and _is_wrong(one.last) == _is_wrong(two.first)  # a median would hide the wrong part
    )


def _is_wrong(segment: Segment) -> bool:
    return segment.meta.get("review") == "wrong"


class _Silence:
    def __init__(self, sound: Sound) -> None:
        self._levels = sound.levels.astype(float)
        for start, end in sound.speech // LEVEL_HOP:
            self._levels[start:end] = np.inf

    def towards(self, edge: float, neighbour: float) -> float:
        """The quietest moment without voice, from an edge out into the gap beside it."""
        gap = neighbour - edge
        if abs(gap) <= NEAR:
            return edge
        step = LEVEL_HOP / RATE
        times = edge + np.sign(gap) * np.arange(0, min(REACH, abs(gap) / 2), step)
        times = times[(times >= 0) & (times < (len(self._levels) - 1) * step)]
        levels = self._levels[(times / step).astype(int)]
        return round(float(times[levels.argmin()]), 3) if np.isfinite(levels).any() else edge
