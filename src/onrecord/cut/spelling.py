"""An alignment holds readings as they are compared. A clip gives them as they are spelled."""

from dataclasses import replace

from onrecord.data.segment import Segment, joined, located
from onrecord.text import Language
from onrecord.text.words import with_elision


def respelled(segment: Segment, language: Language) -> Segment:
    """The segment with `spoken` in the language's own spelling: "we're", not "were"."""
    spoken = [
        language.spoken(with_elision(segment.text, start, end), word.spoken)
        for word, start, end in located(segment)
    ]
    if spoken == [word.spoken for word in segment.words if word.text]:
        return segment
    each = iter(spoken)
    words = tuple(
        replace(word, spoken=said) if word.text and (said := next(each)) != word.spoken else word
        for word in segment.words
    )
    return replace(segment, spoken=joined(filter(None, spoken)), words=words)
