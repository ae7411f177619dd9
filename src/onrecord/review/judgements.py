"""Judgements, and the files that hold them.

A judgement is tied to a label's words and to when they were said, not to a segment's id, so it
holds for every unit and after the record is renumbered. It lapses where those words change.
"""

import hashlib
import os
from codecs import BOM_UTF8
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING, Literal

import msgspec
import regex

from onrecord.data.segment import Segment, Word, joined
from onrecord.errors import BadInput, UsageError
from onrecord.system import files

if TYPE_CHECKING:
    from filelock import BaseFileLock

Ruling = Literal["right", "wrong", "corrected"]

MAX_CORRECTION = 5_000  # characters
_SAME_EDGE = 0.25  # seconds; a clip whose edge has moved further is not the one that was heard
_PUNCTUATION = ".,;:!?…\"'“”„‘’«»()[]–—-¿¡。、，！？"
_FRAGMENT = regex.compile(r"[\w'’]+-(?![\w-])")
_SAID = regex.compile(r"\w+(?:'\w+|[.,:](?<=\d.)\d+)*|[\p{Sc}%‰°&+§]")


class Conflict(UsageError):
    """A clip's judgement is no longer the one that its reviewer was shown."""


@dataclass(frozen=True, slots=True)
class JudgedWord:
    text: str
    char_start: int | None
    start: float | None
    end: float | None


@dataclass(frozen=True, slots=True)
class SaidWord:
    """A word of a correction, as it was aligned."""

    text: str
    spoken: str
    start: float
    end: float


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
    words: tuple[JudgedWord, ...]  # of the label
    sampled: bool = True  # drawn by the Review page, and not picked by hand
    record_text: str | None = None  # where the label was a restored one
    said: tuple[SaidWord, ...] = ()  # the correction's words, if they were aligned
    made: str = ""  # when, in UTC

    @property
    def revision(self) -> str:
        return files.digest(self)

    def finds_exact(self, fillers: Collection[str] = ()) -> bool:
        """Whether the label was right, but for punctuation, capitals and disfluencies."""
        if self.correction is None:
            return self.ruling == "right"
        return _wording(self.correction, fillers) == _wording(self.text, fillers)


@dataclass(frozen=True, slots=True)
class Judgements:
    """A corpus's judgements: a JSON Lines file for each recording, oldest first.

    A line that cannot be read is an error, unless `strict` is false. It is never overwritten.
    """

    folder: Path
    strict: bool = True

    def __iter__(self) -> Iterator[Judgement]:
        for file in self._files():
            yield from self._read(file).judgements

    def of(self, recording: str) -> tuple[Judgement, ...]:
        return self._read(self._file(recording)).judgements

    def on(self, clip: Segment) -> Judgement | None:
        """The latest judgement of this very clip."""
        own = self.of(clip.recording) if clip.recording else ()
        return next((each for each in reversed(own) if is_same_clip(clip, each)), None)

    def corrections(self) -> Iterator[tuple[tuple[str, ...], tuple[str, ...]]]:
        """For each corrected clip, the record's words and the words that were really said."""
        for each in self:
            if each.correction is not None:
                yield _bare_words(each.record_text or each.text), _bare_words(each.correction)

    def damage(self) -> list[BadInput]:
        """A complaint about each line that cannot be read."""
        return [error for file in self._files() for _, error in _content(file).damaged]

    def stamp(self, recording: str) -> str:
        """Text that changes whenever the recording's judgements do."""
        return self._read(self._file(recording)).digest

    def version(self) -> str:
        """Text that changes whenever any judgement does. No file is opened."""
        found = ((file.name, file.stat()) for file in self._files())
        return files.digest([(name, s.st_ino, s.st_mtime_ns, s.st_size) for name, s in found])

    def record(
        self,
        clip: Segment,
        ruling: Ruling,
        correction: str | None = None,
        *,
        sampled: bool = False,
        seen: str | None = None,
        align: Callable[[Segment, str], Sequence[SaidWord]] | None = None,
    ) -> Judgement:
        """Store a ruling in place of any earlier one on the same clip.

        `seen` is the revision of the judgement that the reviewer was shown, or "" for none.
        A clip that was sampled stays in the sample, however its ruling is changed.
        """
        if clip.recording is None or clip.start is None or clip.end is None or not clip.text:
            raise UsageError("only a clip with both audio and text can be judged")
        if clip.meta.get("review") == "corrected":
            raise UsageError("this clip is already corrected; forget that judgement first")
        ruling, correction = _checked(ruling, correction, clip.text)
        said = tuple(align(clip, correction)) if align and correction else ()
        words = tuple(JudgedWord(w.text, w.char_start, w.start, w.end) for w in label(clip))
        with self._lock():
            earlier = self.on(clip)
            if seen is not None and seen != (earlier.revision if earlier else ""):
                raise Conflict("This clip was judged elsewhere meanwhile, so nothing was changed.")
            judgement = Judgement(
                ruling,
                correction,
                *(clip.id, clip.recording, clip.transcript, clip.speech, clip.text),
                *(clip.start, clip.end, clip.score, words),
                sampled=earlier.sampled if earlier else sampled,
                record_text=clip.meta.get("record_text"),
                said=said,
                made=datetime.now(UTC).isoformat(timespec="milliseconds"),
            )
            others = [
                each
                for each in self.of(clip.recording)
                if (each.id, each.text) != (clip.id, clip.text) and not is_same_clip(clip, each)
            ]
            self._write(clip.recording, [*others, judgement])
        return judgement

    def forget(self, judgement: Judgement) -> None:
        with self._lock():
            others = [each for each in self.of(judgement.recording) if each != judgement]
            self._write(judgement.recording, others)

    def _lock(self) -> "BaseFileLock":
        from filelock import FileLock

        self.folder.mkdir(exist_ok=True)
        return FileLock(self.folder / ".lock")

    def _write(self, recording: str, judgements: list[Judgement]) -> None:
        file = self._file(recording)
        damaged = b"".join(line + b"\n" for line, _ in _content(file).damaged)
        files.write(file, damaged + msgspec.json.Encoder().encode_lines(judgements), durable=True)

    def _read(self, file: Path) -> "_Content":
        content = _content(file)
        if content.damaged and self.strict:
            raise content.damaged[0][1]
        return content

    def _files(self) -> list[Path]:
        names = os.listdir(self.folder) if self.folder.is_dir() else ()  # noqa: PTH208
        return [self.folder / n for n in sorted(names) if n.endswith(".jsonl") and n[0] != "."]

    def _file(self, recording: str) -> Path:
        return self.folder / f"{hashlib.sha256(recording.encode()).hexdigest()[:20]}.jsonl"


