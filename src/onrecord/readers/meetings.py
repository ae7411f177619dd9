"""The transcripts that Microsoft Teams saves as Word documents, in its two layouts."""

import re
from collections.abc import Sequence

from onrecord.data.transcript import Transcript
from onrecord.readers.document import Document, Paragraph
from onrecord.readers.draft import Draft, finish, known, tidy

CUE_TIMES = re.compile(r"\d+:\d+:[\d.]+\s*-->\s*\d+:\d+:[\d.]+")
NAME_AND_TIME = re.compile(r"(\S.{0,100}?)\s{2,}\d+(?::\d\d){1,2}")
PREAMBLE_LINES = 6  # a title, a date, a length, and who started the transcription


def transcript(document: Document, paragraphs: Sequence[Paragraph]) -> Transcript | None:
    """None if these are not the lines of such a transcript."""
    lines = [text for paragraph in paragraphs if (text := paragraph.text.strip())]
    if document.speaker_pattern:
        return None
    if lines and CUE_TIMES.fullmatch(lines[0]):
        return Transcript(document.name, finish(_cues(lines)))
    headings = [n for n, line in enumerate(lines) if NAME_AND_TIME.fullmatch(line)]
    if len(headings) < 2 or headings[0] > PREAMBLE_LINES or len(headings) * 20 < len(lines):
        return None
    preamble, body = lines[: headings[0]], lines[headings[0] :]
    drafts = [Draft()]
    for line in preamble:
        drafts[0].note("note", line)
    for number, line in enumerate(body, 1):
        if found := NAME_AND_TIME.fullmatch(line):
            drafts.append(Draft(tidy(found[1])))
        elif _is_event(line, drafts, preamble, last=number == len(body)):
            drafts[-1].note("note", line)
        else:
            drafts[-1].say(line)
            drafts[-1].paragraph()
    return Transcript(document.name, finish(drafts), known({"title": " ".join(preamble[:2])}))


def _cues(lines: Sequence[str]) -> list[Draft]:
    """Times, a name and the words. The name is missing where Teams did not know it."""
    cues: list[list[str]] = []
    for line in lines:
        if CUE_TIMES.fullmatch(line):
            cues.append([])
        else:
            cues[-1].append(line)
    drafts: list[Draft] = []
    for cue in filter(None, cues):
        speaker = tidy(cue.pop(0)) if len(cue) > 1 else None
        if not drafts or drafts[-1].speaker != speaker:
            drafts.append(Draft(speaker))
        drafts[-1].say(" ".join(["", *cue]))
    return drafts


def _is_event(line: str, drafts: Sequence[Draft], preamble: Sequence[str], last: bool) -> bool:
    """Teams punctuates what is said, and not its own "Ada Stone stopped transcription"."""
    if not line[-1].isalpha():
        return False
    if re.search(r" (?:(?:started|stopped) transcription|(?:joined|left) the meeting)$", line):
        return True
    names = tuple(draft.speaker for draft in drafts if draft.speaker) if last else ()
    return bool(preamble) and line.startswith(names)
