"""A corpus without the people who were removed from it: their words, their voice and their name.

Nothing stored is changed. The reader passes all that it loads through here. Speeches keep their
numbers and text its offsets, so whatever points into a transcript stays true.
"""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import MISSING, fields, replace
from itertools import compress
from pathlib import Path
from typing import Any

import numpy as np

from onrecord.data.alignment import Alignment, Verdict
from onrecord.data.script import Script
from onrecord.data.segment import Segment, as_recorded
from onrecord.data.sound import RATE
from onrecord.data.transcript import Speech, Transcript
from onrecord.data.voices import Voices
from onrecord.store.catalogue import Removed
from onrecord.system import files

Hidden = dict[int, list[tuple[int, int]]]  # of one transcript: characters, by speech

MARGIN = round(0.3 * RATE)  # silenced on either side, as far as the pause allows
SAME_TURN = 2 * RATE  # unrecorded speech this close to theirs counts as theirs
INFLECTED = 5  # letters; a name so long is also known with another ending
BLOCK = 1 << 20  # samples


class Redaction:
    def __init__(self, removed: Removed) -> None:
        self._speakers = set(removed.speakers)
        names = [words for name in removed.mentions if (words := re.findall(r"\w+", name))]
        full = {tuple(order) for w in names if w[1:] for order in (w, w[-1:] + w[:-1])}
        self._full = re.compile("|".join(map(_pattern, sorted(full))) or "(?!)", re.IGNORECASE)
        single = {(form,) for w in names if not w[1:] for form in (w[0], w[0].upper())}
        either = [f"(?i:{self._full.pattern})", *map(_pattern, sorted(single))]
        self._mention = re.compile("|".join(either))
        self._heard = re.compile(self._mention.pattern, re.IGNORECASE)

    def hidden(self, transcript: Transcript, script: Script) -> Hidden:
        """Their speeches, and the sentences of others that name them."""
        hidden: Hidden = {}
        for number, speech in enumerate(transcript.speeches):
            if self._is_theirs(speech.speaker):
                hidden[number] = [(0, len(speech.text) + 1)]
            elif named := [found.span() for found in self._mention.finditer(speech.text)]:
                own = script.sentences[script.sentences["speech"] == number]
                spans = own[["char_start", "char_end"]][touched(own, {number: named})]
                hidden[number] = sorted([*named, *spans.tolist()])
        return hidden

    def transcript(self, transcript: Transcript, hidden: Hidden) -> Transcript:
        speeches = (self._speech(s, hidden.get(n, [])) for n, s in enumerate(transcript.speeches))
        return Transcript(transcript.name, tuple(speeches), self.meta(transcript.meta))

    def meta(self, value: Any) -> Any:
        """Without the values that name them."""
        if isinstance(value, dict):
            kept = {k: v for k, v in value.items() if not (self.names(k) or self.names(v))}
            return {key: self.meta(each) for key, each in kept.items()}
        if isinstance(value, list | tuple):
            return type(value)(self.meta(each) for each in value if not self.names(repr(each)))
        return value

    def voices(self, voices: Voices, silenced: np.ndarray) -> Voices:
        turns = (t for t in voices.turns if not self._is_theirs(t.voice))
        return replace(
            voices,
            turns=tuple(t for t in turns if not _whole(silenced, t.start, t.end)),
            checks=tuple(
                replace(check, likelier=None) if self._is_theirs(check.likelier) else check
                for check in voices.checks
            ),
        )

    def silenced(
        self, alignment: Alignment, hidden: Sequence[Hidden], voices: Voices | None
    ) -> np.ndarray:
        """The (n, 2) samples in which they speak, by the record or by their voice, or are named."""
        heard, words = alignment.heard, alignment.words[alignment.words["start"] >= 0]
        known = [(t.start, t.end) for t in (voices or Voices()).turns if self._is_theirs(t.voice)]
        offsets = np.cumsum([len(word) + 1 for word in heard.words])
        recorded = _merged(words[words["verdict"] == Verdict.SPOKEN][["start", "end"]].tolist())
        for found in self._heard.finditer(" ".join(heard.words)):
            first, last = np.searchsorted(offsets, [found.start(), found.end() - 1], "right")
            span = heard.starts[first], heard.ends[last]
            # Recognisers may print no capitals, so only the record can tell "brown" from "Brown".
            if self._full.fullmatch(found[0]) or not _inside(recorded, *span):
                known.append(span)
        spans = _merged(known)
        gone = _hidden_sentences(alignment, hidden)
        gone[words["sentence"][_inside(spans, words["start"], words["end"])]] = True

        extras = alignment.extras
        starts, ends = (np.concatenate([words[at], extras[at]]) for at in ("start", "end"))
        theirs = np.append(gone[words["sentence"]], np.zeros(len(extras), bool))
        order = np.argsort(starts, kind="stable")
        starts, ends, theirs, is_extra = (
            starts[order],
            ends[order],
            theirs[order],
            order >= len(words),
        )
        gaps = np.concatenate([[2 * MARGIN], starts[1:] - ends[:-1], [2 * MARGIN]])
        for way in 1, -1:
            for at in np.flatnonzero(is_extra)[::way].tolist():
                near = 0 <= at - way < len(starts) and gaps[at + (way < 0)] < SAME_TURN
                theirs[at] |= near and theirs[at - way]
        edges = np.flatnonzero(np.diff(theirs, prepend=False, append=False))
        firsts, lasts, margins = edges[::2], edges[1::2], np.minimum(gaps // 2, MARGIN)
        runs = zip(starts[firsts] - margins[firsts], ends[lasts - 1] + margins[lasts], strict=True)
        return _merged([*known, *runs]).clip(0)

    def segments(
        self, segments: Iterable[Segment], silenced: np.ndarray, hidden: Mapping[tuple, list]
    ) -> Iterator[Segment]:
        """Those with nothing silenced or hidden. `hidden` is by transcript and speech id."""
        for segment in segments:
            times = [(w.start, w.end) for w in segment.words if w.start is not None]
            starts, ends = np.rint(np.array(times, float).reshape(-1, 2).T * RATE)
            record, spans = (
                as_recorded(segment),
                hidden.get((segment.transcript, segment.speech), []),
            )
            if not (
                _inside(silenced, starts, ends).any()
                or any(
                    a < (record.char_end or 0) and (record.char_start or 0) < b for a, b in spans
                )
                or self._is_theirs(segment.speaker)
                or self.names(segment.text)
            ):
                yield replace(segment, meta=self.meta(segment.meta))

    def _speech(self, speech: Speech, spans: list[tuple[int, int]]) -> Speech:
        if self._is_theirs(speech.speaker):
            return Speech(speech.id, None, "")

        def is_shown(start: int, end: int) -> bool:
            return not any(a < end and start < b for a, b in spans)

        text = speech.text
        for start, end in spans:
            text = text[:start] + " " * (end - start) + text[end:]
        return replace(
            speech,
            text=text,
            meta=self.meta(speech.meta),
            notes=tuple(note for note in speech.notes if not self.names(note.text)),
            sentences=tuple(span for span in speech.sentences if is_shown(*span)),
            tags=tuple(tag for tag in speech.tags if is_shown(tag.start, tag.end)),
        )

    def _is_theirs(self, speaker: str | None) -> bool:
        return speaker in self._speakers

    def names(self, value: object) -> bool:
        return isinstance(value, str) and self._mention.search(value) is not None


def script_without(script: Script, hidden: Hidden, shown: Transcript) -> Script:
    kept = ~touched(script.sentences, hidden)
    words = script.words[kept[script.words["sentence"]]]
    words["sentence"] = (np.cumsum(kept) - 1)[words["sentence"]]
    forms, words["form"] = np.unique(words["form"], return_inverse=True)
    return replace(
        script,
        sentences=script.sentences[kept],
        words=words,
        forms=tuple(script.forms[form] for form in forms.tolist()),
        texts=tuple(speech.text for speech in shown.speeches) if script.texts else (),
    )


def alignment_without(
    alignment: Alignment, silenced: np.ndarray, scripts: Sequence[tuple[Script, Hidden]]
) -> Alignment:
    """A field is cut by its words or its times. One of any other shape is withheld whole."""
    words, kept = alignment.words, np.ones(len(alignment.sentences), bool)
    timed = words[words["start"] >= 0]
    kept[timed["sentence"][_inside(silenced, timed["start"], timed["end"])]] = False
    shown = kept[words["sentence"]]
    sentences, heard = alignment.sentences[kept], alignment.heard
    for number, (script, hidden) in enumerate(scripts):
        own, before = (
            sentences["transcript"] == number,
            np.cumsum(touched(script.sentences, hidden)),
        )
        sentences["sentence"][own] -= before.take(sentences["sentence"][own], mode="clip")
    changes: dict[str, Any] = {
        "transcripts": alignment.transcripts,
        "sentences": sentences,
        "words": _renumbered(words, "sentence", kept),
        "heard": heard.only(~_inside(silenced, heard.starts, heard.ends)),
    }
    for each in fields(alignment):
        if each.name in changes:
            continue
        value = getattr(alignment, each.name)
        columns = (value.dtype.names or ()) if isinstance(value, np.ndarray) else ()
        if "word" in columns:
            changes[each.name] = _renumbered(value, "word", shown)
        elif "start" in columns:
            changes[each.name] = value[~_inside(silenced, value["start"], value["end"])]
        elif isinstance(value, dict):  # by word
            rows = np.cumsum(shown) - 1
            changes[each.name] = {int(rows[n]): text for n, text in value.items() if shown[n]}
        elif isinstance(value, tuple) and len(value) in (0, len(words)):
            changes[each.name] = tuple(compress(value, shown.tolist()))
        else:
            factory = each.default_factory
            changes[each.name] = each.default if factory is MISSING else factory()
    return replace(alignment, **changes)


def silence(blocks: Iterable[np.ndarray], spans: np.ndarray, rate: int) -> Iterator[np.ndarray]:
    """A recording's samples at any rate, with these spans of it set to zero."""
    spans, at = spans * rate // RATE, 0
    for block in blocks:
        if len(inside := spans[(spans[:, 0] < at + len(block)) & (spans[:, 1] > at)]):
            block = block.copy()
        for start, end in (inside - at).clip(0).tolist():
            block[start:end] = 0
        at += len(block)
        yield block


def write_silenced(flac: Path, spans: np.ndarray, target: Path) -> None:
    from soundfile import SoundFile

    with (
        files.atomic(target) as draft,
        flac.open("rb") as source,
        draft.open("wb") as sink,
        SoundFile(source.fileno(), closefd=False) as sound,
        SoundFile(sink.fileno(), "w", RATE, 1, "PCM_16", format="FLAC", closefd=False) as copy,
    ):
        for block in silence(sound.blocks(BLOCK, dtype="int16"), spans, RATE):
            copy.write(block)


def _pattern(words: Sequence[str]) -> str:
    """In a script without capitals, particles are written onto a name, so it may start anywhere."""
    forms = [re.escape(w[:-1]) + r"\w{1,4}" if len(w) >= INFLECTED else re.escape(w) for w in words]
    edges = (r"(?<![^\W_])", r"(?![^\W_])") if words[0].lower() != words[0].upper() else ("", "")
    return r"[\W_]*".join(forms).join(edges)


def touched(rows: np.ndarray, hidden: Hidden) -> np.ndarray:
    found = np.zeros(len(rows), bool)
    for speech, spans in hidden.items():
        own = np.flatnonzero(rows["speech"] == speech)
        for start, end in spans:
            found[own] |= (rows["char_start"][own] < end) & (start < rows["char_end"][own])
    return found


def _hidden_sentences(alignment: Alignment, hidden: Sequence[Hidden]) -> np.ndarray:
    rows = alignment.sentences
    found = np.zeros(len(rows), bool)
    for number, own in enumerate(hidden):
        found |= (rows["transcript"] == number) & touched(rows, own)
    return found


def _renumbered(rows: np.ndarray, column: str, kept: np.ndarray) -> np.ndarray:
    """The rows whose column points at something kept, pointing at its new place."""
    rows = rows[kept.take(rows[column], mode="clip")] if len(kept) else rows[:0]
    rows[column] = np.append(0, np.cumsum(kept)).take(rows[column], mode="clip")
    return rows


def _merged(spans: Iterable[tuple[int, int]]) -> np.ndarray:
    merged: list[list[int]] = []
    for start, end in sorted(spans):
        if merged and start <= merged[-1][1]:
            merged[-1][1] = max(merged[-1][1], end)
        else:
            merged.append([start, end])
    return np.array(merged, np.int64).reshape(-1, 2)


def _inside(spans: np.ndarray, starts: np.ndarray, ends: np.ndarray) -> np.ndarray:
    return np.searchsorted(spans.ravel(), (starts + ends) // 2, "right") % 2 == 1


def _whole(spans: np.ndarray, start: int, end: int) -> bool:
    return bool(((spans[:, 0] <= start) & (end <= spans[:, 1])).any())
