"""What the user decided about clips by ear, and what that does to segments.

A judgement is tied to words and to when they were said, not to a segment's id, so it holds for
every unit and after the record is renumbered. It lapses where those words are rewritten.
"""

import hashlib
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from functools import lru_cache
from itertools import pairwise
from pathlib import Path
from typing import Literal

import msgspec

from onrecord.data.segment import Segment, Word, joined
from onrecord.errors import BadInput, UsageError
from onrecord.settings import Filters
from onrecord.system.files import atomic

Ruling = Literal["right", "wrong", "corrected"]

JUDGED_WRONG = "judged_wrong"  # the `reason` of a clip that review rejected
MAX_CORRECTION = 5_000  # characters
_SAME_EDGE = 0.25  # seconds; a clip whose edge has moved further is not the one that was heard
_STANDING = {"duplicate", "too_long", "too_short"}  # reasons that a right text does not answer
_PUNCTUATION = ".,;:!?…\"'“”„‘’«»()[]–—-"


@dataclass(frozen=True, slots=True)
class JudgedWord:
    text: str
    char_start: int | None
    start: float | None
    end: float | None


@dataclass(frozen=True, slots=True)
class Judgement:
    """A ruling on a clip, with the clip as it was when it was heard."""

    ruling: Ruling
    correction: str | None
    id: str
    recording: str
    transcript: str | None
    speech: str | None
    text: str
    start: float
    end: float
    score: float
    words: tuple[JudgedWord, ...]


@dataclass(frozen=True, slots=True)
class Judgements:
    """A corpus's judgements: a JSON Lines file for each recording, oldest first."""

    folder: Path

    def __iter__(self) -> Iterator[Judgement]:
        for file in sorted(self.folder.glob("[!.]*.jsonl")):
            yield from _parse(file, file.read_bytes())

    def of(self, recording: str) -> tuple[Judgement, ...]:
        file = self._file(recording)
        return _parse(file, file.read_bytes()) if file.exists() else ()

    def stamp(self, recording: str) -> str:
        """Text that changes whenever the recording's judgements do."""
        file = self._file(recording)
        return hashlib.sha256(file.read_bytes()).hexdigest() if file.exists() else ""

    def record(self, clip: Segment, ruling: Ruling, correction: str | None = None) -> Judgement:
        """Store a ruling in place of any earlier one on the same clip."""
        if clip.recording is None or clip.start is None or clip.end is None or not clip.text:
            raise UsageError("only a clip with both audio and text can be judged")
        if ruling not in ("right", "wrong", "corrected"):
            raise UsageError(f"{ruling!r} is not a ruling; use right, wrong or corrected")
        if clip.meta.get("review") == "corrected":
            raise UsageError("this clip is already corrected; forget that judgement first")
        correction = " ".join((correction or "").split()) if ruling == "corrected" else None
        if correction is not None and not any(map(str.isalnum, correction)):
            raise UsageError("a correction needs a word; judge a clip without speech wrong")
        if len(correction or "") > MAX_CORRECTION:
            raise UsageError(f"a correction has at most {MAX_CORRECTION:,} characters")
        if correction == " ".join(clip.text.split()):
            ruling, correction = "right", None
        words = tuple(JudgedWord(w.text, w.char_start, w.start, w.end) for w in _written(clip))
        source = clip.id, clip.recording, clip.transcript, clip.speech, clip.text
        judgement = Judgement(ruling, correction, *source, clip.start, clip.end, clip.score, words)
        self._rewrite(clip.recording, clip.id, clip.text, judgement)
        return judgement

    def forget(self, judgement: Judgement) -> None:
        self._rewrite(judgement.recording, judgement.id, judgement.text)

    def _rewrite(self, recording: str, id: str, text: str, *added: Judgement) -> None:
        from filelock import FileLock

        self.folder.mkdir(exist_ok=True)
        with FileLock(self.folder / ".lock"), atomic(self._file(recording)) as draft:
            others = [j for j in self.of(recording) if (j.id, j.text) != (id, text)]
            draft.write_bytes(msgspec.json.Encoder().encode_lines([*others, *added]))

    def _file(self, recording: str) -> Path:
        return self.folder / f"{hashlib.sha256(recording.encode()).hexdigest()[:20]}.jsonl"


def load(corpus: Path) -> Judgements:
    """The judgements of the corpus in a folder. Files are read as they are needed."""
    return Judgements(Path(corpus) / "review")


