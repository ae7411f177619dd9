"""Giving back disk space."""

import re
from pathlib import Path

from onrecord.store.folder import INDEXES, Store
from onrecord.system import files

KEY = re.compile(f"[0-9a-f]{{{files.DIGEST_LENGTH}}}")


def note_used(store: Store, keys: set[str]) -> None:
    """Record, as a build's last act, the keys of all that it rests on."""
    files.save(store.used, (files.digest(store.catalogue()), sorted(keys)))
    for index in _results(store.root / INDEXES.folder):  # large, and new with every transcript
        if index.name not in keys:
            index.unlink()


def prune(store: Store, *, caches: bool) -> int:
    """Delete what the last build did not use, and with `caches` those too. Returns the bytes."""
    with store.writing():
        doomed = [*store.search.glob("**/*"), *store.figures.glob("*")] if caches else []
        if (record := store.used).exists():
            published, keys = files.load(record, tuple[str, set[str]])
            if published == files.digest(store.catalogue()):
                finished = record.stat().st_mtime_ns
                for folder in store.folders():
                    used = set() if caches and folder.parent.name == "cache" else keys
                    unused = (path for path in _results(folder) if path.stem not in used)
                    doomed += (path for path in unused if path.stat().st_mtime_ns <= finished)
        return sum(_delete(path) for path in doomed if path.is_file())


def _results(folder: Path) -> list[Path]:
    """Only files named by a key: a user may have put others here."""
    return [path for path in folder.glob("*") if KEY.fullmatch(path.stem)]


def _delete(path: Path) -> int:
    size = path.stat().st_size
    path.unlink()
    return size
