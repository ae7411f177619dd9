"""Pieces of an alignment, written out as segments."""

import re
from bisect import bisect_left
from collections.abc import Collection, Iterator, Mapping
from dataclasses import replace
from hashlib import blake2b
from math import inf
from types import MappingProxyType
from typing import Any

import numpy as np

from onrecord.cut.entries import entries
from onrecord.cut.filters import Filters
from onrecord.cut.reasons import doubt, error_rate, misfit
from onrecord.cut.spans import with_leading, with_trailing
from onrecord.cut.track import Track
from onrecord.cut.units import CUTTERS, SHORTEST_VERBATIM, pieces
from onrecord.data.alignment import Alignment
from onrecord.data.recording import Recording
from onrecord.data.script import Script
from onrecord.data.segment import Segment, Word
from onrecord.data.sound import RATE, Sound
from onrecord.data.transcript import Speech, Transcript
from onrecord.data.voices import Voices
from onrecord.errors import UsageError

VERDICTS = ("spoken", "changed", "unspoken", "unrecorded")
_NO_META: Mapping[str, Any] = MappingProxyType({})


def cut(
    recording: Recording,
    alignment: Alignment,
    transcripts: Mapping[str, Transcript],
    *,
    sound: Sound | None,
    voices: Voices | None,
    unit: str = "sentence",
    filters: Filters = Filters(),  # noqa: B008 (frozen)
    meta: Mapping[str, Any] = _NO_META,
) -> Iterator[Segment]:
    """Every segment of a recording in order of time, kept or not, recorded or not.

    Each word of the alignment is in exactly one. Unspoken words that were cut out of a sentence
    make a segment without times or recording, like those of `unfound`.
    """
    if unit not in CUTTERS:
        raise UsageError(f"There is no unit {unit!r}. Choose from {', '.join(CUTTERS)}.")
    if unit == "turn":
        filters = replace(filters, max_duration=filters.max_turn_duration or inf)
    if unit == "verbatim":
        shortest = max(filters.min_duration or 0, SHORTEST_VERBATIM / RATE)
        filters = replace(filters, min_duration=shortest)
    clips = _Clips(recording, alignment, transcripts, sound, voices or Voices(), filters, meta)
    return (clips.segment(*piece) for piece in pieces(clips.track, unit, filters))


def unfound(
    transcript: Transcript,
    script: Script,
    placed: Collection[int],
    *,
    meta: Mapping[str, Any] = _NO_META,
) -> Iterator[Segment]:
    """The sentences of a script that no recording holds."""
    placed, common = set(placed), {**meta, **_scalars(transcript.meta)}
    bounds = np.searchsorted(script.words["sentence"], np.arange(len(script.sentences) + 1))
    for index, (number, char_start, char_end) in enumerate(script.sentences.tolist()):
        if index in placed:
            continue
        speech = transcript.speeches[number]
        words = tuple(
            Word(
                speech.text[start:end],
                script.forms[form][0],
                start,
                end,
                None,
                None,
                0.0,
                "unspoken",
            )
            for _, start, end, form in script.words[bounds[index] : bounds[index + 1]].tolist()
        )
        yield _unspoken(transcript, speech, char_start, char_end, words, common | speech.meta)


