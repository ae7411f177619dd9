"""Commands that cut a corpus into clips, and write them or their figures."""

import json
from pathlib import Path
from typing import Annotated

from typer import Option

import onrecord
from onrecord.cli import options
from onrecord.errors import UsageError
from onrecord.exports.formats import FORMATS


def export(
    path: options.CorpusPath,
    output: Annotated[Path, Option("--output", "-o", help="The file or folder to write.")],
    format: Annotated[str, Option("--format", "-f", help=", ".join(FORMATS) + ".")] = "jsonl",
    unit: options.Unit = None,
    all: Annotated[
        bool, Option("--all", help="Add rejected clips, unspoken text and unrecorded speech.")
    ] = False,
    kept: Annotated[
        bool, Option("--kept", help="Tiers and subtitles: only kept clips, not the whole sitting.")
    ] = False,
    cue: Annotated[
        list[str] | None,
        Option(
            metavar="NAME=VALUE",
            help="Subtitles: line_length, lines, min_duration, max_duration, reading_speed, names.",
        ),
    ] = None,
    min_score: options.MinScore = None,
    max_cer: options.MaxCer = None,
    min_duration: options.MinDuration = None,
    max_duration: options.MaxDuration = None,
    changes: options.Changes = None,
    text: Annotated[str | None, Option(metavar="written|spoken", help="Which text.")] = None,
    sample_rate: Annotated[int | None, Option(help="Cut from the originals, at this rate.")] = None,
    split_by: Annotated[
        str | None, Option(metavar="sitting|speaker|none", help="What stays in one split.")
    ] = None,
    test_share: Annotated[float | None, Option(help="The share that is held out.")] = None,
    name: Annotated[str | None, Option(help="The title of the data set.")] = None,
    license: Annotated[
        str | None, Option("--license", "--licence", help="Its licence, which is never guessed.")
    ] = None,
    audio_url: Annotated[str | None, Option(help="Where a concordancer finds the clips.")] = None,
    workers: options.WorkerCount = None,
    scheduler: options.Scheduler = None,
) -> None:
    """Write a corpus in the format of another tool."""
    corpus = onrecord.Corpus(path)
    filters = options.filters(
        corpus,
        changes,
        min_score=min_score,
        max_cer=max_cer,
        min_duration=min_duration,
        max_duration=max_duration,
    )
    corpus.export(
        format,
        output,
        unit=unit,
        filters=filters,
        all=all,
        kept=kept,
        cue=options.settings(cue),
        text=text,
        sample_rate=sample_rate,
        split_by=split_by,
        test_share=test_share,
        name=name,
        license=license,
        audio_url=audio_url,
        workers=workers,
        scheduler=scheduler,
    )
    print(f"Wrote {output}")


def report(
    path: options.CorpusPath,
    as_json: Annotated[bool, Option("--json", help="Print JSON instead of tables.")] = False,
    html: Annotated[Path | None, Option(help="Write the report to this file, as a page.")] = None,
    unit: options.Unit = None,
    min_score: options.MinScore = None,
    changes: options.Changes = None,
) -> None:
    """Show what was kept, what was lost and why."""
    corpus = onrecord.Corpus(path)
    filters = options.filters(corpus, changes, min_score=min_score)
    if html:
        from onrecord.web import write_report

        if as_json:
            raise UsageError("choose either --html or --json")
        write_report(corpus, html, unit=unit, filters=filters)
        print(f"Wrote {html}")
    elif as_json:
        print(json.dumps(corpus.report(unit=unit, filters=filters), ensure_ascii=False, indent=2))
    else:
        from rich.console import Console

        from onrecord.reporting import show

        show(corpus.report(unit=unit, filters=filters), Console())
