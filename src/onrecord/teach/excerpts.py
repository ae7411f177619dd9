"""The bounded sample of a corpus that a listener is taught from."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain, zip_longest

import numpy as np
import torch
from scipy.signal import resample_poly

from onrecord.audio.fingerprint import STEP, envelope, locate
from onrecord.data.interval import Interval
from onrecord.data.sound import RATE, Audio
from onrecord.listen.whisper.mel import FULL_WINDOW, HOP, log_mel
from onrecord.listen.whisper.model import Whisper
from onrecord.listen.windows import VoicedAudio

FRAMES_A_MINUTE = 60 * RATE // HOP
EXCERPT = 4 * FULL_WINDOW  # at most
PIECE = 15 * RATE // STEP  # of a fingerprint, at least
SPEEDS = 10, 9, 11  # in tenths; other speeds sound like other speakers


@dataclass(frozen=True)
class Excerpt:
    audio: Audio
    voiced: VoicedAudio  # this part of it alone
    envelope: np.ndarray  # of all of it

    def __len__(self) -> int:
        return len(self.voiced.positions)

    @property
    def span(self) -> Interval:
        return Interval(int(self.voiced.positions[0]), int(self.voiced.positions[-1]) + HOP)

    def fingerprints(self) -> list[np.ndarray]:
        own = self.envelope[self.span.start // STEP : self.span.end // STEP]
        return np.array_split(own, len(own) // PIECE) if len(own) >= PIECE else []

    def surroundings(self) -> np.ndarray:
        """Wide enough to hold any piece of which most lies in the excerpt."""
        start, end = self.span
        return self.envelope[max(start // STEP - PIECE // 2, 0) : end // STEP + PIECE // 2]

    def encode(self, model: Whisper, speed: int) -> torch.Tensor:
        samples = resample_poly(self.voiced.read(0, len(self)), SPEEDS[0], speed)
        size = FULL_WINDOW * HOP
        windows = [samples[at : at + size] for at in range(0, len(samples), size)]
        outputs = model.encoder.run(lambda part: log_mel(part, FULL_WINDOW, model.bands), windows)
        frames = np.concatenate(list(outputs))[: len(samples) // HOP]
        return torch.from_numpy(frames).to(torch.bfloat16)


def sample(recordings: Sequence[Audio], frames: int, level_floor: float | None) -> list[Excerpt]:
    """Excerpts taken in turn from the recordings, at random, until `frames` are reached.

    Sound that is there twice is taken once, or its copies could fall in different folds.
    """
    rng = np.random.default_rng(0)
    distinct = sorted({audio.key: audio for audio in recordings}.items())
    most = 2 * frames // EXCERPT
    shuffled = []
    for index in rng.permutation(len(distinct))[:most]:
        audio = distinct[index][1]
        voiced = VoicedAudio.of(audio, HOP, level_floor)
        parts = voiced.windows(EXCERPT, slack=FULL_WINDOW // 5)
        if len(parts) > 1 and parts[-1].last - parts[-1].first < FULL_WINDOW:
            parts.pop()  # too short to be known again
        taken = (parts[i] for i in rng.permutation(len(parts))[:most])
        whole = envelope(audio.sound)
        shuffled.append([Excerpt(audio, voiced.part(part), whole) for part in taken])
    chosen: list[Excerpt] = []
    prints: list[np.ndarray] = []
    for excerpt in filter(None, chain.from_iterable(zip_longest(*shuffled))):
        if frames > 0 and not any(locate(prints, excerpt.surroundings())):
            chosen.append(excerpt)
            prints += excerpt.fingerprints()
            frames -= len(excerpt)
    return chosen
