"""Listening with a taught listener: the encoder and its heads, and no decoder."""

from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import numpy as np

from onrecord.data.recognition import Recognition
from onrecord.data.sound import Audio
from onrecord.listen.frames import collect, greedy
from onrecord.listen.hub import configuration, fingerprint
from onrecord.listen.runtime import Network, network, resident
from onrecord.listen.tape import Tape, Window
from onrecord.listen.taught import lesson as lessons
from onrecord.listen.whisper.mel import FULL_WINDOW, HOP, log_mel
from onrecord.text import Language

SLACK, MARGIN = 60, 15  # frames


def load(folder: str) -> Network:
    return _network(folder, lessons.load(Path(folder)).digest)


@resident
def _network(folder: str, digest: str) -> Network:
    lesson = lessons.load(Path(folder))
    stated = configuration(lesson.encoder)

    def make() -> Any:
        from safetensors.torch import load_file
        from torch import zeros
        from torch.nn import Sequential

        from onrecord.listen.taught.head import new_heads
        from onrecord.listen.whisper.encoder import Encoder

        heads = new_heads(lesson.heads, zeros(2, stated["d_model"]), len(lesson.alphabet))
        heads.load_state_dict(load_file(Path(folder, lessons.HEADS)))
        return Sequential(Encoder(lesson.encoder), heads)

    shape = stated["num_mel_bins"], 2 * FULL_WINDOW
    return network(f"taught {fingerprint(lesson.encoder)} {digest}", make, shape)


def hear(
    folder: str,
    source: Audio,
    language: Language,
    level_floor: float | None,
    progress: Callable[[float], None],
) -> Recognition:
    lesson = lessons.load(Path(folder))
    bands = configuration(lesson.encoder)["num_mel_bins"]
    tape = Tape.of(source, HOP, level_floor)
    windows = tape.windows(FULL_WINDOW, slack=SLACK, margin=MARGIN)
    judges = np.zeros(len(tape.positions), np.int8)  # any head may hear what none was taught
    for start, end, head in lesson.held_out.get(source.key, []):
        judges[slice(*np.searchsorted(tape.positions, [start, end]))] = head

    def prepare(window: Window) -> np.ndarray:
        return log_mel(tape.read(window.start, window.start + FULL_WINDOW), FULL_WINDOW, bands)

    def probabilities() -> Iterator[np.ndarray]:
        for window, by_head in zip(windows, load(folder).run(prepare, windows), strict=True):
            by_head, judge = by_head[:, window.kept], judges[window.first : window.last]
            yield by_head[judge, np.arange(len(judge))]
            progress(tape.share(window))

    frames = collect(lesson.alphabet, probabilities(), tape.positions, HOP)
    return Recognition(greedy(frames, language), frames)