def honour(
    segments: Iterable[Segment], judgements: Judgements, limits: Filters | None = None
) -> Iterator[Segment]:
    """Every segment, kept or not, as review leaves it. Drop the rejected ones afterwards.

    A clip judged right overrules any doubt about its text, but not the `limits` on its length.
    """
    of = lru_cache(1)(judgements.of)
    for segment in segments:
        judged = segment
        for judgement in of(segment.recording) if segment.recording else ():
            if not covers(segment, judgement):
                continue
            if judgement.ruling != "wrong" and is_same_clip(segment, judgement):
                judged = _approve(segment, judgement, limits)
            elif judgement.ruling != "right":
                reason = segment.reason if segment.reason in _STANDING else JUDGED_WRONG
                meta = segment.meta | {"review": "wrong"}
                judged = replace(segment, kept=False, reason=reason, meta=meta)
        yield judged


def covers(segment: Segment, judgement: Judgement) -> bool:
    """Whether the segment holds some of the judged words, still worded as they were judged."""
    if segment.start is None or segment.end is None:
        return False
    if segment.end <= judgement.start or judgement.end <= segment.start:
        return False
    words = _written(segment)
    same_speech = (segment.transcript, segment.speech) == (judgement.transcript, judgement.speech)
    shifts = {
        here - there
        for here, word in enumerate(words)
        for there, judged in enumerate(judgement.words)
        if word.text.casefold() == judged.text.casefold()
        and ((same_speech and word.char_start == judged.char_start) or _coincide(word, judged))
    }
    ours, theirs = _spelled(words), _spelled(judgement.words)
    return any(
        all(a == b for a, b in zip(ours[max(n, 0) :], theirs[max(-n, 0) :], strict=False))
        for n in shifts
    )


def is_same_clip(segment: Segment, judgement: Judgement) -> bool:
    """Whether the segment has the words and the audio that were judged, no more and no less."""
    if segment.start is None or segment.end is None:
        return False
    moved = max(abs(segment.start - judgement.start), abs(segment.end - judgement.end))
    return moved <= _SAME_EDGE and _spelled(_written(segment)) == _spelled(judgement.words)


@lru_cache(64)
def _parse(file: Path, content: bytes) -> tuple[Judgement, ...]:
    try:
        return tuple(msgspec.json.Decoder(Judgement).decode_lines(content))
    except msgspec.DecodeError as error:
        raise BadInput(file, f"is not a list of judgements: {error}") from error


def _written(segment: Segment) -> list[Word]:
    return [word for word in segment.words if word.verdict != "unrecorded"]


def _spelled(words: Iterable[Word | JudgedWord]) -> list[str]:
    return [word.text.casefold() for word in words]


def _coincide(a: Word, b: JudgedWord) -> bool:
    if a.start is None or a.end is None or b.start is None or b.end is None:
        return False
    return a.start < b.end and b.start < a.end


def _approve(segment: Segment, judgement: Judgement, limits: Filters | None) -> Segment:
    reason = segment.reason if segment.reason in _STANDING else None
    if limits and not reason:  # a doubt hides a wrong length
        seconds = (segment.end or 0) - (segment.start or 0)
        if seconds > limits.max_duration:
            reason = "too_long"
        elif seconds < (limits.min_duration or 0):
            reason = "too_short"
    meta = segment.meta | {"review": judgement.ruling}
    segment = replace(segment, kept=reason is None, reason=reason, meta=meta)
    if judgement.correction is None:
        return segment
    words = tuple(_retime(segment, judgement.correction))
    return replace(
        segment,
        text=judgement.correction,
        char_start=None,  # the text is no longer a slice of the record
        char_end=None,
        spoken=joined(word.spoken for word in words),
        meta=meta
        | {"record_text": segment.text, "record_span": [segment.char_start, segment.char_end]},
        cer=None,
        score=1.0,
        words=words,
    )


def _retime(segment: Segment, correction: str) -> Iterator[Word]:
    """The words of a correction. New ones share the time between the words that stay."""
    from difflib import SequenceMatcher

    old = [word for word in segment.words if word.start is not None]
    new = [bare for piece in correction.split() if (bare := piece.strip(_PUNCTUATION))]
    before = [(word.text or word.spoken).casefold().strip(_PUNCTUATION) for word in old]
    edits = SequenceMatcher(None, before, [word.casefold() for word in new], autojunk=False)
    for edit, first, last, low, high in edits.get_opcodes():
        if edit == "equal":
            for word, text in zip(old[first:last], new[low:high], strict=True):
                spoken = word.spoken if word.text else text.lower()
                yield replace(word, text=text, spoken=spoken, score=1.0, verdict="spoken")
        elif low < high:
            start = (old[first - 1].end if first else segment.start) or 0.0
            end = (old[last].start if last < len(old) else segment.end) or start
            edges = [start + (end - start) * n / (high - low) for n in range(high - low + 1)]
            for text, (a, b) in zip(new[low:high], pairwise(edges), strict=True):
                yield Word(text, text.lower(), None, None, round(a, 3), round(b, 3), 1.0, "spoken")
