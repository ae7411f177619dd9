"""Dynamic 8-bit quantization of an OpenVINO graph, which needs no calibration data.

Weights get a scale for each output channel, and inputs one for each frame: a single scale for
all frames is ruined by a few huge activations.
"""

import sys
from typing import Any

import numpy as np

sys.modules["openvino_telemetry"] = None  # type: ignore[assignment]  # OpenVINO then sends nothing

import openvino as ov  # noqa: E402
from openvino import opset13 as op  # noqa: E402

__all__ = ["SMALLEST", "op", "ov", "quantize"]

SMALLEST = 256  # narrower layers, such as the output, gain nothing and lose the most


def quantize(model: Any, levels: int) -> None:
    """Make the wide linear layers 8-bit, with weights from -levels to levels.

    Convolutions stay as they are. In wav2vec2's, one scale changes a quarter of the frames' best
    labels, and a scale for each frame costs as much time as it saves.
    """
    for node in _varying(model):
        if node.get_type_name() == "MatMul" and (weights := _weights(node)) is not None:
            frames = node.input_value(0)
            if node.get_transpose_a():  # as after a convolution
                *outer, rows, columns = range(len(frames.get_partial_shape()))
                frames = op.transpose(frames, [*outer, columns, rows])
            leading = op.slice(op.shape_of(frames), [0], [-1], [1])
            shape = op.concat([leading, op.constant([len(weights)])], 0)
            result = op.reshape(_product(frames, weights, levels), shape, False)
            for reader in node.output(0).get_target_inputs():
                reader.replace_source_output(result.output(0))


def _varying(model: Any) -> list[Any]:
    """The nodes that depend on the input's values. OpenVINO computes the others once, such as a
    conformer's projected positions, and fails to if they are quantized."""
    found: dict[str, Any] = {}
    for node in model.get_ordered_ops():
        kind, sources = node.get_type_name(), (x.get_node().name for x in node.input_values())
        if kind == "Parameter" or (kind != "ShapeOf" and any(name in found for name in sources)):
            found[node.name] = node
    return list(found.values())


def _weights(product: Any) -> np.ndarray | None:
    """Shaped (outputs, inputs), if this is a linear layer worth quantizing."""
    constant = product.input_value(1).get_node()
    if constant.get_type_name() != "Constant" or not product.get_transpose_b():
        return None
    weights = constant.get_data()
    wide = weights.ndim == 2 and min(weights.shape) >= SMALLEST
    return weights if wide and weights.dtype == np.float32 else None


def _product(frames: Any, weights: np.ndarray, levels: int) -> Any:
    """frames @ weights.T. Weights have fewer than 8 bits on processors without VNNI, and there
    OpenVINO's 1x1 convolution is twice as fast as its matrix product."""
    convolving = levels < 127
    kernel = weights[:, :, None, None] if convolving else weights
    step = np.maximum(np.abs(kernel).max(axis=1, keepdims=True), 1e-9) / levels
    rounded = op.constant(np.round(kernel / step).astype(np.int8))
    narrow_kernel = op.multiply(op.convert(rounded, "f32"), op.constant(step))

    if convolving:
        frames = op.reshape(frames, [1, 1, -1, weights.shape[1]], False)
    low, high, tiny = (op.constant(np.float32(value)) for value in (-128 / 127, 1, 1e-6))
    peak = op.maximum(op.reduce_max(op.abs(frames), op.constant([-1]), True), tiny)
    scaled = op.divide(frames, peak)
    scaled = op.transpose(scaled, [0, 3, 1, 2]) if convolving else scaled
    narrow_frames = op.fake_quantize(scaled, low, high, low, high, 256)
    if not convolving:
        return op.multiply(op.matmul(narrow_frames, narrow_kernel, False, True), peak)
    result = op.convolution(narrow_frames, narrow_kernel, [1, 1], [0, 0], [0, 0], [1, 1])
    return op.multiply(op.transpose(result, [0, 2, 3, 1]), peak)
