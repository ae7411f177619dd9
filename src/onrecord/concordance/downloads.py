"""Hits as lines of text, as a table, and as audio with TextGrids."""

import io
import os
import zipfile
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain
from pathlib import Path
from typing import IO, Any

import soundfile

from onrecord.audio.clips import read_samples
from onrecord.concordance.frequencies import Frequency
from onrecord.concordance.hits import Hit, spell
from onrecord.data.sound import RATE
from onrecord.data.textgrid import apart, grid
from onrecord.errors import UsageError
from onrecord.store.reader import StoredCorpus
from onrecord.system.escaping import csv_line, file_name, json_line, one_line
from onrecord.system.outputs import ZIP_COMMENT, holds_hits, replacing

COLUMNS = ("recording", "start", "end", "speaker", "left", "text", "right", "kept", "score")
_SIDE = 45  # characters of context in a line of text


def write_hits(hits: Iterable[Hit], stream: IO[str], format: str = "text") -> None:
    """A hit a line, as `text`, `jsonl` or `csv`."""
    writers = {"text": _text, "jsonl": _jsonl, "csv": _csv}
    if format not in writers:
        raise UsageError(f"Hits have no format {format!r}; choose from {', '.join(writers)}")
    stream.writelines(writers[format](hits))


def write_frequencies(
    frequencies: Iterable[Frequency], stream: IO[str], format: str = "text", *, by: Sequence[str]
) -> None:
    """A count a line. `by` names what was counted by: one attribute, or the two of a table."""
    if format not in ("text", "jsonl", "csv"):
        raise UsageError(f"Frequencies have no format {format!r}; choose from text, jsonl, csv")
    names = [*by, "hits", "words", "per_million"]
    if format == "csv":
        stream.write(csv_line(names))
    for each in frequencies:
        values = [each.value, each.across or ""][: len(by)]
        row = [*values, each.hits, each.words, round(each.per_million, 1)]
        if format == "csv":
            stream.write(csv_line(row))
        elif format == "jsonl":
            stream.write(json_line(dict(zip(names, row, strict=True))).decode())
        else:
            print(each.hits, row[-1], *map(one_line, values), each.words, sep="\t", file=stream)


def write_clips(
    corpus: StoredCorpus,
    hits: Iterable[Hit],
    target: str | os.PathLike[str] | IO[bytes],
    unit: str = "phrase",
) -> None:
    """A zip file with each hit's `phrase` or `sentence` as WAV and TextGrid, and `hits.csv`."""
    if unit not in ("phrase", "sentence"):
        raise UsageError(f"A hit's clip is a phrase or a sentence, not {unit!r}")
    if not isinstance(target, str | os.PathLike):
        return _zip(corpus, hits, target, unit)
    with replacing(Path(target), holds_hits) as draft, draft.open("wb") as file:
        return _zip(corpus, hits, file, unit)


def wav(flac: Path, start: float, end: float) -> bytes:
    samples = read_samples(flac, round(start * RATE), round(end * RATE))
    soundfile.write(file := io.BytesIO(), (samples * 32768).astype("int16"), RATE, format="WAV")
    return file.getvalue()


def _fields(hit: Hit) -> dict[str, Any]:
    values = hit.recording, hit.start, hit.end, hit.speaker, *hit.texts, hit.kept, hit.score
    return dict(zip(COLUMNS, values, strict=True))


def _details(hit: Hit) -> dict[str, Any]:
    return {"written": hit.written, "pause": hit.pause, "rate": hit.rate}


def _text(hits: Iterable[Hit]) -> Iterator[str]:
    for hit in hits:
        left, text, right = map(one_line, hit.texts)
        source = one_line(hit.recording), f"{hit.start:.2f}", one_line(hit.speaker or "")
        yield (
            f"{left[-_SIDE:]:>{_SIDE}}\t{text}\t{right[:_SIDE]:<{_SIDE}}\t"
            + "\t".join(source)
            + "\n"
        )


def _jsonl(hits: Iterable[Hit]) -> Iterator[str]:
    for hit in hits:
        clips = {"phrase": hit.phrase, "sentence": hit.sentence}
        yield json_line(_fields(hit) | _details(hit) | clips | {"meta": hit.meta}).decode()


def _csv(hits: Iterable[Hit], files: Iterable[str] | None = None) -> Iterator[str]:
    keys, names = None, iter(files or ())
    for hit in hits:
        row = _fields(hit) | ({} if files is None else {"file": next(names)})
        details = _details(hit)
        if keys is None:
            keys = [key for key in hit.index.speeches if key not in ("recording", "speaker")]
            own = (f"meta_{key}" if key in row | details else key for key in keys)
            yield csv_line([*row, *own, *details])
        yield csv_line(chain(row.values(), map(hit.meta.get, keys), details.values()))


def _zip(corpus: StoredCorpus, hits: Iterable[Hit], file: IO[bytes], unit: str) -> None:
    hits, names = list(hits), []
    with zipfile.ZipFile(file, "w") as archive:
        archive.comment = ZIP_COMMENT
        for number, hit in enumerate(hits, 1):
            stem, (start, end) = f"{number:05}-{file_name(hit.recording)}", getattr(hit, unit)
            names.append(f"{stem}.wav" if (audio := corpus.audio(hit.recording)) else "")
            if audio:
                archive.writestr(zipfile.ZipInfo(names[-1]), wav(audio, start, end))
                archive.writestr(zipfile.ZipInfo(f"{stem}.TextGrid"), _textgrid(hit, start, end))
        archive.writestr(
            zipfile.ZipInfo("hits.csv"), "".join(_csv(hits, names)).encode("utf-8-sig")
        )


def _textgrid(hit: Hit, start: float, end: float) -> str:
    words = hit.words(start, end)
    length = max(round((end - start) * 1000), len(words), 1)
    times = apart([(w.start - start, w.end - start) for w in words], [1] * len(words), 0, length)
    (own,) = apart([(hit.start - start, hit.end - start)], [1], 0, length)
    tiers = {
        "speaker": [(0, length, one_line(hit.speaker or ""))],
        "text": [(0, length, one_line(spell(words)))],
        "words": [(*span, one_line(word.label)) for span, word in zip(times, words, strict=True)],
        "hit": [(*own, one_line(hit.text))],
    }
    return "".join(grid(tiers, length))
