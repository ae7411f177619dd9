"""ParlaSpeech's alignments and all three of its releases, in one pass over each recording."""

import logging
from bisect import bisect_left
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from itertools import accumulate
from typing import Any

import msgspec
import numpy as np

from onrecord.data.segment import Segment, edges
from onrecord.data.sound import RATE
from onrecord.exports import sound
from onrecord.exports.cards import Tally, share, table, write_card
from onrecord.exports.clips import save
from onrecord.exports.export import Export
from onrecord.exports.parlaspeech import alignments, layers, records
from onrecord.exports.parlaspeech.vertical import PHRASES, SENTENCES, Vertical, registry
from onrecord.exports.parquet import LOADING, Dataset
from onrecord.exports.tiers import NO_LETTERS, lacks_letters
from onrecord.settings import Filters
from onrecord.system.escaping import file_name, json_line

CONTENTS = """\
## Contents

| Folder | What it holds |
| --- | --- |
| `alignments/` | for each recording, its speeches and whatever was only heard or only written |
| `jsonl/` | a sentence a line, with word times and `speaker_info`, and its FLAC file |
| `huggingface/` | the same sentences as a Hugging Face dataset |
| `concordancer/` | the vertical file and registry for NoSketch Engine, and audio of 3 to 6 s |

The JSON lines have version 3's `filled_pauses`, `words_align`, `chars_align` and
`linguistic_annotation`. Letters are not phones. Stress, sentiment and syntax are not made."""

log = logging.getLogger(__name__)


@dataclass(frozen=True, slots=True)
class Sentence:
    segment: Segment
    line: dict[str, Any]
    audio: bytes | None


@dataclass(frozen=True, slots=True)
class Ending:
    """What comes after a recording's sentences."""

    vertical: str
    untagged: int  # speeches
    heard: int  # words
    released: int  # those of them that lie in a sentence
    unlettered: bool


@dataclass(slots=True)
class Statistics:
    size: int = 0
    untagged: int = 0
    unlettered: int = 0
    words: int = 0
    characters: int = 0
    heard: int = 0
    released: int = 0
    lengths: Counter[float] = field(default_factory=Counter)


def write(export: Export) -> None:
    for folder in ("alignments", SENTENCES, "concordancer"):
        (export.out / folder).mkdir()
    name, language = file_name(export.name), export.corpus.language
    vertical, hub = f"concordancer/{name}.vert", export.out / "huggingface"
    tally, figures = Tally(export), Statistics()
    with (
        (export.out / SENTENCES / f"{name}.jsonl").open("wb") as lines,
        (export.out / vertical).open("w", encoding="utf-8", newline="\n") as tokens,
        Dataset(hub, records.dataset_columns(language), RATE) as dataset,
    ):
        for item in export.stream(_recording):
            if isinstance(item, Ending):
                tokens.write(item.vertical)
                figures.untagged += item.untagged
                figures.unlettered += item.unlettered
                figures.heard += item.heard
                figures.released += item.released
                continue
            row = records.dataset_row(item.line, item.segment.spoken, item.audio, language)
            dataset.add(tally.add(item.segment), row)
            figures.size += lines.write(json_line(item.line)) + len(item.audio or b"")
            figures.words += sum(bool(word.text) for word in item.segment.words)
            figures.characters += len(item.segment.text)
            figures.lengths[round(item.line["audio_length"], 2)] += 1
    if figures.untagged:
        log.warning(
            "%d speeches have no parts of speech or features in the vertical file. "
            "Run `onrecord annotate`, or build from ParlaMint's annotated files.",
            figures.untagged,
        )
    if figures.unlettered:
        log.warning(NO_LETTERS, figures.unlettered, "`chars_align` and `filled_pauses` are")
    configuration = registry(export, export.path / vertical)
    (export.out / "concordancer" / "registry").write_text(configuration, "utf-8", newline="\n")
    sections = _statistics(figures, tally)
    write_card(tally, *sections, LOADING, header=dataset.header(), folder=hub)
    write_card(tally, *sections, CONTENTS)


def _recording(export: Export, name: str) -> Iterator[Sentence | Ending]:
    entries = msgspec.json.encode(alignments.entries(export, name))
    (export.out / "alignments" / f"{file_name(name)}.json").write_bytes(entries)
    sentences, audible = list(export.labelled(name)), bool(export.corpus.audio(name))
    alignment, tagger = export.corpus.alignment(name), layers.Tagger(export.corpus)
    for segment, audio in _saved(export, name, sentences, SENTENCES):
        line = records.record(segment) | layers.layers(segment, alignment, tagger)
        yield Sentence(segment, line if audio else line | {"audio": None}, audio)

    everything = export.corpus.segments(name, unit="phrase", filters=Filters(), all=True)
    phrases = [phrase for phrase in everything if phrase.start is not None]
    vertical = Vertical(tagger, phrases, audible)
    text = "".join(vertical.lines(sentences))
    for _ in _saved(export, name, (phrases[index] for index in sorted(vertical.played)), PHRASES):
        pass

    heard = alignment.heard
    middles = (heard.starts + heard.ends) / 2 / RATE
    inside = np.searchsorted(middles, np.reshape([edges(each) for each in sentences], (-1, 2)))
    released = int(np.diff(inside).sum())
    yield Ending(text, vertical.untagged, len(middles), released, lacks_letters(alignment))


def _saved(
    export: Export, recording: str, segments: Iterable[Segment], folder: str
) -> Iterator[tuple[Segment, bytes | None]]:
    if not export.corpus.audio(recording):
        yield from ((segment, None) for segment in segments)
        return
    for segment, audio in sound.encoded(export, recording, segments, sound.flac):
        save(export.out / folder / records.clip_name(segment), audio)
        yield segment, audio


def _statistics(figures: Statistics, tally: Tally) -> list[str]:
    rows = [
        ("size (GB)", f"{figures.size / 1e9:.3f}"),
        ("duration (h)", tally.total.seconds / 3600),
        ("sentences", tally.total.clips),
        ("words", figures.words),
        ("characters", figures.characters),
        ("median sentence (s)", _median(figures.lengths)),
    ]
    found = (
        f"The yield is **{share(figures.released, figures.heard)}**: of the {figures.heard:,} words"
        f" recognised in the recordings, {figures.released:,} lie in a sentence of this release."
    )
    return ["## Statistics", table(("Measure", "Value"), rows), found]


def _median(counts: Counter[float]) -> float:
    if not counts:
        return 0.0
    values, total = sorted(counts), counts.total()
    ranks = list(accumulate(counts[value] for value in values))
    return sum(values[bisect_left(ranks, rank)] for rank in ((total + 1) // 2, total // 2 + 1)) / 2
