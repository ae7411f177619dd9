"""Commands that cut a corpus into clips, and write them or their figures."""

import json
from pathlib import Path
from typing import Annotated, Any

from typer import Context, Option

import onrecord
from onrecord.cli import options
from onrecord.errors import UsageError
from onrecord.exports.formats import FORMATS, TEXTS
from onrecord.system.wording import count, spell

UNITS = {
    "sentence": "a sentence of the record, or its trusted part (the default)",
    "turn": "a whole speech",
    "phrase": "3-6 s of a speech, ending at a pause",
    "chunk": "neighbouring good sentences, up to 30 s",
    "verbatim": "an exact run of 2 s or more, between pauses",
    "stretch": "20-30 s between pauses, whatever the scores",
}

Where = Annotated[
    list[str] | None,
    Option(
        metavar="KEY=VALUE",
        help="Only clips with this speaker, recording, date, split or other metadata. "
        "Also !=, >=, <=, > and <, as in 'date>=2020-03'. Repeat it for more.",
    ),
]
SpeakerMinutes = Annotated[float | None, Option(help="Most audio of one speaker.")]
Repeats = Annotated[int | None, Option(help="Most clips with the same words.")]
Names = Annotated[
    list[str] | None, Option(metavar="NAME", help="A sitting or speaker to hold out in this split.")
]
Hours = Annotated[float | None, Option(help="Hold out about this much.")]
Share = Annotated[float | None, Option(help="Or hold out each with this chance.")]


def export(
    context: Context,
    path: options.CorpusPath,
    output: Annotated[Path, Option("--output", "-o", help="The file or folder to write.")],
    format: Annotated[str, Option("--format", "-f", help="One of those above.")] = "jsonl",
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
    where: Where = None,
    max_speaker_minutes: SpeakerMinutes = None,
    max_repeats: Repeats = None,
    text: Annotated[
        str | None,
        Option(
            metavar="|".join(TEXTS),
            help="What was said (the default), the same with numbers in words, or the record.",
        ),
    ] = None,
    sample_rate: Annotated[int | None, Option(help="Cut from the originals, at this rate.")] = None,
    split_by: Annotated[
        str | None, Option(metavar="sitting|speaker|none", help="What stays in one split.")
    ] = None,
    test: Names = None,
    test_hours: Hours = None,
    test_share: Share = None,
    validation: Names = None,
    validation_hours: Hours = None,
    validation_share: Share = None,
    resplit: Annotated[bool, Option("--resplit", help="Forget the stored splits.")] = False,
    name: Annotated[str | None, Option(help="The title of the data set.")] = None,
    license: Annotated[
        str | None, Option("--license", "--licence", help="Its licence, which is never guessed.")
    ] = None,
    source: Annotated[str | None, Option(help="For the card: who published the sittings.")] = None,
    citation: Annotated[str | None, Option(help="For the card: how to cite it.")] = None,
    limitations: Annotated[str | None, Option(help="For the card: what to beware of.")] = None,
    audio_url: Annotated[str | None, Option(help="Where a concordancer finds the clips.")] = None,
    force: Annotated[
        bool, Option("--force", help="Replace an export that was edited, or is another's.")
    ] = False,
    workers: options.WorkerCount = None,
    scheduler: options.Scheduler = None,
) -> None:
    from onrecord.exports.destination import read_receipt

    given: dict[str, Any] = _keywords(context, "output", "format") | {"cue": options.settings(cue)}
    receipt = read_receipt(onrecord.export(path, format, output, **given))
    if receipt and receipt.clips is not None:
        hours = f" ({receipt.seconds / 3600:.2f} h)" * (not spell(receipt.seconds).endswith("h"))
        print(f"Wrote {output}: {count(receipt.clips, 'clip')}, {spell(receipt.seconds)}{hours}")
    else:
        print(f"Wrote {output}")


def _keywords(context: Context, *own: str) -> dict[str, Any]:
    """The options, but for the command's own, as the keywords of its job."""
    given = {name: value for name, value in context.params.items() if name not in ("path", *own)}
    changes = options.settings(given.pop("changes"))
    return given | {"filters": changes}


def _listed(title: str, lines: dict[str, str]) -> str:
    return f"\b\n{title}:\n" + "\n".join(f"  {name:17} {line}" for name, line in lines.items())


export.__doc__ = "\n\n".join(
    [
        "Write a corpus in the format of another tool.",
        _listed("Formats", {name: format.summary for name, format in FORMATS.items()}),
        _listed("Units", UNITS),
    ]
)


def report(
    context: Context,
    path: options.CorpusPath,
    as_json: Annotated[bool, Option("--json", help="Print JSON instead of tables.")] = False,
    html: Annotated[Path | None, Option(help="Write the report to this file, as a page.")] = None,
    unit: options.Unit = None,
    min_score: options.MinScore = None,
    max_cer: options.MaxCer = None,
    min_duration: options.MinDuration = None,
    max_duration: options.MaxDuration = None,
    changes: options.Changes = None,
    where: Where = None,
    max_speaker_minutes: SpeakerMinutes = None,
    max_repeats: Repeats = None,
) -> None:
    """Show what was kept, what was lost and why."""
    corpus, given = onrecord.Corpus(path), _keywords(context, "as_json", "html")
    if html:
        from onrecord.web import write_report

        if as_json:
            raise UsageError("choose either --html or --json")
        write_report(corpus, html, **given)
        print(f"Wrote {html}")
    elif as_json:
        print(json.dumps(corpus.report(**given), ensure_ascii=False, indent=2))
    else:
        from rich.console import Console

        from onrecord.reporting import show

        show(corpus.report(**given), Console())
