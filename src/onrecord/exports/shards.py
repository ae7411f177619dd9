"""Rows with audio, as the Parquet files of a Hugging Face dataset."""

from collections.abc import Mapping
from pathlib import Path
from types import TracebackType
from typing import Any

import msgspec
import pyarrow as pa
import pyarrow.parquet as pq

from onrecord.exports.splits import SPLITS

GROUP_ROWS = 100
GROUP_BYTES = 32 << 20
SHARD_BYTES = 500 << 20

# A column is "audio", the name of an Arrow type, or the columns of a list of structs.
Columns = Mapping[str, "str | Mapping[str, str]"]
AUDIO = pa.struct([("bytes", pa.binary()), ("path", pa.string())])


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
