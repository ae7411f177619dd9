"""Paragraphs become speeches, whichever format they came from."""

from collections.abc import Iterable
from typing import Any

from onrecord.data.transcript import Transcript
from onrecord.readers import asides, headings, knesset
from onrecord.readers.draft import Draft, finish, known
from onrecord.readers.paragraph import Paragraph
from onrecord.readers.source import Source

# Labels that stand for anybody, so that two of them are not one person.
UNNAMED = ("unknown", "unidentified", "voice", "voices", "audience", "hon. members", "an hon.")


def transcript(source: Source, paragraphs: Iterable[Paragraph], **meta: Any) -> Transcript:
    """A heading starts a speech. Where nobody is named, each paragraph is a speech."""
    filled = [paragraph for paragraph in paragraphs if paragraph.text.strip()]
    if source.speaker_pattern is None and knesset.is_protocol(filled):
        return knesset.transcript(source.name, filled)
    texts = [paragraph.text.strip() for paragraph in filled]
    drafts: list[Draft] = []
    in_turn, topic = False, None
    found = headings.find(texts, source.speaker_pattern)
    if source.speaker_pattern is None and not any(found):
        found = headings.find_alone(texts)
    for paragraph, text, heading in zip(filled, texts, found, strict=True):
        is_title = paragraph.style.lower().startswith(("heading", "title", "subtitle"))
        if is_title and not (heading and (source.speaker_pattern or heading.end == len(text))):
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
            asides.say(drafts[-1], text)
        drafts[-1].paragraph()
    return Transcript(source.name, finish(drafts), known(meta))


def turn(heading: headings.Heading, **meta: Any) -> Draft:
    anybody = f"{heading.name.lower()} ".startswith(tuple(f"{label} " for label in UNNAMED))
    speaker = None if anybody else heading.name or None
    return Draft(speaker, speaker_detail=heading.detail, **meta)
