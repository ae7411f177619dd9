"""The command line. Each command reads its options, calls one job of `onrecord`, and prints."""

import os
import sys
from typing import Annotated

import typer

from onrecord.cli import building, exporting, fetch, looking
from onrecord.errors import OnrecordError, UsageError

app = typer.Typer(
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"]},
)
for command in (
    building.demo,
    building.build,
    exporting.export,
    exporting.report,
    looking.serve,
    looking.search,
    looking.annotate,
    looking.read,
    building.remove,
    building.prune,
):
    app.command()(command)
app.add_typer(fetch.app, name="fetch")


def _print_version(wanted: bool) -> None:
    if wanted:
        from importlib.metadata import version

        print("onrecord", version("onrecord"))
        raise typer.Exit


@app.callback()
def _onrecord(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, help="Print the version.")
    ] = False,
) -> None:
    """Turn long recordings and their official records into word-aligned speech corpora.

    Try `onrecord demo` first.
    """


def main(arguments: list[str] | None = None) -> None:
    """Exits with 0 when done, 1 when a file failed, and 2 when the call was wrong."""
    if hasattr(sys.stdout, "reconfigure"):
        sys.stdout.reconfigure(encoding="utf-8", errors="replace")
    try:
        try:
            app(arguments, prog_name="onrecord")
        finally:
            sys.stdout.flush()
    except BrokenPipeError:  # the reader, such as `head`, has seen enough
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        sys.exit(1)
    except (OnrecordError, OSError) as error:
        print(f"onrecord: {error}", file=sys.stderr)
        sys.exit(2 if isinstance(error, UsageError) else 1)
