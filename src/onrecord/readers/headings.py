"""Which paragraphs open with the name of a speaker.

"CHAIR: Order." does and "The point is this: it works." does not. A label between the two, such
as "Answer:", is judged by the rest of the document.
"""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from enum import Enum, auto
from itertools import pairwise

from onrecord.errors import UsageError


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


TITLES = _words(
    "mr mrs ms miss dr sir lord lady hon chair chairman chairwoman chairperson president speaker "
    "minister secretary senator deputy justice judge court witness clerk member members moderator "
    "interviewer presidenta presidente président présidente präsident präsidentin voorzitter "
    "heer mevrouw senyor senyora señor señora conseller consellera ministre ministro ministra "
    "puhemies varapuhemies ministeri talman predsjednik predsjednica potpredsjednik predsednik "
    'predsedavajući ministar marszałek wicemarszałek poseł předseda председатель היו"ר'
)
PARTICLES = _words(
    "of the for and de del della di da dos das du des la le el i y e van von der den ter zu af "
    "al bin ibn ben"
)
# No name holds these: they make a sentence, a salutation or the label of a field.
PROSE = _words(
    "is are was were be we you it this that these my our your dear fellow ladies gentlemen "
    "friends colleagues said says asked following follows note remember first second third finally "
    "example warning however look listen again so now well yes no fact quote result summary "
    "conclusion problem reason date time place location subject title topic source agenda present "
    "attendees apologies item section article chapter part step update ps re to from in "
    "אני אנחנו אתה אתם הוא היא זה זאת כך ככה כי אומר אומרת אמר למשל לדוגמה להלן יש אין לא"
    " מסקנות סעיף סיכום החלטה"
)
TIME = r"(?:[\[(]?\d?\d(?::\d\d){1,2}(?:[.,]\d+)?[\])]?\s*(?:[-–]\s)?)?"
MARKS = r"[\u200b-\u200f\u202a-\u202e]*+(?:\*\*)?"  # of direction, and Markdown's bold
COLON = re.compile(
    rf"{MARKS}{TIME}(?P<speaker>[^\W\d_](?:[^:：()\[\]]|\([^()]*\)|\[[^\[\]]*\]){{0,150}}?)"
    rf"\s*{TIME}{MARKS}(?::(?!\d|//)|：){MARKS}\s*"
)
# "Mr. SMITH of Ohio. I yield." and "The PRESIDING OFFICER. Without objection."
STOP = re.compile(
    r"(?P<speaker>(?:(?:Mrs?|Ms|Dr)\.|The|Senator|Chair(?:wo)?man) (?:Mc|De|La)?[A-Z][A-Z'’-]{2,}"
    r"(?: [A-Z][A-Z'’-]+){0,3}(?: of(?: [A-Z][a-z]+){1,2}| pro tempore)?(?: \([^()]*\))?)\.\s+"
)
# "M. le président. La séance est ouverte."
FRENCH = re.compile(
    r"(?P<speaker>(?:M\.|Mme) (?:l[ea] \w+|[A-ZÉ][\w'’-]+(?: (?:d[eu] )?[A-ZÉ][\w'’-]+){1,3}))"
    r"\.\s+(?=\S)"
)
CLOCK = re.compile(r"\d:\d\d")
DETAIL = re.compile(r"\s*[(\[]([^()\[\]]*)[)\]]")
MAX_HEADING_CHARS = 300
MAX_NAME_WORDS = 10


@dataclass(frozen=True, slots=True)
class Heading:
    name: str
    detail: str  # what follows the name in brackets
    end: int  # where the speech starts in the paragraph


class Shape(Enum):
    PROSE = auto()
    PHRASE = auto()  # short, but not written as a name: has to recur
    NAME = auto()  # needs other headings around it
    SURE = auto()  # in capitals, or with a title


