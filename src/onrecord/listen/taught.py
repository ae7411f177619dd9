"""A listener that the corpus taught: CTC heads on a frozen Whisper encoder, and no decoder."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import msgspec
import numpy as np

from onrecord.audio.fingerprint import STEP, envelope, locate
from onrecord.data.recognition import Recognition
from onrecord.data.sound import Audio
from onrecord.errors import OnrecordError, UsageError
from onrecord.listen.emissions import greedy_decode, top_labels
from onrecord.listen.hub import configuration, fingerprint
from onrecord.listen.listener import VERSION, Listener, Progress, model_digest
from onrecord.listen.runtime import Network, network, resident
from onrecord.listen.whisper import choose_second_look, whisper_code, whisper_listener
from onrecord.listen.whisper.mel import FULL_WINDOW, HOP, log_mel
from onrecord.listen.windows import VoicedAudio, Window
from onrecord.settings import ListenSettings
from onrecord.text import Language

OUTCOME, HEADS = "lesson.json", "heads.safetensors"
SLACK, MARGIN = 60, 15  # frames


@dataclass(frozen=True, slots=True)
class Outcome:
    """What self-training leaves beside the weights of its heads."""

    taught: bool
    complete: bool  # whether there was as much audio as teaching can use
    summary: str
    digest: str = ""
    encoder: str = ""
    heads: int = 0
    alphabet: tuple[str, ...] = ()
    # For each recording taught from: (start, end, the head that never trained on that stretch).
    held_out: dict[str, list[tuple[int, int, int]]] = field(default_factory=dict)
    whisper_is_better: bool = False  # then it takes a second look at doubtful clips
    # The envelope of each piece of that audio with its head, to know it again in another file.
    fingerprints: list[tuple[bytes, int]] = field(default_factory=list)
    habits: tuple[tuple[str, str], ...] = ()  # words as the clerks print them, and as said, or ""

    @classmethod
    def load(cls, folder: Path) -> "Outcome":
        return msgspec.json.decode((folder / OUTCOME).read_bytes(), type=cls)

    def folds_in(self, audio: Audio) -> Iterator[tuple[int, int, int]]:
        """The stretches of a recording that were taught from, here or as a copy in another file."""
        pieces = [np.frombuffer(piece, np.int8) for piece, _ in self.fingerprints]
        places = locate(pieces, envelope(audio.sound))
        for piece, (_, head), starts in zip(pieces, self.fingerprints, places, strict=True):
            yield from ((start, start + len(piece) * STEP, head) for start in starts)
        yield from self.held_out.get(audio.key, [])

    def save(self, folder: Path) -> None:
        (folder / OUTCOME).write_bytes(msgspec.json.encode(self))


@dataclass
class TaughtListener:
    folder: Path | None  # None until it has been taught
    digest: str
    second_look: str | None = None
    habits: tuple[tuple[str, str], ...] = ()

    name = "taught"
    has_emissions = True
    can_rescore = True

    def __post_init__(self) -> None:
        self.needs_teaching = self.folder is None

    def listen(
        self, audio: Audio, language: Language, level_floor: float | None, progress: Progress
    ) -> Recognition:
        outcome = self._outcome()
        bands = configuration(outcome.encoder)["num_mel_bins"]
        voiced = VoicedAudio.of(audio, HOP, level_floor)
        windows = voiced.windows(FULL_WINDOW, slack=SLACK, margin=MARGIN)
        heads = np.zeros(len(voiced.positions), np.int8)  # any may hear what none trained on
        for start, end, head in outcome.folds_in(audio):
            heads[slice(*np.searchsorted(voiced.positions, [start, end]))] = head

        def prepare(window: Window) -> np.ndarray:
            samples = voiced.read(window.start, window.start + FULL_WINDOW)
            return log_mel(samples, FULL_WINDOW, bands)

        def probabilities() -> Iterator[np.ndarray]:
            outputs = _network(self.folder, outcome.digest).run(prepare, windows)
            for window, by_head in zip(windows, outputs, strict=True):
                chosen = heads[window.first : window.last]
                yield by_head[:, window.kept][chosen, np.arange(len(chosen))]
                progress(voiced.share(window))

        emissions = top_labels(outcome.alphabet, probabilities(), voiced.positions, HOP)
        return Recognition(greedy_decode(emissions, language), emissions)

    def warm(self) -> None:
        _network(self.folder, self._outcome().digest)

    def alphabet(self, language: Language) -> Sequence[str]:
        return self._outcome().alphabet

    def _outcome(self) -> Outcome:
        assert self.folder, "a listener must be taught before it listens"
        return Outcome.load(self.folder)


def taught_listener(model: str, settings: ListenSettings, language: Language) -> Listener:
    """The listener that another corpus taught or, if none is named, one still to be taught."""
    if not model:
        return TaughtListener(None, f"{VERSION} taught {model_digest(settings.encoder)}")
    if not (folder := taught_folder(model)):
        raise UsageError(f"{model}: holds no taught listener")
    if not (outcome := Outcome.load(folder)).taught:
        raise UsageError(f"{model}: this corpus has no taught listener. {outcome.summary}")
    return after_teaching(folder, settings, language)


def after_teaching(folder: Path, settings: ListenSettings, language: Language) -> Listener:
    """The listener that teaching left in `folder` or, if it left none, Whisper."""
    outcome = Outcome.load(folder)
    if not outcome.taught:
        if not whisper_code(language.code):
            raise OnrecordError(f"{outcome.summary} A CTC model for it can be named with --model.")
        return whisper_listener("", settings, language)
    usual = outcome.encoder if outcome.whisper_is_better else None
    second_look = choose_second_look(settings, language, usual)
    return TaughtListener(folder, f"{VERSION} {outcome.digest}", second_look, outcome.habits)


def taught_folder(model: str) -> Path | None:
    """Where teaching left its outcome, given that folder or its corpus."""
    return next(
        (f for f in (Path(model), Path(model, "listener")) if (f / OUTCOME).is_file()), None
    )


@resident
def _network(folder: Path, digest: str) -> Network:
    outcome = Outcome.load(folder)
    stated = configuration(outcome.encoder)

    def make() -> Any:
        from safetensors.torch import load_file
        from torch import zeros
        from torch.nn import Sequential

        from onrecord.listen.heads import new_heads
        from onrecord.listen.whisper.model import Encoder

        heads = new_heads(outcome.heads, zeros(2, stated["d_model"]), len(outcome.alphabet))
        heads.load_state_dict(load_file(folder / HEADS))
        return Sequential(Encoder(outcome.encoder), heads)

    shape = stated["num_mel_bins"], 2 * FULL_WINDOW
    return network(f"taught {fingerprint(outcome.encoder)} {digest}", make, shape)
