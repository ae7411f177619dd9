"""Listening with any Hugging Face CTC checkpoint."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from math import prod
from typing import Any

import numpy as np
from scipy.sparse import csr_array
from scipy.special import softmax

from onrecord.data.recognition import Recognition
from onrecord.data.sound import RATE, Audio
from onrecord.errors import UsageError
from onrecord.listen.emissions import greedy_decode, top_labels
from onrecord.listen.hub import adapter_file, configuration, fingerprint, pretrained
from onrecord.listen.listener import Listener, Progress, model_digest
from onrecord.listen.pieces import by_letter, has_pieces
from onrecord.listen.runtime import network, resident
from onrecord.listen.vocabulary import choose_adapter, spellings
from onrecord.listen.whisper import choose_second_look, whisper_code
from onrecord.listen.windows import VoicedAudio, Window, padded
from onrecord.settings import ListenSettings
from onrecord.text import Language

SECOND_LOOK = "openai/whisper-base"
WINDOW = 20 * RATE
SLACK = 3 * RATE // 2
MARGIN = RATE // 2
WAVEFORM = "Wav2Vec2FeatureExtractor"  # it only normalises the samples


@dataclass
class CtcListener:
    name: str
    digest: str
    second_look: str | None
    adapter: str | None = None

    has_emissions = True
    can_rescore = False
    needs_teaching = False

    def listen(
        self, audio: Audio, language: Language, level_floor: float | None, progress: Progress
    ) -> Recognition:
        model = load(self.name, self.adapter)
        spelled = spellings(self.name, self.adapter, language)
        alphabet = list(dict.fromkeys(["", " ", *(spelled[label] for label in sorted(spelled))]))
        column = {piece: index for index, piece in enumerate(alphabet)}

        voiced = VoicedAudio.of(audio, model.hop, level_floor)
        size = WINDOW // model.hop
        windows = voiced.windows(size, slack=SLACK // model.hop, margin=MARGIN // model.hop)

        def prepare(window: Window) -> np.ndarray:
            return model.features(voiced.read(window.start, window.start + size))

        def probabilities() -> Iterator[np.ndarray]:
            for window, logits in zip(windows, model.network.run(prepare, windows), strict=True):
                outputs = range(logits.shape[1])
                places = outputs, [column[spelled.get(label, "")] for label in outputs]
                merging = csr_array((np.ones(len(outputs)), places), (len(outputs), len(alphabet)))
                logits = np.pad(logits, ((0, max(size - len(logits), 0)), (0, 0)), "edge")
                yield softmax(logits[window.kept], axis=1) @ merging
                progress(voiced.share(window))

        emissions = top_labels(alphabet, probabilities(), voiced.positions, model.hop)
        emissions = by_letter(emissions) if has_pieces(alphabet) else emissions
        return Recognition(greedy_decode(emissions, language), emissions)

    def warm(self) -> None:
        load(self.name, self.adapter)

    def alphabet(self, language: Language) -> list[str]:
        return list("".join(spellings(self.name, self.adapter, language).values()))


def ctc_listener(model: str, settings: ListenSettings, language: Language) -> Listener:
    if not model:
        raise UsageError("name a CTC model, as in --model ctc:FOLDER")
    adapter = choose_adapter(model, settings.adapter, language)
    usual = SECOND_LOOK if whisper_code(language.code) else None
    digest = model_digest(model, adapter)
    return CtcListener(model, digest, choose_second_look(settings, language, usual), adapter)


class CtcModel:
    def __init__(self, model: str, adapter: str | None) -> None:
        self._extract = _extractor(model)
        silence = self.features(np.zeros(WINDOW, np.float32))
        key = f"ctc {fingerprint(model, adapter)}"
        self.network = network(key, lambda: _module(model, adapter), silence.shape)
        config = configuration(model)
        if config.get("model_type") == "wav2vec2" and not config.get("add_adapter"):
            self.hop = prod(config["conv_stride"])
        else:
            self.hop = round(WINDOW / self.network.infer(silence[None]).shape[1] / 80) * 80

    def features(self, samples: np.ndarray) -> np.ndarray:
        return np.asarray(self._extract(padded(samples, WINDOW)), np.float32)


load = resident(CtcModel)


def _extractor(model: str) -> Callable[[np.ndarray], Any]:
    stated = configuration(model, "processor_config.json").get("feature_extractor")
    stated = stated or configuration(model, "preprocessor_config.json")
    if (rate := stated.get("sampling_rate", RATE)) != RATE:
        raise UsageError(f"{model}: it takes audio at {rate} Hz, and only {RATE} is supported")
    usual = WAVEFORM if configuration(model).get("model_type") == "wav2vec2" else None
    if stated.get("feature_extractor_type", usual) == WAVEFORM:
        if not stated.get("do_normalize", True):
            return np.asarray
        return lambda samples: (samples - samples.mean()) / np.sqrt(samples.var() + 1e-7)
    extractor = pretrained("AutoFeatureExtractor", model)
    name = extractor.model_input_names[0]
    return lambda samples: extractor(samples, sampling_rate=RATE, return_tensors="pt")[name][
        0
    ].numpy()


def _module(model: str, adapter: str | None) -> Any:
    import torch

    class Logits(torch.nn.Module):
        def __init__(self, model: torch.nn.Module) -> None:
            super().__init__()
            self.model = model

        def forward(self, features: torch.Tensor) -> torch.Tensor:
            return self.model(features).logits

    options = {"dtype": torch.float32, "output_loading_info": True}
    loaded, found = pretrained("AutoModelForCTC", model, **options)
    # Transformers would fill in what is missing at random. That one is used only in training.
    if missing := sorted(key for key in found["missing_keys"] if "masked_spec_embed" not in key):
        raise UsageError(f"{model}: its weights lack {missing[0]}, so it is no whole CTC model")
    if adapter and adapter_file(model, adapter):
        try:
            loaded.load_adapter(adapter, local_files_only=True)
        except (OSError, ValueError) as error:
            raise UsageError(f"{model}: its adapter {adapter} cannot be loaded: {error}") from error
    for layer in list(loaded.modules()):
        if torch.nn.utils.parametrize.is_parametrized(layer, "weight"):
            torch.nn.utils.parametrize.remove_parametrizations(layer, "weight")
    return Logits(loaded)
