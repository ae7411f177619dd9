"""Records whose markup says who speaks, read as a mapping directs.

The tree is walked once, in the document's order. Text belongs to the speech around it, or to the
latest heading within that speech.
"""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

from lxml import etree

from onrecord.data.transcript import Transcript
from onrecord.errors import BadInput
from onrecord.readers import asides, dates
from onrecord.readers.document import Document
from onrecord.readers.draft import Draft, finish, known, tidy
from onrecord.readers.formats import syntax_of
from onrecord.readers.mapping import (
    Mapping,
    Paths,
    Value,
    built_in,
    compiled,
    each,
    is_absolute,
    picks,
)
from onrecord.readers.markup import Element
from onrecord.readers.trees import tree_of, unescape

BLOCKS = {"p", "div", "br", "li", "dt", "dd", "tr", "td", "th", "blockquote"}


def read(document: Document) -> Transcript:
    """Read one of the layouts that come with the package."""
    name, mapping = next(pair for pair in built_in().items() if pair[1].is_signed(document.head))
    return _Walk(document, mapping, tree_of(document)).transcript(format=name)


def read_mapped(document: Document, mappings: Sequence[Mapping]) -> Transcript | None:
    """Read by the first of the user's mappings that finds a speech in the document."""
    found = fitting(document, mappings)
    return _Walk(document, *found).transcript() if found else None


def fitting(document: Document, mappings: Sequence[Mapping]) -> tuple[Mapping, Element] | None:
    signed = [mapping for mapping in mappings if mapping.is_signed(document.head)]
    if not signed or not syntax_of(document):
        return None
    try:
        root = tree_of(document)
    except (BadInput, RecursionError):
        return None  # the reader of its own format will say what is wrong
    for mapping in signed:
        if _select(document, (*each(mapping.speech), *each(mapping.heading)), root, [root]):
            return mapping, root
    return None


@dataclass(slots=True)
class _Turn:
    draft: Draft
    rank: int  # which of the mapping's alternatives gave the name


class _Walk:
    def __init__(self, document: Document, mapping: Mapping, root: Element) -> None:
        self.document, self.mapping, self.root = document, mapping, root
        self.speeches = _select(document, mapping.speech, root, [root])
        self.texts = self.select(mapping.text)
        for element in self.texts:
            unescape(document, element)
        self.headings, self.topics = self.select(mapping.heading), self.select(mapping.topic)
        self.notes, self.skipped = self.select(mapping.notes), self.select(mapping.skip)
        self.marks = {name: self.select(paths) for name, paths in mapping.latest.items()}
        self.latest: dict[str, Any] = {name: [] for name in mapping.latest}
        self.lines_part = syntax_of(document) == "json"
        self.turns = [_Turn(Draft(), 0)]
        self.opener: Element | None = None  # the speech or heading whose turn it is
        self.after_call: Element | None = None  # whose turn goes on after a call from the floor
        self.resumed = False
        self.topic = ""
        self.pieces: list[str] = []

    def select(self, paths: Paths) -> set[Element]:
        return _select(self.document, paths, self.root, self.speeches)

    def transcript(self, **meta: Any) -> Transcript:
        meta |= known(self.facts(self.mapping.transcript_meta, self.root))
        self.visit(self.root, None, spoken=False)
        _identify(self.turns)
        drafts = [turn.draft for turn in self.turns]
        for draft in drafts:
            draft.id = draft.id if draft.length else ""
        return Transcript(self.document.name, finish(drafts), meta)

    def visit(self, element: Element, around: Element | None, *, spoken: bool) -> None:
        """`around` is the innermost speech that holds the element."""
        self.mark(element)
        if self.set_apart(element, around, spoken):
            for inner in element.iterdescendants() if self.marks else ():
                self.mark(inner)
            return
        is_speech, is_text = element in self.speeches, element in self.texts
        is_block = is_speech or is_text or element.tag in BLOCKS
        if is_block:
            self.end_paragraph()
        if is_speech:
            self.open(element)
        spoken = is_text or (spoken and not is_speech)
        self.pieces.append((element.text or "") if spoken else "")
        for child in element:
            self.visit(child, element if is_speech else around, spoken=spoken)
            self.pieces.append((child.tail or "") if spoken else "")
        if is_block:
            self.end_paragraph()
        if is_speech:
            self.resume(around)
        elif is_text and self.after_call is not None:
            self.resume(self.after_call)

    def mark(self, element: Element) -> None:
        self.latest |= {name: [element] for name, marks in self.marks.items() if element in marks}

    def set_apart(self, element: Element, around: Element | None, spoken: bool) -> bool:
        """Deal with an element whose text nobody said. False for any other."""
        if element in self.skipped:
            return True
        if element in self.headings:
            self.end_paragraph()
            before = self.opener
            self.open(element)
            if spoken and self.turns[-1].draft.speaker is None:
                self.after_call = before
        elif element in self.topics or element in self.notes:
            self.flush()
            text = _text(element)
            if element in self.topics and text:
                self.topic, self.resumed = text, True
                self.turns[-1].draft.note("heading", text)
            else:
                self.note(text)
        else:
            return False
        return True

    def open(self, element: Element) -> None:
        self.opener, self.after_call, self.resumed = element, None, False
        self.turns.append(self.turn(element))

    def resume(self, element: Element | None) -> None:
        self.opener, self.after_call, self.resumed = element, None, True

    def turn(self, element: Element) -> _Turn:
        rank, name = self.value(self.mapping.speaker, element)
        meta = {"agenda_item": self.topic} | known(self.facts(self.mapping.meta, element))
        if not name or (self.mapping.anonymous and re.search(self.mapping.anonymous, name)):
            name, meta = "", meta | {"speaker_id": None}
        draft = Draft(name or None, id=self.value(self.mapping.id, element)[1])
        draft.meta = meta
        if element in self.speeches:  # a name that is printed in the speech was not said
            paths = [pick.path for pick in picks(self.mapping.speaker)]
            named = [node for path in paths for node in self.nodes(path, element)]
            inside = set(filter(etree.iselement, named)) - self.texts - self.headings
            self.skipped |= {node for node in inside if element in node.iterancestors()}
        return _Turn(draft, rank)

    def end_paragraph(self) -> None:
        self.flush()
        self.turns[-1].draft.paragraph()

    def flush(self) -> None:
        text, self.pieces = "".join(self.pieces), []
        for number, line in enumerate(text.split("\n") if self.lines_part else [text]):
            if number:
                self.turns[-1].draft.paragraph()
            if line.strip():
                self.say(line)

    def say(self, text: str) -> None:
        if self.mapping.remove:
            text = re.sub(self.mapping.remove, "", text.lstrip())
        if self.opener is None or asides.BRACKET.fullmatch(text.strip().removesuffix(".")):
            return self.note(tidy(text))
        if self.resumed:
            self.resumed, last, again = False, self.turns[-1].draft, self.turn(self.opener)
            same_item = last.meta.get("agenda_item") == again.draft.meta["agenda_item"]
            if last.speaker != again.draft.speaker or not same_item:
                self.turns.append(again)
        return asides.say(self.turns[-1].draft, text, asides.editorial)

    def note(self, text: str) -> None:
        if asides.BRACKET.fullmatch(text.removesuffix(".")):
            text = text.removesuffix(".")[1:-1]
        if any(map(str.isalnum, text)):
            self.turns[-1].draft.note(asides.kind_of(f"({text})") or "note", text)

    def facts(self, values: dict[str, Value], element: Element) -> dict[str, str]:
        facts = {key: self.value(value, element)[1] for key, value in values.items()}
        if day := facts.get("date"):
            facts["date"] = dates.within(day) or dates.to_iso(self.document, [(1, day)])[day]
        return facts

    def value(self, value: Value, element: Element) -> tuple[int, str]:
        """The first text that any of the alternatives gives, and which of them gave it."""
        for rank, pick in enumerate(picks(value)):
            for text in map(_text, self.nodes(pick.path, element)):
                if pick.pattern:
                    found = re.search(pick.pattern, text)
                    text = tidy(found[min(found.re.groups, 1)]) if found else ""
                if text:
                    return rank, text
        return 0, ""

    def nodes(self, path: str, element: Element) -> list[Any]:
        found = _evaluate(self.document, path, element, **self.latest)
        return found if isinstance(found, list) else [found]


