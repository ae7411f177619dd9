"""Running text: its paragraphs become speeches, in any format."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import pairwise
from typing import Any

from onrecord.data.transcript import Transcript
from onrecord.readers import asides, candidates, dates, headings, knesset, lines, pages
from onrecord.readers.document import Document, Paragraph
from onrecord.readers.draft import LINE_START, Draft, finish, known, tidy
from onrecord.readers.headings import Heading

# Labels that stand for anybody, so that two of them are not one person.
UNNAMED = re.compile(
    r"(?:unknown|unidentified|voices?|audience|(?:some |an )?hon(?:\.|ou?rable)? members?)(?: |$)",
    re.IGNORECASE,
)
RULE = re.compile(r"[_*=⁂ -]{3,}|⁂")
SENTENCE_END = re.compile(r"[.!?…:;,。！？：–—-][\"'”’»」)]*$")
BRACKETED = re.compile(
    r"\((?:[^()]|\([^()]*\)){1,1000}+\)\.?|\[(?:[^\[\]]|\[[^\[\]]*\]){1,2000}+\]\.?"
)
TITLE_CHARS = 200
OPENING_PARAGRAPHS = 20  # among which a record's title is

Headed = Sequence[tuple[Paragraph, Heading | None]]


def read_plain(document: Document) -> Transcript:
    printed: list[Paragraph] = []
    starts = []
    for page in document.printable.replace("\r\r\n", "\n").split("\f"):
        starts.append(len(printed))
        printed += map(Paragraph, page.splitlines())
    body = pages.body(printed, starts[1:])
    return transcript(document, lines.unwrap(body, document.speaker_pattern))


def transcript(document: Document, paragraphs: Iterable[Paragraph], **meta: Any) -> Transcript:
    """A heading starts a speech. Where nobody is named, each paragraph is a speech."""
    filled = [paragraph for paragraph in paragraphs if paragraph.text.strip()]
    if document.speaker_pattern is None and knesset.is_protocol(filled):
        return knesset.transcript(document.name, [paragraph for paragraph, _ in _joined(filled)])
    filled = [_stripped(each) for each in filled if not RULE.fullmatch(each.text.strip())]
    found = headings.find(filled, document.speaker_pattern)
    headed = list(_joined(filled, _examined(filled, found)))
    meta = {"date": dates.within(meta.get("title", ""), *_titles(headed))} | meta
    drafts = list(_drafts(headed, document.speaker_pattern))
    return Transcript(document.name, finish(drafts), known(meta))


def turn(heading: Heading, **meta: Any) -> Draft:
    speaker = None if UNNAMED.match(heading.name) else heading.name or None
    return Draft(speaker, speaker_detail=heading.detail, position=heading.position, **meta)


def _titles(headed: Headed) -> Iterator[str]:
    """The short lines above the first speech that are not sentences."""
    for paragraph, heading in headed[:OPENING_PARAGRAPHS]:
        if heading:
            return
        if len(paragraph.text) < (40 if paragraph.text.endswith(".") else TITLE_CHARS):
            yield paragraph.text


def _drafts(headed: Headed, pattern: str | None) -> Iterator[Draft]:
    draft, in_turn, topic = Draft(), False, None
    yield draft
    for (paragraph, heading), kind in zip(headed, _unspoken(headed), strict=True):
        text = paragraph.text
        if _is_styled(paragraph) and heading and not (pattern or heading.end == len(text)):
            heading, kind = None, "heading"
        if kind == "heading":
            topic = tidy(text)
        if heading:
            yield (draft := turn(heading, agenda_item=topic))
        elif not in_turn:
            yield (draft := Draft(agenda_item=topic))
        if heading:
            in_turn = True
            asides.say(draft, _lined(paragraph, heading.end))
        elif kind != "heading" and BRACKETED.fullmatch(text):
            draft.note(asides.kind_of(text) or "note", text.removesuffix(".")[1:-1])
        elif kind:
            draft.note(kind, text)
        else:
            asides.say(draft, _lined(paragraph))
        draft.paragraph()


def _lined(paragraph: Paragraph, skipped: int = 0) -> str:
    """Its text from there on, with a mark where each printed line starts."""
    starts = [at for at in paragraph.line_starts if at > skipped]
    return LINE_START.join(paragraph.text[a:b] for a, b in pairwise([skipped, *starts, None]))


def _unspoken(headed: Headed) -> Iterator[str | None]:
    """The kind of note that each paragraph is, if it is a title or the clerk's own line."""
    speakers = {heading.name for _, heading in headed if heading}
    said = [each.text[heading.end if heading else 0 :] for each, heading in headed]
    # Capitals and a missing stop set a line off only from text that is written otherwise.
    usual = (text for text in said if SENTENCE_END.search(text[-6:]) and not text.isupper())
    edited = bool(speakers) and 2 * sum(map(len, usual)) > sum(map(len, said))
    forms = Counter(pages.form_of(text) for text in said if len(text) < TITLE_CHARS)
    kind, begun = None, False
    for paragraph, heading in headed:
        text, begun = paragraph.text, begun or bool(heading)
        short = edited and not heading and len(text) < TITLE_CHARS
        bare = short and not SENTENCE_END.search(text[-6:])
        set_off = paragraph.bold >= len(text) or (text.isupper() and len(text) > 5)
        if _is_styled(paragraph) and not heading:
            kind = "heading"
        elif short and not begun:  # the title page
            kind = None if text[-1] in ".?!。" and not text.isupper() and len(text) > 3 else "note"
        elif bare and (
            _reports(text, speakers) or ("#" in (f := pages.form_of(text)) and forms[f] > 2)
        ):
            kind = "note"
        elif bare and set_off and text[0] not in "([":
            kind = "heading"
        else:
            kind = "note" if bare and kind == "heading" and len(text.split()) <= 3 else None
        yield kind


