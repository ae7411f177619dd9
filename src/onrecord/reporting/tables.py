"""The report as tables on a terminal."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import Any

from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

from onrecord.reporting.summary import CLASSES, lost
from onrecord.review import Share
from onrecord.system.wording import count

MOST_GROUPS = 30  # rows of a yield table; the JSON has every row of every table
MOST_ROWS = 15  # of the others
BAR = 30  # characters
HEADINGS = {
    "not_selected": "not selected",
    "not_in_record": "not in the record",
    "too_long_or_short": "too long or short",
    "never_spoken": "never spoken",
}
AUDIO = [name for name in CLASSES if name != "never_spoken"]
WORDS = [name for name in CLASSES if name not in ("silence", "not_in_record")]

Report = Mapping[str, Any]


def show(report: Report, console: Console) -> None:
    """Print what `report` returned. Tables without rows are left out."""
    for line in _headline(report):
        console.print(Text(line))
    console.print()
    for section in (_total, _purity, _habits, _recordings, _pairings, _yields, _troubles):
        for table in section(report):
            if table.row_count:
                console.print(table)


def _headline(report: Report) -> Iterator[str]:
    total, restored = report["total"], report["total"]["restored"]
    kept = f"{count(total['clips'], 'clip')} kept (unit: {report['unit']})"
    kept += f" from {count(total['speakers'], 'named speaker')}" * bool(total["speakers"])
    exact = total["estimated_exact"]
    yield kept if exact is None else f"{kept}, an estimated {_percent(exact)} exact"
    if report["measured_exact"]:
        yield f"Measured: {Share(**report['measured_exact'])}"
    if judged := report["recalibrated_by"]:
        yield f"The scores are corrected by {count(judged, 'sampled judgement')}."
    if restored["clips"]:
        yield f"Restored: {count(restored['clips'], 'clip')} ({_clock(restored['seconds'])})"


def _total(report: Report) -> Iterator[Table]:
    total = report["total"]
    seconds, words, written = total["seconds"], total["words"], sum(total["words"].values())
    rows = [
        (
            HEADINGS.get(name, name),
            *(_with_share(_clock(seconds[name]), seconds[name], total["duration"], name in AUDIO)),
            *(_with_share(f"{words[name]:,}", words[name], written, name in WORDS)),
        )
        for name in CLASSES
        if name != "not_selected" or seconds[name]
    ]
    rows.append(("total", _clock(total["duration"]), "", f"{written:,}", ""))
    yield _table("Where the audio and the words went", ["", "audio", "", "words", ""], rows)
    reasons = report["reasons"].items()
    yield _table("Rejected", ["reason", "audio"], ((name, _clock(time)) for name, time in reasons))


def _purity(report: Report) -> Iterator[Table]:
    current = report["filters"]["min_score"]
    yield _table(
        "These clips at each threshold",
        ["--min-score", "audio", "clips", "estimated exact"],
        (
            (
                f"{row['min_score']:g}" + " (in use)" * (row["min_score"] == current),
                _clock(row["hours"] * 3600),
                f"{row['clips']:,}",
                _percent(row["estimated_exact"]),
            )
            for row in report["thresholds"]
        ),
    )
    most = max(band["seconds"] for band in report["scores"]) or 1
    yield _table(
        "Scores",
        ["score", "clips", "audio", ""],
        (
            (
                f"{band['from']:.1f}-{band['to']:.1f}",
                f"{band['clips']:,}",
                _clock(band["seconds"]),
                "#" * round(BAR * band["seconds"] / most),
            )
            for band in report["scores"]
        ),
        texts={0, 3},
    )


def _habits(report: Report) -> Iterator[Table]:
    habits = report["habits"]
    yield _table(
        f"The clerks' habits{_among(habits, 'commonest')}",
        ["written", "said", "kind", "times", "of", "share"],
        (
            (
                row["written"] or "(nothing)",
                row["said"] or "(nothing)",
                row["kind"] or "",
                f"{row['count']:,}",
                f"{row['of']:,}" + " words" * (not row["written"]),
                _percent(row["share"]),
            )
            for row in habits[:MOST_ROWS]
        ),
        texts={0, 1, 2},
    )


def _recordings(report: Report) -> Iterator[Table]:
    yield _breakdown("Audio", "recording", report["recordings"], "seconds", _clock)
    yield _breakdown("Words", "recording", report["recordings"], "words", "{:,}".format)
    yield _breakdown("Words", "transcript", report["transcripts"], "words", "{:,}".format)


def _breakdown(
    what: str, kind: str, parts: Sequence[Report], key: str, written: Callable[[Any], str]
) -> Table:
    """A row for each part, and a column for each class that is not empty."""
    shown = _worst(parts, lambda part: -lost(part[key]))
    names = [name for name in CLASSES if name == "kept" or any(part[key][name] for part in shown)]
    rows = ((part["name"], *(written(part[key][name]) for name in names)) for part in shown)
    return _table(f"{what} by {kind}{_among(parts, 'that lost most')}", [kind, *names], rows)


def _worst(parts: Sequence[Report], merit: Callable[[Report], float]) -> Sequence[Report]:
    return parts if len(parts) <= MOST_ROWS else sorted(parts, key=merit)[:MOST_ROWS]


def _among(rows: Sequence[object], which: str, most: int = MOST_ROWS) -> str:
    return f" (of {len(rows):,}, the {most} {which})" * (len(rows) > most)


def _pairings(report: Report) -> Iterator[Table]:
    rows, recordings = [], report["recordings"]
    for recording in _worst(recordings, lambda each: sum(p["coverage"] for p in each["pairings"])):
        for pairing in recording["pairings"]:
            phases = ", ".join(f"{phase} {count:,}" for phase, count in pairing["words"].items())
            coverage = _percent(pairing["coverage"])
            rows.append((recording["name"], pairing["transcript"], coverage, phases))
        if not recording["pairings"]:
            rows.append((recording["name"], "no transcript fits", "", ""))
    headings = ["recording", "transcript", "coverage", "words matched after each phase"]
    yield _table(
        f"Pairings by recording{_among(recordings, 'least covered')}",
        headings,
        rows,
        texts={0, 1, 3},
    )


def _yields(report: Report) -> Iterator[Table]:
    for grouping, groups in report["yield"].items():
        if not any(group["name"] for group in groups):
            continue
        yield _table(
            f"Yield by {grouping}{_among(groups, 'largest', MOST_GROUPS)}",
            [grouping, "words", "words kept", "audio", "audio kept"],
            (
                (
                    group["name"] or "(not given)",
                    f"{group['words']:,}",
                    _percent(group["share"]),
                    _clock(group["seconds"]),
                    _clock(group["kept_seconds"]),
                )
                for group in groups[:MOST_GROUPS]
            ),
        )


def _troubles(report: Report) -> Iterator[Table]:
    yield _table(
        f"Speeches that do not sound like the person named{_among(report['doubted'], 'first')}",
        ["recording", "at", "speech", "named", "likelier"],
        (
            (
                row["recording"],
                _clock(row["start"]),
                row["speech"],
                row["speaker"] or "",
                row["likelier"] or "nobody known",
            )
            for row in report["doubted"][:MOST_ROWS]
        ),
        texts={0, 2, 3, 4},
    )
    damage = [(row["name"], harm) for row in report["recordings"] for harm in row["damage"]]
    title = f"Damaged audio{_among(damage, 'first')}"
    yield _table(title, ["recording", "damage"], damage[:MOST_ROWS], texts={0, 1})


def _table(
    title: str, headings: Sequence[str], rows: Iterable[Sequence[str]], texts: Iterable[int] = (0,)
) -> Table:
    """Columns other than `texts` hold figures."""
    table = Table(
        title=Text(title, "bold"),
        title_justify="left",
        box=box.SIMPLE_HEAD,
        min_width=len(title),
        collapse_padding=True,
        pad_edge=False,
    )
    for index, heading in enumerate(headings):
        heading = HEADINGS.get(heading, heading)
        if index in texts:
            table.add_column(heading, overflow="fold")
        else:
            table.add_column(heading, justify="right", overflow="fold")
    for row in rows:
        table.add_row(*(Text(cell.translate(_CONTROLS)) for cell in row))
    return table


_CONTROLS = dict.fromkeys([*range(32), *range(127, 160)], " ")  # a name must not steer a terminal


def _with_share(text: str, part: float, whole: float, applies: bool) -> tuple[str, str]:
    return (text, _percent(part / whole if whole else None)) if applies else ("", "")


def _percent(share: float | None) -> str:
    return "" if share is None else f"{share:.1%}"


def _clock(seconds: float) -> str:
    minutes, seconds = divmod(round(seconds), 60)
    return f"{minutes // 60}:{minutes % 60:02}:{seconds:02}"
