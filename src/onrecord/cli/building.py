"""Commands that write a corpus."""

import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Exit, Option, confirm

import onrecord
from onrecord.cli import options
from onrecord.errors import ADVICE, Unconfirmed

if TYPE_CHECKING:
    from onrecord.corpus import Corpus

Output = Annotated[Path, Option("--output", "-o", metavar="CORPUS", help="The corpus folder.")]
Yes = Annotated[bool, Option("--yes", "-y", help="Do not ask for confirmation.")]


def build(
    inputs: Annotated[
        list[Path], Argument(metavar="INPUT...", help="Recordings, transcripts, or folders.")
    ],
    output: Output,
    language: Annotated[
        str | None, Option("--language", "-l", metavar="XX", help="Such as en or fi; needed once.")
    ] = None,
    recipe: Annotated[
        str | None,
        Option(metavar="NAME|FILE", help="eduskunta, parlaspeech, knesset, default, or TOML."),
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
    yes: Yes = False,
    workers: options.WorkerCount = None,
    scheduler: options.Scheduler = None,
    device: Annotated[
        str, Option(metavar="NAME", help="Where the models run: auto, cpu, cuda or cuda:N.")
    ] = "auto",
    quiet: options.Quiet = False,
) -> None:
    """Build a corpus from recordings and transcripts, or add to one.

    Content decides which belong together. The corpus keeps its earlier inputs, language and
    settings, and only what is new is done. Run it again to resume.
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
    resolve(None, given)  # so that `--set` can name nothing but settings
    call: dict[str, Any] = given | {
        "language": language,
        "recipe": recipe,
        "recordings_table": recordings_table,
        "speakers_table": speakers_table,
        "relearn": relearn,
    }
    if dry_run:
        print(onrecord.plan(inputs, output, **call))
        return
    call |= {"workers": workers, "scheduler": scheduler, "device": device, "quiet": quiet}
    try:
        corpus = onrecord.build(inputs, output, yes=yes, **call)
    except Unconfirmed as question:
        _confirm(str(question).removesuffix(ADVICE))
        corpus = onrecord.build(inputs, output, yes=True, **call)
    _close(corpus)


def demo(output: Output = Path("demo-corpus"), quiet: options.Quiet = False) -> None:
    """Build a short, synthetic sitting that comes with the package."""
    print("The demo sitting is synthetic: an invented debate, spoken by a speech synthesiser.")
    sys.stdout.flush()
    _close(onrecord.demo(output, quiet=quiet))


def remove(
    corpus: options.CorpusPath,
    names: Annotated[
        list[str] | None,
        Argument(metavar="[NAME]...", help="Recordings and transcripts, by name or by file."),
    ] = None,
    speakers: Annotated[
        list[str] | None,
        Option("--speaker", metavar="NAME", help="A person, in any spelling that the records use."),
    ] = None,
    undo: Annotated[bool, Option("--undo", help="Take an earlier removal back.")] = False,
    yes: Yes = False,
    workers: options.WorkerCount = None,
    quiet: options.Quiet = False,
) -> None:
    """Take recordings, transcripts or people out of a corpus, and keep them out.

    A person's name, words and voice leave every later export, the search and the web app.
    """
    call: dict[str, Any] = {"undo": undo, "workers": workers, "quiet": quiet}
    ask = None if yes or undo else _confirm
    print(
        onrecord.remove(corpus, names or (), speakers=speakers or (), confirm=ask, **call).summary
    )


def prune(
    corpus: options.CorpusPath,
    caches: Annotated[
        bool, Option("--caches", help="Also what only serves to align again without listening.")
    ] = False,
    dry_run: Annotated[bool, Option("--dry-run", help="Only list it.")] = False,
) -> None:
    """List and delete the stored work on removed inputs and on earlier settings."""
    from onrecord.system.wording import spell_bytes

    freed = onrecord.prune(corpus, caches=caches, dry_run=dry_run, tell=print)
    print(f"{'It would free' if dry_run else 'Freed'} {spell_bytes(freed)}.")


def _confirm(consequences: str) -> bool:
    """Ask whoever is at the terminal. With nobody there, or a no, the call is refused."""
    if not (sys.stdin and sys.stdin.isatty()):
        raise Unconfirmed(consequences + ADVICE)
    return confirm(f"{consequences}\nGo on?", abort=True, err=True)


def _close(corpus: "Corpus") -> None:
    print(corpus.summary, flush=True)
    for failure in corpus.failures:
        print(f"onrecord: {failure}", file=sys.stderr)
    if corpus.failures:
        raise Exit(1)
