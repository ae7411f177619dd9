"""A recording's cues, with the times at which they come and go."""

from collections.abc import Sequence
from dataclasses import dataclass
from math import ceil, inf

import numpy as np
from rich.cells import cell_len

from onrecord.data.interval import Interval, in_order
from onrecord.exports.export import Export
from onrecord.exports.subtitles.breaking import Bonds, Lines, break_cues
from onrecord.exports.subtitles.limits import Limits
from onrecord.exports.subtitles.tokens import Token, passages, played_length

# Milliseconds.
BLINK = 80  # between two cues: two frames, so that the eye notices the change
LINGER = 500  # after its last word; a shorter gap before the next cue is closed too
SLIP = 400  # the most that a cue comes early or late to give another the time to be read


@dataclass(frozen=True, slots=True)
class Cue:
    start: int  # milliseconds on the original file's clock
    end: int
    speaker: str | None
    lines: Lines

    @property
    def reading_speed(self) -> float:
        return _width(self.lines) * 1000 / (self.end - self.start)


def cues(export: Export, recording: str, limits: Limits) -> list[Cue]:
    corpus, found = export.corpus, list(passages(export, recording, limits))
    if not found:
        return []
    transcripts = (corpus.transcripts[each] for each in corpus.alignment(recording).transcripts)
    bonds = Bonds(speech.text for each in transcripts for speech in each.speeches)
    untils = [*(passage.tokens[0].start for passage in found[1:]), inf]
    broken = [
        (each.speaker, lines)
        for each, until in zip(found, untils, strict=True)
        for lines in break_cues(each.tokens, until, bonds, limits, whole_units=export.unit != "cue")
    ]
    times = _timed([lines for _, lines in broken], played_length(export, recording), limits)
    return [Cue(*span, *cue) for span, cue in zip(times, broken, strict=True)]


def text_of(line: Sequence[Token]) -> str:
    return "".join(" " * token.spaced + token.text for token in line).lstrip()


def _width(lines: Lines) -> int:
    return cell_len(" ".join(map(text_of, lines)))


def _timed(texts: list[Lines], length: float, limits: Limits) -> list[Interval]:
    """A cue comes with its first word. If it lacks time, it borrows its neighbours' spare time."""
    shortest, longest = max(ceil(limits.min_duration * 1000), 1), int(limits.max_duration * 1000)
    spoken = np.rint([(lines[0][0].start * 1000, lines[-1][-1].end * 1000) for lines in texts])
    onsets, offsets = spoken.astype(int).T
    widths = np.array([_width(lines) for lines in texts])
    needs = np.ceil(widths * 1000 / limits.reading_speed).astype(int).clip(shortest, longest)

    starts = np.append(onsets, round(length * 1000) + BLINK)
    spare = np.diff(starts) - BLINK - needs
    later = np.minimum(-spare[:-1], spare[1:]).clip(0, SLIP)
    starts[1:-1] += later
    spare = np.diff(starts) - BLINK - needs
    starts[:-1] -= np.minimum(-spare, np.append(starts[0], spare[:-1])).clip(0, SLIP)
    least = np.append(0, np.full(len(texts), shortest + BLINK))
    starts = in_order(starts, least, int(starts[-1]), both_ways=True)

    starts, latest = starts[:-1], starts[1:] - BLINK
    ends = np.maximum(offsets + LINGER, starts + needs)
    ends = np.minimum(np.where(latest - ends < LINGER, latest, ends), starts + longest)
    return [Interval(*span) for span in zip(starts.tolist(), ends.tolist(), strict=True)]
