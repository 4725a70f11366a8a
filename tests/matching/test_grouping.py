import numpy as np
import pytest
from scipy.cluster.hierarchy import fcluster, linkage

from stillme.matching.grouping import group, repeats
from stillme.matching.vectors import group_means, ranks_within
from tests.support.sites import World


@pytest.mark.parametrize("seed", range(5))
def test_groups_agree_with_scipys_average_linkage(seed):
    world = World(seed, length=32)
    faces = world.faces(world.random.integers(25, size=120), noise=1)
    ours = group(faces @ faces.T, 0.35)
    theirs = fcluster(linkage(faces, "average", "cosine"), 0.65, "distance")
    assert ((ours[:, None] == ours) == (theirs[:, None] == theirs)).all()


def test_a_slow_turn_of_the_head_is_thinned_and_not_lost():
    angles = np.radians(np.arange(0, 90, 10))
    repeated = repeats(np.cos(angles[:, None] - angles), np.cos(np.radians(25)))
    assert np.flatnonzero(~repeated).tolist() == [0, 3, 6]


def test_means_and_ranks_of_unsorted_groups():
    groups, values = np.array([2, 0, 2]), np.array([1, 5, 3], np.float32)
    assert group_means(values[:, None], groups, 3).ravel().tolist() == [5, 0, 2]
    assert ranks_within(groups, values).tolist() == [1, 0, 0]
