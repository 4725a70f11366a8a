import numpy as np
import pytest
from PIL import Image, ImageFilter

from stillme.records.faces import LEARNABLE_QUALITY
from tests.support.photos import encoded, portrait, scene


def dimmed(picture, gain):
    return picture.point(lambda level: level * gain)


def test_ordinary_photos_have_no_flaw(reader, orl):
    photos = [orl(person, photo) for person in range(1, 41) for photo in (1, 5, 9)]
    assert {(len(faces), faces[0].flaw) for faces in reader.read_many(photos)} == {(1, None)}


@pytest.mark.parametrize(
    ("spoil", "flaw"),
    [
        (lambda picture: picture.reduce(4), "too small"),
        (lambda picture: dimmed(picture, 0.18), "too dark"),
        (lambda picture: picture.filter(ImageFilter.GaussianBlur(4)), "too blurred"),
    ],
)
def test_a_poor_face_has_its_reason(reader, spoil, flaw):
    for person in (1, 12, 25):
        picture = scene((200, 200), portrait(person))
        (good,), (poor,) = reader.read(picture), reader.read(spoil(picture))
        assert poor.flaw == flaw
        assert poor.quality < 0.5 < good.quality


def test_a_dim_cheap_camera_can_still_teach(reader):
    noise = np.random.default_rng(0)
    for person in range(1, 41, 3):
        small = scene((64, 64), portrait(person, 1, 36)).filter(ImageFilter.GaussianBlur(0.5))
        dim = np.asarray(small) * 0.4 + noise.normal(0, 3, (64, 64, 1))
        (face,) = reader.read(encoded(Image.fromarray(np.uint8(dim.clip(0))), quality=50))
        assert face.flaw
        assert face.quality >= LEARNABLE_QUALITY


def test_a_speck_of_a_face_cannot(reader):
    (face,) = reader.read(scene((32, 32), portrait(1, 1, 17)))
    assert face.quality < LEARNABLE_QUALITY
