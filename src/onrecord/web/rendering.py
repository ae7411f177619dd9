"""Templates, which escape every value, and the overview as one file that needs no server."""

import os
from functools import cache
from math import floor, log10
from pathlib import Path
from typing import Any
from urllib.parse import urlencode

from onrecord.reporting import report
from onrecord.store.reader import StoredCorpus
from onrecord.system.outputs import holds_report, replacing
from onrecord.text import load_language

STATIC = Path(__file__).parent / "static"

_LABELS = {
    "not_in_record": "not in the record",
    "too_long_or_short": "too long or short",
    "high_cer": "high CER",
    "high_speech_cer": "high CER in its speech",
}


def write_report(corpus: StoredCorpus, path: str | os.PathLike[str], **options: Any) -> Path:
    """Write the report as HTML. The options are those of `Corpus.report`."""
    style = "".join((STATIC / name).read_text("utf-8") for name in ("base.css", "overview.css"))
    with replacing(Path(path), file=True, signed=holds_report) as draft:
        page = render("overview.html", corpus, report=report(corpus, **options), style=style)
        draft.write_text(page, "utf-8")
    return Path(path)


def render(template: str, corpus: StoredCorpus, **values: Any) -> str:
    direction = "rtl" if load_language(corpus.language).right_to_left else "ltr"
    return _templates().get_template(template).render(corpus=corpus, direction=direction, **values)


def clock(seconds: float) -> str:
    minutes, seconds = divmod(int(seconds), 60)
    return (
        f"{minutes // 60}:{minutes % 60:02}:{seconds:02}"
        if minutes >= 60
        else f"{minutes}:{seconds:02}"
    )


def duration(seconds: float) -> str:
    if seconds >= 3600:
        return f"{seconds / 3600:,.1f}\xa0h"
    return f"{seconds / 60:.1f}\xa0min" if seconds >= 60 else f"{seconds:.0f}\xa0s"


def ticks(top: float, *, time: bool = False) -> list[float]:
    """Up to six round values from 0 to `top`."""
    unit = 1 if not time or top < 150 else 60 if top < 9000 else 3600
    scale = unit * 10 ** floor(log10(max(top / unit / 5, 1)))
    step = next(scale * n for n in (1, 2, 5, 10) if top / (scale * n) < 6)
    return [step * n for n in range(int(top // step) + 1)]


def link(path: str, **values: Any) -> str:
    given = {name: value for name, value in values.items() if value not in (None, "")}
    return f"{path}?{urlencode(given, doseq=True)}"


@cache
def _templates() -> Any:
    from jinja2 import Environment, PackageLoader, StrictUndefined

    templates = Environment(
        loader=PackageLoader("onrecord.web"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    templates.globals.update(link=link, ticks=ticks)
    templates.filters.update(
        clock=clock,
        duration=duration,
        pairs=lambda values: [(value, value) for value in values],
        number=lambda value: f"{value:,}",
        percent=lambda share, digits=1: "–" if share is None else f"{share:.{digits}%}",
        label=lambda name: _LABELS.get(name, name.replace("_", " ")),
    )
    return templates
