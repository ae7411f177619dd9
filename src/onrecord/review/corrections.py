"""A correction's words: when each was said, and how they stand to the record's."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from difflib import SequenceMatcher
from itertools import accumulate, groupby, pairwise, zip_longest

import numpy as np

from onrecord.data.alignment import PLACED_SENTENCE
from onrecord.data.recognition import Emissions
from onrecord.data.segment import Segment, Word, as_recorded, edges, joined
from onrecord.data.sound import RATE
from onrecord.data.transcript import Speech, Transcript
from onrecord.review.judgements import SaidWord, label, spelled
from onrecord.text import Language, load_language, script

SHORTEST_LETTER = 0.03  # seconds; a new word with less borrows time from its neighbours
REACH = 0.04  # seconds by which a word outlasts the spikes of its letters

Span = tuple[float, float]


def align(
    clip: Segment, correction: str, language: Language, emissions: Emissions | None = None
) -> list[SaidWord]:
    """Time a correction. Words that stay keep their edges, but for what new ones take from them.

    New words are placed by forced alignment on the emissions. Those that it cannot place share
    the time between their neighbours.
    """
    written = script(Transcript("", (Speech("", None, correction),)), language)
    rows = written.words.tolist()
    forms = [written.forms[form] for *_, form in rows]
    texts = [correction[a : b + _is_cut_off(correction, b)] for _, a, b, _ in rows]
    readings = map(language.spoken, texts, (form[0] for form in forms))
    words = [SaidWord(text, reading, 0, 0) for text, reading in zip(texts, readings, strict=True)]
    spans: list[Span | None] = [None] * len(words)
    old = [word for word in clip.words if word.start is not None]
    known = dict(_matched([replace(word, text=word.text or word.spoken) for word in old], words))
    for here, there in known.items():
        spans[here] = edges(old[there])
        if old[there].text:
            words[here] = replace(words[here], spoken=old[there].spoken)
    for here, reading, span in _forced(clip, forms, language, emissions) if emissions else ():
        if here not in known:
            spoken = language.spoken(texts[here], reading)
            words[here], spans[here] = replace(words[here], spoken=spoken), span
    letters = [max(len(word.spoken.replace(" ", "")), 1) for word in words]
    spans = _make_room(spans, set(known))
    return [
        replace(word, start=round(start, 3), end=round(end, 3))
        for word, (start, end) in zip(words, _fill(spans, letters, edges(clip)), strict=True)
    ]


def corrected(clip: Segment, correction: str, said: Sequence[SaidWord]) -> Segment:
    """The clip with a correction as its label, in the shape of a restored one."""
    language = load_language(clip.meta.get("language", "en"))
    said = said or align(clip, correction, language)
    start, end = edges(clip)
    said = [
        replace(w, start=min(max(w.start, start), end), end=max(min(w.end, end), start))
        for w in said
    ]
    recorded = as_recorded(clip)
    words = list(_against(label(recorded), said, language))
    for hesitation in clip.words:
        if hesitation.kind == "hesitation" and not hesitation.text and hesitation.start is not None:
            low, high = edges(hesitation)
            if not any(word.start < high and low < word.end for word in said):
                later = (n for n, word in enumerate(words) if (word.start or 0) >= high)
                words.insert(next(later, len(words)), hesitation)
    spoken = joined(word.spoken for word in said)
    clip = replace(recorded, spoken=spoken, cer=None, words=tuple(words))
    if correction == " ".join(recorded.text.split()):  # a restoration was taken back
        return clip
    record = {"record_text": clip.text, "record_span": [clip.char_start, clip.char_end]}
    return replace(clip, text=correction, char_start=None, char_end=None, meta=clip.meta | record)


def _against(record: list[Word], said: Sequence[SaidWord], language: Language) -> Iterator[Word]:
    edits = SequenceMatcher(None, spelled(record), spelled(said), autojunk=False)
    for edit, first, last, low, high in edits.get_opcodes():
        for old, at in zip_longest(record[first:last], range(low, high)):
            if at is None:
                verdict = "changed" if edit == "replace" else "unspoken"
                yield Word(
                    "",
                    old.spoken,
                    old.char_start,
                    old.char_end,
                    None,
                    None,
                    1.0,
                    verdict,
                    written=old.text,
                )
                continue
            new = said[at]
            word = Word(new.text, new.spoken, None, None, new.start, new.end, 1.0, "unrecorded")
            if old is None:
                yield replace(word, kind=_kind(said, at, language), written="")
            else:
                yield replace(
                    word,
                    char_start=old.char_start,
                    char_end=old.char_end,
                    verdict="spoken" if edit == "equal" else "changed",
                    written=None if old.text == new.text else old.text,
                )


def _kind(said: Sequence[SaidWord], at: int, language: Language) -> str | None:
    """Of a word that the record lacks."""
    words = spelled(said)
    if words[at].endswith("-"):
        return "fragment"
    if language.fold(words[at]) in language.fillers:
        return "hesitation"
    for length in (1, 2, 3):  # of the phrase that is said twice
        for first in range(max(at - 2 * length + 1, 0), at + 1):
            if words[first : first + length] == words[first + length : first + 2 * length]:
                return "repetition"
    return None


def _is_cut_off(text: str, end: int) -> bool:
    return text[end : end + 1] == "-" and not text[end + 1 : end + 2].isalnum()


def _matched(old: Sequence[Word], new: Sequence[SaidWord]) -> Iterator[tuple[int, int]]:
    """The place in `new`, and that in `old`, of each word that both have."""
    matcher = SequenceMatcher(None, spelled(new), spelled(old), autojunk=False)
    for here, there, length in matcher.get_matching_blocks():
        yield from ((here + n, there + n) for n in range(length))


def _forced(
    clip: Segment, forms: list[tuple[str, ...]], language: Language, emissions: Emissions
) -> Iterator[tuple[int, str, Span]]:
    """The number, reading and span of each word that forced alignment finds in the clip."""
    from onrecord.align.chain import LINK, Chain
    from onrecord.align.forced import forced_align

    start, end = edges(clip)
    own = slice(*np.searchsorted(emissions.starts, [start * RATE, end * RATE]))
    if own.start == own.stop or not forms:
        return
    frames = {
        name: getattr(emissions, name)[own] for name in ("labels", "scores", "starts", "ends")
    }
    emissions = replace(emissions, **frames)
    links = np.zeros(len(forms), LINK)
    links["form"], links["latest"] = range(len(forms)), round(end * RATE)
    line = Chain(("",), np.zeros(1, PLACED_SENTENCE), links, tuple(forms))
    aligned = forced_align(emissions, line, language)
    found = np.flatnonzero(aligned.firsts >= 0)
    starts = emissions.starts[aligned.firsts[found]] / RATE
    ends = np.minimum(emissions.ends[aligned.lasts[found]] / RATE, end)
    middles = np.concatenate([[start], (ends[:-1] + starts[1:]) / 2, [end]])
    for n, word in enumerate(found.tolist()):
        reading = forms[word][aligned.readings[word]]
        span = max(starts[n] - REACH, middles[n]), min(ends[n] + REACH, middles[n + 1])
        printed = any(map(str.isdigit, reading))  # by a recogniser, which hides what was said
        yield word, forms[word][0] if printed else reading, (float(span[0]), float(span[1]))


def _make_room(spans: list[Span | None], old: set[int]) -> list[Span | None]:
    """Trim the old words where new ones lie. One that has nothing left is placed afresh."""
    new = {at: span for at, span in enumerate(spans) if span and at not in old}
    trimmed = list(spans)
    for at in old:
        if span := spans[at]:
            start = max([span[0], *(end for n, (_, end) in new.items() if n < at)])
            end = min([span[1], *(start for n, (start, _) in new.items() if n > at)])
            trimmed[at] = (
                (start, end) if (start, end) == span or end - start >= SHORTEST_LETTER else None
            )
    return [span if span and span[0] < span[1] else None for span in trimmed]


def _fill(spans: list[Span | None], letters: list[int], clip: Span) -> Iterator[Span]:
    """Words without a span share the time around them by their letters."""
    timed = [span or clip for span in spans]
    loose = [span is None for span in spans]
    while True:
        runs = [list(run) for key, run in groupby(range(len(spans)), loose.__getitem__) if key]
        for first, last in ((run[0], run[-1] + 1) for run in runs):
            start = timed[first - 1][1] if first else clip[0]
            end = timed[last][0] if last < len(spans) else clip[1]
            total = sum(letters[first:last])
            if end - start < SHORTEST_LETTER * total and last - first < len(spans):
                loose[max(first - 1, 0)] = loose[min(last, len(spans) - 1)] = True
                break
            cuts = (
                start + (end - start) * n / total for n in accumulate([0, *letters[first:last]])
            )
            timed[first:last] = pairwise(cuts)
        else:
            return iter(timed)
