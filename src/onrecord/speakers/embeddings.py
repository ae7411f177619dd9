"""Speech in pieces of a second or so, their speaker embeddings, and the similarity of two pools.

A piece's edges are where a voice could change. Its embedding is kept as a row of evidence, so that
pieces are pooled by adding.

A row of evidence is the voice times its seconds, then the seconds, then the squared length that
chance alone gives such a sum. Knowing the last lets a short and a long sample of one voice
correlate as highly as two long ones.
"""

from collections import defaultdict
from collections.abc import Hashable, Iterator, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from onrecord.data.alignment import Alignment
from onrecord.data.interval import Interval, split_at_pauses
from onrecord.data.sound import RATE
from onrecord.speakers.gmm import Embedder
from onrecord.speakers.mfcc import CEPSTRA, FRAME_RATE

SpeechKey = tuple[str, int]  # a transcript's name and the number of a speech in it
Names = Mapping[SpeechKey, str | None]  # None for a role or an unknown speaker

LONGEST = 2 * RATE
PAUSE = RATE * 3 // 10  # always ends a piece
SLIP = RATE  # shorter unrecorded speech inside a sentence is the speaker's own
UNRECORDED = -1

SAME = 0.5  # a similarity above this suggests one voice
KINSHIP = 0.08  # what all voices share; without it, a lone speaker's moods would be strangers
FREEDOM = 80  # independent directions in which chance moves a voice
FULL_SECONDS = 20  # a longer speech says no more about a person, only about that day
BATCH = 1024  # pieces


@dataclass(frozen=True, slots=True)
class Piece:
    start: int
    end: int
    sentence: int  # in the alignment, or UNRECORDED
    speech: SpeechKey | None


def pieces(alignment: Alignment) -> list[Piece]:
    """Everything that was said, in order of time."""
    words = _words(alignment)
    if not len(words):
        return []
    starts, ends, sentences = words.T
    breaks = (starts[1:] - ends[:-1] >= PAUSE) | (np.diff(sentences) != 0)
    speeches = [
        (alignment.transcripts[transcript], speech)
        for transcript, speech in alignment.sentences[["transcript", "speech"]].tolist()
    ]

    def merit(run: Interval, places: np.ndarray, pauses: np.ndarray) -> np.ndarray:
        return pauses - abs(starts[places] - (starts[run.start] + ends[run.end - 1]) / 2) / 8

    found = []
    for first, last in split_at_pauses(starts, ends, breaks, LONGEST, merit):
        start, end, sentence = int(starts[first]), int(ends[last - 1]), int(sentences[first])
        found.append(Piece(start, end, sentence, speeches[sentence] if sentence >= 0 else None))
    return found


def _words(alignment: Alignment) -> np.ndarray:
    """(n, 3) start, end and sentence of written and unrecorded words."""
    placed = alignment.words[alignment.words["start"] >= 0]
    rows = placed[["start", "end", "sentence"]].tolist()
    owners = np.pad(placed["sentence"], 1, constant_values=UNRECORDED)
    extras = alignment.extras
    for (start, end), at in zip(
        extras[["start", "end"]].tolist(),
        placed["start"].searchsorted(extras["start"]),
        strict=True,
    ):
        slip = owners[at] == owners[at + 1] and end - start < SLIP
        owner = owners[at] if slip else UNRECORDED
        rows += [(*word, owner) for word in _heard_within(alignment, start, end)]
    return np.array(sorted(row for row in rows if row[0] < row[1]), np.int64).reshape(-1, 3)


def _heard_within(alignment: Alignment, start: int, end: int) -> Iterator[tuple[int, int]]:
    heard = alignment.heard
    first, last = heard.ends.searchsorted(start, "right"), heard.starts.searchsorted(end)
    if first >= last:
        yield from ((at, min(at + LONGEST, end)) for at in range(start, end, LONGEST))
    for i in range(first, last):
        yield max(int(heard.starts[i]), start), min(int(heard.ends[i]), end)


