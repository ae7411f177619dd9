"""NIST's CTM (timed words) and RTTM (timed speakers)."""

from bisect import bisect
from collections.abc import Iterator
from dataclasses import replace

from onrecord.data.segment import edges, tokens
from onrecord.data.sound import RATE
from onrecord.errors import UsageError
from onrecord.exports.export import Export, Work
from onrecord.system.escaping import file_name, one_line


def ctm(export: Export) -> None:
    _write(export, _words)


def rttm(export: Export) -> None:
    corpus = export.corpus
    if all(corpus.voices(name) is None for name in corpus.recordings):
        raise UsageError(
            f"{corpus.path} was built without audio or with speakers switched off, "
            "so it does not know who speaks when."
        )
    _write(export, _turns)


def _write(export: Export, lines: Work[str]) -> None:
    with export.out.open("w", encoding="utf-8", newline="\n") as file:
        file.writelines(export.stream(lines, sorted(export.recordings, key=file_name)))


def _words(export: Export, recording: str) -> Iterator[str]:
    name = file_name(recording)
    for segment in export.timed(recording):
        yield "".join(
            f"{name} 1 {_span(start, end)} {one_line(token)} {score:.4f}\n"
            for token, start, end, score in tokens(segment, export.text)
        )


def _turns(export: Export, recording: str) -> Iterator[str]:
    name, voices = file_name(recording), export.corpus.voices(recording)
    selected = None
    if export.selection.recordings is not None:  # the turns that hold the middle of a clip
        clips = replace(export, all=True, amounts={}).labelled(recording)
        selected = [sum(edges(c)) / 2 * RATE for c in clips]
    for turn in voices.turns if voices else ():
        if selected is not None and bisect(selected, turn.start) == bisect(selected, turn.end):
            continue
        speaker = one_line(turn.voice).replace(" ", "_").replace('"', "'")
        span = _span(turn.start / RATE, turn.end / RATE)
        yield f"SPEAKER {name} 1 {span} <NA> <NA> {speaker} <NA> <NA>\n"


def _span(start: float, end: float) -> str:
    """Onset and duration, rounded so that what touched still touches."""
    return f"{round(start, 3):.3f} {round(end, 3) - round(start, 3):.3f}"
