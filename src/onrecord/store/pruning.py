"""Giving back disk space."""

import re
from collections.abc import Callable, Iterator
from pathlib import Path

from onrecord.store.folder import AUDIO, INDEXES, Store
from onrecord.store.ledger import Ledger
from onrecord.system import files
from onrecord.system.wording import count, spell_bytes

KEY = re.compile(f"[0-9a-f]{{{files.DIGEST_LENGTH}}}")


def note_used(store: Store, keys: set[str]) -> None:
    """Record, as a build's last act, the keys of all that it rests on."""
    files.save(store.used, (_contents(store), sorted(keys)))
    for index in _results(store.root / INDEXES.folder):  # large, and new with every transcript
        if index.name not in keys:
            index.unlink()


def prune(store: Store, *, caches: bool, dry_run: bool, tell: Callable[[str], object]) -> int:
    """Delete what the last build did not use, and with `caches` those too. Returns the bytes."""
    with store.writing():
        doomed = {f.name: list(f.glob("**/*")) for f in (store.search, store.figures) if caches}
        published, keys = "", set[str]()
        if (record := store.used).exists():
            published, keys = files.load(record, tuple[str, set[str]])
        if published == _contents(store):
            finished = record.stat().st_mtime_ns
            for folder in sorted(store.folders()):
                used = set() if caches and folder.parent.name == "cache" else keys
                unused = (path for path in _results(folder) if path.stem not in used)
                name = folder.relative_to(store.root).as_posix()
                doomed[name] = [path for path in unused if path.stat().st_mtime_ns <= finished]
        else:
            tell("What the corpus needs is not known until this release has finished a build.")
        sizes = {p: p.stat().st_size for paths in doomed.values() for p in paths if p.is_file()}
        for line in _listed(store, doomed, sizes):
            tell(line)
        for path in () if dry_run else sizes:
            path.unlink()
        return sum(sizes.values())


def _contents(store: Store) -> str:
    catalogue = store.catalogue()
    return files.digest(catalogue.recordings, catalogue.transcripts)


def _listed(store: Store, doomed: dict[str, list[Path]], sizes: dict[Path, int]) -> Iterator[str]:
    """Each folder's share, and by name the audio, which only its input can bring back."""
    removed = Ledger.open(store).removed
    names = {each.key: name for name, inputs in removed.items() for each in inputs}
    for folder, paths in doomed.items():
        if own := [sizes[path] for path in paths if path in sizes]:
            yield f"{folder:<20}{count(len(own), 'file'):>14}{spell_bytes(sum(own)):>12}"
        for path in paths if folder == AUDIO else ():
            yield f"  {names.get(path.stem, 'an input that was replaced or failed')} ({path.name})"


def _results(folder: Path) -> list[Path]:
    """Only files named by a key: a user may have put others here."""
    return [path for path in folder.glob("*") if KEY.fullmatch(path.stem)]
