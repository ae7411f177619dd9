"""The record's words as a player of the original file meets them: on its clock, at its address."""

from collections import defaultdict
from collections.abc import Callable, Iterator
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple
from urllib.parse import parse_qsl, urlencode, urlsplit

from onrecord.audio.damage import SKIPS
from onrecord.data.facts import fact
from onrecord.data.recording import Recording
from onrecord.data.segment import Segment, as_recorded, edges
from onrecord.data.sound import RATE, Clock
from onrecord.errors import BadInput

if TYPE_CHECKING:
    from onrecord.store.reader import StoredCorpus

YOUTUBE = ("youtube.com", "youtu.be")


class Played(NamedTuple):
    """A timed word of a speech. Times are seconds on the original file's clock."""

    char_start: int
    char_end: int
    start: float
    end: float
    recording: str


@lru_cache(16)
def player_clock(corpus: "StoredCorpus", name: str) -> Clock:
    """As decoding found it or, in a corpus of the first release, from the original file."""
    from onrecord.audio.demux import measure_clock

    if not (sound := corpus.sound(name)):
        return Clock()
    if sound.clock:
        return sound.clock
    source = Path(corpus.recordings[name].source)
    clock = measure_clock(source, sound.length / RATE) if source.is_file() else None
    if clock is None and any(harm.startswith(SKIPS) for harm in sound.damage):
        cause = "its timestamps have gaps, which are read from it, but it is gone or has changed"
        raise BadInput(source, f"{cause}; put it back")
    return clock or Clock()


def played(segment: Segment, clock: Clock) -> list[Played]:
    """The timed words of the record's version of a clip."""
    return [
        Played(word.char_start, word.char_end, *clock.span(*edges(word)), segment.recording or "")
        for word in as_recorded(segment).words
        if word.char_start is not None and word.char_end is not None and word.start is not None
    ]


def found_words(
    corpus: "StoredCorpus", transcript: str, wanted: Callable[[Segment], bool] = bool
) -> dict[str, list[Played]]:
    """The timed words of each speech, by its id, each once and in the order of the text."""
    found = defaultdict[str, dict[int, Played]](dict)
    for segment, clock in _segments(corpus, transcript):
        for word in played(segment, clock) if wanted(segment) else ():
            found[segment.speech or ""].setdefault(word.char_start, word)
    return {speech: sorted(words.values()) for speech, words in found.items()}


def _segments(corpus: "StoredCorpus", transcript: str) -> Iterator[tuple[Segment, Clock]]:
    for name in _holders(corpus).get(transcript, ()):
        clock = player_clock(corpus, name)
        for segment in corpus.segments(name, unit="sentence", all=True, reviewed=False):
            if segment.transcript == transcript and segment.reason != "duplicate":
                yield segment, clock


@lru_cache(1)
def _holders(corpus: "StoredCorpus") -> dict[str, list[str]]:
    holders = defaultdict(list)
    for name, recording in corpus.recordings.items():
        for pairing in recording.pairings:
            holders[pairing.transcript].append(name)
    return holders


def address(recording: Recording) -> str | None:
    """Where the recording is published, if its metadata says."""
    url = (fact(recording.meta, "url", "video_url", "audio_url") or "").strip()
    return url if url.lower().startswith(("http://", "https://")) else None


def link(url: str, seconds: float) -> str:
    """An address that plays from this time: by YouTube's `t`, or else by a media fragment."""
    try:
        parts = urlsplit(url)
    except ValueError:
        return url
    if not f".{parts.hostname}".endswith(tuple(f".{host}" for host in YOUTUBE)):
        return parts._replace(fragment=f"t={int(seconds)}").geturl()
    query = [pair for pair in parse_qsl(parts.query) if pair[0] not in ("t", "start")]
    return parts._replace(query=urlencode([*query, ("t", int(seconds))]), fragment="").geturl()
