import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from io import BytesIO

import cv2
import numpy as np
import pytest
from PIL import Image

from benchmarks.agreement import as_detection, overlap
from benchmarks.peers import OpenCvRecipe
from stillme.errors import ModelError, PhotoError
from stillme.vision import FaceReader, fetch_model, find_model, grey_face, runtime
from stillme.vision.crops import Cutout
from stillme.vision.detector import Detector
from stillme.vision.framing import frame
from stillme.vision.photos import Photo
from stillme.vision.pipeline import Pipeline
from tests.support.photos import cosine, encoded, portrait, scene


def test_we_agree_with_opencv(reader):
    peer = OpenCvRecipe(*fetch_model(reader.spec), threads=1)
    for person in range(1, 41, 4):
        # Tinted, so that a swap of red and blue would show.
        rgb = np.uint8(np.asarray(scene((200, 180), portrait(person))) * [1, 0.8, 0.65])
        bgr = cv2.cvtColor(rgb, cv2.COLOR_RGB2BGR)
        (row,), (face,) = peer.detect(bgr), reader.read(rgb)
        assert overlap(face.box, row) > 0.85
        (ours,) = reader.pipeline.embed([Cutout.around(Photo(rgb), as_detection(row), 112)])
        assert cosine(ours, peer.embed(bgr, row)) > 0.995


def test_the_warp_is_unbiased_and_keeps_black_black(reader):
    peer = OpenCvRecipe(*fetch_model(reader.spec), threads=1)
    rgb = np.asarray(portrait(1))  # so tight that the frame reaches past its edges
    (row,) = peer.detect(rgb)
    cutout = Cutout.around(Photo(rgb), as_detection(row), 112)
    ours, theirs = frame(cutout.picture, cutout.face, reader.spec.recipe), peer.align(rgb, row)
    assert abs((ours - theirs).mean()) < 0.05
    assert (theirs == 0).sum() > 1000
    assert (ours[theirs == 0] == 0).mean() > 0.99


def test_a_bad_photo_does_not_stop_a_batch(reader, orl):
    photos = [orl(1, 1), b"rubbish", scene((99, 99)), scene((400, 200), portrait(2), portrait(3))]
    results = reader.read_many(photos * 12)
    assert isinstance(results[-3], PhotoError)
    assert [len(faces) for faces in results if isinstance(faces, list)] == [1, 0, 2] * 12
    np.testing.assert_array_equal(results[-4][0].vector, reader.read(orl(1, 1))[0].vector)


def test_threads_get_the_same_vectors(reader):
    photos = [encoded(portrait(person, 1, 100 + 9 * person)) for person in range(1, 25)]
    with ThreadPoolExecutor(6) as pool:
        together = [faces[0].vector for faces in pool.map(reader.read, photos)]
    np.testing.assert_array_equal(together, [reader.read(photo)[0].vector for photo in photos])


@pytest.mark.parametrize("height", [50, 112, 190, 250, 900])
def test_a_crop_is_small_and_stands_for_its_face(reader, height):
    (face,) = reader.read(scene((2 * height, 2 * height), portrait(6, 1, height)))
    crop = Image.open(BytesIO(face.crop))
    assert crop.format == "JPEG"
    assert max(crop.size) <= 256
    assert cosine(reader.embed_crops([face.crop])[0], face.vector) > 0.96
    (again,) = reader.read(face.crop)
    assert cosine(again.vector, face.vector) > 0.85
    assert grey_face(face.crop).shape == (100, 100)


@pytest.mark.parametrize("cropped", [False, True])
def test_a_crop_carries_none_of_the_photos_metadata(models, cropped):
    exif = Image.Exif()
    exif[0x013B] = "secret"
    photo = encoded(portrait(), comment=b"stillme secret", exif=exif, xmp=b"<secret/>")
    (face,) = FaceReader(find_model("bsif"), cropped=cropped).read(photo)
    assert b"secret" not in face.crop


def test_crops_move_between_cropped_and_detected_galleries(reader, orl):
    plain = FaceReader(reader.spec, cropped=True, threads=1)
    (whole,), (found,) = plain.read(orl(7, 1)), reader.read(orl(7, 1))
    assert whole.box == (0, 0, 92, 112)
    assert cosine(plain.embed_crops([whole.crop])[0], whole.vector) > 0.96
    assert cosine(reader.embed_crops([whole.crop])[0], found.vector) > 0.9
    tight = plain.read(portrait(7).crop(found.box))[0]
    assert cosine(plain.embed_crops([found.crop])[0], tight.vector) > 0.9
    assert reader.embed_crops([]).shape == (0, 128)


