"""Listening with any Hugging Face CTC checkpoint."""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
from scipy.sparse import csr_array
from scipy.special import softmax

from onrecord.data.recognition import Recognition
from onrecord.data.sound import RATE, Audio
from onrecord.listen.frames import collect, greedy
from onrecord.listen.hub import fingerprint, pretrained
from onrecord.listen.runtime import network, resident
from onrecord.listen.tape import Tape, Window, padded
from onrecord.text import Language

WINDOW = 20 * RATE
SLACK = 3 * RATE // 2
MARGIN = RATE // 2


class Recogniser:
    def __init__(self, model: str) -> None:
        self.model = model
        self.extractor = pretrained("AutoFeatureExtractor", model)
        silence = self.features(np.zeros(WINDOW, np.float32))
        self.network = network(f"ctc {fingerprint(model)}", self._module, silence.shape)
        frames, self.outputs = self.network.infer(silence[None])[0].shape
        self.hop = round(WINDOW / frames / 80) * 80

    def features(self, samples: np.ndarray) -> np.ndarray:
        found = self.extractor(padded(samples, WINDOW), sampling_rate=RATE, return_tensors="np")
        return np.asarray(found[self.extractor.model_input_names[0]][0], np.float32)

    def _module(self) -> Any:
        import torch

        class Logits(torch.nn.Module):
            def __init__(self, model: torch.nn.Module) -> None:
                super().__init__()
                self.model = model

            def forward(self, features: torch.Tensor) -> torch.Tensor:
                return self.model(features).logits

        model = pretrained("AutoModelForCTC", self.model, dtype=torch.float32)
        for layer in list(model.modules()):
            if torch.nn.utils.parametrize.is_parametrized(layer, "weight"):
                torch.nn.utils.parametrize.remove_parametrizations(layer, "weight")
        return Logits(model)


load = resident(Recogniser)


def pieces(model: str, language: Language) -> list[str]:
    """What each of a model's outputs spells, folded. Marks that folding removes spell nothing."""
    tokenizer = pretrained("AutoTokenizer", model)
    separator = getattr(tokenizer, "word_delimiter_token", None)
    special = set(tokenizer.all_special_tokens)

    def spelled(token: str) -> str:
        if token in (separator, " "):
            return " "
        return "" if token in special else " " * token.startswith("▁") + language.fold(token)

    return [
        spelled(token or "") for token in tokenizer.convert_ids_to_tokens(range(len(tokenizer)))
    ]


def hear(
    model: str,
    source: Audio,
    language: Language,
    level_floor: float | None,
    progress: Callable[[float], None],
) -> Recognition:
    ear = load(model)
    spelled = [*pieces(model, language), *[""] * ear.outputs][: ear.outputs]
    alphabet = dict.fromkeys(["", " ", *spelled])
    column = {piece: index for index, piece in enumerate(alphabet)}
    merging = csr_array((np.ones(ear.outputs), ([column[p] for p in spelled], range(ear.outputs))))
    merging.resize(len(alphabet), ear.outputs)

    tape = Tape.of(source, ear.hop, level_floor)
    size = WINDOW // ear.hop
    windows = tape.windows(size, slack=SLACK // ear.hop, margin=MARGIN // ear.hop)

    def prepare(window: Window) -> np.ndarray:
        return ear.features(tape.read(window.start, window.start + size))

    def probabilities() -> Iterator[np.ndarray]:
        for window, logits in zip(windows, ear.network.run(prepare, windows), strict=True):
            logits = np.pad(logits, ((0, max(size - len(logits), 0)), (0, 0)), "edge")
            yield softmax(logits[window.kept], axis=1) @ merging.T
            progress(tape.share(window))

    frames = collect(list(alphabet), probabilities(), tape.positions, ear.hop)
    # A text can be cut into word pieces in many ways, so only letters are forced through frames.
    by_letter = not any(len(piece) > 1 and piece.startswith(" ") for piece in alphabet)
    return Recognition(greedy(frames, language), frames if by_letter else None)
