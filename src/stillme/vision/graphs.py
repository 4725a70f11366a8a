"""Model files made into graphs with one input and only the outputs that are used."""

from pathlib import Path
from typing import Any

import numpy as np

from stillme.errors import ModelError
from stillme.vision.runtime import core, last_line, openvino
from stillme.vision.spec import Recipe

STRIDES = (8, 16, 32)


def detector_graph(path: Path, height: int, width: int) -> Any:
    """YuNet, from RGB bytes to each cell's squared score and its 14 offsets. -1 is any size."""
    ov = openvino()
    ops = ov.opset13
    model = _read(path)
    model.reshape([1, 3, height, width])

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
    steps.input().preprocess().convert_element_type(ov.Type.f32).reverse_channels()
    return steps.build()


def embedder_graph(path: Path, recipe: Recipe, batch: int) -> Any:
    """The part of a network between the recipe's tensors, with its training switches off."""
    ov = openvino()
    model = _read(path)
    first = _tensor(model, recipe.input, path) if recipe.input else model.input(0)
    last = _tensor(model, recipe.output, path) if recipe.output else model.output(0)
    if last.node.get_type_name() == "Result":
        last = last.node.input_value(0)
    pictures = ov.opset13.parameter(first.partial_shape, np.float32)
    _replace(first, ov.opset13.convert(pictures, first.element_type))
    for switch in model.get_parameters():
        if switch.get_element_type() == ov.Type.boolean:
            _replace(switch.output(0), ov.opset13.constant(np.array(False)))
    side = recipe.size
    shape = [batch, 3, side, side] if recipe.layout == "nchw" else [batch, side, side, 3]
    try:
        model = ov.Model([last], [pictures])
        model.reshape(shape)
    except RuntimeError as error:
        raise ModelError(f"{path} does not take input {shape}: {last_line(error)}") from error
    return model


def _read(path: Path) -> Any:
    try:
        return core().read_model(path)
    except Exception as error:  # each format's reader has errors of its own
        raise ModelError(f"{path} is not a model that can be read: {last_line(error)}") from error


def _tensor(model: Any, name: str, path: Path) -> Any:
    for node in model.get_ordered_ops():
        for output in node.outputs():
            if output.get_names() & {name, name.removesuffix(":0")}:
                return output
    raise ModelError(f"{path} has no tensor named {name!r}")


def _replace(output: Any, node: Any) -> None:
    for reader in output.get_target_inputs():
        reader.replace_source_output(node.output(0))
