"""The folder being filled: what it has, its table of recordings, and progress."""

import csv
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from onrecord.errors import BadInput, OnrecordError
from onrecord.readers.sheet import read_recordings
from onrecord.system.files import DRAFT, atomic
from onrecord.system.progress import Progress

TABLE = "recordings.csv"
WORK = ".fetch"  # unfinished downloads; a build does not look into hidden folders
SAVE_SECONDS = 10
FORMULA = ("=", "+", "-", "@")


@dataclass
class Fetched:
    folder: Path
    new: list[Path] = field(default_factory=list)
    present: list[Path] = field(default_factory=list)  # from an earlier run
    failures: list[BadInput] = field(default_factory=list)
    notices: list[str] = field(default_factory=list)


class Folder:
    def __init__(self, path: Path, progress: Progress) -> None:
        self.path, self.work, self.result = path, path / WORK, Fetched(path)
        self.rows = read_recordings(path / TABLE) if (path / TABLE).exists() else {}
        self._files: dict[str, list[Path]] = {}
        for file in sorted(path.iterdir()):
            self._files.setdefault(file.stem, []).append(file)
        self._progress, self._file_bar = progress, ""
        self._saved, self._changed = time.monotonic(), False

    def find(self, stem: str, fits: Callable[[str], bool]) -> Path | None:
        """The finished file of this stem whose suffix fits, if there is one."""
        found = next((file for file in self._files.get(stem, ()) if fits(file.suffix)), None)
        if found:
            self.result.present.append(found)
        return found

    def add(self, file: Path) -> Path:
        self._files.setdefault(file.stem, []).append(file)
        self.result.new.append(file)
        return file

    def write(self, name: str, content: bytes) -> Path:
        with atomic(self.path / name) as draft:
            draft.write_bytes(content)
        return self.add(self.path / name)

    def describe(self, recording: str, **facts: Any) -> None:
        """Add to a recording's row. What the table says already, perhaps by hand, stays."""
        given = {key: str(value) for key, value in facts.items() if value not in (None, "")}
        row = given | self.rows.get(recording, {})
        self._changed |= row != self.rows.get(recording)
        self.rows[recording] = row

    def each(self, jobs: Mapping[str, Callable[[], None]]) -> None:
        """Run the jobs, by title. One that fails does not stop the others."""
        bar = f"Fetching {len(jobs):,}"
        for number, (title, job) in enumerate(jobs.items(), 1):
            self._progress.reach(bar, number - 1, len(jobs))
            if not self._progress.live:
                self.say(f"{number}/{len(jobs)} {title}")
            self._file_bar = title[-40:]
            self._progress.reach(self._file_bar, 0)
            try:
                job()
            except BadInput as failure:
                self.result.failures.append(failure)
            self._progress.drop(title[-40:])
            if time.monotonic() - self._saved > SAVE_SECONDS:
                self.save()
        self._progress.drop(bar)

    def reach(self, done: float, total: float | None) -> None:
        self._progress.reach(self._file_bar, done, total)

    def say(self, sentence: str) -> None:
        self._progress.say(sentence)

    def save(self) -> None:
        if not self._changed:
            return
        columns = dict.fromkeys(column for row in self.rows.values() for column in row)
        with (
            atomic(self.path / TABLE) as draft,
            draft.open("w", encoding="utf-8-sig", newline="") as file,
        ):
            table = csv.writer(file)
            table.writerow(["recording", *columns])
            for name, row in sorted(self.rows.items()):
                cells = (name, *(row.get(column, "") for column in columns))
                # The space keeps a spreadsheet from running the cell, and is dropped on reading.
                table.writerow(f" {cell}" if cell.startswith(FORMULA) else cell for cell in cells)
        self._saved, self._changed = time.monotonic(), False


@contextmanager
def opened(path: Path, *, quiet: bool) -> Iterator[Folder]:
    progress = Progress(quiet=quiet)
    try:
        (path / WORK).mkdir(parents=True, exist_ok=True)
        with FileLock(path / WORK / "lock", timeout=0), progress.showing():
            for abandoned in path.glob(f"{DRAFT}*"):
                with suppress(OSError):
                    abandoned.unlink()
            folder = Folder(path, progress)
            try:
                yield folder
            finally:
                folder.save()
    except Timeout as error:
        raise OnrecordError(f"{path}: another fetch is writing to this folder") from error
    except OSError as error:
        raise OnrecordError(f"{path}: cannot be written ({error.strerror})") from error
