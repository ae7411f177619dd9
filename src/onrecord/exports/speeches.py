"""A speech of the record a row, with where and when it was said."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from onrecord.cut.segments import unspoken
from onrecord.data.facts import as_text
from onrecord.exports.export import Export
from onrecord.exports.playback import Played, address, found_words, link
from onrecord.exports.tables import meta_columns
from onrecord.system.escaping import csv_line, one_line

PLACE = ("recording", "start", "end", "link", "also_in")
COLUMNS = ("transcript", "speech", "speaker", *PLACE, "words", "found", "opening")
OPENING = 100  # characters; a whole speech would overflow a spreadsheet's cell


def write(export: Export) -> None:
    extra = meta_columns(export, COLUMNS)
    with export.out.open("w", encoding="utf-8-sig", newline="") as file:  # Excel needs the mark
        file.write(csv_line([*COLUMNS, *extra]))
        file.writelines(
            export.stream(partial(_rows, (*extra.values(),)), export.corpus.transcripts)
        )


def _rows(keys: Sequence[str], export: Export, name: str) -> Iterator[str]:
    corpus = export.corpus
    transcript, script = corpus.transcripts[name], corpus.script(name)
    found = found_words(corpus, name)
    owners = script.sentences["speech"][script.words["sentence"]]
    counts = np.bincount(owners, minlength=len(transcript.speeches)).tolist()
    for speech, count in zip(transcript.speeches, counts, strict=True):
        words = found.get(speech.id, [])
        holders = [each for each, _ in Counter(word.recording for word in words).most_common()]
        place = _place(export, holders, words) if words else (None,) * len(PLACE)
        filmed = corpus.recordings[holders[0]].meta if words else {}
        meta = {"language": corpus.language} | transcript.meta | filmed | speech.meta
        whole = unspoken(transcript, speech, 0, len(speech.text), (), meta)
        if not export.selection.wants(replace(whole, recording=holders[0] if words else None)):
            continue
        yield csv_line(
            [
                *(name, speech.id, speech.speaker, *place, count),
                round(len(words) / count, 3) if count else None,
                one_line(speech.text[:OPENING]),
                *(as_text(meta.get(key)) for key in keys),
            ]
        )


def _place(export: Export, holders: list[str], words: list[Played]) -> tuple[object, ...]:
    """The speech's place in the recording that holds most of it."""
    name, *others = holders
    own = [word for word in words if word.recording == name]
    start, end = min(word.start for word in own), max(word.end for word in own)
    url = address(export.corpus.recordings[name])
    return name, round(start, 3), round(end, 3), url and link(url, start), "; ".join(others)
