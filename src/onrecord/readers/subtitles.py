"""SRT, WebVTT and SBV. Cues run together, as sentences do, until the speaker changes."""

import html
import re
from collections.abc import Iterator, Sequence
from itertools import pairwise

from onrecord.data.transcript import Transcript
from onrecord.readers import asides, headings, prose
from onrecord.readers.document import Document, Paragraph
from onrecord.readers.draft import LINE_START, Draft, finish, tidy

TIMING = re.compile(r"\s*\d+:\d[\d:.,]*\s*-+>\s*\d+:\d|(?:\d+:\d\d:\d\d\.\d+(?:,|$)){2}")
VOICE = re.compile(r"<v(?:\.[^\s<>]*)?\s+([^<>]*)>")
STYLING = re.compile(r"<rt>[^<]*|</?[A-Za-z\d][^<>]*>|\{\\[^{}]*\}|[♪♫]")
CHANGE = re.compile(r"(?:>>+|[-–—](?![-\d]))\s*")  # somebody else, unnamed
ROLLING = re.compile(r"<\d[\d:.]+><c>")  # automatic captions, which show each line twice
LABEL = re.compile(r"([^:.!?]{1,80}?)(?: \([^():\d]*\)| \| [^:]*)?: ")  # Zoom's, on every cue

Cue = list[tuple[str, str]]  # the voice and the bare text of each line


def read(document: Document) -> Transcript:
    cues = list(filter(None, map(_lines, _cues(document.printable))))
    cues = _unrolled(cues, sure=bool(ROLLING.search(document.printable)))
    cues = cues if document.speaker_pattern else _voiced(cues)
    lines = [line for cue in cues for line in cue]
    openings = [LINE_START * (not index) for cue in cues for index in range(len(cue))]
    texts = [CHANGE.sub("", text, 1) if CHANGE.match(text) else text for _, text in lines]
    found = headings.find(list(map(Paragraph, texts)), document.speaker_pattern)
    turns: list[tuple[Draft, list[str]]] = [(Draft(), [])]
    for (voice, marked), text, heading, opening in zip(lines, texts, found, openings, strict=True):
        if voice:
            heading = headings.Heading(voice, "", 0)
        if heading and heading.name != turns[-1][0].speaker:
            turns.append((prose.turn(heading), []))
        elif not heading and marked != text:
            turns.append((Draft(), []))
        turns[-1][1].append(opening + (text[heading.end :] if heading else text))
    for draft, said in turns:
        asides.say(draft, " ".join(said), asides.editorial)
    return Transcript(document.name, finish([draft for draft, _ in turns]))


def _lines(cue: Sequence[str]) -> Cue:
    voice, lines = "", []
    for line in cue:
        for position, piece in enumerate(VOICE.split(line)):
            bare = tidy(html.unescape(STYLING.sub("", piece)).replace("[br]", " "))
            if position % 2:
                voice = bare
            elif bare:
                lines.append((voice, bare))
    return lines


def _unrolled(cues: list[Cue], *, sure: bool) -> list[Cue]:
    """Each line once, if most cues start with what the one before left on the screen."""
    fresh = [_added(before, cue) for before, cue in pairwise([[], *cues])]
    repeating = [new for new, cue in zip(fresh, cues, strict=True) if new != cue]
    rolling = sure or (len(repeating) * 2 > len(cues) and len(repeating) > 1 and any(repeating))
    return list(filter(None, fresh)) if rolling else cues


def _added(before: Cue, cue: Cue) -> Cue:
    """What is new in a cue. The last line that it repeats may have grown."""
    for count in range(min(len(before), len(cue)), 0, -1):
        (voice, line), shown = cue[count - 1], before[-1][1]
        if before[-count:-1] == cue[: count - 1] and f"{line} ".startswith(f"{shown} "):
            grown = line[len(shown) :].strip()
            return [(voice, grown)] * bool(grown) + cue[count:]
    return cue


def _voiced(cues: list[Cue]) -> list[Cue]:
    """Where nearly every cue opens with a label, that is a name, whatever it looks like."""
    labels = [None if cue[0][0] else LABEL.match(cue[0][1]) for cue in cues]
    if sum(map(bool, labels)) < max(0.8 * len(cues), 4):
        return cues
    return [
        [(label[1], cue[0][1][label.end() :]), *cue[1:]] if label else cue
        for label, cue in zip(labels, cues, strict=True)
    ]


def _cues(text: str) -> Iterator[list[str]]:
    lines = [line.strip() for line in text.splitlines()]
    cue: list[str] = []
    inside = False
    for before, line, after in zip(["", *lines], lines, [*lines[1:], ""], strict=False):
        if TIMING.match(line):
            yield cue
            cue, inside = [], True
        elif not before and re.match(r"(?:NOTE|STYLE|REGION)(?:\s|$)", line):
            inside = False
        elif inside and not (TIMING.match(after) and (line.isdecimal() or not before)):
            cue.append(line)
    yield cue
