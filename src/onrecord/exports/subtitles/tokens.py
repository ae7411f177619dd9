"""The record's text as tokens, between which a line may break, each with its time."""

from bisect import bisect_right
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import groupby, pairwise

import numpy as np
import regex
from rich.cells import cell_len, chop_cells

from onrecord.data.segment import UNSPACED, Segment, as_recorded, edges
from onrecord.data.sound import RATE
from onrecord.data.transcript import Speech
from onrecord.exports.export import Export
from onrecord.exports.playback import Played, played, player_clock
from onrecord.exports.subtitles.limits import Limits
from onrecord.system.escaping import one_line

PACE = 15  # characters a second, for words that have no time of their own
OMISSION = "…"

_WIDE = rf"[{UNSPACED}\u3000-\u303f\uff01-\uff60]"
_NEVER_FIRST = r"[\p{M}\p{Pe}\p{Pf}\p{Po}\p{Pd}\p{lb=NS}\p{lb=CJ}ะาำๆฯະາຳໆ]"
_NEVER_LAST = r"[\p{Ps}\p{Pi}เ-ไເ-ໄ\u17d2\u1039]"
_OPENER = r"[\p{Ps}\p{Pi}]"
# Punctuation that stands alone stays with its word, as in « oui » or "yes – no".
OPPORTUNITY = regex.compile(
    rf"(?<=\s)(?<![\xa0\u202f]|(?:^|\s){_OPENER}\s+)(?=[^\s\w]*+\w|{_OPENER}\s|[\p{{S}}§])"
    rf"|(?<={_WIDE})(?<!{_NEVER_LAST})(?!{_NEVER_FIRST})(?=\S)"
    rf"|(?<=[^\s\p{{Po}}])(?<!{_NEVER_LAST})(?!{_NEVER_FIRST})(?={_WIDE})",
    regex.V1,
)


@dataclass(frozen=True, slots=True)
class Token:
    text: str
    spaced: bool  # a space parts it from the one before
    start: float  # seconds on the original file's clock
    end: float
    timed: bool = False  # by the alignment, not by a guess
    opens_sentence: bool = False
    opens_unit: bool = False  # and so must open a cue
    is_name: bool = False


@dataclass(frozen=True, slots=True)
class Passage:
    """What a recording holds of one speech, without a break for another."""

    speaker: str | None
    tokens: list[Token]


@dataclass(slots=True)
class _Span:
    """An unbroken slice of a speech's text."""

    start: int
    end: int
    words: list[Played]
    units: list[int]  # where its clips start


def passages(export: Export, recording: str, limits: Limits) -> Iterator[Passage]:
    corpus, by_clip = export.corpus, export.unit not in ("cue", "line")
    alignment = corpus.alignment(recording)
    transcripts = [corpus.transcripts[name] for name in alignment.transcripts]
    speeches = {(each.name, speech.id): speech for each in transcripts for speech in each.speeches}
    sentences: dict[tuple[str, str], list[int]] = {}
    for source, _, number, start, _ in alignment.sentences.tolist():
        key = transcripts[source].name, transcripts[source].speeches[number].id
        sentences.setdefault(key, []).append(start)

    clips = (export if by_clip else replace(export, unit=corpus.settings.unit)).segments(recording)
    written = (as_recorded(each) for each in clips if each.start is not None and each.speech)
    previous = None
    for (key, is_stranger), own in groupby(written, _turn):
        speech, tokens = speeches[key], list[Token]()
        lines = _line_starts(speech) if export.unit == "line" else []
        for span in _spans(speech.text, list(own), export, recording):
            units = span.units if by_clip else lines if export.all else [*lines, span.start]
            tokens += _tokens(speech.text, span, sentences[key], units, limits)
        if not (tokens := _without_unsaid(tokens, limits)):
            continue
        speaker = None if is_stranger else one_line(speech.speaker or "") or None
        if limits.names and speaker and speaker != previous:
            tokens = _named(speaker, tokens, limits)
        previous = speaker
        yield Passage(speaker, tokens)


def _turn(clip: Segment) -> tuple[tuple[str, str], bool]:
    """Its speech, and whether it is in another voice than that of the person named."""
    return (clip.transcript or "", clip.speech or ""), clip.voice_matches is False


def _line_starts(speech: Speech) -> list[int]:
    return [*speech.line_starts, *(found.end() for found in regex.finditer("\n", speech.text))]


def _spans(text: str, clips: Sequence[Segment], export: Export, recording: str) -> list[_Span]:
    """Clips that only spaces and punctuation part are joined again."""
    spans, clock = list[_Span](), player_clock(export.corpus, recording)
    for clip in clips:
        start, end = clip.char_start or 0, clip.char_end or 0
        whole = Played(start, end, *clock.span(*edges(clip)), recording)  # if it was all retyped
        words = played(clip, clock) or [whole]
        if (
            spans
            and spans[-1].end <= start
            and not regex.search(r"\w", text[spans[-1].end : start])
        ):
            spans[-1].end = end
            spans[-1].words += words
            spans[-1].units.append(start)
        elif start < end:
            spans.append(_Span(start, end, words, [start]))
    return spans


