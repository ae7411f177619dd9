"""Commands that write a corpus."""

import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Exit, Option

import onrecord
from onrecord.cli import options

if TYPE_CHECKING:
    from onrecord.corpus import Corpus

Output = Annotated[Path, Option("--output", "-o", metavar="CORPUS", help="The corpus folder.")]


def build(
    inputs: Annotated[
        list[Path], Argument(metavar="INPUT...", help="Recordings, transcripts, or folders.")
    ],
    output: Output,
    language: Annotated[str, Option("--language", "-l", metavar="XX", help="Such as en or fi.")],
    recipe: Annotated[
        str | None, Option(metavar="NAME|FILE", help="eduskunta, parlaspeech, knesset, or TOML.")
    ] = None,
    model: Annotated[
        str | None,
        Option(metavar="NAME", help="A CTC or Whisper model, `taught`, or a taught corpus."),
    ] = None,
    encoder: Annotated[
        str | None, Option(metavar="NAME", help="The Whisper model under a taught listener.")
    ] = None,
    second_look: Annotated[
        str | None, Option(metavar="NAME", help="The Whisper model for doubtful clips, or `none`.")
    ] = None,
    ngram: Annotated[
        bool | None, Option("--ngram/--no-ngram", help="Decode with the transcripts' 3-grams.")
    ] = None,
    arpa: Annotated[Path | None, Option(help="Decode with this n-gram model.")] = None,
    speakers: Annotated[
        bool | None,
        Option("--speakers/--no-speakers", help="Tell the voices apart.  [default: on]"),
    ] = None,
    speaker_pattern: options.SpeakerPattern = None,
    mappings: options.Mappings = None,
    language_file: Annotated[Path | None, Option(help="Your own rules for the language.")] = None,
    recordings_table: Annotated[
        Path | None, Option(help="Like recordings.csv, by any name.")
    ] = None,
    speakers_table: Annotated[Path | None, Option(help="Like speakers.csv, by any name.")] = None,
    unit: options.Unit = None,
    min_score: options.MinScore = None,
    changes: options.Changes = None,
    relearn: Annotated[
        bool, Option("--relearn", help="Learn the listener, scores and voices anew.")
    ] = False,
    dry_run: Annotated[
        bool, Option("--dry-run", help="Only list the inputs, and estimate time and disk.")
    ] = False,
    workers: options.WorkerCount = None,
    scheduler: options.Scheduler = None,
    device: Annotated[
        str, Option(metavar="NAME", help="Where the models run: auto, cpu, cuda or cuda:N.")
    ] = "auto",
    quiet: options.Quiet = False,
) -> None:
    """Build a corpus from recordings and transcripts.

    Content decides which belong together. Run it again to resume, or after the inputs have
    changed: only what is new is done.
    """
    from onrecord.settings import resolve

    given = options.settings(
        changes,
        model=model,
        encoder=encoder,
        second_look=second_look,
        ngram=arpa or ngram,
        speakers=speakers,
        speaker_pattern=speaker_pattern,
        mappings=mappings or None,
        language_file=language_file,
        unit=unit,
        min_score=min_score,
    )
    call: dict[str, Any] = {
        "language": language,
        "recipe": resolve(recipe, given),
        "recordings_table": recordings_table,
        "speakers_table": speakers_table,
    }
    if dry_run:
        print(onrecord.plan(inputs, output, **call))
    else:
        call |= {"workers": workers, "scheduler": scheduler, "relearn": relearn, "quiet": quiet}
        _close(onrecord.build(inputs, output, device=device, **call))


def demo(output: Output = Path("demo-corpus"), quiet: options.Quiet = False) -> None:
    """Build a short, synthetic sitting that comes with the package."""
    print("The demo sitting is synthetic: an invented debate, spoken by a speech synthesiser.")
    sys.stdout.flush()
    _close(onrecord.demo(output, quiet=quiet))


def prune(
    corpus: options.CorpusPath,
    caches: Annotated[
        bool, Option("--caches", help="Also what only serves to align again without listening.")
    ] = False,
) -> None:
    """Delete the stored work that the last build did not use."""
    from onrecord.system.wording import spell_bytes

    print(f"Freed {spell_bytes(onrecord.prune(corpus, caches=caches))}.")


def _close(corpus: "Corpus") -> None:
    print(corpus.summary, flush=True)
    for failure in corpus.failures:
        print(f"onrecord: {failure}", file=sys.stderr)
    if corpus.failures:
        raise Exit(1)