def find(paragraphs: Sequence[str], pattern: str | None = None) -> list[Heading | None]:
    """The heading of each paragraph, if it has one."""
    candidates = [candidate(text, pattern) for text in paragraphs]
    if pattern is not None:
        return candidates
    shapes = {heading.name: shape(heading.name) for heading in candidates if heading}
    uses: Counter[str] = Counter()
    opening: Counter[str] = Counter()  # the uses after which a new sentence starts
    for heading, text in zip(candidates, paragraphs, strict=True):
        if heading and shapes[heading.name] is not Shape.PROSE:
            uses[heading.name] += 1
            opening[heading.name] += not text[heading.end : heading.end + 1].islower()
    first = candidates[0].name if candidates and candidates[0] else None
    dialogue = uses.total() > 1 and uses.total() * 2 >= len(paragraphs) and first in uses
    names = {name for name in +opening if shapes[name] is not Shape.PHRASE}

    def speaks(name: str) -> bool:
        if shapes[name] is Shape.PHRASE:
            in_turn = dialogue and len(uses) > 1 and len(name.split()) <= 2
            return in_turn or (opening[name] > 1 and len(+opening) > 1)
        if shapes[name] is Shape.SURE:
            return name in names or name.isupper() or dialogue
        return dialogue or (name in names and (len(names) > 1 or uses[name] > 1 or name == first))

    speakers = set(filter(speaks, uses))
    return [heading if heading and heading.name in speakers else None for heading in candidates]


def find_alone(paragraphs: Sequence[str]) -> list[Heading | None]:
    """Headings with no colon: a name, perhaps with a time, in a paragraph of its own.

    A section's title looks the same, so the names must be timed or must take turns.
    """
    labels = [_label(text) for text in paragraphs]
    found = [None if after else label for label, after in pairwise(labels)] + [None] * bool(labels)
    uses = Counter(heading.name for heading in found if heading)
    timed = sum(bool(h and CLOCK.search(text)) for h, text in zip(found, paragraphs, strict=True))
    again = [n for name, n in uses.items() if n > 1 and (" " in name or name.lower() in TITLES)]
    in_turn = len(again) > 1 and 2 * sum(again) >= uses.total()
    return found if in_turn or 2 * timed > max(uses.total(), 2) else [None] * len(found)


def _label(text: str) -> Heading | None:
    heading = candidate(f"{text}:")
    whole = heading and heading.end > len(text) and not text.endswith((".", ",", "…"))
    return replace(heading, end=len(text)) if heading and whole and is_name(heading.name) else None


def candidate(text: str, pattern: str | None = None) -> Heading | None:
    """What would be the heading of `text`, were its label a name."""
    if pattern is None:
        found = STOP.match(text) or FRENCH.match(text) or COLON.match(text, 0, MAX_HEADING_CHARS)
    else:
        found = compiled(pattern).match(text)
    if not found or not found.end():
        return None
    label = found.groupdict().get("speaker") or next(filter(None, found.groups()), found[0])
    name = " ".join(DETAIL.sub("", label).split()).strip(" :") or label.strip("()[] :")
    return Heading(name, "; ".join(DETAIL.findall(label)), found.end())


def opens_turn(line: str, pattern: str | None = None) -> bool:
    heading = candidate(line, pattern)
    return heading is not None and (pattern is not None or shape(heading.name) is not Shape.PROSE)


def is_name(label: str) -> bool:
    return shape(DETAIL.sub("", label)) in (Shape.NAME, Shape.SURE)


def shape(name: str) -> Shape:
    words = name.replace(",", " ").split()
    plain = [word.lower().strip(".") for word in words]
    titled = not TITLES.isdisjoint(plain)
    prose = PROSE.intersection(plain) - ({"first", "second", "third"} if titled else set())
    # A full stop may end a title or an initial, but not a sentence.
    stops = any(len(word) > 5 and word.endswith(".") for word in words)
    marks = re.search(r'[?!;“”„«»]|(?:^|\s)"', name) or name.count(",") > 1
    if not 0 < len(words) <= MAX_NAME_WORDS or prose or stops or marks:
        return Shape.PROSE
    if name.upper() == name.lower():  # a script without capitals
        short = len(words) <= 4 and len(name) <= 30 and not re.search("[,.，。、]", name)
        return Shape.SURE if titled and short else Shape.PHRASE if short else Shape.PROSE
    common = [w for w in words if w.islower() and w.strip(".") not in TITLES | PARTICLES]
    if name[0].islower() or common or words[-1] in PARTICLES:
        if plain[0] in TITLES and words[-1].istitle() and len(words) > 2 and words[-2].istitle():
            return Shape.NAME  # "Ministar financija Ana Horvat"
        return Shape.PHRASE if len(words) <= 6 else Shape.PROSE
    return Shape.SURE if titled or (name.isupper() and len(name) > 1) else Shape.NAME


def compiled(pattern: str) -> re.Pattern[str]:
    try:
        return re.compile(pattern)
    except re.error as error:
        raise UsageError(f"The speaker pattern is not a regular expression: {error}.") from error
