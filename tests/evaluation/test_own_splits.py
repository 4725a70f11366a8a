import numpy as np
import pytest

from stillme.errors import InputError
from stillme.evaluation import Options, evaluate
from stillme.evaluation.own_splits import own_splits
from tests.evaluation.sets import load, write_set

MEMBER, STRANGER = ["Enrol", "2", "5.0", "test", ""], ["", "2", "5", "TEST", "test"]
SPLIT = [*MEMBER, *MEMBER, *STRANGER]


def three_people(tmp_path, **splits):
    return write_set(tmp_path / "set.npz", people=3, photos=5, passers=0, **splits)


def test_each_sample_plays_the_part_that_its_cell_gives_it(tmp_path):
    faces = load(three_people(tmp_path, split=SPLIT))
    (split,) = own_splits(faces, 6, Options())
    assert (split.members.tolist(), split.enrolled.tolist()) == ([0, 1], [0, 5])
    assert [sorted(batch) for batch in split.batches] == [[1, 6, 11], [2, 7, 12]]
    assert all((np.diff(faces.order[batch]) > 0).all() for batch in split.batches)
    assert [test.tolist() for test in split.tests] == [[3, 8, 13, 14]] * 3
    assert list(split.counted) == [2]


def test_with_no_test_set_each_batch_is_scored_before_it_is_learned(tmp_path):
    (split,) = own_splits(load(three_people(tmp_path, split=[0, 1, 2, 3, 3] * 3)), 6, Options())
    assert [len(test) for test in split.tests] == [3, 3, 6]
    assert (len(split.batches), list(split.counted)) == (2, [1, 2])


def test_an_unusable_sample_does_not_shift_the_others(tmp_path):
    vectors = np.vstack([np.zeros(16), np.eye(15, 16)])
    np.savez(
        file := tmp_path / "s.npz",
        vectors=vectors,
        person=[*"aaaaaabbbbbccccc"],
        split=["1", *SPLIT],
    )
    assert own_splits(load(file), 6, Options())[0].enrolled.tolist() == [0, 5]


def test_runs_follow_the_columns_numbers(tmp_path):
    faces = load(three_people(tmp_path, split10=SPLIT[::-1], split2=SPLIT))
    assert own_splits(faces, 6, Options())[0].enrolled.tolist() == [0, 5]


def test_each_column_is_a_run_and_unused_splits_are_mentioned(tmp_path):
    dataset = three_people(tmp_path, split1=SPLIT, split_2=SPLIT[::-1])
    (experiment,) = evaluate(dataset, policies="fifo", protocols="own").experiments
    assert [len(run.cycles) for run in experiment.outcomes["fifo"].runs] == [3, 3]
    assert (experiment.people, experiment.strangers, experiment.photos) == (2, 1, 12)
    other = evaluate(dataset, policies="frozen", protocols="drift", batches=1, runs=1)
    assert "only the own protocol" in other.notes[0]


@pytest.mark.parametrize(
    ("splits", "complaint"),
    [
        ({"split": ["train", *SPLIT[1:]]}, "split is 'train' for vector 1"),
        ({"split": [-1, 0, 1, 2, 3] * 3}, "split is '-1'"),
        ({"split": ["1"] * 15}, "no usable face as enrol"),
        ({"split": [0, 0, 0, 1, 2] * 3}, "enrols 3 faces of person 00, but p is 2"),
        ({"split": ["enrol", *["test"] * 4] * 3}, "needs a batch and a test set"),
        ({"split": [*[0, 1, 1, 1, 1] * 2, *[2] * 5]}, "batch 2 has no usable face of an enrolled"),
        ({"split": [*MEMBER, *[""] * 10]}, "needs a stranger"),
        ({"split1": SPLIT, "split2": [0, 1, 2, 3, 3] * 3}, "all splits need the same"),
    ],
)
def test_a_bad_split_is_explained(tmp_path, splits, complaint):
    with pytest.raises(InputError, match=complaint):
        evaluate(three_people(tmp_path, **splits), policies="frozen", protocols="own", p=2)
