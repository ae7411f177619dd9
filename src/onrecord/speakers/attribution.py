"""Who speaks when in one recording, and whether the record's names fit."""

from collections.abc import Hashable, Sequence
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
from onrecord.speakers.model import VoiceModel, learn_voices
from onrecord.speakers.verification import Enrolment, verify

LONGEST_PAUSE = 2 * RATE  # inside a turn


def attribute(
    mfcc: Mfcc,
    alignment: Alignment,
    names: Names,
    model: VoiceModel,
    *,
    recording: str = "",
) -> Voices:
    """Anonymous labels start with `recording`, since they hold only within it.

    `names` may also rename the model's speeches, so a corrected name needs no new model.
    """
    said = pieces(alignment)
    claimed = {p.speech: name for p in said if p.speech and (name := names.get(p.speech))}
    if model.space is None:  # this recording may have more speech than the model was given
        model = learn_voices([(mfcc, alignment, names)])
    if not said or model.space is None:
        return Voices(_turns(said, _by_record(said, claimed), recording))

    frames = [mfcc.between(piece.start, piece.end) for piece in said]
    rows = embed_pieces(model.space, frames, model.offset(*channel(frames, said, names)))
    checks, claimed, enrolment = _check(said, rows, claimed, names, model)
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
    return Voices(_turns(said, voices, recording), checks)


def _check(
    said: Sequence[Piece],
    rows: np.ndarray,
    claimed: dict[SpeechKey, str],
    names: Names,
    model: VoiceModel,
) -> tuple[tuple[NameCheck, ...], dict[SpeechKey, str], Enrolment | None]:
    """The verdicts, the claims that stand, and the people who can be recognised."""
    sums = {speech: np.zeros_like(rows[0]) for speech in claimed}
    for piece, row in zip(said, rows, strict=True):
        if piece.speech in sums:
            sums[piece.speech] += row
    elsewhere = {
        i: name
        for i, speech in enumerate(model.speeches)
        if speech not in claimed and (name := names.get(speech, model.names[i]))
    }
    labels = [*claimed.values(), *elsewhere.values()]
    everyone = np.vstack([*map(capped, sums.values()), model.evidence[list(elsewhere)]])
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
