"""Times written into a TEI tree: `anchor`s in the text, and a `timeline` for each `media`."""

import mimetypes
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from itertools import accumulate, count
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple
from urllib.parse import quote

import numpy as np
import regex
from lxml.etree import QName, SubElement

from onrecord.data.sound import RATE
from onrecord.data.transcript import Transcript
from onrecord.exports.playback import Played, address, player_clock
from onrecord.readers.markup import Element, local
from onrecord.readers.parlamint.people import ID
from onrecord.readers.parlamint.tei import COMMENTS, SILENT

if TYPE_CHECKING:
    from onrecord.store.reader import StoredCorpus

UNSAID = {*COMMENTS, *SILENT, "teiHeader", "front", "back"}
TOKENS = ("w", "pc")
INK = regex.compile(r"[^\s\p{Cc}\ufffe\uffff]")  # what a speech and its markup have in common
Mark = tuple[int, bool, str]  # an offset into a slot's text, whether a word ends there, a time's id


class TextChanged(Exception):
    """The tree lacks the text of the speech that is named."""


class Slot(NamedTuple):
    """Where a tree keeps some text. A token is one slot, as nothing may be put inside it."""

    element: Element
    kind: str  # "text", "tail" or "token"
    text: str


def add_times(
    root: Element, transcript: Transcript, found: Mapping[str, list[Played]], corpus: "StoredCorpus"
) -> None:
    """A speech is found by its text, spaces aside, so that any markup may lie in and around it."""
    slots = [slot for slot in _slots(root) if slot.text.strip()]
    inks = ["".join(INK.findall(slot.text)) for slot in slots]
    ink, firsts = "".join(inks), [0, *accumulate(map(len, inks))]
    offsets = [at for slot in slots for at in _inked(slot.text)]
    timelines = _Timelines(root, corpus)
    marks, done = defaultdict[int, list[Mark]](list), 0
    for speech in transcript.speeches:
        own = "".join(INK.findall(speech.text))
        if (start := ink.find(own, done)) < 0:
            raise TextChanged(speech.id)
        done, words = start + len(own), found.get(speech.id, [])
        spans = np.searchsorted(_inked(speech.text), [word[:2] for word in words]) + start
        for word, (first, end) in zip(words, spans.tolist(), strict=True):
            for at, after, time in (first, False, word.start), (end - 1, True, word.end):
                index = bisect_right(firsts, at) - 1
                point = timelines.point(slots[index].element, word.recording, time)
                marks[index].append((offsets[at] + after, after, point))
    # From the end, so that a token's tail is split before an anchor takes it over.
    for index in sorted(marks, reverse=True):
        _insert(slots[index], marks[index])
    timelines.write()


def _inked(text: str) -> list[int]:
    return [found.start() for found in INK.finditer(text)]


def _slots(element: Element) -> Iterator[Slot]:
    if not isinstance(element.tag, str) or local(element.tag) in UNSAID:
        return
    if local(element.tag) in TOKENS:
        yield Slot(element, "token", "".join(element.itertext()))
        return
    yield Slot(element, "text", element.text or "")
    for child in element:
        yield from _slots(child)
        yield Slot(child, "tail", child.tail or "")


def _insert(slot: Slot, marks: Sequence[Mark]) -> None:
    element, kind, text = slot
    parent = element if kind == "text" else next(element.iterancestors())
    anchors = [parent.makeelement(_tag(parent, "anchor"), synch=f"#{id}") for *_, id in marks]
    if kind == "token":  # of several words in one, the first gives its start and the last its end
        if not marks[0][1]:
            element.addprevious(anchors[0])
        if marks[-1][1]:
            anchors[-1].tail, element.tail = element.tail, None
            element.addnext(anchors[-1])
        return
    cuts = [offset for offset, _, _ in marks]
    setattr(element, kind, text[: cuts[0]])
    pieces = zip(anchors, cuts, [*cuts[1:], None], strict=True)
    for anchor, start, end in reversed(list(pieces)):
        anchor.tail = text[start:end]
        if kind == "text":
            element.insert(0, anchor)
        else:
            element.addnext(anchor)


def _tag(near: Element, name: str) -> str:
    return QName(QName(near).namespace, name).text


class _Timelines:
    """Gathers the times of each recording, for each `TEI` document of a tree."""

    def __init__(self, root: Element, corpus: "StoredCorpus") -> None:
        self._root, self._corpus = root, corpus
        self._taken = {element.get(ID) for element in root.iter("{*}*")}
        self._found: dict[tuple[Element, str], tuple[str, set[int]]] = {}

    def point(self, near: Element, recording: str, seconds: float) -> str:
        """The id of this moment."""
        document = next(near.iterancestors("{*}TEI"), self._root)
        if (document, recording) not in self._found:
            stem = document.get(ID, "record").removesuffix(".ana")
            id = next(id for n in count(1) if (id := f"{stem}.audio{n}") not in self._taken)
            self._taken.add(id)
            self._found[document, recording] = id, set()
        id, times = self._found[document, recording]
        times.add(time := round(seconds * 1000))
        return f"{id}.t{time}"

    def write(self) -> None:
        for (document, recording), (id, times) in self._found.items():
            self._describe(document, recording, id)
            origin = f"#{id}.origin"
            body = _child(_child(document, "text"), "body")
            timeline = _add(body, "timeline", unit="ms", origin=origin, corresp=f"#{id}")
            timeline.text = "\n"
            _add(timeline, "when", **{ID: origin[1:]}, absolute="00:00:00").tail = "\n"
            for time in sorted(times):
                point = {ID: f"{id}.t{time}", "interval": str(time), "since": origin}
                _add(timeline, "when", **point).tail = "\n"

    def _describe(self, document: Element, name: str, id: str) -> None:
        recording = self._corpus.recordings[name]
        file = Path(recording.source).name if self._corpus.audio(name) else name
        mime = mimetypes.MimeTypes().guess_type(file)[0] or "application/octet-stream"
        seconds = player_clock(self._corpus, name).played(recording.length / RATE)
        about = _child(_child(document, "teiHeader"), "fileDesc")
        source = _child(about, "sourceDesc")
        if source.find("{*}p") is not None:  # prose and statements may not be mixed
            source = _add(about, "sourceDesc")
        kind = "video" if mime.startswith("video") else "audio"
        entry = _add(_child(source, "recordingStmt"), "recording", type=kind)
        if self._corpus.audio(name):
            entry.set("dur", f"PT{seconds:.3f}S")
        media = _add(entry, "media", **{ID: id}, mimeType=mime, url=quote(file))
        if url := address(recording):
            media.set("source", quote(url, safe="%/:?#[]@!$&'()*+,;="))


def _add(parent: Element, name: str, /, **attributes: str) -> Element:
    return SubElement(parent, _tag(parent, name), attributes)


def _child(parent: Element, name: str) -> Element:
    """The last child of this name, which is made if there is none."""
    if found := parent.findall(f"{{*}}{name}"):
        return found[-1]
    made = _add(parent, name)
    if name == "teiHeader":
        parent.insert(0, made)
    return made