def test_a_cropped_photo_is_a_box_unless_it_is_aligned_already(reader):
    plain, picture = FaceReader(reader.spec, cropped=True, threads=1), portrait(5, 1, 200)
    (cutout,), (face,) = reader.pipeline.locate(picture), reader.read(picture)
    aligned = np.uint8(frame(cutout.picture, cutout.face, reader.spec.recipe))
    assert cosine(plain.read(aligned)[0].vector, face.vector) > 0.99
    assert cosine(plain.read(picture.crop(face.box))[0].vector, face.vector) > 0.7


@pytest.mark.parametrize("numbers", [b"1 2 3", b"nan " * 14, b"5 " * 14, b"x"])
def test_a_crop_with_damaged_landmarks_is_an_error(reader, numbers):
    with pytest.raises(PhotoError, match="landmarks are damaged"):
        reader.embed_crops([encoded(portrait(), comment=b"stillme " + numbers)])


def test_a_box_never_reaches_past_a_photo_that_was_decoded_smaller(models):
    exif = Image.Exif()
    exif[0x0112] = 6
    photo = encoded(scene((2001, 1503)), exif=exif)
    assert FaceReader(find_model("bsif"), cropped=True).read(photo)[0].box == (0, 0, 1503, 2001)


def test_an_external_model_reads_no_photos(orl):
    with pytest.raises(ModelError, match="takes vectors, not photos"):
        FaceReader(find_model("external:mine")).read_many([orl(1, 1)])


def test_a_processor_without_avx_makes_comparable_vectors(reader, orl, tmp_path):
    script = f"""
from stillme.vision import FaceReader, find_model
print(*FaceReader(find_model("sface"), cropped=True).read({str(orl(1, 1))!r})[0].vector)
"""
    older = os.environ | {"ONEDNN_MAX_CPU_ISA": "SSE41", "XDG_CACHE_HOME": str(tmp_path)}
    theirs = subprocess.check_output([sys.executable, "-c", script], env=older).split()
    (ours,) = FaceReader(reader.spec, cropped=True, threads=1).read(orl(1, 1))
    assert cosine(np.array(theirs, float), ours.vector) > 0.995


@pytest.mark.parametrize("instructions", ["AVX", "AVX2"])
def test_older_processors_find_the_same_faces(reader, orl, tmp_path, instructions):
    photos = [orl(person, 3) for person in range(1, 41, 5)]
    script = """
import sys
from stillme.vision import FaceReader, find_model
for (face,) in FaceReader(find_model("sface"), threads=1).read_many(sys.argv[1:]):
    print(*face.landmarks.ravel(), *face.vector)
"""
    older = os.environ | {"ONEDNN_MAX_CPU_ISA": instructions, "XDG_CACHE_HOME": str(tmp_path)}
    printed = subprocess.check_output([sys.executable, "-c", script, *photos], env=older)
    for theirs, (ours,) in zip(np.loadtxt(BytesIO(printed)), reader.read_many(photos), strict=True):
        np.testing.assert_allclose(theirs[:10], ours.landmarks.ravel(), atol=0.01)
        assert cosine(theirs[10:], ours.vector) > 0.995


def test_a_processor_that_only_claims_bfloat16_is_not_asked_for_it(models, tmp_path, monkeypatch):
    real, asked = runtime.core(), []

    class Claiming:
        def get_property(self, device, name):
            value = real.get_property(device, name)
            return ["BF16", *value] if name == "OPTIMIZATION_CAPABILITIES" else value

        def compile_model(self, model, device, config):
            asked.append(config["INFERENCE_PRECISION_HINT"])
            return real.compile_model(model, device, config)

    monkeypatch.setattr(runtime, "core", Claiming)
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    assert len(Detector(1, [])(portrait(), 0.8)) == 1
    assert asked == ["f32"]


def test_nothing_heavy_loads_before_it_is_needed_and_telemetry_never(models, orl):
    script = f"""
import sys
from stillme.vision import FaceReader, find_model
reader = FaceReader(find_model("sface"))
assert reader.spec.table and reader.spec.signature(False)
assert not {{"PIL", "openvino"}} & set(sys.modules)
assert reader.read({str(orl(1, 1))!r})
unwanted = {{"openvino_telemetry", "openvino.tools.ovc", "huggingface_hub", "scipy", "pillow_heif"}}
assert not unwanted & set(sys.modules)
"""
    subprocess.run([sys.executable, "-c", script], check=True)


def test_a_photo_takes_one_core_while_another_is_being_read(reader, monkeypatch):
    shared, used = FaceReader(reader.spec), []
    locate, picture = Pipeline.locate, scene((200, 180), portrait(1))

    def locate_during_another(pipeline, *arguments, **options):
        used.append(pipeline)
        if len(used) == 1:
            assert cosine(shared.read(picture)[0].vector, reader.read(picture)[0].vector) > 0.9999
        return locate(pipeline, *arguments, **options)

    monkeypatch.setattr(Pipeline, "locate", locate_during_another)
    shared.read(picture)
    shared.read(picture)
    assert [each is shared.pipeline for each in used] == [True, False, False, True]
