"""A generated network in place of the liveness model, which cannot be fetched for tests.

It has the real one's input and output, and goes by colour: red surroundings are live, blue are not.
"""

import numpy as np
import onnx
from onnx import TensorProto, helper, numpy_helper
from PIL import Image

from tests.support.photos import scene

SIZE = (320, 320)
RED, BLUE = (200, 90, 40), (40, 90, 200)


def stand_in_model(folder, classes=3):
    """The path to put in STILLME_LIVENESS_MODEL."""
    weights = np.zeros((3, classes), np.float32)
    weights[:, 1] = -0.25, 0, 0.25  # of blue, green and red
    graph = helper.make_graph(
        [
            helper.make_node("ReduceMean", ["input"], ["means"], axes=[2, 3], keepdims=0),
            helper.make_node("MatMul", ["means", "weights"], ["output"]),
        ],
        "generated",
        [helper.make_tensor_value_info("input", TensorProto.FLOAT, ["n", 3, 80, 80])],
        [helper.make_tensor_value_info("output", TensorProto.FLOAT, ["n", classes])],
        [numpy_helper.from_array(weights, "weights")],
    )
    path = folder / "liveness.onnx"
    onnx.save(helper.make_model(graph, opset_imports=[helper.make_opsetid("", 13)]), path)
    return path


def against(colour, path, size=SIZE):
    with Image.open(path) as face:
        head = face.convert("RGB").resize((115, 140), Image.Resampling.BICUBIC)
    return scene(size, head, background=Image.new("RGB", size, colour))


def live_photo(path):
    return against(RED, path)


def printed_photo(path):
    return against(BLUE, path)
