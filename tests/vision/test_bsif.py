from dataclasses import replace

import numpy as np
import pytest
from PIL import Image
from scipy import io, ndimage

from scripts.learn_bsif_filters import learn, sample_pictures
from stillme.errors import ModelError
from stillme.matching.vectors import unit
from stillme.vision import FaceReader, find_model
from stillme.vision.bsif import BsifEmbedder, load_filters


@pytest.fixture(scope="module")
def filters():
    return load_filters(find_model("bsif").weights.checked())


@pytest.mark.parametrize("name", ["bsif", "bsif-150", "bsif-2015"])
def test_histograms_follow_the_definition(filters, name):
    spec = find_model(name)
    size, grid = spec.recipe.size, spec.recipe.grid
    grey = np.random.default_rng(0).integers(0, 256, (size, size), np.uint8)
    narrow, wide = (ndimage.gaussian_filter(grey * 1.0, s, mode="nearest") for s in (1, 2))
    bits = [ndimage.correlate(narrow - wide, each, mode="wrap") > 0 for each in filters]
    codes = sum(bit * 2 ** (9 - index) for index, bit in enumerate(bits))
    edges = np.ceil(np.arange(1, grid) * size / grid).astype(int)
    blocks = [block for row in np.split(codes, edges) for block in np.split(row, edges, axis=1)]
    expected = np.concatenate([np.bincount(block.ravel(), minlength=1024) for block in blocks])
    (vector,) = BsifEmbedder(filters, spec.recipe)(np.float32([np.dstack([grey] * 3)]))
    assert len(vector) == spec.length
    assert np.abs(vector - expected).sum() <= 10  # responses within rounding of zero


def test_the_order_of_summing_changes_no_code(filters, orl):
    """Turning the face and the filters over reorders every sum, as another CPU would."""
    recipe = replace(find_model("bsif").recipe, grid=1)
    photos = [Image.open(orl(person, 1)).resize((100, 100)) for person in range(1, 21)]
    faces = np.float32(photos).clip(60, 180)[..., None]  # with flat shadows and highlights
    np.testing.assert_array_equal(
        BsifEmbedder(filters, recipe)(faces),
        BsifEmbedder(filters[:, ::-1, ::-1], recipe)(faces[:, ::-1, ::-1]),
    )


@pytest.mark.parametrize("grey", [0, 77, 255])
def test_a_flat_picture_has_one_code(filters, grey):
    (vector,) = BsifEmbedder(filters, find_model("bsif").recipe)(np.full((1, 100, 100, 3), grey))
    assert vector.reshape(-1, 1024)[:, 0].sum() == vector.sum()


def test_the_script_learns_the_shipped_filters(filters):
    learned = learn(sample_pictures()).transpose(2, 0, 1)
    likeness = unit(learned.reshape(10, -1)) @ unit(filters.reshape(10, -1)).T
    assert abs(likeness).max(axis=1).min() > 0.98


def test_cropped_photos_need_no_download(orl, tmp_path, monkeypatch):
    monkeypatch.setenv("STILLME_MODELS", str(tmp_path))
    reader = FaceReader(find_model("bsif"), cropped=True)
    first, second = (
        unit(np.stack([reader.read(orl(person, photo))[0].vector for person in range(1, 41)]))
        for photo in (1, 2)
    )
    assert ((second @ first.T).argmax(axis=1) == np.arange(40)).mean() > 0.6


def test_the_authors_file(filters, orl, tmp_path):
    (described := tmp_path / "theirs.toml").write_text('base = "bsif"\nfile = "theirs.mat"')

    def read(**variables):
        io.savemat(tmp_path / "theirs.mat", variables)
        return FaceReader(find_model(str(described)), cropped=True).read(orl(1, 1))[0].vector

    (ours,) = FaceReader(find_model("bsif"), cropped=True).read(orl(1, 1))
    np.testing.assert_array_equal(read(ICAtextureFilters=filters.transpose(1, 2, 0)), ours.vector)
    with pytest.raises(ModelError, match="holds no BSIF filters"):
        read(other=filters)
    with pytest.raises(ModelError, match="square filters"):
        read(ICAtextureFilters=np.ones((9, 9, 40)))


def test_strangers_whose_faces_reach_the_same_edge_are_no_more_alike(models, orl):
    reader, people = FaceReader(find_model("bsif")), range(1, 9)

    def likeness(left):
        pictures = (Image.open(orl(who, 1)).crop((left, 0, 92, 112)) for who in people)
        vectors = unit(np.stack([reader.read(picture)[0].vector for picture in pictures]))
        return (vectors @ vectors.T)[np.triu_indices(len(people), 1)].mean()

    assert likeness(18) < likeness(0) + 0.02
