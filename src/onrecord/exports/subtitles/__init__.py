"""WebVTT and SubRip subtitles, a file for each recording."""

import logging
import re
from collections.abc import Callable, Iterator
from functools import partial
from html import escape

from onrecord.exports.export import Export
from onrecord.exports.subtitles.cues import Cue, cues, text_of
from onrecord.exports.subtitles.limits import Limits
from onrecord.system.escaping import file_name

RIGHT_TO_LEFT_MARK, EMBED_RIGHT_TO_LEFT, END_EMBEDDING = "\u200f", "\u202b", "\u202c"
WORD_JOINER = "\u2060"  # is not seen

Writer = Callable[[Cue, bool], str]  # a cue's times and text, given whether it reads from the right

log = logging.getLogger(__name__)


def vtt(export: Export) -> None:
    _write(export, "WEBVTT\n\n", _vtt_cue)


def srt(export: Export) -> None:
    _write(export, "", _srt_cue)


def _write(export: Export, header: str, writer: Writer) -> None:
    limits = Limits.from_changes(export.cue)
    counts = list(export.stream(partial(_save, limits, header, writer)))
    if hurried := sum(each for each, _ in counts):
        log.warning(
            "%d of %d cues go faster than %g characters a second, because the speaker does.",
            *(hurried, sum(total for _, total in counts), limits.reading_speed),
        )


def _save(
    limits: Limits, header: str, writer: Writer, export: Export, recording: str
) -> Iterator[tuple[int, int]]:
    """Write a recording's file, and say how many of how many cues are too fast to read."""
    found, backwards = cues(export, recording, limits), export.language(recording).right_to_left
    blocks = (f"{number}\n{writer(cue, backwards)}\n\n" for number, cue in enumerate(found, 1))
    path = export.out / f"{file_name(recording)}.{export.format}"
    path.write_text(header + "".join(blocks), encoding="utf-8", newline="\n")
    yield sum(cue.reading_speed > limits.reading_speed for cue in found), len(found)


def _srt_cue(cue: Cue, backwards: bool) -> str:
    lines = []
    for line in map(text_of, cue.lines):
        # SubRip has no escapes, so whatever a player would take for markup is broken up.
        line = re.sub(r"<(?=[/\w])|\{(?=\\)|--(?=>)", rf"\g<0>{WORD_JOINER}", line)
        lines.append(EMBED_RIGHT_TO_LEFT + line + END_EMBEDDING if backwards else line)
    return "\n".join([_times(cue, ","), *lines])


def _vtt_cue(cue: Cue, backwards: bool) -> str:
    """With the time of each word that starts strictly after the last one stamped."""
    lines, last = [], cue.start
    for tokens in cue.lines:
        line = RIGHT_TO_LEFT_MARK if backwards else ""
        for index, token in enumerate(tokens):
            line += " " if index and token.spaced else ""
            if token.timed and last < (start := round(token.start * 1000)) < cue.end:
                line += f"<{_time(start, '.')}>"
                last = start
            line += escape(token.text, quote=False)
        if line.count("<") == 2 and last + 1 < cue.end:
            # pysubs2 takes any line with two times for the start of a cue.
            line += f"<{_time(last := last + 1, '.')}>"
        lines.append(line)
    voice = f"<v {escape(cue.speaker, quote=False)}>" if cue.speaker else ""
    return f"{_times(cue, '.')}\n{voice}" + "\n".join(lines)


def _times(cue: Cue, point: str) -> str:
    return f"{_time(cue.start, point)} --> {_time(cue.end, point)}"


def _time(milliseconds: int, point: str) -> str:
    minutes, rest = divmod(milliseconds, 60_000)
    return f"{minutes // 60:02}:{minutes % 60:02}:{rest // 1000:02}{point}{rest % 1000:03}"