def load(corpus: Path, *, strict: bool = True) -> Judgements:
    """The judgements of the corpus in a folder. Files are read as they are needed."""
    return Judgements(Path(corpus) / "review", strict)


def is_same_clip(segment: Segment, judgement: Judgement) -> bool:
    """Whether the segment has the label and the audio that were judged, no more and no less."""
    if segment.start is None or segment.end is None:
        return False
    moved = max(abs(segment.start - judgement.start), abs(segment.end - judgement.end))
    return moved <= _SAME_EDGE and spelled(label(segment)) == spelled(judgement.words)


def label(segment: Segment) -> list[Word]:
    return [word for word in segment.words if word.text]


def spelled(words: Iterable[Word | JudgedWord | SaidWord]) -> list[str]:
    return [word.text.casefold().replace("’", "'") for word in words]


def _checked(ruling: Ruling, correction: str | None, text: str) -> tuple[Ruling, str | None]:
    if ruling not in ("right", "wrong", "corrected"):
        raise UsageError(f"{ruling!r} is not a ruling; use right, wrong or corrected")
    if ruling != "corrected":
        return ruling, None
    correction = " ".join((correction or "").split())
    if not any(map(str.isalnum, correction)):
        raise UsageError("a correction needs a word; judge a clip without speech wrong")
    if len(correction) > MAX_CORRECTION:
        raise UsageError(f"a correction has at most {MAX_CORRECTION:,} characters")
    return ("right", None) if correction == " ".join(text.split()) else (ruling, correction)


def _wording(text: str, fillers: Collection[str]) -> str:
    words = _SAID.findall(_FRAGMENT.sub(" ", text.casefold().replace("’", "'")))
    return joined(word for word in words if word not in fillers)


def _bare_words(text: str) -> tuple[str, ...]:
    return tuple(bare for piece in text.split() if (bare := piece.strip(_PUNCTUATION)))


@dataclass(frozen=True, slots=True)
class _Content:
    digest: str = ""
    judgements: tuple[Judgement, ...] = ()
    damaged: tuple[tuple[bytes, BadInput], ...] = ()


def _content(file: Path) -> _Content:
    try:
        return _parse(file, file.read_bytes())
    except FileNotFoundError:
        return _Content()


@lru_cache(1024)
def _parse(file: Path, content: bytes) -> _Content:
    judgements, damaged = [], []
    for number, line in enumerate(content.removeprefix(BOM_UTF8).splitlines(), 1):
        try:
            judgements += [msgspec.json.decode(line, type=Judgement)] if line.strip() else []
        except (msgspec.DecodeError, UnicodeError) as error:
            cause = f"line {number} is not a judgement ({error}); mend it or delete it"
            damaged.append((line, BadInput(file, cause)))
    digest = hashlib.sha256(content).hexdigest() if judgements else ""
    return _Content(digest, tuple(judgements), tuple(damaged))
