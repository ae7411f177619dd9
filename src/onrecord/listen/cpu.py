"""OpenVINO on the processor, with 8-bit matrix products that need no calibration data."""

import hashlib
import sys
import threading
import warnings
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
from platformdirs import user_cache_path

from onrecord.system.files import atomic
from onrecord.system.machine import cores

sys.modules["openvino_telemetry"] = None  # type: ignore[assignment]  # OpenVINO then sends nothing

import openvino as ov  # noqa: E402
from openvino import opset13 as op  # noqa: E402

MOST_STREAMS = 8  # each holds its own activations
SMALLEST_QUANTIZED = 256  # narrower layers, such as the output, gain nothing and lose the most


def compiled(
    key: str, make: Callable[[], Any], shape: tuple[int, ...]
) -> tuple[Callable[[np.ndarray], np.ndarray], int]:
    """A function from a batch of one to its output, and how many threads should call it."""
    core = ov.Core()
    streams = min(cores(), MOST_STREAMS)
    options = {
        "NUM_STREAMS": streams,
        "INFERENCE_NUM_THREADS": cores(),
        "ENABLE_CPU_PINNING": False,
        **_arithmetic()[0],
    }
    model = core.compile_model(_converted(key, make, shape), "CPU", options)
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
    _, levels = _arithmetic()
    identity = f"{key} {shape} {levels} {ov.__version__}".encode() + Path(__file__).read_bytes()
    folder = user_cache_path("onrecord") / hashlib.sha256(identity).hexdigest()[:24]
    if not folder.is_dir():
        import torch

        example = torch.zeros(1, *shape)
        with torch.no_grad(), warnings.catch_warnings(action="ignore"), atomic(folder) as draft:
            traced = torch.jit.trace(make().eval(), example, check_trace=False)
            model = ov.convert_model(traced, example_input=example, input=[[1, *shape]])
            for node in model.get_ordered_ops():
                if node.get_type_name() == "MatMul":
                    _quantize(node, levels)
            ov.save_model(model, draft / "model.xml", compress_to_fp16=False)
    return folder / "model.xml"


@cache
def _arithmetic() -> tuple[dict[str, str], int]:
    """The options that this processor can run, and the largest integer weight that is safe on it.

    Without VNNI, pairs of 8-bit products are added in 16 bits and saturate, unless weights have
    7 bits. A trial tells, since oneDNN can be held to fewer instructions than OpenVINO reports.
    """
    ones = np.ones((SMALLEST_QUANTIZED,) * 2, np.float32)
    frames = op.parameter(ones.shape, np.float32)
    product = op.matmul(frames, op.constant(ones), False, True)
    model = ov.Model([op.result(product)], [frames])
    _quantize(product, 127)
    options: dict[str, str] = {}
    try:
        trial = ov.compile_model(model, "CPU")
    except RuntimeError:
        options = {"INFERENCE_PRECISION_HINT": "f32"}
        trial = ov.compile_model(model, "CPU", options)
    return options, 127 if np.allclose(trial(ones)[0], len(ones), rtol=0.02) else 63


def _quantize(product: Any, levels: int) -> None:
    """Make a linear layer 8-bit, with a scale for each output channel and for each frame.

    One scale for all frames, as static quantization has, is ruined by a few huge activations.
    """
    constant = product.input_value(1).get_node()
    if constant.get_type_name() != "Constant" or not product.get_transpose_b():
        return
    weights = constant.get_data()
    if weights.ndim != 2 or min(weights.shape) < SMALLEST_QUANTIZED:
        return
    step = np.maximum(np.abs(weights).max(axis=1, keepdims=True), 1e-9) / levels
    rounded = op.constant(np.round(weights / step).astype(np.int8))
    narrow_weights = op.multiply(op.convert(rounded, "f32"), op.constant(step))

    frames = product.input_value(0)
    low, high, tiny = (op.constant(np.float32(value)) for value in (-128 / 127, 1, 1e-6))
    peak = op.maximum(op.reduce_max(op.abs(frames), op.constant([-1]), True), tiny)
    narrow_frames = op.fake_quantize(op.divide(frames, peak), low, high, low, high, 256)
    result = op.multiply(op.matmul(narrow_frames, narrow_weights, False, True), peak)
    for reader in product.output(0).get_target_inputs():
        reader.replace_source_output(result.output(0))
