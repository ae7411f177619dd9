"""The segments of a recording, and of the text that no recording holds."""

import re
from bisect import bisect_left
from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Mapping
from dataclasses import replace
from functools import cached_property
from hashlib import blake2b
from itertools import groupby
from types import MappingProxyType
from typing import Any

import numpy as np

from onrecord.cut.entries import entries
from onrecord.cut.reasons import error_rate, objection
from onrecord.cut.spans import relabelled, with_leading, with_trailing
from onrecord.cut.track import Track
from onrecord.cut.units import CUTTERS, SHORTEST_PART, limits, pieces, trusted_parts
from onrecord.data.alignment import Alignment, Verdict
from onrecord.data.recording import Recording
from onrecord.data.script import Script
from onrecord.data.segment import Segment, Word, joined
from onrecord.data.sound import RATE, Sound
from onrecord.data.transcript import Speech, Transcript
from onrecord.data.voices import Voices
from onrecord.settings import Filters

VERDICTS = ("spoken", "changed", "unspoken", "unrecorded")
OCCASION = ("date", "title", "session", "agenda_item", "agenda_title")  # not of the speaker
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
    filters = limits(unit, filters)
    parted = unit == "sentence" and alignment.labels is not None
    least = round(SHORTEST_PART * RATE) * parted
    clips = Clips(
        recording, alignment, transcripts, sound, voices or Voices(), filters, meta, least
    )
    cutter = trusted_parts if parted else CUTTERS[unit]
    return (clips.segment(*piece) for piece in pieces(clips.track, cutter, filters))


def unfound(
    transcript: Transcript,
    script: Script,
    placed: Collection[int],
    *,
    meta: Mapping[str, Any] = _NO_META,
) -> Iterator[Segment]:
    """The sentences of a script that no recording holds."""
    placed, common = set(placed), {**meta, **scalars(transcript.meta)}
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
        yield unspoken(transcript, speech, char_start, char_end, words, common | speech.meta)


