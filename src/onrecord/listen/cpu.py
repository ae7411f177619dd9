"""OpenVINO on the processor, in the narrowest arithmetic that it gets right."""

import hashlib
import threading
import warnings
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
from platformdirs import user_cache_path

from onrecord.listen.quantizing import SMALLEST, op, ov, quantize
from onrecord.system.files import atomic
from onrecord.system.machine import cores, may_use_bfloat16

MOST_STREAMS = 8  # each holds its own activations
SOURCES = ("cpu.py", "quantizing.py")


def compiled(
    key: str, make: Callable[[], Any], shape: tuple[int, ...]
) -> tuple[Callable[[np.ndarray], np.ndarray], int]:
    """A function from a batch of one to its output, and how many threads should call it."""
    streams = min(cores(), MOST_STREAMS)
    options = {
        "NUM_STREAMS": streams,
        "INFERENCE_NUM_THREADS": cores(),
        "ENABLE_CPU_PINNING": False,
        **_precision(),
    }
    model = ov.Core().compile_model(_converted(key, make, shape), "CPU", options)
    local = threading.local()
    # OpenVINO's binding deadlocks if two threads are its first to touch NumPy, so do that here.
    ov.Tensor(np.zeros(1, np.float32)).data.copy()

    def infer(inputs: np.ndarray) -> np.ndarray:
        if not hasattr(local, "request"):
            local.request = model.create_infer_request()
        local.request.start_async(inputs)
        local.request.wait()
        return local.request.get_output_tensor().data.copy()

    return infer, streams


def _converted(key: str, make: Callable[[], Any], shape: tuple[int, ...]) -> Path:
    """The module as an OpenVINO file in the user's cache, so that later runs need no PyTorch."""
    identity = hashlib.sha256(f"{key} {shape} {_levels()} {ov.__version__}".encode())
    for name in SOURCES:
        identity.update(Path(__file__).with_name(name).read_bytes())
    folder = user_cache_path("onrecord") / identity.hexdigest()[:24]
    if not folder.is_dir():
        import torch

        example = torch.zeros(1, *shape)
        with torch.no_grad(), warnings.catch_warnings(action="ignore"), atomic(folder) as draft:
            traced = torch.jit.trace(make().eval(), example, check_trace=False)
            model = ov.convert_model(traced, example_input=example, input=[[1, *shape]])
            if levels := _levels():
                quantize(model, levels)
            ov.save_model(model, draft / "model.xml", compress_to_fp16=False)
    return folder / "model.xml"


def _precision() -> dict[str, str]:
    """OpenVINO takes bfloat16 where the processor has it, even if oneDNN was told not to."""
    return {} if may_use_bfloat16() else {"INFERENCE_PRECISION_HINT": "f32"}


@cache
def _levels() -> int:
    """The largest integer weight that is safe here, or 0 if no 8-bit product comes out right.

    Without VNNI, pairs of 8-bit products are added in 16 bits and saturate, unless weights have
    7 bits. A trial tells, since oneDNN can be held to fewer instructions than OpenVINO reports.
    """
    ones = np.ones((SMALLEST,) * 2, np.float32)
    for levels in 127, 63:
        frames = op.parameter(ones.shape, np.float32)
        model = ov.Model([op.result(op.matmul(frames, op.constant(ones), False, True))], [frames])
        quantize(model, levels)
        with suppress(RuntimeError):
            if np.allclose(ov.compile_model(model, "CPU", _precision())(ones)[0], SMALLEST, 0.02):
                return levels
    return 0
