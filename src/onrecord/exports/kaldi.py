"""A Kaldi data directory. SQLite sorts it on disk, by bytes as Kaldi does."""

import sqlite3
from collections.abc import Iterable
from contextlib import closing
from itertools import groupby
from operator import itemgetter
from pathlib import Path

from onrecord.data.facts import gender
from onrecord.data.segment import Segment, edges
from onrecord.data.sound import RATE
from onrecord.exports import sound
from onrecord.exports.cards import Tally, write_card
from onrecord.exports.clips import in_recordings
from onrecord.exports.export import Export, texts
from onrecord.system.escaping import digest, file_name, one_line

COLUMNS = "split, utt, spk, name, gender, text, said, record, reco, wav, length, span, seconds"
FILES = {  # a key and what follows it
    "text": ("utt", "text"),
    "text.said": ("utt", "said"),
    "text.record": ("utt", "record"),
    "segments": ("utt", "reco || ' ' || span"),
    "utt2spk": ("utt", "spk"),
    "utt2dur": ("utt", "seconds"),
    "wav.scp": ("reco", "wav"),
    "reco2dur": ("reco", "length"),
    "spk2name": ("spk", "name"),
    "spk2gender": ("spk", "gender"),
}


def write(export: Export) -> None:
    tally = Tally(export)
    segments = in_recordings(export, ".wav")
    rows = (_row(tally, segment) for segment in segments)
    with closing(sqlite3.connect(export.scratch / "kaldi.db")) as base:
        base.execute(f"CREATE TABLE clips ({COLUMNS})")
        base.executemany(f"INSERT INTO clips VALUES ({'?, ' * COLUMNS.count(',')}?)", rows)
        for split in ["train"] if export.splits.by == "none" else tally.splits:
            _write_split(
                base, split, export.out if export.splits.by == "none" else export.out / split
            )
    write_card(tally)


def _row(tally: Tally, segment: Segment) -> tuple[str | None, ...]:
    export, person = tally.export, tally.export.corpus.person(segment)
    recording, (start, end) = segment.recording or "", edges(segment)
    speaker = digest(person or segment.id)  # unknown people do not become one
    return (
        tally.add(segment),
        f"{speaker}-{segment.id}",
        speaker,
        one_line(person or segment.speaker or "") or "-",
        gender(segment.meta),
        one_line(export.label(segment)),
        *map(one_line, texts(segment).values()),
        file_name(recording),
        str(export.path / "audio" / f"{file_name(recording)}.wav"),
        str(sound.length(export, recording) / (export.sample_rate or RATE)),
        f"{start:.4f} {end:.4f}",
        f"{end - start:.4f}",
    )


def _write_split(base: sqlite3.Connection, split: str, folder: Path) -> None:
    def pairs(key: str, value: str, group: str) -> sqlite3.Cursor:
        query = f"SELECT {key}, min({value}) FROM clips WHERE split = ? GROUP BY {group}"
        return base.execute(f"{query} ORDER BY {group}", [split])

    folder.mkdir(exist_ok=True)
    genders_known = all(value for _, value in pairs("spk", "gender", "spk"))
    for name, (key, value) in FILES.items():
        if name != "spk2gender" or genders_known:
            _save(folder / name, pairs(key, value, key))
    speakers = groupby(pairs("spk", "utt", "utt"), itemgetter(0))
    _save(folder / "spk2utt", ((spk, " ".join(utt for _, utt in own)) for spk, own in speakers))


def _save(path: Path, pairs: Iterable[tuple[str, str]]) -> None:
    with path.open("w", encoding="utf-8", newline="\n") as file:
        file.writelines(f"{key} {value}\n" for key, value in pairs)