def _is_styled(paragraph: Paragraph) -> bool:
    return paragraph.style.lower().startswith(("heading", "title", "subtitle"))


def _reports(text: str, speakers: set[str]) -> bool:
    """A speaker's name, and perhaps what they did, as in "Ada Stone left"."""
    words = text.split()
    return text in speakers or any(
        " ".join(words[:-n]) in speakers and " ".join(words[-n:]).islower() for n in (1, 2, 3)
    )


def _stripped(paragraph: Paragraph) -> Paragraph:
    if (text := paragraph.text.strip()) == paragraph.text:
        return paragraph
    indent = len(paragraph.text) - len(paragraph.text.lstrip())
    return replace(paragraph, text=text, bold=max(paragraph.bold - indent, 0))


def _examined(paragraphs: Sequence[Paragraph], found: list[Heading | None]) -> list[Heading | None]:
    """In an examination, "Q" is the counsel of the last "BY MS. STONE:", and "A" the witness."""
    counsel, named = None, list(found)
    for at, (paragraph, heading) in enumerate(zip(paragraphs, found, strict=True)):
        if by := re.fullmatch(r"(?:.*EXAMINATION )?(?:BY|By) ([^:]{1,60}):", paragraph.text[:200]):
            after = found[at + 1] if at + 1 < len(found) else None
            if after and after.name == "Q":
                counsel = by[1]
                named[at] = Heading(counsel, "", len(paragraph.text))
        elif counsel and heading and heading.name in candidates.EXAMINATION:
            named[at] = replace(heading, name=counsel if heading.name == "Q" else "THE WITNESS")
    return named


def _joined(
    paragraphs: Sequence[Paragraph], found: Sequence[Heading | None] = ()
) -> Iterator[tuple[Paragraph, Heading | None]]:
    """Each paragraph with those that run on from it, and its heading."""
    if found:
        opens = [bool(heading) for heading in found]
    else:
        opens = [each.runs_on and bool(candidates.opening(each.text)) for each in paragraphs]
    starts = [at for at, each in enumerate(paragraphs) if not at or not each.runs_on or opens[at]]
    for start, end in zip(starts, [*starts[1:], len(paragraphs)], strict=False):
        yield lines.joined(paragraphs[start:end]), found[start] if found else None
