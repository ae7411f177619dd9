"""Running a PyTorch module as fast as this machine allows: on CUDA, or else through OpenVINO."""

import gc
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, TypeVar

import numpy as np

from onrecord.system.machine import has_gpu
from onrecord.system.threads import thread_map

T = TypeVar("T")


@dataclass(frozen=True)
class Network:
    infer: Callable[[np.ndarray], np.ndarray]  # a batch in, a batch out; safe across threads
    batch: int
    streams: int

    def run(self, prepare: Callable[[T], np.ndarray], items: Sequence[T]) -> Iterator[np.ndarray]:
        """The output for each item in order. Inputs are prepared while others are being run."""

        def work(batch: Sequence[T]) -> np.ndarray:
            return self.infer(np.stack([prepare(item) for item in batch]))

        batches = (items[at : at + self.batch] for at in range(0, len(items), self.batch))
        for outputs in thread_map(work, batches, self.streams):
            yield from outputs


_loaded: dict[tuple, Any] = {}


def resident(load: Callable[..., T]) -> Callable[..., T]:
    """Keep what `load` returns until any such function loads something else: models are large."""

    def cached(*names: object) -> T:
        if (load, *names) not in _loaded:
            _loaded.clear()
            gc.collect()
            _loaded[load, *names] = load(*names)
        return _loaded[load, *names]

    return cached


def network(key: str, make: Callable[[], Any], shape: tuple[int, ...]) -> Network:
    """Prepare the module that `make` returns for inputs of one shape. `key` must identify it."""
    if has_gpu():
        return eager(make(), batch=16, streams=4)
    from onrecord.listen.cpu import compiled

    infer, streams = compiled(key, make, shape)
    return Network(infer, 1, streams)


def eager(module: Any, *, batch: int, streams: int) -> Network:
    import torch

    device, dtype = device_and_dtype()
    module = module.eval().to(device)

    def infer(inputs: np.ndarray) -> np.ndarray:
        with torch.inference_mode(), torch.autocast(device, dtype, dtype != torch.float32):
            return module(torch.from_numpy(inputs).to(device)).float().cpu().numpy()

    return Network(infer, batch, streams)


def device_and_dtype() -> tuple[str, Any]:
    """The device for PyTorch's own work, and the narrowest float that is fast there."""
    import torch

    if has_gpu():
        return "cuda", torch.float16
    return "cpu", torch.bfloat16 if torch.cpu._is_avx512_bf16_supported() else torch.float32