class _Clips:
    """Makes the segment for any piece of one recording."""

    def __init__(
        self,
        recording: Recording,
        alignment: Alignment,
        transcripts: Mapping[str, Transcript],
        sound: Sound | None,
        voices: Voices,
        filters: Filters,
        meta: Mapping[str, Any],
    ) -> None:
        self.recording, self.alignment, self.filters = recording, alignment, filters
        self.turns, self.meta = voices.turns, meta
        self.matches = {(check.transcript, check.speech): check.matches for check in voices.checks}
        self.transcripts = [transcripts[name] for name in alignment.transcripts]
        self.metas = [
            {**meta, **_scalars(each.meta), **recording.meta} for each in self.transcripts
        ]
        self.sentences = alignment.sentences.tolist()
        self.texts = [self.transcripts[row[0]].speeches[row[2]].text for row in self.sentences]
        self.entries = entries(alignment, self.texts)
        self.track = Track(
            self.entries,
            alignment.sentences,
            length=recording.length,
            levels=sound.levels if sound else None,
            turns=voices.turns,
            padding=filters.padding,
        )
        self.middles = ((alignment.heard.starts + alignment.heard.ends) // 2).tolist()
        self.speech_cers: dict[tuple[int, int], float] = {}

    def segment(self, first: int, last: int) -> Segment:
        rows = self.entries[first:last]
        words = self._words(rows)
        written = [index for index in rows["word"].tolist() if index >= 0]
        start, end = self.track.start[first], self.track.end[last]
        if not written:
            return self._unrecorded(start, end, self.track.turn[first], words)
        sentence, char_start, char_end = self._span(written[0], written[-1])
        source, _, number, *_ = self.sentences[sentence]
        transcript = self.transcripts[source]
        speech = transcript.speeches[number]
        meta = self.metas[source] | speech.meta
        if not self.track.is_timed(first, last):
            return _unspoken(transcript, speech, char_start, char_end, words, meta)

        text, score = speech.text[char_start:char_end], round(self.track.score(first, last), 4)
        heard = self._heard(start, end)
        cer = self._cer(slice(written[0], written[-1] + 1), heard)
        times = [(word.start, word.end) for word in words if word.start is not None]
        spoken_seconds = (times[-1][1] or 0) - times[0][0]
        reason = (
            self._duplicate(start, end)
            or doubt(words, score, cer, lambda: self._speech_cer(source, number), self.filters)
            or misfit((end - start) / RATE, spoken_seconds, text, self.filters)
        )
        return Segment(
            id=_id(self.recording.name, transcript.name, speech.id, char_start, char_end),
            recording=self.recording.name,
            transcript=transcript.name,
            speech=speech.id,
            speaker=speech.speaker,
            text=text,
            char_start=char_start,
            char_end=char_end,
            spoken=" ".join(self.alignment.spoken[written[0] : written[-1] + 1]),
            meta=meta,
            start=start / RATE,
            end=end / RATE,
            asr=" ".join(self.alignment.heard.words[heard]),
            cer=round(cer, 4),
            score=score,
            kept=reason is None,
            reason=reason,
            voice_matches=self.matches.get((transcript.name, number)),
            words=words,
        )

    def _unrecorded(self, start: int, end: int, turn: int, words: tuple[Word, ...]) -> Segment:
        return Segment(
            id=_id(self.recording.name, start, end),
            recording=self.recording.name,
            transcript=None,
            speech=None,
            speaker=self.turns[turn].voice if turn >= 0 else None,
            text="",
            char_start=None,
            char_end=None,
            spoken="",
            meta={**self.meta, **self.recording.meta},
            start=start / RATE,
            end=end / RATE,
            asr=" ".join(self.alignment.heard.words[self._heard(start, end)]),
            cer=None,
            score=0.0,
            kept=False,
            reason=self._duplicate(start, end) or "not_in_record",
            voice_matches=None,
            words=words,
        )

    def _words(self, rows: np.ndarray) -> tuple[Word, ...]:
        words = []
        for sentence, low, high, start, end, score, verdict, _, _, heard, index in rows.tolist():
            start, end = (start / RATE, end / RATE) if start >= 0 else (None, None)
            if index >= 0:
                text, spoken = self.texts[sentence][low:high], self.alignment.spoken[index]
            else:
                text, low, high = "", None, None
                spoken = self.alignment.heard.words[heard] if heard >= 0 else ""
            words.append(
                Word(text, spoken, low, high, start, end, round(score, 4), VERDICTS[verdict])
            )
        return tuple(words)

    def _span(self, first: int, last: int) -> tuple[int, int, int]:
        """The first sentence and the characters of these written words, with their punctuation."""
        words = self.alignment.words
        opening, start = words[first].item()[:2]
        closing, _, end = words[last].item()[:3]
        text = self.texts[opening]
        if first and (previous := words[first - 1].item())[0] == opening:
            start = with_leading(text, previous[2], start)
        else:
            start = self.sentences[opening][3]
        if last + 1 < len(words) and (following := words[last + 1].item())[0] == closing:
            end = with_trailing(text, end, following[1])
        else:
            end = self.sentences[closing][4]
        return opening, start, end

    def _heard(self, start: int, end: int) -> slice:
        return slice(bisect_left(self.middles, start), bisect_left(self.middles, end))

    def _cer(self, written: slice, heard: slice) -> float:
        reference, folded = self.alignment.compared[written], self.alignment.heard.folded[heard]
        return error_rate(" ".join(reference), " ".join(folded), self.filters)

    def _speech_cer(self, transcript: int, speech: int) -> float:
        """Of all that this recording holds of a speech, with whatever was heard in between."""
        if (transcript, speech) not in self.speech_cers:
            sentences, words = self.alignment.sentences, self.alignment.words
            own = (sentences["transcript"] == transcript) & (sentences["speech"] == speech)
            written: list[str] = []
            heard: list[str] = []
            bounds = np.flatnonzero(np.diff(np.pad(own, 1))).astype(np.int32)
            for low, high in np.searchsorted(words["sentence"], bounds).reshape(-1, 2):
                timed = words[low:high][words["start"][low:high] >= 0]
                written += self.alignment.compared[low:high]
                heard += self.alignment.heard.folded[
                    self._heard(timed["start"][0], timed["end"][-1])
                ]
            cer = error_rate(" ".join(written), " ".join(heard), self.filters)
            self.speech_cers[transcript, speech] = cer
        return self.speech_cers[transcript, speech]

    def _duplicate(self, start: int, end: int) -> str | None:
        middle = (start + end) // 2
        repeated = any(each.start <= middle < each.end for each in self.recording.repeats)
        return "duplicate" if repeated else None


def _unspoken(
    transcript: Transcript,
    speech: Speech,
    char_start: int,
    char_end: int,
    words: tuple[Word, ...],
    meta: dict[str, Any],
) -> Segment:
    return Segment(
        id=_id(transcript.name, speech.id, char_start, char_end),
        recording=None,
        transcript=transcript.name,
        speech=speech.id,
        speaker=speech.speaker,
        text=speech.text[char_start:char_end],
        char_start=char_start,
        char_end=char_end,
        spoken=" ".join(word.spoken for word in words),
        meta=meta,
        start=None,
        end=None,
        asr="",
        cer=None,
        score=0.0,
        kept=False,
        reason="never_spoken",
        voice_matches=None,
        words=words,
    )


def _id(name: str, *parts: object) -> str:
    """Readable, and safe as a file name or a Kaldi key."""
    digest = blake2b(ascii((name, *parts)).encode(), digest_size=8).hexdigest()
    return re.sub(r"\W+", "_", name)[-48:] + "-" + digest


def _scalars(meta: Mapping[str, Any]) -> dict[str, Any]:
    return {key: value for key, value in meta.items() if not isinstance(value, dict | list | tuple)}
