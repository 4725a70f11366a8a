import numpy as np
import pytest

from stillme.evaluation import Options
from stillme.evaluation.protocols import TooFewPhotosError, draw
from tests.evaluation.sets import load, write_set


@pytest.fixture(scope="module")
def faces(tmp_path_factory):
    return load(write_set(tmp_path_factory.mktemp("set") / "set.npz", people=40, photos=16))


def test_the_paper_protocol_has_seven_separate_batches_of_p_photos_a_person(faces):
    split = draw(faces, "paper", 2, 0, Options())
    parts = [split.enrolled, *split.batches, split.tests[-1]]
    assert [np.bincount(split.owner[part]).tolist() for part in parts] == [[2] * 40] * 7
    assert len(split.faces) == 40 * 14
    assert all(np.array_equal(test, split.tests[-1]) for test in split.tests)


@pytest.mark.parametrize("protocol", ["paper", "drift"])
def test_in_time_order_each_test_is_later_than_all_that_was_learned(faces, protocol):
    split = draw(faces, protocol, 2, 0, Options(ordered=True, test_next=True))
    for member in range(len(split.members)):
        own = [faces.order[b[split.owner[b] == member]] for b in (split.enrolled, *split.tests)]
        assert all(own[n].max() < own[n + 1].min() for n in range(6))
    assert all(np.array_equal(*pair) for pair in zip(split.batches, split.tests[:-1], strict=True))
    assert (np.diff(split.times()[np.concatenate(split.batches)]) > 0).all()


def test_the_drift_protocol_enrols_one_face_and_lets_strangers_return(faces):
    split = draw(faces, "drift", 6, 0, Options())
    assert split.owner[split.enrolled].tolist() == list(range(30))
    assert sorted(np.concatenate([split.enrolled, *split.tests])) == list(range(len(faces.person)))
    assert all((split.owner[batch] < 0).sum() >= 20 for batch in split.tests)


@pytest.mark.parametrize("protocol", ["paper", "drift"])
@pytest.mark.parametrize("batches", [1, 2, 14])
def test_the_number_of_batches_is_the_users(faces, protocol, batches):
    split = draw(faces, protocol, 1, 0, Options(batches=batches))
    assert (len(split.batches), len(split.tests)) == (batches, batches + 1)
    assert 0 < split.counted.start <= batches == split.counted[-1]
    parts = [split.enrolled, *split.batches, split.tests[-1]]
    assert sum(map(len, parts)) == len(split.faces)
    assert all(set(split.owner[part]) >= set(range(len(split.members))) for part in parts)


def test_the_stated_share_of_claims_is_false(faces):
    split = draw(faces, "paper", 2, 0, Options(false_claims=0.3))
    false = (split.claimed != split.owner)[split.owner >= 0]
    assert false.mean() == pytest.approx(0.3, abs=0.05)


def test_a_split_depends_on_the_seed_and_the_run_alone(faces):
    draws = [(0, 0), (0, 0), (0, 1), (1, 0)]
    splits = [draw(faces, "paper", 2, run, Options(seed=seed)) for seed, run in draws]
    same = [np.array_equal(split.enrolled, splits[0].enrolled) for split in splits]
    assert same == [True, True, False, False]


def test_too_few_photos_says_how_many_are_needed(faces):
    with pytest.raises(TooFewPhotosError, match=r"2 people with 21 usable photos.*16 and 16"):
        draw(faces, "paper", 3, 0, Options())
