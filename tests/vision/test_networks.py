"""Users' networks. Generated ones, whose output shows their input, stand in for most."""

import numpy as np
import onnx
import pytest
from onnx import TensorProto, helper, numpy_helper
from PIL import Image

from stillme.errors import ModelError
from stillme.matching.vectors import unit
from stillme.vision import FaceReader, find_model
from stillme.vision.detector import Detection
from stillme.vision.embedders import NetworkEmbedder, network_input
from stillme.vision.framing import frame
from tests.support.assets import facenet_model

ORANGE = (220, 160, 40)
VGG_MEAN = np.array([91.4953, 103.8827, 131.0912])


def write_network(path, length, side):
    """Its output is the mean of each input channel, over and over."""
    weights = numpy_helper.from_array(
        np.eye(3, dtype=np.float32)[np.arange(length) % 3, :, None, None], "w"
    )
    graph = helper.make_graph(
        [
            helper.make_node("Conv", ["data", "w"], ["mixed"]),
            helper.make_node("GlobalAveragePool", ["mixed"], ["pool"]),
        ],
        "generated",
        [helper.make_tensor_value_info("data", TensorProto.FLOAT, ["n", 3, side, side])],
        [helper.make_tensor_value_info("pool", TensorProto.FLOAT, ["n", length, 1, 1])],
        [weights],
    )
    onnx.save(helper.make_model(graph, opset_imports=[helper.make_opsetid("", 13)]), path)


def vector_of(name):
    reader = FaceReader(spec := find_model(str(name)), cropped=True, threads=1)
    return reader.read(Image.new("RGB", [spec.recipe.size] * 2, ORANGE))[0].vector


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.setenv("STILLME_MODELS", str(tmp_path))
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    return tmp_path


@pytest.mark.parametrize(
    ("name", "length", "side", "expected"),
    [
        ("resnet50", 2048, 224, ORANGE[::-1] - VGG_MEAN),
        ("senet50", 2048, 224, ORANGE[::-1] - VGG_MEAN),
        ("resnet50-pytorch", 2048, 224, ORANGE - VGG_MEAN[::-1]),
        ("senet50-pytorch", 2048, 224, ORANGE - VGG_MEAN[::-1]),
        ("resnet50-grey", 2048, 224, 164 - VGG_MEAN),
        ("senet50-grey", 2048, 224, 164 - VGG_MEAN),
        ("arcface", 512, 112, (np.array(ORANGE) - 127.5) / 127.5),
    ],
)
def test_each_network_gets_its_own_preprocessing(folder, name, length, side, expected):
    with pytest.raises(ModelError, match=r"is missing; put it there\. It comes from"):
        vector_of(name)
    write_network(find_model(name).weights.path, length, side)
    np.testing.assert_allclose(vector_of(name), np.resize(expected, length), rtol=0.02)


def test_vggface2_framing_is_the_box_times_1_3_then_the_centre():
    rows, columns = np.mgrid[:250, :250].astype(np.uint8)
    face = Detection(np.float32([[85, 65], [165, 185]] + [[0, 0]] * 5), 1)
    picture = Image.fromarray(np.dstack([columns, rows, rows]))
    framed = frame(picture, face, find_model("resnet50").recipe)
    half = 80 * 1.3 * 224 / 256 / 2
    corners = [framed[0, 0, :2], framed[-1, -1, :2]]
    np.testing.assert_allclose(corners, [[125 - half] * 2, [125 + half] * 2], atol=1.5)


def test_a_users_file_and_a_change_of_weights(folder):
    (described := folder / "mine.toml").write_text(
        'file = "mine.onnx"\nsize = 64\ncolour = "bgr"\nmean = 20\ndeviation = [1, 2, 4]'
    )
    write_network(folder / "mine.onnx", 3, 64)
    np.testing.assert_allclose(vector_of(described), [20, 70, 50], rtol=0.02)
    before = find_model(str(described)).signature(False)
    write_network(folder / "mine.onnx", 6, 64)
    assert len(vector_of(described)) == 6
    assert find_model(str(described)).signature(False) != before


