"""`onrecord fetch` and its sources."""

import shlex
from pathlib import Path
from typing import Annotated, Any

import typer

app = typer.Typer(
    help="Download records and recordings into a folder that build takes as it is.",
    no_args_is_help=True,
)

Output = Annotated[Path, typer.Option("--output", "-o", help="The folder to fill or complete.")]
Since = Annotated[str | None, typer.Option(metavar="YYYY-MM-DD", help="The first day.")]
Until = Annotated[
    str | None, typer.Option(metavar="YYYY-MM-DD", help="The last day; today if left out.")
]
Api = Annotated[str | None, typer.Option(metavar="URL", help="Another address for the data.")]
Quiet = Annotated[bool, typer.Option("--quiet", "-q", help="Show no progress.")]


@app.command()
def eduskunta(
    output: Output,
    since: Since = None,
    until: Until = None,
    sitting: Annotated[
        list[str] | None, typer.Option(help="Such as 58/2026 or 50-58/2026. May be repeated.")
    ] = None,
    audio: Annotated[bool, typer.Option(help="Fetch the sound as well as the minutes.")] = True,
    api: Api = None,
    webcast: Annotated[
        str | None, typer.Option(metavar="URL", help="Another address for the webcast.")
    ] = None,
    quiet: Quiet = False,
) -> None:
    """Minutes and sound of the Finnish parliament's plenary sittings."""
    options = {"since": since, "until": until, "sittings": sitting, "api": api, "webcast": webcast}
    _run("eduskunta", output, "--recipe eduskunta", audio=audio, quiet=quiet, **options)


@app.command()
def knesset(
    output: Output,
    since: Since = None,
    until: Until = None,
    committee: Annotated[
        list[str] | None, typer.Option(help="A committee's id or Hebrew name. May be repeated.")
    ] = None,
    recordings: Annotated[
        Path | None, typer.Option(help="A folder of your own recordings, to link and pair.")
    ] = None,
    api: Api = None,
    quiet: Quiet = False,
) -> None:
    """Protocols of the Knesset's committees. Its recordings have no open download."""
    options = {"since": since, "until": until, "committees": committee, "recordings": recordings}
    _run("knesset", output, "--recipe knesset", api=api, quiet=quiet, **options)


@app.command()
def urls(
    urls: Annotated[
        list[str], typer.Argument(help="Videos, playlists, documents, or files that list them.")
    ],
    output: Output,
    quiet: Quiet = False,
) -> None:
    """The sound of any videos or playlists, through yt-dlp."""
    _run("urls", output, "--language XX", urls=urls, quiet=quiet)


def _run(source: str, output: Path, build_options: str, **options: Any) -> None:
    from onrecord.fetchers import fetch

    done = fetch(
        source, output, **{key: value for key, value in options.items() if value is not None}
    )
    for sentence in (*done.failures, *done.notices):
        typer.echo(sentence, err=True)
    typer.echo(
        f"Files fetched: {len(done.new)}. Already there: {len(done.present)}. "
        f"Failed: {len(done.failures)}."
    )
    if done.new or done.present:
        typer.echo(f"Next: onrecord build {shlex.quote(str(output))} -o corpus {build_options}")
    if done.failures:
        raise typer.Exit(1)
