"""A file's name in a corpus: its stem, qualified if that is taken, and never changed."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import count
from pathlib import Path

from onrecord.store.ledger import File
from onrecord.system import files

Register = dict[str, tuple[str, str]]  # every name ever given, with its file's path and digest


def give_names(found: Sequence[File], register: Register) -> dict[str, File]:
    """Name these files, and note them in the register. The result is in order of name."""
    known = {path: name for name, (path, _) in register.items()}
    named = {known[str(file.path)]: file for file in found if str(file.path) in known}
    if new := [file for file in found if str(file.path) not in known]:
        named |= _follow(new, {name: register[name] for name in register if name not in named})
        settled, taken = set(named.values()), {name.casefold() for name in register}
        for file in new:
            if file not in settled:
                name = next(name for name in _proposals(file.path) if name.casefold() not in taken)
                taken.add(name.casefold())
                named[name] = file
    register.update({name: (str(file.path), file.digest) for name, file in named.items()})
    return dict(sorted(named.items()))


def _follow(new: list[File], absent: Register) -> dict[str, File]:
    """Find files that have moved or been converted: by content, else by the folder they are in."""
    by_stem: dict[str, dict[str, Path]] = defaultdict(dict)
    for name, (path, _) in absent.items():
        by_stem[Path(path).stem][name] = Path(path)
    followed: dict[str, File] = {}
    moves: set[tuple[Path, Path]] = set()

    def same_content(name: str, _: Path, file: File) -> bool:
        return absent[name][1] == file.digest

    def same_folder(_: str, old: Path, file: File) -> bool:
        before, now = old.parent, file.path.parent
        return (
            (before, now) in moves
            or before == now
            or (before.name == now.name and not old.exists())
        )

    for alike in same_content, same_folder:
        settled = set(followed.values())
        for file in (file for file in new if file not in settled):
            earlier = by_stem[file.path.stem]
            if name := next((name for name, old in earlier.items() if alike(name, old, file)), ""):
                followed[name] = file
                moves.add((earlier.pop(name).parent, file.path.parent))
    return followed


def _proposals(path: Path) -> Iterator[str]:
    path = Path(files.printable(path))
    yield path.stem
    folders = path.parent.parts[1:]
    for depth in range(1, min(len(folders), 2) + 1):
        yield "-".join((*folders[-depth:], path.stem))
    yield from (f"{path.stem}-{number}" for number in count(2))
