"""A recording's alignment: matched speeches, speeches only in the record, speech only heard."""

from bisect import bisect_right
from collections import Counter
from collections.abc import Iterator
from itertools import accumulate, groupby
from typing import Any

import numpy as np
from rapidfuzz.distance import Levenshtein

from onrecord.data.alignment import Alignment
from onrecord.data.recognition import Hypothesis
from onrecord.data.sound import RATE
from onrecord.data.transcript import Speech
from onrecord.exports.export import Export

Entry = dict[str, Any]

LONGEST_PAUSE = 2 * RATE  # inside an entry of unrecorded speech
HEADINGS = ("speaker", "heading", "preamble")  # notes that are no comment on a speech


def entries(export: Export, recording: str) -> list[Entry]:
    """In order of time, with the untimed first."""
    alignment = export.corpus.alignment(recording)
    heard = alignment.heard
    middles, free = (heard.starts + heard.ends) // 2, np.ones(len(heard.words), bool)
    bounds = np.searchsorted(alignment.words["sentence"], np.arange(len(alignment.sentences) + 1))
    found, first = [], 0
    for (source, number), run in groupby(alignment.sentences[["transcript", "speech"]].tolist()):
        last = first + len(list(run))
        words, first = slice(bounds[first], bounds[last]), last
        timed = alignment.words[words][alignment.words["start"][words] >= 0]
        inside = slice(*np.searchsorted(middles, [timed["start"][0], timed["end"][-1]]))
        speech = export.corpus.transcripts[alignment.transcripts[source]].speeches[number]
        entry = _matched(speech, alignment, words, inside, int(timed["start"][0]))
        limit = export.filters.max_speech_cer
        if limit is not None and entry["errors"]["cer"] > limit:
            entry = {key: entry[key] for key in ("id", "text", "words", "start", "end")}
            entry["match_error"] = "only in reference"
        else:
            free[inside] = False
        found.append(entry)
    found += _only_heard(heard, np.flatnonzero(free))
    return [*_only_written(export, alignment), *sorted(found, key=lambda entry: entry["start"])]


def _matched(speech: Speech, alignment: Alignment, words: slice, inside: slice, now: int) -> Entry:
    text = _Commented(speech)
    norm, times = [], []
    for row, reading in zip(alignment.words[words].tolist(), alignment.spoken[words], strict=True):
        _, char_start, char_end, start, end, *_ = row
        start, now = (start, end) if start >= 0 else (now, now)  # an unspoken word takes no time
        parts = reading.split()
        for index, part in enumerate(parts):
            span = (start + (now - start) * at // len(parts) for at in (index, index + 1))
            times.append(_times(*span) | text.span(char_start, char_end))
            norm.append(part)
    said = _recognised(alignment.heard, range(inside.start, inside.stop))
    compared = " ".join(alignment.compared[words]), " ".join(alignment.heard.folded[inside])
    return {
        "id": speech.id,
        "text": text.text,
        "match_error": None,
        "norm": " ".join(norm),
        "words": times,
        "start": times[0]["time_s"],
        "end": times[-1]["time_e"],
        **said,
        "errors": _errors(*compared),
    }


def _only_written(export: Export, alignment: Alignment) -> Iterator[Entry]:
    """The speeches that were not found, though some before and after them were."""
    for index, name in enumerate(alignment.transcripts):
        own = alignment.sentences["transcript"] == index
        found = set(alignment.sentences["speech"][own].tolist())
        for number in range(min(found, default=0), max(found, default=0)):
            if number not in found:
                speech = export.corpus.transcripts[name].speeches[number]
                text = _Commented(speech).text
                yield {"id": speech.id, "text": text, "match_error": "only in reference"}


def _only_heard(heard: Hypothesis, free: np.ndarray) -> Iterator[Entry]:
    apart = (np.diff(free) > 1) | (heard.starts[free[1:]] - heard.ends[free[:-1]] > LONGEST_PAUSE)
    for run in np.split(free, np.flatnonzero(apart) + 1) if len(free) else ():
        span = _times(heard.starts[run[0]], heard.ends[run[-1]])
        times = {"start": span["time_s"], "end": span["time_e"]}
        said = _recognised(heard, range(run[0], run[-1] + 1))
        yield {**said, **times, "match_error": "only in reco"}


def _recognised(heard: Hypothesis, indices: range) -> Entry:
    return {
        "reco": " ".join("".join(heard.words[index].split()) for index in indices),
        "reco_words": [_times(heard.starts[index], heard.ends[index]) for index in indices],
    }


def _times(start: int, end: int) -> dict[str, float]:
    return {"time_s": round(int(start) / RATE, 3), "time_e": round(int(end) / RATE, 3)}


def _errors(written: str, heard: str) -> dict[str, float]:
    words = written.split()
    edits = Counter(edit.tag for edit in Levenshtein.editops(words, heard.split()))
    return {
        **{kind: edits[kind] for kind in ("delete", "insert", "replace")},
        "num": len(words),
        "corr": len(words) - edits["delete"] - edits["replace"],
        "wer": round(edits.total() / max(len(words), 1), 3),
        "cer": round(Levenshtein.distance(written, heard) / max(len(written), 1), 3),
    }


class _Commented:
    """A speech as a line of ParlaMint's text files, with its `[[comments]]` in their places."""

    def __init__(self, speech: Speech) -> None:
        notes = [note for note in speech.notes if note.kind not in HEADINGS and note.text]
        comments = [f" [[{note.text}]]" if note.at else f"[[{note.text}]] " for note in notes]
        self._places = [note.at for note in notes]
        self._shifts = [0, *accumulate(map(len, comments))]
        parts = zip([0, *self._places], [*self._places, None], [*comments, ""], strict=True)
        self.text = "".join(speech.text[a:b] + comment for a, b, comment in parts)
        self.text = self.text.replace("\n", " ")

    def span(self, start: int, end: int) -> dict[str, int]:
        before, inside = (bisect_right(self._places, at) for at in (start, end - 1))
        return {"char_s": start + self._shifts[before], "char_e": end + self._shifts[inside]}
