from dataclasses import replace

import numpy as np
import pytest
from PIL import Image, ImageOps

from stillme.errors import ModelError
from stillme.records import Box, Face, Region
from stillme.vision import FaceReader, find_model, judge_liveness
from tests.support.command import records
from tests.support.liveness import BLUE, against, live_photo, printed_photo, stand_in_model
from tests.support.photos import portrait, scene


@pytest.fixture
def face_in(models, tmp_path, monkeypatch):
    monkeypatch.setenv("STILLME_LIVENESS_MODEL", str(stand_in_model(tmp_path)))
    reader = FaceReader(find_model("sface"), threads=1)
    return lambda photo: reader.read(photo, limit=1)[0]


def test_a_visit_goes_by_most_of_the_frames_that_can_be_judged(face_in, orl):
    live, printed, grey = map(face_in, (live_photo(orl(1, 1)), printed_photo(orl(1, 1)), orl(1, 1)))
    visits = [live], [printed], [grey], [], [live, printed, printed], [printed, grey, grey]
    assert [*map(judge_liveness, visits)] == [True, False, None, None, False, False]
    assert judge_liveness([live, live, printed])


@pytest.mark.parametrize(
    "change",
    [
        lambda photo: photo.convert("L"),
        lambda photo: ImageOps.colorize(photo.convert("L"), "black", (150, 120, 255)),
        lambda photo: photo.crop((98, 90, 222, 230)),
        lambda photo: photo.reduce(5),
    ],
    ids=["grey", "tinted infrared", "tight crop", "tiny"],
)
def test_what_cannot_be_judged_needs_no_model(face_in, orl, monkeypatch, change):
    monkeypatch.setenv("STILLME_LIVENESS_MODEL", "missing.onnx")
    assert judge_liveness([face_in(change(printed_photo(orl(1, 1))))]) is None


def test_a_small_face_is_refused_only_on_strong_evidence(face_in):
    def judged(blue, size):
        patch = np.full((80, 80, 3), (0, 0, blue), np.uint8)
        return judge_liveness([Face(np.ones(2), Box(0, 0, size, size), surroundings=patch)])

    assert [judged(24, 120), judged(24, 50), judged(60, 50)] == [False, None, False]


def test_the_model_sees_a_turned_face_upright(face_in, orl):
    photo = against(BLUE, orl(1, 1))
    upright, turned = (face_in(photo.rotate(angle)).surroundings for angle in (0, 90))
    assert abs(upright.astype(int) - turned).mean() < 6


@pytest.mark.parametrize("fault", ["unfetched", "missing", "no model", "another model"])
def test_a_model_that_cannot_be_used_says_what_to_do(face_in, orl, tmp_path, monkeypatch, fault):
    face, path = face_in(live_photo(orl(1, 1))), tmp_path / "liveness.onnx"
    if fault == "unfetched":
        monkeypatch.delenv("STILLME_LIVENESS_MODEL")
        monkeypatch.setenv("STILLME_MODELS", str(tmp_path))
    elif fault == "missing":
        path.unlink()
    elif fault == "no model":
        path.write_text("<html>")
    else:
        stand_in_model(tmp_path, classes=2)
    with pytest.raises(ModelError, match=r"(huggingface\.co|liveness\.onnx).*--liveness off"):
        judge_liveness([face])
    assert judge_liveness([replace(face, surroundings=None)]) is None


def test_the_models_command_lists_it(face_in, tmp_path):
    assert records("models", "liveness", "--fetch")[0]["state"] == "ready"
    (tmp_path / "liveness.onnx").unlink()
    assert {m["name"]: m["state"] for m in records("models")}["liveness"] == "not supplied"


def test_a_region_is_applied_before_the_limit(models):
    photo = scene(
        (640, 320), portrait(1, height=200), portrait(2), background=Image.new("RGB", (640, 320))
    )
    (face,) = FaceReader(find_model("sface")).read(photo, limit=1, region=Region(0.5, 0, 1, 1))
    assert face.box.left > 320
