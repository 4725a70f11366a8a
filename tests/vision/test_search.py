import random

import numpy as np
import pytest
from PIL import Image
from sklearn.datasets import load_sample_images

from stillme.errors import LimitError
from stillme.vision import MAX_FACES
from stillme.vision.detector import Detection
from tests.support.photos import FACE_SHARE, backdrop, cosine, encoded, portrait, scene


@pytest.fixture(scope="module")
def who(reader):
    known = [reader.read(portrait(person))[0].vector for person in range(1, 41)]
    return lambda face: 1 + int(np.argmax([cosine(face.vector, each) for each in known]))


def test_a_face_of_40_px_in_a_1080p_frame(reader, who):
    chance, frame = random.Random(1), backdrop((1920, 1080))
    for person in range(1, 41, 4):
        picture, x, y = frame.copy(), chance.randrange(1880), chance.randrange(1030)
        picture.paste(portrait(person, 1, round(40 / FACE_SHARE)), (x, y))
        (face,) = reader.read(picture)
        assert abs(face.box.left - x) < 12
        assert abs(face.box.top - y) < 16
        assert who(face) == person


@pytest.mark.parametrize("height", [32, 112, 300, 480, 700, 1080, 2600])
def test_a_face_that_fills_the_frame(reader, who, height):
    for person in (2, 17, 30):
        assert [who(face) for face in reader.read(portrait(person, 1, height))] == [person]


@pytest.mark.parametrize("scale", [1, 3, 8])
def test_a_crop_as_tight_as_the_box(reader, who, scale):
    for person in range(1, 41, 5):
        tight = portrait(person).crop(reader.read(portrait(person))[0].box)
        tight = tight.resize((tight.width * scale, tight.height * scale), Image.Resampling.BICUBIC)
        assert [who(face) for face in reader.read(tight)] == [person]


def test_huge_and_small_faces_together_come_largest_first(reader, who):
    picture = scene((1920, 1080), portrait(4, 1, 60), portrait(9, 1, 1000), portrait(21, 1, 200))
    assert [who(face) for face in reader.read(picture)] == [9, 21, 4]
    assert [who(face) for face in reader.read(picture, limit=2)] == [9, 21]


@pytest.mark.parametrize(("size", "pixels"), [((3840, 2160), 40), ((4000, 3000), 55)])
def test_a_small_face_beside_a_large_one(reader, who, size, pixels):
    picture = backdrop(size)
    picture.paste(portrait(10, 1, 400), (100, 400))
    for place, person in enumerate(small := range(1, 41, 4)):
        at = (900 + 281 * place, 103 + 190 * place)
        picture.paste(portrait(person, 1, round(pixels / FACE_SHARE)), at)
    large, *others = (who(face) for face in reader.read(picture))
    assert large == 10
    assert len(set(others) & set(small)) == len(others) >= 9


@pytest.mark.parametrize("seed", [0, 12, 18, 19, 25])
def test_mottle_is_no_second_face_and_never_the_largest(reader, who, seed):
    mottle = np.random.default_rng(seed).random((24, 32, 1)) * [230, 170, 140]
    picture = Image.fromarray(np.uint8(mottle)).resize((640, 480), Image.Resampling.BICUBIC)
    picture.paste(portrait(1, 1, 130), (0, 0))
    for limit in (None, 1):
        assert [who(face) for face in reader.read(picture, limit=limit)] == [1]


def test_a_small_face_is_found_wherever_tiles_meet(reader):
    picture, small = backdrop((3840, 2160)), portrait(13, 1, round(40 / FACE_SHARE))
    for place in range(12):
        picture.paste(small, (1760 + 25 * place, 100 + 150 * place))
    assert len(reader.read(picture)) == 12


def test_thirty_faces(reader, who):
    picture = scene((1920, 1080), *(portrait(person, 1, 100) for person in range(1, 31)))
    assert sorted(who(face) for face in reader.read(encoded(picture))) == list(range(1, 31))


def test_too_many_faces_are_refused_unless_few_are_asked_for(reader):
    crowd = scene((1600, 1400), *[portrait(1, 1, 76)] * (MAX_FACES + 16))
    with pytest.raises(LimitError, match=f"faces; the limit is {MAX_FACES}"):
        reader.read(crowd)
    assert len(reader.read(crowd, limit=1)) == 1


def test_no_face(reader):
    noise = np.random.default_rng(0).integers(0, 256, (480, 640, 3), np.uint8)
    odd = [backdrop(size) for size in [(1, 1), (3, 5000), (20_000, 9), (33, 31)]]
    for photo in [noise, *load_sample_images().images, *odd, *map(encoded, odd)]:
        assert reader.read(photo) == []


def test_a_tilted_head_is_the_same_person(reader, who):
    for person in range(1, 41, 8):
        for angle in (-20, 20):
            picture = scene((300, 300), portrait(person)).rotate(angle, Image.Resampling.BICUBIC)
            assert [who(face) for face in reader.read(picture)] == [person]


def test_turning_a_detection_follows_the_picture():
    picture = Image.new("L", (101, 101))
    picture.putpixel((80, 50), 255)
    rows, columns = np.nonzero(np.asarray(picture.rotate(30)))
    turned = Detection(np.float32([[columns.mean(), rows.mean()]] * 7), 1).turned(30, picture.size)
    np.testing.assert_allclose(turned.points, [[80, 50]] * 7, atol=1)
