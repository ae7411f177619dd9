"""Stage directions in brackets, such as "(Applause)".

Only what is surely unspoken becomes a note. Other brackets stay, and the audio decides.
"""

import re
from collections.abc import Callable

from onrecord.readers.draft import LINE_START, Draft
from onrecord.readers.labels import is_name

# Beginnings of words, by the kind of note that they make.
KINDS = {
    "applause": "applau aplau aplod oklask pljes potles beifall bifall clapping cheering "
    "suosionosoit taps аплоди аплауз оплеск מחיאות",
    "laughter": "laugh chuckl rires risas rialles risos heiterkeit lachen gelach smijeh smeh "
    "smích śmiech wesołość naurua skratt смех צחוק",
    "inaudible": "inaudib unintelligib indistinct indiscernib crosstalk unverständlich nerazumlj",
    "interruption": "interruption interjection heckl zuruf zwischenruf upadic dobacivanj "
    "välihuu protestations protestas",
    "noise": "gavel murmur uproar commotion cough sighs hälinää koputtaa dzwonek poruszenie "
    "unruhe glocke remor rumores žamor",
}
# These are ordinary words too, so they count only when they are all that the bracket holds.
ALONE = re.compile(
    r"(?:background )?(?:music|noise)|(?:long )?pause|silence|cheers|bell|recess|boos|booing"
    r"|sic|ph|phonetic|off mic(?:rophone)?|hear,? hear|\d?\d(?::\d\d){2}",
    re.IGNORECASE,
)
WORDS = re.compile(
    "|".join(rf"(?P<{kind}>\b(?:{'|'.join(stems.split())}))" for kind, stems in KINDS.items()),
    re.IGNORECASE,
)
BRACKET = re.compile(
    r"\[\[(?:[^\[\]]|\[[^\[\]]*\]){1,2000}+\]\]|\[[^\[\]]{1,600}\]|\([^()]{1,600}\)"
)
STOPS = tuple(".?!…")
MAX_DIRECTION_WORDS = 12


def kind_of(bracket: str) -> str | None:
    """The kind of note that a bracket is, or None if it may have been spoken."""
    inside = bracket.strip("[]() .!")
    words = inside.split()
    label, colon, _ = inside.partition(": ")
    if colon and " " in label and is_name(label):
        return "interruption"
    set_off = len(words) == 1 or bracket[0] == "[" or not inside[:1].islower()
    if set_off and len(words) <= MAX_DIRECTION_WORDS and (found := WORDS.search(inside)):
        return found.lastgroup
    return "note" if ALONE.fullmatch(inside) or bracket.startswith("[[") else None


def editorial(bracket: str) -> str | None:
    """`kind_of`, for records in which square brackets always hold the editor's words."""
    return kind_of(bracket) or ("note" if bracket[0] == "[" else None)


def say(draft: Draft, text: str, judge: Callable[[str], str | None] = kind_of) -> None:
    """Add `text` to the draft, with its stage directions as notes."""
    done = 0
    for found in BRACKET.finditer(text):
        bracket = found[0].replace(LINE_START, "")
        if kind := judge(bracket):
            draft.say(text[done : found.start()])
            width = 2 if bracket.startswith("[[") else 1
            draft.note(kind, bracket[width:-width])
            done = found.end()
            # The stop in "No. (Applause). Never." is the bracket's own.
            after_stop = text[max(found.start() - 2, 0) : found.start()].rstrip().endswith(STOPS)
            done += after_stop and text[done : done + 2].rstrip() == "."
    draft.say(text[done:])
