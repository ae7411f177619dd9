"""Templates, which escape every value, and the overview as one file that needs no server."""

import os
from collections.abc import Iterator
from difflib import SequenceMatcher
from functools import cache
from math import floor, log10
from pathlib import Path
from typing import Any
from urllib.parse import urlencode

from onrecord.reporting import report
from onrecord.reporting.summary import lost
from onrecord.store.reader import StoredCorpus
from onrecord.system.outputs import holds_report, replacing
from onrecord.text import load_language
from onrecord.web.reading import pieces

STATIC = Path(__file__).parent / "static"

_LABELS = {
    "not_in_record": "not in the record",
    "too_long_or_short": "too long or short",
    "high_cer": "high CER",
    "high_speech_cer": "high CER in its speech",
}
_MEANINGS = {
    "kept": "The clip passes every filter, and is exported.",
    "not_selected": "Left out by a condition or a cap.",
    "silence": "Audio in no clip: pauses, applause, music.",
    "not_in_record": "Speech that the record lacks.",
    "edited": "The text differs from what was said, and could not be restored with confidence.",
    "unsure": "No difference was found, but the score is too low or the error rate too high.",
    "too_long_or_short": "The clip fails a limit on duration or pace.",
    "duplicate": "Another recording holds the same audio.",
    "never_spoken": "Text that no recording holds.",
}


def write_report(corpus: StoredCorpus, path: str | os.PathLike[str], **options: Any) -> Path:
    """Write the report as HTML. The options are those of `Corpus.report`."""
    style = "".join((STATIC / name).read_text("utf-8") for name in ("base.css", "overview.css"))
    with replacing(Path(path), holds_report) as draft:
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


def differences(before: str, after: str) -> Iterator[tuple[bool, str, str]]:
    """Two texts in runs of words: whether they agree there, and what each has."""
    old, new = before.split(), after.split()
    for edit, a, b, c, d in SequenceMatcher(None, old, new, autojunk=False).get_opcodes():
        yield edit == "equal", " ".join(old[a:b]), " ".join(new[c:d])


def by_loss(recordings: list[dict[str, Any]]) -> list[dict[str, Any]]:
    return sorted(recordings, key=lambda row: -lost(row["seconds"]))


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
    templates.globals.update(
        link=link,
        ticks=ticks,
        meanings=_MEANINGS,
        by_loss=by_loss,
        pieces=pieces,
        differences=differences,
    )
    templates.filters.update(
        clock=clock,
        duration=duration,
        pairs=lambda values: [(value, value) for value in values],
        number=lambda value: f"{value:,}",
        percent=lambda share, digits=1: "–" if share is None else f"{share:.{digits}%}",
        label=lambda name: _LABELS.get(name, name.replace("_", " ")),
    )
    return templates
