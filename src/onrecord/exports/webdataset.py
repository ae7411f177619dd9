"""WebDataset: tar shards in which a clip is a `.flac`, a `.txt` and a `.json` of one name."""

import io
import tarfile
from collections import Counter

from onrecord.exports.cards import Tally, write_card
from onrecord.exports.clips import clips, fields
from onrecord.exports.export import Export
from onrecord.system.escaping import json_line

SHARD_BYTES = 500 << 20


def write(export: Export) -> None:
    tally = Tally(export)
    shards: dict[str, tarfile.TarFile] = {}
    counts: Counter[str] = Counter()
    try:
        for segment, audio in clips(export):
            split = tally.add(segment)
            if split not in shards:
                shards[split] = tarfile.TarFile(export.out / f"{split}-{counts[split]:05}.tar", "w")
                counts[split] += 1
            members = {
                "flac": audio,
                "txt": export.label(segment).encode(),
                "json": json_line(fields(export, segment) | {"meta": segment.meta}),
            }
            for suffix, content in members.items():
                member = tarfile.TarInfo(f"{segment.id}.{suffix}")
                member.size = len(content)
                shards[split].addfile(member, io.BytesIO(content))
            if shards[split].offset >= SHARD_BYTES:
                shards.pop(split).close()
    finally:
        for shard in shards.values():
            shard.close()
    files = [{"split": split, "path": f"{split}-*.tar"} for split in tally.splits]
    write_card(tally, header={"configs": [{"config_name": "default", "data_files": files}]})
