"""The jobs of the command line that need no build, taking a corpus or the path of one."""

from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any

from onrecord.errors import UsageError

if TYPE_CHECKING:
    from onrecord.concordance import Hits
    from onrecord.corpus import Corpus
    from onrecord.data.transcript import Transcript

StrPath = str | PathLike[str]


def read(path: StrPath, *, speaker_pattern: str | None = None) -> "Transcript":
    """The speeches of a transcript in any known format."""
    from onrecord import readers

    if not Path(path).is_file():
        raise UsageError(f"{path}: {'not a file' if Path(path).exists() else 'no such file'}")
    return readers.read(Path(path), speaker_pattern=speaker_pattern)


def export(corpus: "Corpus | StrPath", format: str, path: StrPath, **options: Any) -> Path:
    """Write a corpus in another format. The options are those of `onrecord export`."""
    return opened(corpus).export(format, path, **options)


def report(corpus: "Corpus | StrPath", **options: Any) -> dict[str, Any]:
    """What was kept and lost, and why."""
    return opened(corpus).report(**options)


def search(corpus: "Corpus | StrPath", query: str, **options: Any) -> "Hits":
    """The hits of some words or of a CQL query."""
    return opened(corpus).search(query, **options)


def annotate(corpus: "Corpus | StrPath", **options: Any) -> int:
    """Tag the transcripts with lemmas and parts of speech. Returns the speeches tagged."""
    from onrecord import concordance

    return concordance.annotate(opened(corpus), **options)


def serve(corpus: "Corpus | StrPath", **options: Any) -> None:
    """Run the web app until it is interrupted."""
    from onrecord import web

    web.serve(opened(corpus), **options)


def opened(corpus: "Corpus | StrPath") -> "Corpus":
    from onrecord.corpus import Corpus

    return corpus if isinstance(corpus, Corpus) else Corpus(corpus)
