"""The bounded sample of a corpus that a listener is taught from."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import zip_longest

import numpy as np
import torch
from scipy.signal import resample_poly

from onrecord.data.sound import RATE, Audio
from onrecord.listen.whisper.mel import FULL_WINDOW, HOP, log_mel
from onrecord.listen.whisper.model import Whisper
from onrecord.listen.windows import VoicedAudio

FRAMES_A_MINUTE = 60 * RATE // HOP
EXCERPT = 4 * FULL_WINDOW  # at most
SPEEDS = 10, 9, 11  # in tenths; other speeds sound like other speakers


@dataclass(frozen=True)
class Excerpt:
    audio: Audio
    voiced: VoicedAudio  # this part of it alone

    def __len__(self) -> int:
        return len(self.voiced.positions)

    def encode(self, model: Whisper, speed: int) -> torch.Tensor:
        samples = resample_poly(self.voiced.read(0, len(self)), SPEEDS[0], speed)
        size = FULL_WINDOW * HOP
        windows = [samples[at : at + size] for at in range(0, len(samples), size)]
        outputs = model.encoder.run(lambda part: log_mel(part, FULL_WINDOW, model.bands), windows)
        frames = np.concatenate(list(outputs))[: len(samples) // HOP]
        return torch.from_numpy(frames).to(torch.bfloat16)


def sample(recordings: Sequence[Audio], frames: int, level_floor: float | None) -> list[Excerpt]:
    """Excerpts taken in turn from the recordings, at random, until `frames` are reached."""
    rng = np.random.default_rng(0)
    distinct = sorted({audio.key: audio for audio in recordings}.items())
    most = 2 * frames // EXCERPT
    shuffled = []
    for index in rng.permutation(len(distinct))[:most]:
        audio = distinct[index][1]
        voiced = VoicedAudio.of(audio, HOP, level_floor)
        parts = voiced.windows(EXCERPT, slack=FULL_WINDOW // 5)
        taken = (parts[i] for i in rng.permutation(len(parts))[:most])
        shuffled.append([Excerpt(audio, voiced.part(part)) for part in taken])
    excerpts = [excerpt for turn in zip_longest(*shuffled) for excerpt in turn if excerpt]
    return excerpts[: np.searchsorted(np.cumsum([len(e) for e in excerpts]), frames) + 1]
