"""The jobs of the command line. Each imports what it needs, so that the others start at once."""

from collections.abc import Iterable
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
    language: str,
    recipe: "StrPath | Settings | None" = None,
    recordings_table: StrPath | None = None,
    speakers_table: StrPath | None = None,
    workers: int | None = None,
    scheduler: str | None = None,
    device: str = "auto",
    relearn: bool = False,
    quiet: bool = False,
    **options: Any,
) -> "Corpus":
    """Make the corpus of these files and folders at `output`, redoing nothing that is there.

    Any setting of a recipe can be given as an option, such as `model` or `min_score`. Files that
    fail are listed in the corpus's `failures`; only a build that yields nothing raises.
    """
    from onrecord.pipeline.building import build_corpus
    from onrecord.pipeline.inputs import survey
    from onrecord.settings import resolve

    settings = resolve(recipe, options)
    summary = build_corpus(
        survey(inputs, recordings_table, speakers_table, settings.mappings),
        Path(output),
        language,
        settings,
        workers=workers,
        scheduler=scheduler,
        device=device,
        relearn=relearn,
        quiet=quiet,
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
    language: str,
    recipe: "StrPath | Settings | None" = None,
    recordings_table: StrPath | None = None,
    speakers_table: StrPath | None = None,
    **options: Any,
) -> "Plan":
    """List what `build` would find, and estimate its time and disk."""
    from onrecord.pipeline.inputs import survey
    from onrecord.pipeline.planning import plan_build
    from onrecord.settings import resolve

    settings = resolve(recipe, options)
    found = survey(inputs, recordings_table, speakers_table, settings.mappings)
    return plan_build(found, Path(output), language, settings)


def prune(corpus: "Corpus | StrPath", *, caches: bool = False) -> int:
    """Delete the work on inputs and settings that the last build did not use. Returns the bytes.

    With `caches`, also what is only needed to align again: a recording whose transcript changes
    must then be listened to again. The work of an unfinished build stays.
    """
    from onrecord.store import pruning

    return pruning.prune(opened(corpus).store, caches=caches)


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
