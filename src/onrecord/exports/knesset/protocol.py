"""A sitting's record as text files, and the way from a segment back into them."""

import shutil
from collections.abc import Iterator, Sequence
from itertools import count
from pathlib import Path

from onrecord.data.segment import Segment
from onrecord.data.transcript import Speech, Transcript
from onrecord.exports.job import Job
from onrecord.readers.knesset import SYNTHETIC_IDS, paragraphs
from onrecord.system.escaping import file_name, one_line

UNKNOWN = "-"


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

    def write(self, job: Job, folder: Path) -> None:
        files = {
            "raw.protocol.txt": self.text,
            "raw.full.protocol.txt": "\n".join(p for t in self.transcripts for p in _full(t)),
            "speakers.txt": "".join(f"{n}\t{name}\n" for n, name in sorted(self.speakers.items())),
            "speakers.segments.txt": "".join(f"{n}\t{a}\t{b}\n" for n, a, b in self.turns.values()),
        }
        for name, text in files.items():
            (folder / name).write_text(text, encoding="utf-8", newline="")
        for index, transcript in enumerate(self.transcripts, 1):
            source = job.corpus.transcript_source(transcript.name)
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
