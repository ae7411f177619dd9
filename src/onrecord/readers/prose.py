"""Running text: wrapped lines become paragraphs, and paragraphs speeches, in any format."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import accumulate, pairwise
from typing import Any

from onrecord.data.transcript import Transcript
from onrecord.readers import asides, headings, knesset
from onrecord.readers.document import Document, Paragraph
from onrecord.readers.draft import LINE_START, Draft, finish, known
from onrecord.readers.headings import candidate, opens_turn

# Labels that stand for anybody, so that two of them are not one person.
UNNAMED = ("unknown", "unidentified", "voice", "voices", "audience", "hon. members", "an hon.")

WIDTHS = range(24, 201)  # characters; longer lines are whole paragraphs
FULL = 0.8  # of the width, since letters differ in width
ENDED = re.compile(r"[.!?…:。！？\])–—-][\"'”’»]*$")
BROKEN = re.compile(r"\w[-‐\xad]$")
WORD = re.compile(r"\w+(?:-\w+)*")
UNSPACED = re.compile(r"[\u0e00-\u0eff\u3000-\u30ff\u3400-\u9fff\uff00-\uffef]")
CONJUNCTIONS = ("and", "or", "und", "oder", "ja", "tai", "sekä", "en", "och", "og", "i")


def read_plain(document: Document) -> Transcript:
    text = document.printable.replace("\r\r\n", "\n")
    return transcript(document, unwrap(text.splitlines(), document.speaker_pattern))


def transcript(document: Document, paragraphs: Iterable[Paragraph], **meta: Any) -> Transcript:
    """A heading starts a speech. Where nobody is named, each paragraph is a speech."""
    filled = [paragraph for paragraph in paragraphs if paragraph.text.strip()]
    if document.speaker_pattern is None and knesset.is_protocol(filled):
        return knesset.transcript(document.name, filled)
    texts = [paragraph.text.strip() for paragraph in filled]
    drafts: list[Draft] = []
    in_turn, topic = False, None
    found = headings.find(texts, document.speaker_pattern)
    if document.speaker_pattern is None and not any(found):
        found = headings.find_alone(texts)
    for paragraph, text, heading in zip(filled, texts, found, strict=True):
        is_title = paragraph.style.lower().startswith(("heading", "title", "subtitle"))
        if is_title and not (heading and (document.speaker_pattern or heading.end == len(text))):
            topic, heading = " ".join(text.split()), None
        if heading:
            drafts.append(turn(heading, agenda_item=topic))
            in_turn, text = True, text[heading.end :]
        elif not in_turn:
            drafts.append(Draft(agenda_item=topic))
        if is_title and not heading:
            drafts[-1].note("heading", text)
        elif not heading and asides.BRACKET.fullmatch(text.removesuffix(".")):
            drafts[-1].note(asides.kind_of(text) or "note", text.removesuffix(".")[1:-1])
        else:
            skipped = len(paragraph.text.rstrip()) - len(text)
            starts = [at - skipped for at in paragraph.line_starts if at > skipped]
            lines = (text[start:end] for start, end in pairwise([0, *starts, len(text)]))
            asides.say(drafts[-1], LINE_START.join(lines))
        drafts[-1].paragraph()
    return Transcript(document.name, finish(drafts), known(meta))


def turn(heading: headings.Heading, **meta: Any) -> Draft:
    anybody = f"{heading.name.lower()} ".startswith(tuple(f"{label} " for label in UNNAMED))
    speaker = None if anybody else heading.name or None
    return Draft(speaker, speaker_detail=heading.detail, **meta)


def unwrap(lines: Sequence[str], pattern: str | None, *, typeset: bool = False) -> list[Paragraph]:
    """Join wrapped lines. In `typeset` text a hyphen at the end of a line is presumed soft."""
    lines = [line.strip() for line in lines]
    width = _width(lines)
    words: Counter[str] = Counter()
    if any(BROKEN.search(line[-2:]) for line in lines):
        words.update(WORD.findall(" ".join(lines).lower()))
    paragraphs: list[list[str]] = []
    for before, line in pairwise(["", *lines]):
        if before and line and _runs_on(before, line, width, pattern):
            paragraphs[-1][-1] = _ending(before, line, words, typeset)
            paragraphs[-1].append(line)
        elif line:
            paragraphs.append([line])
    return [
        Paragraph("".join(parts), line_starts=tuple(accumulate(map(len, parts[:-1]))))
        for parts in paragraphs
    ]


def _width(lines: Sequence[str]) -> int | None:
    """The width at which the text is wrapped, if it is."""
    pairs = [(before, line) for before, line in pairwise(lines) if before and line]
    open_ended = [(before, line) for before, line in pairs if not ENDED.search(before[-6:])]
    if not open_ended:
        return None
    lengths = sorted(len(line) for line in lines if line)
    width = lengths[len(lengths) * 95 // 100]
    full = sum(_is_full(before, line, width) for before, line in open_ended)
    return width if width in WIDTHS and full * 2 >= len(open_ended) else None


def _is_full(before: str, line: str, width: int) -> bool:
    next_word = 1 if UNSPACED.match(line) else len(line.split(maxsplit=1)[0])
    return len(before) + 1 + next_word > FULL * width


def _runs_on(before: str, line: str, width: int | None, pattern: str | None) -> bool:
    ended = bool(ENDED.search(before[-6:])) and not BROKEN.search(before[-2:])
    full = width is not None and _is_full(before, line, width)
    if opens_turn(line, pattern):
        heading = candidate(line, pattern)
        if pattern or ended or not full or (heading and heading.name.isupper()):
            return False
    return full or (not ended and line[0].islower())


def _ending(before: str, line: str, words: Counter[str], typeset: bool) -> str:
    """`before`, ending as it must for `line` to follow."""
    if UNSPACED.match(before[-1]) and UNSPACED.match(line):
        return before
    if before.endswith("\xad"):
        return before[:-1]
    if not BROKEN.search(before[-2:]) or not (after := WORD.match(line.lower())):
        return before + " "
    left, right = WORD.findall(before.lower())[-1], after[0]
    if words[left + right] > words[f"{left}-{right}"]:
        return before[:-1]
    if right in CONJUNCTIONS:  # "pre- and post-war"
        return before + " "
    # Each half has been counted once already, where it stands.
    compound = words[f"{left}-{right}"] or (words[left] > 1 and words[right] > 1) or "-" in left
    soft = typeset and not compound and left[-1].isalpha() and line[0].islower()
    return before[:-1] if soft else before
