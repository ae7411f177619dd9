"""Which of the files given are ones that the corpus knows, and what the others are called.

A file's name in a corpus is its stem, qualified if that is taken. It follows the content.
"""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterator, Mapping, Sequence
from itertools import count
from pathlib import Path

from onrecord.store.ledger import File, Register
from onrecord.system import files


def follow(
    given: Sequence[File], held: Mapping[str, File]
) -> tuple[dict[File, str], dict[File, str]]:
    """The files that have the content of held ones, and those that may be new versions of them.

    A held file without a stamp is no longer where it was. Each name is found at most once.
    """
    found: dict[File, str] = {}
    free, paths = dict(held), {file.path for file in given}

    def claim(by: Callable[[File], Hashable], fits: Callable[[File, File], bool]) -> None:
        if not (waiting := [file for file in given if file not in found]):
            return
        alike = defaultdict(list)
        for name, old in reversed(free.items()):  # of two that lay in one place, the later
            alike[by(old)].append(name)
        for file in waiting:
            names = (name for name in alike.get(by(file), ()) if name in free)
            if name := next((name for name in names if fits(free[name], file)), ""):
                found[file] = name
                del free[name]

    def same_folder(old: File, new: File) -> bool:
        before, now = old.path.parent, new.path.parent
        moved = (before, now) in moves or (before.name == now.name and not old.stamp)
        return old.path not in paths and (before == now or moved)

    claim(lambda file: (file.digest, file.path), lambda old, new: True)
    claim(lambda file: (file.digest, file.path.stem), lambda old, new: True)
    claim(lambda file: file.digest, lambda old, new: not old.stamp)
    same = dict(found)
    moves = {(held[name].path.parent, file.path.parent) for file, name in same.items()}
    claim(lambda file: file.path, lambda old, new: True)
    claim(lambda file: file.path.stem, same_folder)
    return same, {file: name for file, name in found.items() if file not in same}


def give_names(new: Sequence[File], register: Register, held: Mapping[str, object]) -> list[str]:
    """Name these files, and note them in the register. One that comes back has its old name."""
    vacant = {digest: name for name, (_, digest) in register.items() if name not in held}
    taken, names = {name.casefold() for name in register}, []
    for file in new:
        proposals = (name for name in _proposals(file.path) if name.casefold() not in taken)
        names.append(name := vacant.pop(file.digest, None) or next(proposals))
        taken.add(name.casefold())
        register[name] = str(file.path), file.digest
    return names


def _proposals(path: Path) -> Iterator[str]:
    path = Path(files.printable(path))
    yield path.stem
    folders = path.parent.parts[1:]
    for depth in range(1, min(len(folders), 2) + 1):
        yield "-".join((*folders[-depth:], path.stem))
    yield from (f"{path.stem}-{number}" for number in count(2))
