"""Praat's TextGrid, ELAN's EAF and label files: timed intervals on tiers, a speaker a tier."""

import re
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

from onrecord.data.transcript import Transcript
from onrecord.readers import asides, markup
from onrecord.readers.document import Document
from onrecord.readers.draft import Draft, finish, known, tidy

# Words of a tier's name that say what it holds, rather than whose it is.
SPOKEN = re.compile(
    r"(?i)transcript(?:ion)?s?|ortho(?:graph\w+)?|ort|text|txt?|utt(?:erances?)?|sentences?"
    r"|phrases?|speech|segments?|clips?|ipus?|words?|default|v"
)
UNSPOKEN = re.compile(
    r"(?i)phones?|phonemes?|phonetic|syllables?|letters?|mau|kan|translations?|ft|gloss(?:es)?|gls"
    r"|ge|mb|pos|lemmas?|morph\w*|tones?|notes?|comments?|noises?|topics?|gestures?|events?|ref"
    r"|segnum|speakers|scores?"
)
SILENCE = re.compile(r"(?i)sil|sp|spn|pau|h#|<[^<>\s]*:>|<(?:sil|eps|unk|noise)>|\W*")
ASIDE = re.compile(r"(?<=[\w\]])\(([^()\s]*)\)|\{([^{}]*)\}")  # "gonna(going)", "{laughs}"
PRAAT_VALUE = re.compile(r'"((?:[^"]|"")*+)"|!.*|(?<!\S)(-?\d[\d.]*(?:[eE][-+]?\d+)?)(?!\S)')
LABEL = re.compile(r"\s*(\d+(?:[.,]\d+)?)\s+(\d+(?:[.,]\d+)?)(?:\s+(.*))?")
HTK_SECONDS = 1e-7
PAUSE_SECONDS = 0.5  # between a speaker's intervals, for a new paragraph
TOLERANCE_SECONDS = 0.02


class Interval(NamedTuple):
    start: float
    end: float
    text: str


@dataclass(frozen=True, slots=True)
class Tier:
    name: str
    intervals: list[Interval]
    participant: str = ""

    @property
    def letters(self) -> int:
        return sum(len(interval.text) for interval in self.intervals)

    @property
    def is_unspoken(self) -> bool:
        return any(map(UNSPOKEN.fullmatch, re.split(r"[\W_]+", self.name)))

    @property
    def speaker(self) -> str | None:
        name = re.sub(r"[^\W_]+", lambda word: "" if _is_kind(word) else word[0], self.name)
        return self.participant or name.strip(" -_@:/[]") or None


def read_textgrid(document: Document) -> Transcript:
    """Praat's long and short text formats, which differ only in what is not a value."""
    if not document.head.startswith(b"File") or b"TextGrid" not in document.head[:200]:
        raise document.error("is a Praat file, but no TextGrid in text format: save it as one")
    found = (value for value in PRAAT_VALUE.finditer(document.text) if value.lastindex)
    values = (value[2] or value[1].replace('""', '"') for value in found)
    tiers = []
    try:
        *_, count = [next(values) for _ in range(5)]
        for _ in range(int(count)):
            kind, name, _, _, size = [next(values) for _ in range(5)]
            width = 3 if kind == "IntervalTier" else 2
            rows = [[next(values) for _ in range(width)] for _ in range(int(size))]
            if kind == "IntervalTier":
                tiers.append(Tier(name, [Interval(float(a), float(b), t) for a, b, t in rows]))
    except (StopIteration, ValueError) as error:
        raise document.error("is a TextGrid that is damaged or cut short") from error
    return _transcript(document, tiers)


