"""What the files and folders given to a build hold."""

import json
import mimetypes
import os
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from onrecord import readers
from onrecord.errors import BadInput, UsageError
from onrecord.exports.formats import FORMATS
from onrecord.exports.target import RECEIPT
from onrecord.listen.recognised import is_recognised
from onrecord.readers.sheet import find_tables
from onrecord.store.folder import CATALOGUE, LOCK
from onrecord.store.ledger import LEDGER
from onrecord.system.wording import count

StrPath = str | os.PathLike[str]

MEDIA = {
    *(".wav", ".flac", ".mp3", ".ogg", ".oga", ".opus", ".m4a", ".aac", ".wma", ".mka", ".sph"),
    *(".mp4", ".m4v", ".mkv", ".webm", ".mov", ".avi", ".wmv", ".flv", ".mpg", ".mpeg", ".ts"),
}
UNFINISHED = {".part", ".partial", ".crdownload", ".download", ".tmp", ".ytdl", ".bak"}
PLAYLISTS = {".m3u", ".m3u8", ".pls"}
ABOUT_THE_FOLDER = re.compile(r"(\d*[-_]?readme|licen[cs]e|copying|changelog)\b", re.IGNORECASE)
HIDDEN = (".", "~$", "__MACOSX")
LONGEST_LINE = 1 << 20


@dataclass(frozen=True, slots=True)
class Take:
    """A recording as it was given: its audio, its recognised words, or both."""

    audio: Path | None = None
    words: Path | None = None

    @property
    def path(self) -> Path:
        path = self.audio or self.words
        assert path
        return path


@dataclass
class Inputs:
    takes: list[Take] = field(default_factory=list)
    documents: list[Path] = field(default_factory=list)
    recording_tables: list[Path] = field(default_factory=list)
    speaker_tables: list[Path] = field(default_factory=list)
    ignored: list[Path] = field(default_factory=list)
    problems: list[BadInput] = field(default_factory=list)

    def __str__(self) -> str:
        takes, documents = len(self.takes), len(self.documents)
        return f"{count(takes, 'recording')} and {count(documents, 'transcript')}"


def survey(
    given: StrPath | Iterable[StrPath],
    recordings_table: StrPath | None = None,
    speakers_table: StrPath | None = None,
) -> Inputs:
    """Sort out the files. One that is named counts; in a folder, what is no input is ignored."""
    roots = sorted(set(map(_present, [given] if isinstance(given, str | os.PathLike) else given)))
    inputs = Inputs()
    named = {root for root in roots if not root.is_dir()}
    walked = (path for root in roots if root.is_dir() for path in _walk(root, inputs))
    paths = _distinct([*sorted(named), *walked], inputs)
    inputs.recording_tables, inputs.speaker_tables = find_tables(paths)
    inputs.recording_tables += [_present(recordings_table)] if recordings_table else []
    inputs.speaker_tables += [_present(speakers_table)] if speakers_table else []
    tables = {*inputs.recording_tables, *inputs.speaker_tables}
    roles = defaultdict(list)
    for path in paths:
        if path not in tables:
            roles[_role(path, path in named)].append(path)
    inputs.takes = _takes(roles["audio"], roles["words"])
    echoes = _echoes(roles["words"], set(roles["document"]) - named)
    inputs.documents = readers.documents([p for p in roles["document"] if p not in echoes])
    inputs.ignored = sorted([*roles["other"], *echoes])
    return inputs


def _present(given: StrPath) -> Path:
    path = Path(os.path.abspath(given))  # noqa: PTH100 (a link keeps its own name)
    if not path.exists():
        raise UsageError(f"{path}: no such file or folder")
    return path


def _walk(root: Path, inputs: Inputs) -> Iterator[Path]:
    def unreadable(error: OSError) -> None:
        inputs.problems.append(BadInput(error.filename, f"cannot be read ({error.strerror})"))

    visited = set()
    for folder, folders, names in os.walk(root, onerror=unreadable, followlinks=True):
        real = os.path.realpath(folder)
        if real in visited or _is_ours(set(names)):
            folders.clear()
            continue
        visited.add(real)
        folders[:] = sorted(name for name in folders if not name.startswith(HIDDEN))
        yield from (Path(folder, name) for name in names if not name.startswith(HIDDEN))


def _is_ours(names: set[str]) -> bool:
    return RECEIPT in names or LOCK in names or names >= {CATALOGUE, LEDGER}


def _is_export(path: Path) -> bool:
    """An export left among the inputs would come back as a rival of its own transcripts."""
    if path.suffix != ".jsonl":
        return path.with_name(f".{path.name}{RECEIPT}").exists()
    with suppress(OSError), path.open("rb") as file:
        return bool(re.match(FORMATS["jsonl"].opening or b"", file.readline(LONGEST_LINE)))
    return False


def _distinct(paths: list[Path], inputs: Inputs) -> list[Path]:
    """Each path once. A link to nothing stays, to be reported as the input that it was."""
    found = sorted(set(paths), key=str)
    special = {path for path in found if not path.is_file() and path.exists()}
    inputs.problems += [BadInput(path, "not a regular file") for path in sorted(special)]
    return [path for path in found if path not in special]


def _role(path: Path, named: bool) -> str:
    suffix = path.suffix.lower()
    if suffix in MEDIA:
        return "audio"
    if not named and (suffix in UNFINISHED | PLAYLISTS or ABOUT_THE_FOLDER.match(path.name)):
        return "other"
    if not named and _is_export(path):
        return "other"
    if is_recognised(path):
        return "words"
    if readers.is_document(path):
        return "document"
    if suffix == ".json" and not _is_json(path):
        return "words"  # most likely a recogniser that was cut short; reading it will tell
    kind = mimetypes.guess_type(path.name)[0] or ""
    if kind.startswith(("image", "text")) and not named:
        return "other"
    return "audio" if named or kind.startswith(("audio", "video")) or _has_audio(path) else "other"


def _is_json(path: Path) -> bool:
    try:
        json.loads(path.read_bytes())
    except (OSError, ValueError, RecursionError):
        return False
    return True


def _echoes(words: list[Path], documents: set[Path]) -> set[Path]:
    """Whisper also writes what it heard as text and subtitles, which are no record of anything."""
    found: set[Path] = set()
    for path in words:
        timed = {path.with_suffix(suffix) for suffix in (".srt", ".vtt", ".tsv")} & documents
        if len(timed) > 1:
            found |= timed | ({path.with_suffix(".txt")} & documents)
    return found


def _has_audio(path: Path) -> bool:
    from onrecord.audio.demux import open_audio

    try:
        with open_audio(path):
            return True
    except BadInput:
        return False


def _takes(audio: list[Path], words: list[Path]) -> list[Take]:
    """Recognised words go with the audio of their stem: beside them, else the only one anywhere."""
    alike: dict[str, list[Path]] = defaultdict(list)
    for path in audio:
        alike[path.stem].append(path)
    partners: dict[Path, Path] = {}
    for beside in True, False:
        taken = set(partners.values())
        for path in words:
            stem = Path(path.stem).stem if Path(path.stem).suffix in MEDIA else path.stem
            free = [each for each in alike[stem] if each not in partners]
            free = [each for each in free if each.parent == path.parent] if beside else free
            if path not in taken and free and (beside or len(free) == 1):
                partners[free[0]] = path
    taken = set(partners.values())
    takes = [Take(path, partners.get(path)) for path in audio]
    takes += [Take(words=path) for path in words if path not in taken]
    return sorted(takes, key=lambda take: str(take.path))
