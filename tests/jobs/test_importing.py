import numpy as np
import pytest

from stillme import Gallery
from stillme.errors import ConflictError, VectorError
from stillme.jobs.importing import import_dataset
from stillme.vision.datasets import Dataset


@pytest.fixture
def dataset(crowd, monkeypatch):
    monkeypatch.setattr("stillme.jobs.importing.CHUNK", 10)
    names = [f"person {number // 3}" for number in range(45)]
    return Dataset(names, vectors=np.stack([crowd.vector(name) for name in names]))


def test_an_interrupted_import_goes_on_without_duplicates(dataset):
    def interrupt(done, _total):
        if done >= 20:
            raise KeyboardInterrupt

    with Gallery(":memory:") as gallery:
        with pytest.raises(KeyboardInterrupt):
            import_dataset(gallery, dataset, progress=interrupt)
        summary = import_dataset(gallery, dataset)
        assert (summary.already_held, summary.added, summary.refused) == (20, 25, 0)
        assert [person.enrolled for person in gallery.people()] == [3] * 15


def test_the_real_gallery_gets_everything_and_the_stand_in_nothing(dataset):
    dataset.vectors[:12] = 0
    refusals = []
    with Gallery(":memory:") as stand_in, Gallery(":memory:") as real:
        summary = import_dataset(stand_in, dataset, create=lambda: real, on_refusal=refusals.append)
        assert (stand_in.count_people(), real.count_people(), summary.people) == (0, 11, 11)
    assert [refusal.sample for refusal in refusals] == [f"vector {n}" for n in range(1, 13)]
    assert summary.without_a_face == tuple(f"person {n}" for n in range(4))


def test_vectors_of_the_wrong_length_are_one_error():
    with Gallery(":memory:") as gallery, pytest.raises(VectorError, match=r"128 values.*not 3"):
        import_dataset(gallery, Dataset(["Ada"], vectors=np.ones((1, 3), np.float32)))


def test_an_import_stops_when_the_model_changes_under_it(dataset):
    with Gallery(":memory:") as gallery, pytest.raises(ConflictError, match="moved to bsif"):
        import_dataset(
            gallery, dataset, progress=lambda *_: gallery.reembed("bsif", drop_missing=True)
        )
