"""A Hugging Face dataset: Parquet files that hold the audio, and a card."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from functools import partial
from itertools import count
from pathlib import Path
from typing import Any

import msgspec
import pyarrow as pa
import pyarrow.parquet as pq

from onrecord.data.facts import as_text
from onrecord.data.segment import Segment
from onrecord.data.sound import RATE
from onrecord.exports.cards import Tally, write_card
from onrecord.exports.clips import fields, with_flac
from onrecord.exports.export import Export
from onrecord.exports.shards import counted, write_shards
from onrecord.exports.tables import meta_columns
from onrecord.store.splits import SPLITS

# A column is "audio", the name of an Arrow type, or the columns of a list of structs.
Columns = Mapping[str, "str | Mapping[str, str]"]
Row = dict[str, Any]

PATTERN = "data/{}.parquet"
COLUMNS: Columns = {
    "id": "string",
    "audio": "audio",
    **dict.fromkeys(("text", "written", "spoken", "said_text", "record_text"), "string"),
    **dict.fromkeys(("speaker", "person", "recording", "transcript", "speech"), "string"),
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
        **dict.fromkeys(("verdict", "kind", "written"), "string"),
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

`text` is the label: `written`, or `spoken`, which has numbers and abbreviations in words.
`said_text` is what was said and `record_text` the record's version; `written` is one of the two.
`speaker` is the name as printed, and `person` is one name for all its spellings.
`start` and `end` are seconds into the recording; a word's are
seconds into the clip, and its characters count in `written`. `score` is the probability that the
clip says exactly its text. The columns after `words` are the records' metadata."""

GROUP_ROWS = 100
GROUP_BYTES = 32 << 20
SHARD_BYTES = 500 << 20

AUDIO = pa.struct([("bytes", pa.binary()), ("path", pa.string())])


def write(export: Export) -> None:
    tally, extra = Tally(export), meta_columns(export, COLUMNS)
    columns, rate = {**COLUMNS, **dict.fromkeys(extra, "string")}, export.sample_rate or RATE
    rows, opener = partial(_rows, extra), partial(shard, columns, rate)
    write_shards(export, PATTERN, counted(tally), rows, opener, layout=extra)
    write_card(tally, FIELDS, LOADING, header=header(export.out, columns, rate))


def _rows(extra: dict[str, str], export: Export, recording: str) -> Iterator[tuple[Segment, Row]]:
    for segment, audio in with_flac(export, recording):
        row = fields(export, segment) | {"audio": {"bytes": audio, "path": f"{segment.id}.flac"}}
        yield segment, row | {name: as_text(segment.meta.get(key)) for name, key in extra.items()}


@contextmanager
def shard(columns: Columns, rate: int, path: Path) -> Iterator[Callable[[Row], None]]:
    """One file, which takes rows one at a time. Memory holds one row group."""
    features = {name: _feature(kind, rate) for name, kind in columns.items()}
    schema = pa.schema(
        [(name, _arrow(kind)) for name, kind in columns.items()],
        {"huggingface": msgspec.json.encode({"info": {"features": features}})},
    )
    plain = [each.name for each in schema if not pa.types.is_nested(each.type)]
    words = [
        f"{each.name}.list.element.{inner.name}"
        for each in schema
        if pa.types.is_list(each.type)
        for inner in each.type.value_type
    ]
    group: list[Row] = []

    def flush() -> None:
        writer.write_table(pa.Table.from_pylist(group, schema))
        group.clear()

    def add(row: Row) -> None:
        group.append(row)
        if len(group) >= GROUP_ROWS or sum(map(_size, group)) >= GROUP_BYTES:
            flush()

    with pq.ParquetWriter(  # the audio is compressed already
        path,
        schema,
        compression=dict.fromkeys(plain + words, "snappy"),
        use_dictionary=plain + words,
        write_statistics=plain,
        write_page_index=True,
    ) as writer:
        yield add
        if group:
            flush()


def header(folder: Path, columns: Columns, rate: int) -> dict[str, Any]:
    """What the card's front matter says of the files."""
    found = {split: list(folder.glob(PATTERN.format(f"{split}-*"))) for split in SPLITS}
    splits: list[dict[str, Any]] = [
        {
            "name": split,
            "num_bytes": sum(path.stat().st_size for path in paths),
            "num_examples": sum(pq.read_metadata(path).num_rows for path in paths),
        }
        for split, paths in found.items()
        if paths
    ]
    files = [{"split": each["name"], "path": f"data/{each['name']}-*"} for each in splits]
    size = sum(each["num_bytes"] for each in splits)
    return {
        "configs": [{"config_name": "default", "data_files": files}],
        "dataset_info": {
            "features": _described(columns, rate),
            "splits": splits,
            "download_size": size,
            "dataset_size": size,
        },
    }


class Dataset(ExitStack):
    """Shards that are filled in turn, for a release that writes all its parts in one pass."""

    def __init__(self, folder: Path, columns: Columns, rate: int) -> None:
        super().__init__()
        self.header = partial(header, folder, columns, rate)
        self._folder, self._shard = folder, partial(shard, columns, rate)
        self._numbers, self._room = count(), 0
        (folder / "data").mkdir(parents=True)

    def add(self, split: str, row: Row) -> None:
        if self._room <= 0:
            self.close()
            path = self._folder / PATTERN.format(f"{split}-{next(self._numbers):05}")
            self._add, self._room = self.enter_context(self._shard(path)), SHARD_BYTES
        self._add(row)
        self._room -= _size(row)


def _size(row: Row) -> int:
    return len(row["audio"]["bytes"]) if row["audio"] else 0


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
