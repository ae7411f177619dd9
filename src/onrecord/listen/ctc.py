"""Listening with any Hugging Face CTC checkpoint."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.sparse import csr_array
from scipy.special import softmax

from onrecord.data.recognition import Recognition
from onrecord.data.sound import RATE, Audio
from onrecord.errors import UsageError
from onrecord.listen.emissions import greedy_decode, top_labels
from onrecord.listen.hub import available, fingerprint, pretrained
from onrecord.listen.listener import Listener, Progress, model_digest
from onrecord.listen.runtime import network, resident
from onrecord.listen.whisper import choose_second_look, whisper_code
from onrecord.listen.windows import VoicedAudio, Window, padded
from onrecord.settings import ListenSettings
from onrecord.text import Language

SECOND_LOOK = "openai/whisper-base"
WINDOW = 20 * RATE
SLACK = 3 * RATE // 2
MARGIN = RATE // 2


@dataclass
class CtcListener:
    name: str
    digest: str
    second_look: str | None

    has_emissions = True
    can_rescore = False
    needs_teaching = False

    def listen(
        self, audio: Audio, language: Language, level_floor: float | None, progress: Progress
    ) -> Recognition:
        model = load(self.name)
        spelled = [*pieces(self.name, language), *[""] * model.outputs][: model.outputs]
        alphabet = dict.fromkeys(["", " ", *spelled])
        column = {piece: index for index, piece in enumerate(alphabet)}
        merging = csr_array(
            (np.ones(model.outputs), ([column[p] for p in spelled], range(model.outputs)))
        )
        merging.resize(len(alphabet), model.outputs)

        voiced = VoicedAudio.of(audio, model.hop, level_floor)
        size = WINDOW // model.hop
        windows = voiced.windows(size, slack=SLACK // model.hop, margin=MARGIN // model.hop)

        def prepare(window: Window) -> np.ndarray:
            return model.features(voiced.read(window.start, window.start + size))

        def probabilities() -> Iterator[np.ndarray]:
            for window, logits in zip(windows, model.network.run(prepare, windows), strict=True):
                logits = np.pad(logits, ((0, max(size - len(logits), 0)), (0, 0)), "edge")
                yield softmax(logits[window.kept], axis=1) @ merging.T
                progress(voiced.share(window))

        emissions = top_labels(list(alphabet), probabilities(), voiced.positions, model.hop)
        # A text can be cut into word pieces in many ways, so only letters are force-aligned.
        by_letter = not any(len(piece) > 1 and piece.startswith(" ") for piece in alphabet)
        return Recognition(greedy_decode(emissions, language), emissions if by_letter else None)

    def warm(self) -> None:
        load(self.name)

    def alphabet(self, language: Language) -> list[str]:
        return list("".join(pieces(self.name, language)))


def ctc_listener(model: str, settings: ListenSettings, language: Language) -> Listener:
    if not model:
        raise UsageError("name a CTC model, as in --model ctc:FOLDER")
    wanted = not settings.second_look and whisper_code(language.code)
    usual = SECOND_LOOK if wanted and available(SECOND_LOOK) else None
    return CtcListener(model, model_digest(model), choose_second_look(settings, language, usual))


class CtcModel:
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


load = resident(CtcModel)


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
