"""Who speaks when in one recording, and whether the record's names fit."""

from collections import defaultdict
from collections.abc import Hashable, Iterator, Sequence
from itertools import count, pairwise

import numpy as np

from onrecord.data.alignment import Alignment
from onrecord.data.sound import RATE
from onrecord.data.voices import NameCheck, Turn, Voices
from onrecord.speakers.diarization import OPEN, diarize
from onrecord.speakers.embeddings import (
    Names,
    Piece,
    SpeechKey,
    capped,
    channel,
    embed_pieces,
    pieces,
)
from onrecord.speakers.mfcc import Mfcc
from onrecord.speakers.missed import split_at_missed_headings
from onrecord.speakers.model import VoiceModel, learn_voices
from onrecord.speakers.verification import Enrolment, verify, verify_role

LONGEST_PAUSE = 2 * RATE  # inside a turn


def attribute(
    mfcc: Mfcc,
    alignment: Alignment,
    names: Names,
    model: VoiceModel,
    *,
    recording: str = "",
    roles: Names | None = None,
) -> Voices:
    """Anonymous labels start with `recording`, since they hold only within it.

    `names` may also rename the model's speeches, so a corrected name needs no new model.
    `roles` has the labels, such as "The Chair", of speeches that name no person.
    """
    said = pieces(alignment)
    claimed = {p.speech: name for p in said if p.speech and (name := names.get(p.speech))}
    if model.space is None:  # this recording may have more speech than the model was given
        model = learn_voices([(mfcc, alignment, names)])
    if not said or model.space is None:
        return Voices(_turns(said, _by_record(said, claimed), recording))

    frames = [mfcc.between(piece.start, piece.end) for piece in said]
    rows = embed_pieces(model.space, frames, model.offset(*channel(frames, said, names)))
    said, missed = split_at_missed_headings(alignment, said, rows)
    checks, claimed, enrolment = _check(said, rows, claimed, names, model)
    checks += tuple(_check_roles(said, rows, roles or {}))
    people = sorted(set(claimed.values()))
    numbers = {speech: people.index(name) for speech, name in claimed.items()}
    claims = np.array([numbers.get(p.speech, OPEN) if p.speech else OPEN for p in said])
    path, pools = diarize(said, rows, claims)
    voices: list[Hashable] = [people[n] if n < len(people) else n for n in path.tolist()]
    if enrolment:
        # People of other sittings were no candidates so far. A run that is clear by itself
        # overrules the voice that it was pooled with.
        pooled = enrolment.recognise(pools)
        starts = np.flatnonzero(np.diff(path, prepend=-1) | np.diff(claims, prepend=-2))
        alone = enrolment.recognise(np.add.reduceat(rows, starts))
        for (first, last), name in zip(pairwise([*starts, len(said)]), alone, strict=True):
            if path[first] >= len(people):
                name = name or pooled[path[first]]
            if name and path[first] != claims[first]:
                voices[first:last] = [name] * (last - first)
    return Voices(_turns(said, voices, recording), checks, missed)


def _check(
    said: Sequence[Piece],
    rows: np.ndarray,
    claimed: dict[SpeechKey, str],
    names: Names,
    model: VoiceModel,
) -> tuple[tuple[NameCheck, ...], dict[SpeechKey, str], Enrolment | None]:
    """The verdicts, the claims that stand, and the people who can be recognised."""
    sums = _pooled(said, rows, claimed)
    elsewhere = {
        i: name
        for i, speech in enumerate(model.speeches)
        if speech not in claimed and (name := names.get(speech, model.names[i]))
    }
    labels = [*claimed.values(), *elsewhere.values()]
    everyone = np.vstack([*sums.values(), model.evidence[list(elsewhere)]])
    if not labels or not (found := verify(everyone, labels, len(claimed))):
        return (), {}, None
    verdicts, enrolment = found
    checks = tuple(
        NameCheck(*speech, matches, likelier)
        for speech, (matches, likelier) in zip(claimed, verdicts, strict=True)
        if matches is not None
    )
    doubted = {(each.transcript, each.speech) for each in checks if not each.matches}
    return checks, {key: name for key, name in claimed.items() if key not in doubted}, enrolment


def _check_roles(said: Sequence[Piece], rows: np.ndarray, roles: Names) -> Iterator[NameCheck]:
    sums = _pooled(said, rows, roles)
    held: dict[str | None, list[SpeechKey]] = defaultdict(list)
    for speech in sums:
        held[roles[speech]].append(speech)
    for speeches in held.values():
        verdicts = verify_role(np.stack([sums[speech] for speech in speeches]))
        for speech, matches in zip(speeches, verdicts, strict=True):
            if matches is not None:
                yield NameCheck(*speech, matches)


def _pooled(
    said: Sequence[Piece], rows: np.ndarray, speeches: Names
) -> dict[SpeechKey, np.ndarray]:
    """The evidence of each of these speeches, in order of time."""
    sums: dict[SpeechKey, np.ndarray] = {}
    for piece, row in zip(said, rows, strict=True):
        if piece.speech and speeches.get(piece.speech):
            sums[piece.speech] = sums.get(piece.speech, 0) + row
    return {speech: capped(row) for speech, row in sums.items()}


def _by_record(said: Sequence[Piece], claimed: dict[SpeechKey, str]) -> list[Hashable]:
    """With nothing learned, each nameless speech and each unrecorded run is somebody else."""
    voices: list[Hashable] = []
    run = 0
    for piece in said:
        run += piece.speech is not None
        voices.append(claimed.get(piece.speech, piece.speech) if piece.speech else run)
    return voices


def _turns(said: Sequence[Piece], voices: Sequence[Hashable], recording: str) -> tuple[Turn, ...]:
    """A voice that is a string is a name. Any other is numbered as it first appears."""
    nameless = dict.fromkeys(voice for voice in voices if not isinstance(voice, str))
    prefix = f"{recording}-voice" if recording else "voice"
    labels = {voice: f"{prefix}-{number}" for voice, number in zip(nameless, count(1))}
    turns: list[Turn] = []
    for piece, voice in zip(said, voices, strict=True):
        label, start = voice if isinstance(voice, str) else labels[voice], piece.start
        if turns and turns[-1].voice == label and start - turns[-1].end <= LONGEST_PAUSE:
            start = turns.pop().start
        turns.append(Turn(start, piece.end, label, named=isinstance(voice, str)))
    return tuple(turns)
