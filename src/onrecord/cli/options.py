"""Options that several commands share."""

from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from onrecord.settings import UNITS

CorpusPath = Annotated[Path, Argument(metavar="CORPUS", help="A folder made by `build`.")]
Unit = Annotated[str | None, Option(help=f"What a clip is: {', '.join(UNITS)}.")]
MinScore = Annotated[
    float | None,
    Option(min=0, max=1, help="Keep clips that say exactly their text with this probability."),
]
MaxCer = Annotated[float | None, Option(min=0, help="Most character errors, as a share.")]
MinDuration = Annotated[float | None, Option(min=0, help="Shortest clip, in seconds.")]
MaxDuration = Annotated[float | None, Option(min=0, help="Longest clip, in seconds.")]
Changes = Annotated[
    list[str] | None,
    Option("--set", metavar="NAME=VALUE", help="Any other setting that a recipe can hold."),
]
SpeakerPattern = Annotated[
    str | None, Option(metavar="REGEX", help="The heading that opens a turn; group 1 is the name.")
]
Mappings = Annotated[
    list[Path] | None,
    Option("--mapping", metavar="FILE", help="Where your XML or JSON has its speeches, in TOML."),
]
WorkerCount = Annotated[
    int | None, Option("--workers", min=0, help="Worker processes.  [default: one a core]")
]
Scheduler = Annotated[str | None, Option(metavar="ADDRESS", help="Run on this Dask cluster.")]
Quiet = Annotated[bool, Option("--quiet", "-q", help="Show no progress.")]


def pairs(given: list[str] | None) -> dict[str, str]:
    from onrecord.errors import UsageError

    for pair in given or []:
        if "=" not in pair:
            raise UsageError(f"{pair!r} is not of the form NAME=VALUE")
    return dict(pair.split("=", 1) for pair in given or [])


def settings(changes: list[str] | None, **named: Any) -> dict[str, Any]:
    """The settings that were given, by options of their own or by `--set`."""
    import tomllib

    def value(text: str) -> Any:
        try:
            return tomllib.loads(f"value = {text}")["value"]
        except tomllib.TOMLDecodeError:
            return text

    given = {n.split(".")[-1].replace("-", "_"): value(v) for n, v in pairs(changes).items()}
    return given | {name: value for name, value in named.items() if value is not None}