def _tokens(
    text: str, span: _Span, sentences: list[int], units: list[int], limits: Limits
) -> Iterator[Token]:
    firsts = [word.char_start for word in span.words]

    def parts_a_number(at: int) -> bool:
        word = span.words[max(bisect_right(firsts, at) - 1, 0)]
        return word.char_start < at < word.char_end and text[at - 2 : at + 1].strip()[0].isdigit()

    found = OPPORTUNITY.finditer(text, span.start + 1, span.end)
    inner = [each.start() for each in found if not parts_a_number(each.start())]
    cuts = [span.start, *(at for at in inner if at < span.end), span.end]
    opens_sentence, opens_unit = _nearest(cuts, sentences), _nearest(cuts, units)
    places, times = _knots(span, [cuts[index] for index in sorted(opens_sentence)])
    starts = np.interp(cuts[:-1], places, times).tolist()
    ends = np.interp([a + len(text[a:b].rstrip()) for a, b in pairwise(cuts)], places, times)
    timed = np.searchsorted(firsts, cuts).tolist()  # how many timed words lie before each cut
    for index, (low, high) in enumerate(pairwise(cuts)):
        own = span.words[timed[index] : timed[index + 1]]
        start, end = (own[0].start, own[-1].end) if own else (starts[index], float(ends[index]))
        spaced = low == span.start or text[low - 1].isspace()
        token = Token(
            "", spaced, start, end, bool(own), index in opens_sentence, index in opens_unit
        )
        yield from _fitting(one_line(text[low:high]), token, limits)


def _nearest(cuts: list[int], places: Sequence[int]) -> set[int]:
    """The tokens that these places open, or that are the next to begin after them."""
    inside = [place for place in places if cuts[0] <= place < cuts[-1]]
    return set(np.searchsorted(cuts, inside).tolist())


def _knots(span: _Span, sentences: list[int]) -> tuple[list[float], list[float]]:
    """Characters and their times, between which those of the untimed words are interpolated.

    Untimed words at either end of a sentence keep close to it, however long the pause beyond.
    """
    first, last = span.words[0], span.words[-1]
    knots = [(float(span.start), max(first.start - (first.char_start - span.start) / PACE, 0))]
    for one, two in pairwise(span.words):
        knots += [(one.char_start, one.start), (one.char_end, one.end)]
        index = bisect_right(sentences, one.char_end - 1)
        border = min(sentences[index] if index < len(sentences) else span.end, two.char_start)
        pace = max(PACE, (two.char_start - one.char_end) / max(two.start - one.end, 1e-3))
        knots.append((max(border - 0.5, one.char_end), one.end + (border - one.char_end) / pace))
        knots.append((max(border, one.char_end), two.start - (two.char_start - border) / pace))
    knots += [(last.char_start, last.start), (last.char_end, last.end)]
    knots.append((span.end, last.end + (span.end - last.char_end) / PACE))
    places, times = np.maximum.accumulate(knots).T
    return places.tolist(), times.tolist()


def _fitting(text: str, token: Token, limits: Limits) -> Iterator[Token]:
    """A token with this text, in parts if it is longer than a line, as an address may be."""
    fits = cell_len(text) <= limits.line_length
    for part in filter(None, [text] if fits else chop_cells(text, limits.line_length)):
        yield replace(token, text=part)
        token = Token("", False, token.start, token.end, is_name=token.is_name)


def _without_unsaid(tokens: list[Token], limits: Limits) -> list[Token]:
    """More than a line of words for which there was no time becomes an ellipsis.

    The record added them, and showing them would hold up the cues of what was said.
    """
    kept: list[Token] = []
    for timed, group in groupby(tokens, lambda token: token.timed):
        run = list(group)
        length = sum(cell_len(token.text) + token.spaced for token in run)
        room = (run[-1].end - run[0].start) * limits.reading_speed
        if not timed and length > limits.line_length + room:
            opens_unit = any(token.opens_unit for token in run)
            run = [replace(run[0], text=OMISSION, opens_unit=opens_unit)]
        kept += run
    return kept


def _named(speaker: str, tokens: list[Token], limits: Limits) -> list[Token]:
    first = tokens[0]
    blank = Token("", True, first.start, first.start, is_name=True)
    name = [part for word in f"{speaker}:".split() for part in _fitting(word, blank, limits)]
    return [*name, replace(first, opens_sentence=False, opens_unit=False), *tokens[1:]]


def played_length(export: Export, recording: str) -> float:
    seconds = export.corpus.recordings[recording].length / RATE
    return player_clock(export.corpus, recording).played(seconds)
