"""A Hugging Face dataset: Parquet files that hold the audio, and a card."""

from collections.abc import Mapping
from pathlib import Path
from types import TracebackType
from typing import Any

import msgspec
import pyarrow as pa
import pyarrow.parquet as pq

from onrecord.data.facts import as_text
from onrecord.data.sound import RATE
from onrecord.exports.cards import Tally, write_card
from onrecord.exports.clips import clips, fields
from onrecord.exports.export import Export
from onrecord.exports.splits import SPLITS
from onrecord.exports.tables import meta_columns

# A column is "audio", the name of an Arrow type, or the columns of a list of structs.
Columns = Mapping[str, "str | Mapping[str, str]"]

COLUMNS: Columns = {
    "id": "string",
    "audio": "audio",
    **dict.fromkeys(("text", "written", "spoken", "speaker"), "string"),
    **dict.fromkeys(("recording", "transcript", "speech"), "string"),
    **dict.fromkeys(("start", "end", "duration"), "float64"),
    "asr": "string",
    "cer": "float64",
    "score": "float64",
    "kept": "bool",
    "reason": "string",
    "voice_matches": "bool",
    "words": {
        **dict.fromkeys(("text", "spoken"), "string"),
        **dict.fromkeys(("char_start", "char_end"), "int32"),
        **dict.fromkeys(("start", "end", "score"), "float64"),
        "verdict": "string",
    },
}

LOADING = """\
## Loading

```python
import io

import soundfile
from datasets import Audio, load_dataset

data = load_dataset("PATH_TO_THIS_FOLDER", split="train")
data = data.cast_column("audio", Audio(decode=False))  # decoding would need torchcodec
samples, rate = soundfile.read(io.BytesIO(data[0]["audio"]["bytes"]))
```"""

FIELDS = """\
## Columns

`text` is the label. `written` is the record's own text, and `spoken` the same as it was said, with
numbers and abbreviations in words. `start` and `end` are seconds into the recording; a word's are
seconds into the clip, and its characters count in `written`. `score` is the probability that the
clip says exactly its text. The columns after `words` are the records' metadata."""

GROUP_ROWS = 100
GROUP_BYTES = 32 << 20
SHARD_BYTES = 500 << 20

AUDIO = pa.struct([("bytes", pa.binary()), ("path", pa.string())])


def write(export: Export) -> None:
    tally, rows = Tally(export), clips(export)
    extra = meta_columns(export, COLUMNS)
    columns = {**COLUMNS, **dict.fromkeys(extra, "string")}
    with Dataset(export.out, columns, export.sample_rate or RATE) as dataset:
        for segment, audio in rows:
            row = fields(export, segment)
            row["audio"] = {"bytes": audio, "path": f"{segment.id}.flac"}
            row |= {name: as_text(segment.meta.get(key)) for name, key in extra.items()}
            dataset.add(tally.add(segment), row)
    write_card(tally, FIELDS, LOADING, header=dataset.header())


class Dataset:
    """Takes rows one at a time. Memory holds one row group of each split."""

    def __init__(self, folder: Path, columns: Columns, rate: int) -> None:
        self._folder, self._columns, self._rate = folder / "data", columns, rate
        features = {name: _feature(kind, rate) for name, kind in columns.items()}
        self._schema = pa.schema(
            [(name, _arrow(kind)) for name, kind in columns.items()],
            {"huggingface": msgspec.json.encode({"info": {"features": features}})},
        )
        self._splits: dict[str, _Split] = {}

    def __enter__(self) -> "Dataset":
        self._folder.mkdir(parents=True)
        return self

    def __exit__(self, kind: object, error: object, trace: TracebackType | None) -> None:
        for split in self._splits.values():
            split.close()

    def add(self, split: str, row: dict[str, Any]) -> None:
        if split not in self._splits:
            self._splits[split] = _Split(self._folder, split, self._schema)
        self._splits[split].add(row)

    def header(self) -> dict[str, Any]:
        """What the card's front matter says of the files."""
        splits = [self._splits[name] for name in SPLITS if name in self._splits]
        files = [{"split": each.name, "path": f"data/{each.name}-*"} for each in splits]
        return {
            "configs": [{"config_name": "default", "data_files": files}],
            "dataset_info": {
                "features": _described(self._columns, self._rate),
                "splits": [
                    {"name": each.name, "num_bytes": each.bytes, "num_examples": each.rows}
                    for each in splits
                ],
                "download_size": sum(path.stat().st_size for path in self._folder.iterdir()),
                "dataset_size": sum(each.bytes for each in splits),
            },
        }


class _Split:
    def __init__(self, folder: Path, name: str, schema: pa.Schema) -> None:
        self.name, self.rows, self.bytes = name, 0, 0
        self._folder, self._schema = folder, schema
        self._group: list[dict[str, Any]] = []
        self._group_bytes = self._shard_bytes = 0
        self._shards: list[Path] = []
        self._writer: pq.ParquetWriter | None = None

    def add(self, row: dict[str, Any]) -> None:
        self._group.append(row)
        self._group_bytes += len(row["audio"]["bytes"]) if row["audio"] else 0
        if len(self._group) >= GROUP_ROWS or self._group_bytes >= GROUP_BYTES:
            self._flush()

    def close(self) -> None:
        if self._group:
            self._flush()
        self._end_shard()
        for shard in self._shards:
            shard.rename(shard.with_name(f"{shard.name}-of-{len(self._shards):05}.parquet"))

    def _flush(self) -> None:
        group = pa.Table.from_pylist(self._group, self._schema)
        self._group, self._group_bytes = [], 0
        self._writer = self._writer or self._start_shard()
        self._writer.write_table(group)
        self.rows += len(group)
        self.bytes += group.nbytes
        self._shard_bytes += group.nbytes
        if self._shard_bytes >= SHARD_BYTES:
            self._end_shard()

    def _start_shard(self) -> pq.ParquetWriter:
        self._shards.append(self._folder / f"{self.name}-{len(self._shards):05}")
        plain = [each.name for each in self._schema if not pa.types.is_nested(each.type)]
        words = [
            f"{each.name}.list.element.{inner.name}"
            for each in self._schema
            if pa.types.is_list(each.type)
            for inner in each.type.value_type
        ]
        return pq.ParquetWriter(  # the audio is compressed already
            self._shards[-1],
            self._schema,
            compression=dict.fromkeys(plain + words, "snappy"),
            use_dictionary=plain + words,
            write_statistics=plain,
            write_page_index=True,
        )

    def _end_shard(self) -> None:
        if self._writer:
            self._writer.close()
        self._writer, self._shard_bytes = None, 0


def _arrow(kind: str | Mapping[str, str]) -> pa.DataType:
    if isinstance(kind, str):
        return AUDIO if kind == "audio" else pa.type_for_alias(kind)
    return pa.list_(pa.struct([(name, _arrow(inner)) for name, inner in kind.items()]))


def _feature(kind: str | Mapping[str, str], rate: int) -> object:
    if kind == "audio":
        return {"_type": "Audio", "sampling_rate": rate}
    if isinstance(kind, str):
        return {"_type": "Value", "dtype": kind}
    return [{name: _feature(inner, rate) for name, inner in kind.items()}]


def _described(columns: Columns, rate: int) -> list[dict[str, Any]]:
    return [
        {"name": name, "dtype": {"audio": {"sampling_rate": rate}} if kind == "audio" else kind}
        if isinstance(kind, str)
        else {"name": name, "list": _described(kind, rate)}
        for name, kind in columns.items()
    ]
