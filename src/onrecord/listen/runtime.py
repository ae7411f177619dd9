"""Running a PyTorch module as fast as this machine allows: on CUDA, or else through OpenVINO."""

import gc
import threading
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, TypeVar

import numpy as np

from onrecord.errors import OnrecordError
from onrecord.system.machine import has_gpu, has_openvino, may_use_bfloat16
from onrecord.system.threads import thread_map

T = TypeVar("T")

RESIDENT = 2  # models in memory: a listener and its second look
LARGEST_BATCH = 32
MEMORY_SHARE = 0.4  # of a GPU's free memory for one batch: an encoder and a decoder take turns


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


@dataclass
class Batching:
    """How many items go to the device at once. It halves whenever a GPU's memory runs out."""

    size: int

    @classmethod
    def fitting(cls, item_bytes: int) -> "Batching":
        import torch

        torch.cuda.empty_cache()
        room = MEMORY_SHARE * torch.cuda.mem_get_info()[0]
        return cls(int(np.clip(room // max(item_bytes, 1), 1, LARGEST_BATCH)))

    def map(self, function: Callable[..., Iterable[T]], *columns: Any) -> list[T]:
        """Call `function` on equal slices of the columns. It gives one result for each row."""
        import torch

        results: list[T] = []
        while (at := len(results)) < len(columns[0]):
            size = min(self.size, len(columns[0]) - at)
            try:
                results += list(function(*(column[at : at + size] for column in columns)))
                continue
            except torch.OutOfMemoryError:
                if size == 1:
                    raise _too_large() from None
            self.size = size // 2
            torch.cuda.empty_cache()  # only now has the error let go of the tensors
        return results


def _too_large() -> OnrecordError:
    return OnrecordError(
        "the GPU has too little free memory for this model: choose a smaller one "
        "(--set large=false), or --device cpu"
    )


_loaded: dict[tuple, Any] = {}
_loading = threading.RLock()


def resident(load: Callable[..., T]) -> Callable[..., T]:
    """Keep what `load` returns among the few models that were used last: they are large."""

    def cached(*names: object) -> T:
        key = load, has_gpu(), *names
        with _loading:
            if key not in _loaded and len(_loaded) >= RESIDENT:
                del _loaded[next(iter(_loaded))]
                gc.collect()
            _loaded[key] = _loaded.pop(key) if key in _loaded else _fit(load, *names)
            return _loaded[key]

    return cached


def _fit(load: Callable[..., T], *names: object) -> T:
    """If a GPU cannot hold this model beside the others, they make room."""
    if not has_gpu():
        return load(*names)
    import torch

    while True:
        try:
            return load(*names)
        except torch.OutOfMemoryError:
            if not _loaded:
                raise _too_large() from None
        _loaded.clear()
        gc.collect()
        torch.cuda.empty_cache()


def network(key: str, make: Callable[[], Any], shape: tuple[int, ...]) -> Network:
    """Prepare the module that `make` returns for inputs of one shape. `key` must identify it."""
    if has_gpu() or not has_openvino():
        return eager(make(), shape)
    from onrecord.listen.cpu import compiled

    infer, streams = compiled(key, make, shape)
    return Network(infer, 1, streams)


def eager(module: Any, shape: tuple[int, ...]) -> Network:
    """In PyTorch. On a GPU, one input is tried to see how many fit in the free memory."""
    import torch

    device, dtype = device_and_dtype()
    module = module.eval().to(device)

    def forward(inputs: np.ndarray) -> np.ndarray:
        with torch.inference_mode(), torch.autocast(device, dtype, dtype != torch.float32):
            return module(torch.from_numpy(inputs).to(device)).float().cpu().numpy()

    batching, alone = Batching(1), threading.Lock()
    if has_gpu():
        torch.cuda.reset_peak_memory_stats()
        before = torch.cuda.memory_allocated()
        forward(np.zeros((1, *shape), np.float32))
        batching = Batching.fitting(torch.cuda.max_memory_allocated() - before)

    def infer(inputs: np.ndarray) -> np.ndarray:
        with alone:  # the other threads only prepare inputs
            return np.stack(batching.map(forward, inputs))

    return Network(infer, batching.size, 4 if has_gpu() else 2)


def device_and_dtype() -> tuple[str, Any]:
    """The device for PyTorch's own work, and the narrowest float that is fast there."""
    import torch

    if has_gpu():
        return "cuda", torch.float16
    narrow = torch.cpu._is_avx512_bf16_supported() and may_use_bfloat16()
    return "cpu", torch.bfloat16 if narrow else torch.float32