class Clips:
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
        least: int,
    ) -> None:
        self.least = least  # samples in a part of a sentence
        self.recording, self.alignment, self.filters = recording, alignment, filters
        self.turns, self.missed, self.meta = voices.turns, voices.missed, meta
        self.matches = {(check.transcript, check.speech): check.matches for check in voices.checks}
        self.transcripts = [transcripts[name] for name in alignment.transcripts]
        self.metas = [{**meta, **scalars(each.meta), **recording.meta} for each in self.transcripts]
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
            words = tuple(_as_written(word) for word in words if word.char_start is not None)
            return unspoken(transcript, speech, char_start, char_end, words, meta)

        text, score = speech.text[char_start:char_end], self.track.score(first, last)
        span: tuple[int | None, int | None] = char_start, char_end
        place: tuple[int, ...] = char_start, char_end
        if any(word.written is not None and word.verdict != "spoken" for word in words):
            own = rows[rows["word"] >= 0][["char_start", "char_end"]].tolist()
            labels = (w.text for w in words if w.written is not None or w.char_start is not None)
            spelled = ((low, high, label) for (low, high), label in zip(own, labels, strict=True))
            recorded = {"record_text": text, "record_span": [char_start, char_end]}
            text, span = relabelled(speech.text, char_start, char_end, spelled), (None, None)
            place += () if any(word.char_start is not None for word in words) else (start,)
        else:  # a capital that moved to a word outside the clip stays where the record has it
            recorded = {}
            words = tuple(map(_as_written, words))
        heard = self._heard(start, end)
        compared = self._compared(slice(written[0], written[-1] + 1), heard)
        cer = round(error_rate(*compared, self.filters), 4)
        reason = (
            self._duplicate(start, end)
            or self._misheard(source, number)
            or objection(text, words, (end - start) / RATE, score, cer, self.filters)
        )
        whole = self.track.border[first] and self.track.border[last]
        if not whole and end - start < self.least and reason in (None, "unsure", "edited"):
            reason = "too_short"  # whatever its score, which review may yet raise
        speaker, matches = speech.speaker, self._voice_matches(source, number, first, last)
        if matches is False:
            speaker, meta = self._stranger(source, speech, self.track.turn[first])
        return Segment(
            id=identifier(self.recording.name, transcript.name, speech.id, *place),
            recording=self.recording.name,
            transcript=transcript.name,
            speech=speech.id,
            speaker=speaker,
            text=text,
            char_start=span[0],
            char_end=span[1],
            spoken=joined(filter(None, self.alignment.spoken[written[0] : written[-1] + 1])),
            meta=meta | recorded,
            start=start / RATE,
            end=end / RATE,
            asr=joined(self.alignment.heard.words[heard]),
            cer=cer,
            score=score,
            kept=reason is None,
            reason=reason,
            voice_matches=matches,
            words=words,
        )

    def _unrecorded(self, start: int, end: int, turn: int, words: tuple[Word, ...]) -> Segment:
        return Segment(
            id=identifier(self.recording.name, start, end),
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
            asr=joined(self.alignment.heard.words[self._heard(start, end)]),
            cer=None,
            score=0.0,
            kept=False,
            reason=self._duplicate(start, end) or "not_in_record",
            voice_matches=None,
            words=words,
        )

    def _words(self, rows: np.ndarray) -> tuple[Word, ...]:
        words, probabilities = [], self.alignment.probabilities
        labels, kinds = self.alignment.labels or {}, self.alignment.kinds
        for row in rows.tolist():
            sentence, low, high, start, end, score, verdict, *_, hesitant, heard, index = row
            start, end = (start / RATE, end / RATE) if start >= 0 else (None, None)
            written, kind = None, "hesitation" if hesitant else kinds.get(index)
            if index >= 0:
                text, spoken = self.texts[sentence][low:high], self.alignment.spoken[index]
                score = probabilities[index] if probabilities else score
                if index in labels:
                    text, written = labels[index], text
            else:
                text, spoken = "", self.alignment.heard.words[heard] if heard >= 0 else ""
            if verdict == Verdict.UNRECORDED:
                low = high = None
            timing = start, end, round(score, 4)
            words.append(Word(text, spoken, low, high, *timing, VERDICTS[verdict], kind, written))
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

    def _compared(self, written: slice, heard: slice) -> tuple[str, str]:
        alignment = self.alignment
        return " ".join(filter(None, alignment.compared[written])), " ".join(
            alignment.heard.folded[heard]
        )

    def _misheard(self, transcript: int, speech: int) -> str | None:
        limit = self.filters.max_speech_cer
        misheard = limit is not None and self.speech_cers[transcript, speech] > limit
        return "high_speech_cer" if misheard else None

    @cached_property
    def speech_cers(self) -> dict[tuple[int, int], float]:
        """Of all that this recording holds of each speech, with whatever was heard in between."""
        words, texts = self.alignment.words, defaultdict[Any, list[tuple[str, str]]](list)
        bounds = np.searchsorted(words["sentence"], np.arange(len(self.sentences) + 1))
        speeches = [(row[0], row[2]) for row in self.sentences]
        for speech, group in groupby(range(len(speeches)), speeches.__getitem__):
            own = list(group)
            written = slice(bounds[own[0]], bounds[own[-1] + 1])
            timed = words[written][words["start"][written] >= 0]
            texts[speech].append(
                self._compared(written, self._heard(timed["start"][0], timed["end"][-1]))
            )
        return {
            speech: error_rate(
                " ".join(w for w, _ in pairs), " ".join(h for _, h in pairs), self.filters
            )
            for speech, pairs in texts.items()
        }

    def _voice_matches(self, transcript: int, speech: int, first: int, last: int) -> bool | None:
        """A name that fits a speech fits its main voice, and so no other voice inside it."""
        if self._after_missed_heading((self.track.start[first] + self.track.end[last]) // 2):
            return False
        matches = self.matches.get((self.transcripts[transcript].name, speech))
        if matches and (turn := self.track.turn[first]) >= 0:
            return self.turns[turn].voice == self.main_voices.get((transcript, speech))
        return matches

    def _after_missed_heading(self, time: int) -> bool:
        return any(each.start <= time < each.end for each in self.missed)

    def _stranger(
        self, source: int, speech: Speech, turn: int
    ) -> tuple[str | None, dict[str, Any]]:
        """The speaker and metadata of a clip in another voice: nothing of the person named."""
        anonymous = turn >= 0 and not self.turns[turn].named
        occasion = {key: speech.meta[key] for key in OCCASION if key in speech.meta}
        meta = self.metas[source] | occasion | {"record_speaker": speech.speaker}
        return self.turns[turn].voice if anonymous else None, meta

    @cached_property
    def main_voices(self) -> dict[tuple[int, int], str]:
        """The voice that says most of each speech's words."""
        said = np.flatnonzero((self.entries["word"] >= 0) & (self.entries["start"] >= 0)).tolist()
        said = [at for at in said if not self._after_missed_heading(self.entries["start"][at])]
        runs = Counter((self.track.sentence[at], self.track.turn[at]) for at in said)
        voices = defaultdict[Any, Counter[str]](Counter)
        for (sentence, turn), words in runs.items():
            transcript, _, speech, *_ = self.sentences[sentence]
            voices[transcript, speech][self.turns[turn].voice] += words
        return {speech: counts.most_common(1)[0][0] for speech, counts in voices.items()}

    def _duplicate(self, start: int, end: int) -> str | None:
        middle = (start + end) // 2
        repeated = any(each.start <= middle < each.end for each in self.recording.repeats)
        return "duplicate" if repeated else None


def _as_written(word: Word) -> Word:
    return replace(word, text=word.written, written=None) if word.written else word


def unspoken(
    transcript: Transcript,
    speech: Speech,
    char_start: int,
    char_end: int,
    words: tuple[Word, ...],
    meta: dict[str, Any],
) -> Segment:
    return Segment(
        id=identifier(transcript.name, speech.id, char_start, char_end),
        recording=None,
        transcript=transcript.name,
        speech=speech.id,
        speaker=speech.speaker,
        text=speech.text[char_start:char_end],
        char_start=char_start,
        char_end=char_end,
        spoken=joined(word.spoken for word in words),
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


def identifier(name: str, *parts: object) -> str:
    """Readable, and safe as a file name or a Kaldi key."""
    digest = blake2b(ascii((name, *parts)).encode(), digest_size=8).hexdigest()
    return re.sub(r"\W+", "_", name)[-48:] + "-" + digest


def scalars(meta: Mapping[str, Any]) -> dict[str, Any]:
    return {key: value for key, value in meta.items() if not isinstance(value, dict | list | tuple)}
