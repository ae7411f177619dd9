"""Files of JSON lines, one for each split."""

import gzip
from contextlib import ExitStack
from typing import BinaryIO

from onrecord.exports.job import Job
from onrecord.exports.tables import json_line


class Manifests(ExitStack):
    """Writes `name`, or `train_name` and `test_name` if the export is split."""

    def __init__(self, job: Job, name: str) -> None:
        super().__init__()
        self._job, self._name = job, name
        self._files: dict[str, BinaryIO | gzip.GzipFile] = {}
        if job.split_by == "none":
            self._open("train")

    def add(self, split: str, value: object) -> None:
        if split not in self._files:
            self._open(split)
        self._files[split].write(json_line(value))

    def _open(self, split: str) -> None:
        job = self._job
        path = job.out / (self._name if job.split_by == "none" else f"{split}_{self._name}")
        packed = path.suffix == ".gz"
        self._files[split] = (
            self.enter_context(gzip.GzipFile(path, "wb", compresslevel=3, mtime=0))
            if packed
            else self.enter_context(path.open("wb"))
        )
