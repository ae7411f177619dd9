"""WebVTT and SubRip subtitles, a file for each recording."""

import re
from collections.abc import Iterator
from html import escape

from onrecord.data.segment import pieces
from onrecord.exports.export import Export
from onrecord.exports.tiers import Utterance, utterances
from onrecord.system.escaping import file_name, one_line

RIGHT_TO_LEFT_MARK, EMBED_RIGHT_TO_LEFT, END_EMBEDDING = "\u200f", "\u202b", "\u202c"
WORD_JOINER = "\u2060"  # is not seen


def vtt(export: Export) -> None:
    export.run(_write_vtt)


def srt(export: Export) -> None:
    export.run(_write_srt)


def _write_vtt(export: Export, recording: str) -> None:
    cues = ["WEBVTT\n\n"]
    for each in utterances(export, recording)[0]:
        voice = f"<v {escape(each.speaker, quote=False)}>" if each.segment.speaker else ""
        direction = RIGHT_TO_LEFT_MARK if export.language(recording).right_to_left else ""
        text = "".join(_stamped(each)) or escape(each.text, quote=False)
        cues.append(f"{each.segment.id}\n{_times(each, '.')}\n{voice}{direction}{text}\n\n")
    _save(export, recording, ".vtt", cues)


def _write_srt(export: Export, recording: str) -> None:
    cues = []
    for number, each in enumerate(utterances(export, recording)[0], 1):
        # SubRip has no escapes, so whatever a player would take for markup is broken up.
        text = re.sub(r"<(?=[/\w])|\{(?=\\)|--(?=>)", rf"\g<0>{WORD_JOINER}", each.text)
        if export.language(recording).right_to_left:
            text = EMBED_RIGHT_TO_LEFT + text + END_EMBEDDING
        cues.append(f"{number}\n{_times(each, ',')}\n{text}\n\n")
    _save(export, recording, ".srt", cues)


def _stamped(utterance: Utterance) -> Iterator[str]:
    """The text, with the time of each word that starts strictly after the last one stamped."""
    last = utterance.start
    for word, piece in pieces(utterance.segment):
        if piece[:1].isspace():
            yield " "
        if word.start is not None and last < (start := round(word.start * 1000)) < utterance.end:
            yield f"<{_time(start, '.')}>"
            last = start
        yield escape(one_line(piece), quote=False)


def _times(utterance: Utterance, point: str) -> str:
    return f"{_time(utterance.start, point)} --> {_time(utterance.end, point)}"


def _time(milliseconds: int, point: str) -> str:
    minutes, rest = divmod(milliseconds, 60_000)
    return f"{minutes // 60:02}:{minutes % 60:02}:{rest // 1000:02}{point}{rest % 1000:03}"


def _save(export: Export, recording: str, suffix: str, cues: list[str]) -> None:
    path = export.out / (file_name(recording) + suffix)
    path.write_text("".join(cues), encoding="utf-8", newline="\n")