def read_elan(document: Document) -> Transcript:
    """Of a tier and those that depend on it, the first that holds speech is read."""
    root = markup.parse(document)
    times, time = {}, 0.0
    for slot in root.iter("TIME_SLOT"):  # one with no time follows the slot before it
        given = slot.get("TIME_VALUE", "")
        times[slot.get("TIME_SLOT_ID")] = time = int(given) / 1000 if given.isdecimal() else time
    children = defaultdict(list)
    for element in root.iter("TIER"):
        children[element.get("PARENT_REF")].append(element)
    spans: dict[str, tuple[float, float]] = {}

    def family(element: markup.Element, participant: str) -> Iterator[Tier]:
        name, intervals = element.get("TIER_ID", ""), []
        participant = tidy(element.get("PARTICIPANT")) or participant
        for note in element.iterfind("ANNOTATION/*"):
            start, end = (times.get(note.get(f"TIME_SLOT_REF{n}"), 0.0) for n in (1, 2))
            span = spans.get(note.get("ANNOTATION_REF", ""), (start, end))
            spans[note.get("ANNOTATION_ID", "?")] = span
            intervals.append(Interval(*span, markup.text_of(note)))
        yield _filled(Tier(name, intervals, participant))
        for child in children.pop(name, ()):
            yield from family(child, participant)

    families = [list(family(element, "")) for element in children.pop(None, ())]
    spoken = [[t for t in tiers if t.intervals and not t.is_unspoken] for tiers in families]
    return _transcript(document, [tiers[0] for tiers in spoken if tiers])


def read_labels(document: Document) -> Transcript:
    """A start, an end and a label a line: HTK's in units of 100 ns, Audacity's in seconds."""
    intervals = []
    for number, line in enumerate(document.printable.splitlines(), 1):
        if found := LABEL.fullmatch(line):
            unit = HTK_SECONDS if found[2].isdecimal() and len(found[2]) > 5 else 1
            start, end = (float(found[n].replace(",", ".")) * unit for n in (1, 2))
            intervals.append(Interval(start, end, found[3] or ""))
        elif line.strip(". \t") and not line.startswith("\\"):  # Audacity's frequencies
            raise document.error(f"line {number} is not a start, an end and a label")
    return _transcript(document, [Tier("", intervals)])


def _transcript(document: Document, tiers: Sequence[Tier]) -> Transcript:
    """A speech runs until somebody else starts."""
    filled = [tier for tier in map(_filled, tiers) if tier.intervals]
    spoken: list[Tier] = []
    for tier in sorted(filled, key=lambda tier: len(tier.intervals)):
        if not tier.is_unspoken and not any(_annotates(tier, other) for other in spoken):
            spoken.append(tier)
    said = [(interval, tier.speaker) for tier in spoken for interval in tier.intervals]
    drafts: list[Draft] = []
    for (start, end, text), speaker in sorted(said, key=lambda pair: pair[0].start):
        if not drafts or drafts[-1].speaker != speaker:
            drafts.append(Draft(speaker, start=round(start, 3), end=end))
        draft = drafts[-1]
        if start - draft.meta["end"] >= PAUSE_SECONDS:
            draft.paragraph()
        asides.say(draft, " " + ASIDE.sub(r"[\1\2]", text), asides.editorial)
        draft.meta["end"] = round(end, 3)
    unread = [tier.name for tier in filled if tier not in spoken]
    return Transcript(document.name, finish(drafts), known({"unread_tiers": unread}))


def _filled(tier: Tier) -> Tier:
    said = [each for each in tier.intervals if not SILENCE.fullmatch(each.text.strip())]
    return replace(tier, intervals=sorted(said, key=lambda each: each.start))


def _is_kind(word: re.Match[str]) -> bool:
    """`v` is EXMARaLDA's verbal tier in "Ada [v]", but a person in "V"."""
    return bool(SPOKEN.fullmatch(word[0])) and word[0] != "V"


def _annotates(tier: Tier, other: Tier) -> bool:
    """Is this the other tier's speech again, word by word or in translation?

    It then lies within the other's intervals and, unlike a listener's "mm", starts with them.
    """
    if tier.letters > 3 * other.letters:
        return False
    starts = [interval.start for interval in other.intervals]
    inside = shared = 0
    for start, end, _ in tier.intervals:
        around = other.intervals[max(bisect_right(starts, start + TOLERANCE_SECONDS) - 1, 0)]
        inside += around.start <= (start + end) / 2 <= around.end
        shared += abs(around.start - start) <= TOLERANCE_SECONDS
    if inside < 0.9 * len(tier.intervals):
        return False
    same_person = tier.speaker in (None, other.speaker)
    return same_person or shared > 0.6 * min(len(starts), len(tier.intervals))