def test_wrong_files(folder):
    (folder / "arcface.onnx").write_text("version https://git-lfs")
    with pytest.raises(ModelError, match="not a model that can be read"):
        vector_of("arcface")
    write_network(folder / "resnet50_ft.onnx", 8631, 224)
    with pytest.raises(ModelError, match="gave 8631 values, expected 2048"):
        vector_of("resnet50")
    (folder / "mine.toml").write_text('file = "resnet50_ft.onnx"\noutput = "absent"')
    with pytest.raises(ModelError, match="no tensor named 'absent'"):
        vector_of(folder / "mine.toml")


def test_a_damaged_compiled_copy_is_made_again(folder):
    spec, faces = find_model("arcface"), np.full((1, 112, 112, 3), 200, np.float32)
    write_network(spec.weights.path, 4, 112)
    expected = NetworkEmbedder(spec.weights, spec.recipe, 1)(faces)
    (cached,) = (folder / "cache").glob("stillme/compiled/*")
    whole = cached.read_bytes()
    for damaged in (whole, b"", whole[: len(whole) // 2], whole.replace(b"\x80\x3f", b"\0\0")):
        cached.write_bytes(damaged)
        np.testing.assert_array_equal(
            NetworkEmbedder(spec.weights, spec.recipe, 1)(faces), expected
        )


def node(name, op, *inputs, **attributes):
    parts = [f'name: "{name}" op: "{op}"', *(f'input: "{each}"' for each in inputs)]
    parts += [f'attr {{ key: "{key}" value {{ {value} }} }}' for key, value in attributes.items()]
    return f"node {{ {' '.join(parts)} }}\n"


def test_a_frozen_graph_with_a_training_switch_and_a_queue(folder):
    floats = "type: DT_FLOAT"
    shape = "shape { dim { size: 160 } dim { size: 160 } dim { size: 3 } }"
    (folder / "frozen.pbtxt").write_text(
        node(
            "phase_train",
            "Placeholder",
            dtype="type: DT_BOOL",
            shape="shape { unknown_rank: true }",
        )
        + node("batch_size", "Placeholder", dtype="type: DT_INT32", shape="shape {}")
        + node(
            "queue",
            "FIFOQueueV2",
            component_types=f"list {{ {floats} }}",
            shapes=f"list {{ {shape} }}",
        )
        + node(
            "batch",
            "QueueDequeueUpToV2",
            "queue",
            "batch_size",
            component_types=f"list {{ {floats} }}",
        )
        + node("image_batch", "Identity", "batch", T=floats)
        + node("input", "Identity", "image_batch", T=floats)
        + node("switch", "Switch", "input", "phase_train", T=floats)
        + node("in_use", "Neg", "switch:0", T=floats)
        + node("in_training", "Abs", "switch:1", T=floats)
        + node("merge", "Merge", "in_use", "in_training", T=floats, N="i: 2")
        + node("embeddings", "Identity", "merge", T=floats)
    )
    (folder / "frozen.toml").write_text('base = "facenet"\nfile = "frozen.pbtxt"')
    expected = -(np.array(ORANGE) - np.mean(ORANGE)) / np.std(ORANGE)
    np.testing.assert_allclose(vector_of(folder / "frozen.toml")[:3], expected, rtol=0.02)


def test_facenet_of_2018_scales_every_picture_alike():
    pictures = np.stack([np.full((160, 160, 3), level, np.float32) for level in (0, 255)])
    scaled = network_input(pictures, find_model("facenet-2018").recipe)
    assert scaled[:, 0, 0, 0].tolist() == [-127.5 / 128, 127.5 / 128]


def test_facenet_on_real_weights_from_another_models_crops(reader, orl):
    facenet_model()
    facenet = FaceReader(find_model("facenet"), threads=1)
    first = unit(np.stack([facenet.read(orl(person, 1))[0].vector for person in range(1, 11)]))
    second = unit(facenet.embed_crops([reader.read(orl(p, 2))[0].crop for p in range(1, 11)]))
    assert first.shape == (10, 512)
    assert list((second @ first.T).argmax(axis=1)) == list(range(10))
    assert facenet.spec.table is not None
    assert facenet.spec.signature(False) == "704afe26766ce621/b62ad9d1/detected"  # as stored
    assert find_model("facenet-2018").table.score_at(1e-3) != facenet.spec.table.score_at(1e-3)