def channel(
    frames: Sequence[np.ndarray], pieces: Sequence[Piece], names: Names
) -> tuple[np.ndarray, float]:
    """The recording's mean voice, and how far it can be put down to the room and the microphone.

    Among many speakers it can. With one, it is that speaker.
    """
    groups: dict[Hashable, list[np.ndarray]] = defaultdict(list)
    for piece, heard in zip(pieces, frames, strict=True):
        if len(heard):
            name = names.get(piece.speech) if piece.speech else None
            groups[name].append(heard)
    if not groups:
        return np.zeros(CEPSTRA, np.float32), 0
    counts = np.array([sum(map(len, group)) for group in groups.values()])
    sums = np.array([sum(heard.sum(axis=0) for heard in group) for group in groups.values()])
    # Nameless speech is taken to change voice every five minutes.
    most = [
        1 if name else max(1, count / FRAME_RATE / 300)
        for name, count in zip(groups, counts, strict=True)
    ]
    voices = np.minimum(counts / FRAME_RATE / FULL_SECONDS, most)
    mean = np.average(sums / counts[:, None], axis=0, weights=voices)
    return mean.astype(np.float32), float(1 - 1 / max(voices.sum(), 1))


def embed_pieces(space: Embedder, frames: Sequence[np.ndarray], offset: np.ndarray) -> np.ndarray:
    """A row for each piece. Pieces are in order of time, so most neighbours share a voice."""
    rows = np.zeros((len(frames), space.projection.shape[1] + 2), np.float32)
    for at in range(0, len(frames), BATCH):
        rows[at : at + BATCH, :-2] = space.embed(
            [each - offset for each in frames[at : at + BATCH]]
        )
    rows[:, -2] = [len(each) / FRAME_RATE for each in frames]
    some = rows[seconds(rows) > 0.3][:BATCH]
    steps = np.square(np.diff(voice(some), axis=0)).sum(axis=1)
    chance = steps / (1 / seconds(some)[1:] + 1 / seconds(some)[:-1])
    rows[:, -1] = seconds(rows) * (np.median(chance) if len(chance) > 4 else 0.7)
    return rows


def seconds(rows: np.ndarray) -> np.ndarray:
    return rows[..., -2]


def voice(rows: np.ndarray) -> np.ndarray:
    return rows[..., :-2] / np.maximum(seconds(rows)[..., None], 1e-3)


def pool(rows: np.ndarray, groups: np.ndarray, count: int) -> np.ndarray:
    pools = np.zeros((count, rows.shape[1]), rows.dtype)
    np.add.at(pools, groups, rows)
    return pools


def capped(rows: np.ndarray) -> np.ndarray:
    """The same evidence, weighing no more than FULL_SECONDS."""
    share = FULL_SECONDS / np.maximum(seconds(rows), FULL_SECONDS)[..., None]
    return np.concatenate([rows[..., :-1] * share, rows[..., -1:] * share**2], axis=-1)


def similarity(
    a: np.ndarray, b: np.ndarray, *, paired: bool = False
) -> tuple[np.ndarray, np.ndarray]:
    """Correlation of each voice in `a` with each in `b` (or its partner), and its error."""
    (length_a, chance_a), (length_b, chance_b) = _spread(a), _spread(b)
    if paired:
        shared = (voice(a) * voice(b)).sum(axis=-1)
    else:
        shared, length_a, chance_a = voice(a) @ voice(b).T, length_a[:, None], chance_a[:, None]
    variance = (chance_a + chance_b + chance_a * chance_b) / FREEDOM
    return (shared + KINSHIP) / np.sqrt(length_a * length_b), np.sqrt(variance) * unsteadiness(a)


def unsteadiness(rows: np.ndarray) -> float:
    """How much further chance moves a similarity in the few dimensions of a small corpus."""
    return max(200 / rows.shape[-1], 1) ** 0.5


def _spread(rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The squared length of each true voice, and that of chance relative to it."""
    chance = np.maximum(rows[..., -1], 1e-3) / np.maximum(seconds(rows), 1e-3) ** 2
    length = np.maximum(np.square(voice(rows)).sum(axis=-1) - chance, 0) + KINSHIP
    return length, chance / length