def _evaluate(document: Document, path: str, element: Element, /, **variables: Any) -> Any:
    try:
        return compiled(path)(element, **(variables | {"this": [element]}))
    except (etree.XPathError, re.error) as error:
        raise document.error(f"the mapping's path {path!r} fails on it ({error})") from error


def _select(
    document: Document, paths: Paths, root: Element, starts: Iterable[Element]
) -> set[Element]:
    selected: set[Element] = set()
    for path in each(paths):
        for start in [root] if is_absolute(path) else starts:
            found = _evaluate(document, path, start)
            if not isinstance(found, list) or not all(map(etree.iselement, found)):
                raise document.error(f"the mapping's path {path!r} must select elements")
            selected.update(found)
    return selected


def _text(node: Any) -> str:
    if isinstance(node, bool | float):
        return f"{node:.15g}" if isinstance(node, float) else "true" * node
    if isinstance(node, str):
        return tidy(node)
    pieces = []
    for event, inner in etree.iterwalk(node, events=("start", "end")):
        text = inner.text if event == "start" else inner.tail if inner is not node else ""
        pieces += [" " * (inner.tag in BLOCKS), text or ""]
    return tidy("".join(pieces))


def _identify(turns: Sequence[_Turn]) -> None:
    """Give one person one name, where the record has "The Chair (Ada Stone)", then "The Chair".

    Records do give a number to the wrong person, so a name only yields to a better alternative.
    """
    named = [turn for turn in turns if turn.draft.speaker]
    ids: dict[str | None, str] = {}
    best: dict[str, tuple[int, str]] = {}
    for turn in named:
        draft = turn.draft
        if id := draft.meta.get("speaker_id") or ids.get(draft.speaker):
            rank, name = best.get(id, (turn.rank + 1, ""))
            if turn.rank < rank:
                best[id] = turn.rank, draft.speaker or ""
            elif turn.rank == rank and set(name.split()).isdisjoint((draft.speaker or "").split()):
                id = ids.get(draft.speaker, "")
            draft.meta["speaker_id"] = ids[draft.speaker] = id
    for turn in named:
        rank, name = best.get(turn.draft.meta.get("speaker_id", ""), (turn.rank, ""))
        if rank < turn.rank:
            turn.draft.speaker = name
