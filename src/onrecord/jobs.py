"""The jobs of the command line. Each imports what it needs, so that the others start at once."""

from collections.abc import Callable, Iterable
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any

from onrecord.errors import UsageError

if TYPE_CHECKING:
    from onrecord.corpus import Corpus
    from onrecord.data.transcript import Transcript
    from onrecord.pipeline.planning import Plan
    from onrecord.settings import Settings

StrPath = str | PathLike[str]


SAMPLE = Path(__file__).with_name("sample")


def build(
    inputs: StrPath | Iterable[StrPath],
    output: StrPath,
    *,
    language: str | None = None,
    recipe: "StrPath | Settings | None" = None,
    recordings_table: StrPath | None = None,
    speakers_table: StrPath | None = None,
    workers: int | None = None,
    scheduler: str | None = None,
    device: str = "auto",
    relearn: bool = False,
    yes: bool = False,
    quiet: bool = False,
    **options: Any,
) -> "Corpus":
    """Add these files and folders to the corpus at `output`, redoing nothing that is there.

    Any setting of a recipe can be given as an option, such as `model` or `min_score`. A corpus
    remembers its language and settings; a change that means listening again needs `yes`. Files
    that fail are listed in the corpus's `failures`; only a build that yields nothing raises.
    """
    from onrecord.pipeline.building import build_corpus
    from onrecord.pipeline.calls import prepare

    tables = recordings_table, speakers_table
    call = prepare(inputs, Path(output), language, recipe, options, tables, relearn=relearn)
    summary = build_corpus(
        call, workers=workers, scheduler=scheduler, device=device, yes=yes, quiet=quiet
    )
    corpus = opened(output)
    corpus.summary = summary
    return corpus


def demo(output: StrPath = "demo-corpus", **options: Any) -> "Corpus":
    """Build the short sitting that comes with the package. Its words and voices are synthetic."""
    return build([SAMPLE / "sitting.opus", SAMPLE / "record.txt"], output, language="en", **options)


def plan(
    inputs: StrPath | Iterable[StrPath],
    output: StrPath,
    *,
    language: str | None = None,
    recipe: "StrPath | Settings | None" = None,
    recordings_table: StrPath | None = None,
    speakers_table: StrPath | None = None,
    relearn: bool = False,
    **options: Any,
) -> "Plan":
    """List what `build` would find and do, and estimate its time and disk."""
    from onrecord.pipeline.calls import prepare
    from onrecord.pipeline.planning import plan_build

    tables = recordings_table, speakers_table
    return plan_build(
        prepare(inputs, Path(output), language, recipe, options, tables, relearn=relearn)
    )


def remove(
    corpus: "Corpus | StrPath",
    names: str | Iterable[str] = (),
    *,
    speakers: str | Iterable[str] = (),
    undo: bool = False,
    confirm: Callable[[str], bool] | None = None,
    workers: int | None = None,
    quiet: bool = False,
) -> "Corpus":
    """Take recordings and transcripts, by name or file, and people out of a corpus.

    `confirm` is told what would go, and can refuse. The `summary` of the result says what went.
    """
    from onrecord.pipeline import removing

    named, people = ([each] if isinstance(each, str) else list(each) for each in (names, speakers))
    path = opened(corpus).path
    summary = removing.remove(
        path, named, people, undo=undo, confirm=confirm, workers=workers, quiet=quiet
    )
    corpus = opened(path)
    corpus.summary = summary
    return corpus


def prune(
    corpus: "Corpus | StrPath",
    *,
    caches: bool = False,
    dry_run: bool = False,
    tell: Callable[[str], object] = lambda _: None,
) -> int:
    """Delete the work on removed inputs and on earlier settings. Returns the bytes.

    With `caches`, also what is only needed to align again: a recording whose transcript changes
    must then be listened to again. The work of an unfinished build stays. `tell` is first given
    the list, line by line.
    """
    from onrecord.store import pruning

    return pruning.prune(opened(corpus).store, caches=caches, dry_run=dry_run, tell=tell)


def read(
    path: StrPath, *, speaker_pattern: str | None = None, mappings: Iterable[StrPath] = ()
) -> "Transcript":
    """The speeches of a transcript in any known format, or in a layout that `mappings` describe."""
    from onrecord import readers

    if not Path(path).is_file():
        raise UsageError(f"{path}: {'not a file' if Path(path).exists() else 'no such file'}")
    layouts = readers.load_mappings(mappings)
    return readers.read(Path(path), speaker_pattern=speaker_pattern, mappings=layouts)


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
