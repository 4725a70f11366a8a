"""Model files made into graphs with one input and only the outputs that are used."""

from pathlib import Path
from typing import Any

import numpy as np

from stillme.errors import ModelError
from stillme.vision.runtime import core, last_line, openvino
from stillme.vision.spec import Recipe

STRIDES = (8, 16, 32)
# What a batch norm of unit variance and a PReLU give, in 255 steps of which one ends on zero.
_ACTIVATIONS = (-64 * 0.06, 191 * 0.06)
_WIDE = 128  # channels; narrower layers gain little from int8 and lose the most accuracy


def detector_graph(path: Path, width: int, height: int) -> Any:
    """YuNet, from RGB bytes to each cell's squared score and its 14 offsets. -1 is any size."""
    ov = openvino()
    ops = ov.opset13
    model = _read(path)
    model.reshape([1, 3, height, width])
    # It was trained on BGR. Reversing the first filters' channels costs nothing at run time.
    (first,) = (reader.get_node() for reader in model.input(0).get_target_inputs())
    _replace_input(first, 1, ops.gather(first.input_value(1), np.array([2, 1, 0]), 1))

    def joined(name: str) -> Any:
        levels = [model.output(f"{name}_{stride}").node.input_value(0) for stride in STRIDES]
        return ops.concat(levels, 1)

    outputs = [
        ops.multiply(joined("cls"), joined("obj")),
        ops.concat([joined("bbox"), joined("kps")], 2),
    ]
    steps = ov.preprocess.PrePostProcessor(ov.Model(outputs, model.get_parameters()))
    steps.input().tensor().set_element_type(ov.Type.u8).set_layout(ov.Layout("NHWC"))
    steps.input().model().set_layout(ov.Layout("NCHW"))
    steps.input().preprocess().convert_element_type(ov.Type.f32)
    return steps.build()


def embedder_graph(path: Path, recipe: Recipe, int8: bool) -> Any:
    """The part of a network between the recipe's tensors, with its training switches off."""
    ov = openvino()
    model = _read(path)
    first = _tensor(model, recipe.input, path) if recipe.input else _picture_input(model, path)
    last = _tensor(model, recipe.output, path) if recipe.output else model.output(0)
    if last.node.get_type_name() == "Result":
        last = last.node.input_value(0)
    pictures = ov.opset13.parameter(first.partial_shape, np.float32)
    _replace(first, ov.opset13.convert(pictures, first.element_type))
    for switch in model.get_parameters():
        if switch.get_element_type() == ov.Type.boolean:
            _replace(switch.output(0), ov.opset13.constant(np.array(False)))
    side = recipe.size
    shape = [1, 3, side, side] if recipe.layout == "nchw" else [1, side, side, 3]
    try:
        model = ov.Model([last], [pictures])
        model.reshape(shape)
    except RuntimeError as error:
        raise ModelError(f"{path} does not take input {shape}: {last_line(error)}") from error
    if int8:
        _quantise(model)
    return model


def _quantise(model: Any) -> None:
    """Run the wide 1×1 convolutions, which are most of the work, in int8.

    Batch norm gives their inputs a known range, so no calibration faces are needed.
    """
    ov = openvino()
    from openvino.passes import ConstantFolding, Manager

    folding = Manager()
    folding.register_pass(ConstantFolding())
    folding.run_passes(model)
    limits = [np.float32(limit) for limit in _ACTIVATIONS * 2]
    for node in model.get_ordered_ops():
        kind = node.get_type_name()
        if kind not in ("Convolution", "MatMul"):
            continue
        weights = node.input_value(1).node.data
        if kind == "Convolution":
            if weights.shape[1] < _WIDE or weights.shape[2:] != (1, 1):
                continue
            _replace_input(node, 0, ov.opset13.fake_quantize(node.input_value(0), *limits, 256))
        peaks = abs(weights).max(axis=tuple(range(1, weights.ndim)), keepdims=True)
        steps = np.maximum(peaks, 1e-12) / 127
        levels = ov.opset13.constant(np.round(weights / steps).astype(np.int8))
        _replace_input(node, 1, ov.opset13.multiply(ov.opset13.convert(levels, "f32"), steps))


def _read(path: Path) -> Any:
    try:
        return core().read_model(path)
    except Exception as error:  # each format's reader has errors of its own
        raise ModelError(f"{path} is not a model that can be read: {last_line(error)}") from error


def _picture_input(model: Any, path: Path) -> Any:
    for given in model.inputs:
        rank = given.partial_shape.rank
        if given.element_type.is_real() and (rank.is_dynamic or rank.get_length() == 4):
            return given
    raise ModelError(f"{path} has no input for a batch of pictures")


def _tensor(model: Any, name: str, path: Path) -> Any:
    for node in model.get_ordered_ops():
        for output in node.outputs():
            if output.get_names() & {name, name.removesuffix(":0")}:
                return output
    raise ModelError(f"{path} has no tensor named {name!r}")


def _replace_input(node: Any, index: int, source: Any) -> None:
    node.input(index).replace_source_output(source.output(0))


def _replace(output: Any, node: Any) -> None:
    for reader in output.get_target_inputs():
        reader.replace_source_output(node.output(0))
