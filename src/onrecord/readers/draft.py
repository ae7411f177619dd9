"""A speech put together piece by piece, so that every offset stays right."""

from typing import Any

from onrecord.data.transcript import Note, Speech, Tag

CLOSING = tuple(".,;:!?…")
LINE_START = "\x1e"  # marks a cue or a wrapped line in the text that a draft is given


class Draft:
    """Runs of white space become one space, and paragraphs are parted by a line break."""

    def __init__(self, speaker: str | None = None, *, id: str = "", **meta: Any) -> None:
        self.id, self.speaker, self.meta = id, speaker, meta
        self.notes: list[Note] = []
        self.sentences: list[tuple[int, int]] = []
        self.tags: list[Tag] = []
        self.line_starts: list[int] = []
        self.length = 0
        self._pieces: list[str] = []
        self._gap = ""  # white space owed before the next piece

    def say(self, text: str | None) -> int:
        """Add spoken text and return the offset at which it starts."""
        if not text:
            return self.length
        if LINE_START in text:
            first, *lines = text.split(LINE_START)
            start = self.say(first)
            self.line_starts += map(self.say, lines)
            return start
        piece = " ".join(text.split())
        if text[0].isspace():
            self.space()
        if not piece:
            return self.length
        after_note = self.notes and self.notes[-1].at == self.length
        if self.length and not (after_note and self._gap == " " and piece.startswith(CLOSING)):
            self._pieces.append(self._gap)
            self.length += len(self._gap)
        self._pieces.append(piece)
        self.length += len(piece)
        self._gap = " " if text[-1].isspace() else ""
        return self.length - len(piece)

    def space(self) -> None:
        self._gap = self._gap or " "

    def paragraph(self) -> None:
        self._gap = "\n"

    def note(self, kind: str, text: str) -> None:
        self.notes.append(Note(self.length, kind, tidy(text)))
        self.space()

    def speech(self) -> Speech:
        return Speech(
            self.id,
            self.speaker,
            "".join(self._pieces),
            known(self.meta),
            tuple(self.notes),
            tuple(self.sentences),
            tuple(self.tags),
            tuple(self.line_starts),
        )


def finish(drafts: list[Draft]) -> tuple[Speech, ...]:
    """The drafts that have text or an id. The notes of the others go to a neighbour."""
    spoken: list[Draft] = []
    opening: list[Note] = []
    for draft in drafts:
        if draft.length or draft.id:
            spoken.append(draft)
        elif spoken:
            spoken[-1].notes += (Note(spoken[-1].length, n.kind, n.text) for n in draft.notes)
        else:
            opening += draft.notes
    if spoken:
        spoken[0].notes[:0] = opening
    return tuple(draft.speech() for draft in spoken)


def tidy(text: str | None) -> str:
    return " ".join((text or "").split())


def known(facts: dict[str, Any]) -> dict[str, Any]:
    return {key: value for key, value in facts.items() if value not in (None, "", [])}
