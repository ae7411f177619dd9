"""What the files and folders given to a build hold."""

import json
import mimetypes
import os
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path

from onrecord import readers
from onrecord.data.recording import MEDIA
from onrecord.errors import BadInput, UsageError
from onrecord.listen.recognised import echoes
from onrecord.readers.recognisers import is_recognised
from onrecord.readers.sheet import find_tables
from onrecord.store.folder import holds_corpus
from onrecord.system.outputs import is_own_file, is_own_folder
from onrecord.system.wording import count

StrPath = str | os.PathLike[str]

UNFINISHED = {".part", ".partial", ".crdownload", ".download", ".tmp", ".ytdl", ".bak"}
PLAYLISTS = {".m3u", ".m3u8", ".pls"}
ECHOES = (".srt", ".vtt", ".tsv", ".csv", ".txt")
ABOUT_THE_FOLDER = re.compile(r"(\d*[-_]?readme|licen[cs]e|copying|changelog)\b", re.IGNORECASE)
HIDDEN = (".", "~$", "__MACOSX")
WORDS = (".ctm", ".json")
PARSED_BYTES = 2**22  # a larger JSON file is judged by its last bytes


@dataclass(frozen=True, slots=True)
class Source:
    """The files of one recording: its audio, its recognised words or both."""

    audio: Path | None = None
    words: Path | None = None

    @property
    def paths(self) -> tuple[Path, ...]:
        return tuple(filter(None, (self.audio, self.words)))

    @property
    def path(self) -> Path:
        return self.paths[0]


@dataclass
class Inputs:
    recordings: list[Source] = field(default_factory=list)
    transcripts: list[Path] = field(default_factory=list)
    recording_tables: list[Path] = field(default_factory=list)
    speaker_tables: list[Path] = field(default_factory=list)
    named: set[Path] = field(default_factory=set)  # and not found in a folder
    ignored: list[Path] = field(default_factory=list)
    problems: list[BadInput] = field(default_factory=list)

    def __str__(self) -> str:
        recordings, transcripts = len(self.recordings), len(self.transcripts)
        return f"{count(recordings, 'recording')} and {count(transcripts, 'transcript')}"


def survey(
    given: StrPath | Iterable[StrPath],
    recordings_table: StrPath | None = None,
    speakers_table: StrPath | None = None,
    mappings: Iterable[StrPath] = (),
) -> Inputs:
    """Sort out the files. One that is named counts; in a folder, what is no input is ignored."""
    roots = sorted(set(map(_present, [given] if isinstance(given, str | os.PathLike) else given)))
    inputs = Inputs(named=(named := {root for root in roots if not root.is_dir()}))
    walked = (path for root in roots if root.is_dir() for path in _walk(root, inputs))
    paths = _distinct([*sorted(named), *walked], inputs)
    inputs.recording_tables, inputs.speaker_tables = find_tables(paths)
    inputs.recording_tables += [_present(recordings_table)] if recordings_table else []
    inputs.speaker_tables += [_present(speakers_table)] if speakers_table else []
    tables = {*inputs.recording_tables, *inputs.speaker_tables}
    roles, layouts = defaultdict(list), readers.load_mappings(mappings)
    for path in paths:
        if path not in tables:
            role = "document" if readers.is_mapped(path, layouts) else _role(path, path in named)
            roles[role].append(path)
    inputs.recordings = pair_by_stem(roles["audio"], roles["words"])
    repeats = _echoes(roles["words"], set(roles["document"]) - named)
    inputs.transcripts = readers.documents([p for p in roles["document"] if p not in repeats])
    unread = named.intersection(roles["document"]).difference(inputs.transcripts)
    inputs.ignored = sorted([*roles["other"], *repeats, *unread])
    return inputs


def check_inputs(inputs: Inputs, *, adding: bool) -> None:
    """A new corpus needs both kinds, and one that exists anything at all."""
    kinds = {"recording": inputs.recordings, "transcript": inputs.transcripts}
    if adding and any([*kinds.values(), inputs.recording_tables, inputs.speaker_tables]):
        return
    if missing := [kind for kind, present in kinds.items() if not present]:
        causes = "".join(f"\n{problem}" for problem in inputs.problems)
        if inputs.ignored:
            names = ", ".join(path.name for path in inputs.ignored[:10])
            causes += f"\nIgnored: {names}. `onrecord read FILE` says what a file holds."
        raise UsageError(f"there is no {' and no '.join(missing)} among the inputs{causes}")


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
        if real in visited or is_own_folder(names) or holds_corpus(names):
            folders.clear()
            continue
        visited.add(real)
        folders[:] = sorted(name for name in folders if not name.startswith(HIDDEN))
        yield from (Path(folder, name) for name in names if not name.startswith(HIDDEN))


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
    if not named and is_own_file(path):
        return "other"  # an export would come back as a rival of its own transcripts
    if is_recognised(readers.Document(path)):
        return "words"
    if readers.is_document(path, named=named and suffix not in PLAYLISTS):
        return "document"
    if suffix == ".json" and not _is_json(path):
        return "words"  # most likely a recogniser that was cut short; reading it will tell
    kind = mimetypes.guess_type(path.name)[0] or ""
    if kind.startswith(("image", "text")) and not named:
        return "other"
    return "audio" if named or kind.startswith(("audio", "video")) or _has_audio(path) else "other"


def _is_json(path: Path) -> bool:
    try:
        with path.open("rb") as file:
            if (size := path.stat().st_size) > PARSED_BYTES:
                file.seek(size - 64)
                return file.read().rstrip(b"\0 \t\r\n").endswith((b"}", b"]"))
            json.loads(file.read())
    except (OSError, ValueError, RecursionError):
        return False
    return True


def _echoes(words: list[Path], documents: set[Path]) -> set[Path]:
    """Whisper also writes what it heard as text and subtitles, which are no record of anything."""
    found: set[Path] = set()
    for path in words:
        stems = {path.stem, path.stem.removesuffix(".words"), _stem(path)}
        beside = {path.with_name(stem + suffix) for stem in stems for suffix in ECHOES} & documents
        if sum(each.suffix != ".txt" for each in beside) > 1:
            found |= beside
        elif beside and path.suffix.lower() == ".json":
            found.update(echoes(path, beside))
    return found


def _stem(words: Path) -> str:
    """That of the audio, which recognisers keep in `x.json`, `x.wav.json` or `x.wav.words.json`."""
    name = Path(words.stem.removesuffix(".words") or words.stem)
    return name.stem if name.suffix.lower() in MEDIA else name.name


def _has_audio(path: Path) -> bool:
    from onrecord.audio.demux import open_audio

    try:
        with open_audio(path):
            return True
    except BadInput:
        return False


def pair_by_stem(audio: list[Path], words: list[Path]) -> list[Source]:
    """Recognised words go with the audio of their stem: beside them, else the only one anywhere."""
    alike: dict[object, list[Path]] = defaultdict(list)
    for path in audio:
        alike[path.stem].append(path)
        alike[path.parent, path.stem].append(path)
    partners: dict[Path, Path] = {}
    for beside in True, False:
        taken = set(partners.values())
        for path in words:
            place = (path.parent, _stem(path)) if beside else _stem(path)
            others = () if path in taken else alike[place]
            free = list(islice((each for each in others if each not in partners), 2))
            if free and (beside or len(free) == 1):
                partners[free[0]] = path
    taken = set(partners.values())
    sources = [Source(path, partners.get(path)) for path in audio]
    sources += [Source(words=path) for path in words if path not in taken]
    return sorted(sources, key=lambda source: str(source.path))
