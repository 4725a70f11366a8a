import shutil

import numpy as np
import pytest
from PIL import Image

from stillme.errors import InputError
from stillme.evaluation.faces import Loader
from stillme.vision import FaceReader, find_model
from stillme.vision.datasets import read_dataset
from tests.evaluation.sets import load


@pytest.fixture
def folder(tmp_path, orl, models):
    for person in (1, 2):
        (tmp_path / "set" / str(person)).mkdir(parents=True)
        for photo in (1, 2):
            shutil.copy(orl(person, photo), tmp_path / "set" / str(person))
    Image.new("RGB", (100, 100), "grey").save(tmp_path / "set/1/wall.png")
    (tmp_path / "set/2/torn.jpg").write_bytes(b"not a photo")
    return tmp_path / "set"


def read(folder):
    """The faces, and how many photos had to be read."""
    totals = [0]
    loader = Loader(folder, read_dataset(folder), cache=folder.parent / "cache")
    return loader.load(find_model("sface"), lambda done, total: totals.append(total)), totals[-1]


def test_unusable_photos_are_reported_and_only_changed_ones_are_read_again(folder, orl):
    (first, cold), (second, warm) = read(folder), read(folder)
    assert (first.reading.usable, cold, warm) == (4, 6, 1)
    wall, torn = first.reading.unusable
    assert (wall.photo, wall.reason) == (str(folder / "1/wall.png"), "no face was found")
    assert "torn.jpg" in torn.reason
    assert first.reading == second.reading
    assert np.array_equal(first.picture(3), second.picture(3))

    Image.open(orl(1, 3)).save(folder / "1/wall.png")
    third, changed = read(folder)
    assert (third.reading.usable, changed) == (5, 2)


def test_the_cache_is_private_and_a_damaged_one_is_made_again(folder):
    first, _ = read(folder)
    (file,) = (folder.parent / "cache").iterdir()
    assert file.stat().st_mode & 0o077 == 0
    file.write_bytes(file.read_bytes()[:500])
    again, photos = read(folder)
    assert (again.reading, photos) == (first.reading, 6)


def test_of_several_faces_the_one_nearest_the_centre_is_labelled(tmp_path, orl, models):
    scene = Image.new("L", (600, 300), 60)
    scene.paste(Image.open(orl(2, 1)).resize((184, 224)), (10, 40))
    scene.paste(Image.open(orl(1, 1)), (260, 90))
    (tmp_path / "set/1").mkdir(parents=True)
    scene.save(tmp_path / "set/1/pair.png")
    _, smaller = FaceReader(find_model("sface")).read(scene)
    faces, _ = read(tmp_path / "set")
    assert np.allclose(faces.vectors[0] * faces.lengths[0], smaller.vector, atol=0.05)


def test_bad_vectors_are_unusable(tmp_path):
    np.savez(tmp_path / "some.npz", vectors=[[1, 2], [0, 0], [np.nan, 1]], person=[1, 2, 3])
    assert [photo for photo, _ in load(tmp_path / "some.npz").reading.unusable] == [
        "vector 2",
        "vector 3",
    ]
    np.savez(tmp_path / "none.npz", vectors=[[0, 0]], person=[1])
    with pytest.raises(InputError, match="none of the 1 samples"):
        load(tmp_path / "none.npz")
