"""SRT and WebVTT. Cues run together, as sentences do, until the speaker changes."""

import html
import re
from collections.abc import Iterator

from onrecord.data.transcript import Transcript
from onrecord.readers import asides, headings, prose
from onrecord.readers.document import Document
from onrecord.readers.draft import Draft, finish, tidy

TIMING = re.compile(r"\s*\d+:\d[\d:.,]*\s*-+>\s*\d+:\d")
VOICE = re.compile(r"<v(?:\.[^\s<>]*)?\s+([^<>]*)>")
STYLING = re.compile(r"<rt>[^<]*|</?[A-Za-z\d][^<>]*>|\{\\[^{}]*\}|[♪♫]")
CHANGE = re.compile(r"(?:>>+|[-–—](?![-\d]))\s*")  # somebody else, unnamed
ROLLING = re.compile(r"<\d[\d:.]+><c>")  # automatic captions, which show each line twice


def read(document: Document) -> Transcript:
    lines = list(_lines(document.printable))
    texts = [CHANGE.sub("", text, 1) if CHANGE.match(text) else text for _, text in lines]
    found = headings.find(texts, document.speaker_pattern)
    turns: list[tuple[Draft, list[str]]] = [(Draft(), [])]
    for (voice, marked), text, heading in zip(lines, texts, found, strict=True):
        if voice:
            heading = headings.Heading(voice, "", 0)
        if heading and heading.name != turns[-1][0].speaker:
            turns.append((prose.turn(heading), []))
        elif not heading and marked != text:
            turns.append((Draft(), []))
        turns[-1][1].append(text[heading.end :] if heading else text)
    for draft, said in turns:
        asides.say(draft, " ".join(said), asides.editorial)
    return Transcript(document.name, finish([draft for draft, _ in turns]))


def _lines(text: str) -> Iterator[tuple[str, str]]:
    """The voice and the bare text of each line of each cue."""
    rolling, shown = bool(ROLLING.search(text)), ""
    for cue in _cues(text):
        voice = ""
        for line in cue:
            for position, piece in enumerate(VOICE.split(line)):
                bare = tidy(html.unescape(STYLING.sub("", piece)))
                if position % 2:
                    voice = bare
                elif bare and not (rolling and bare == shown):
                    shown = bare
                    yield voice, bare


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
