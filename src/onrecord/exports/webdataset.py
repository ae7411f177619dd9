"""WebDataset: tar shards in which a clip is a `.flac`, a `.txt` and a `.json` of one name."""

import io
import tarfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from onrecord.data.segment import Segment
from onrecord.exports.cards import Tally, write_card
from onrecord.exports.clips import fields, with_flac
from onrecord.exports.export import Export
from onrecord.exports.shards import counted, write_shards
from onrecord.system.escaping import json_line

Sample = dict[str, bytes]  # by file name


def write(export: Export) -> None:
    tally = Tally(export)
    write_shards(export, "{}.tar", counted(tally), _samples, _shard)
    files = [{"split": split, "path": f"{split}-*.tar"} for split in tally.splits]
    write_card(tally, header={"configs": [{"config_name": "default", "data_files": files}]})


def _samples(export: Export, recording: str) -> Iterator[tuple[Segment, Sample]]:
    for segment, audio in with_flac(export, recording):
        members = {
            "flac": audio,
            "txt": export.label(segment).encode(),
            "json": json_line(fields(export, segment) | {"meta": segment.meta}),
        }
        yield segment, {f"{segment.id}.{suffix}": content for suffix, content in members.items()}


@contextmanager
def _shard(path: Path) -> Iterator[Callable[[Sample], None]]:
    def add(sample: Sample) -> None:
        for name, content in sample.items():
            member = tarfile.TarInfo(name)
            member.size = len(content)
            shard.addfile(member, io.BytesIO(content))

    with tarfile.TarFile(path, "w") as shard:
        yield add
