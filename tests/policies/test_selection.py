from itertools import combinations

import numpy as np
import pytest
from sklearn.cluster import KMeans

from stillme.matching.vectors import unit
from stillme.policies import subsets
from stillme.policies.clustering import cluster_people
from tests.policies.scenes import at, kept, scene, update


def spread(vectors):
    return sum(np.square(a - b).sum() for a, b in combinations(vectors, 2))


@pytest.mark.parametrize(("policy", "best"), [("mdist", min), ("dend", max)])
@pytest.mark.parametrize(("count", "cap"), [(5, 2), (8, 4), (9, 3), (12, 6)])
def test_mdist_and_dend_agree_with_brute_force(policy, best, count, cap):
    faces = unit((np.random.default_rng(count).normal(size=(count, 16)) + 2).astype(np.float32))
    gallery = scene(policy, [faces[:1], -faces[:1]], faces[1:], cap=cap)
    update(gallery, range(2, count + 1))
    expected = best(combinations(range(count), cap), key=lambda rows: spread(faces[list(rows)]))
    assert kept(gallery) == [row + (row > 0) for row in expected]


@pytest.mark.parametrize("sign", [1, -1])
def test_the_search_for_large_sets_comes_close_to_the_exact_answer(sign, monkeypatch):
    rng = np.random.default_rng(0)
    costs = [sign * subsets.squared_distances(unit(rng.normal(size=(16, 8)))) for _ in range(30)]

    def totals():
        chosen = [subsets.cheapest_subset(own, 5) for own in costs]
        assert all(len(set(rows)) == 5 for rows in chosen)
        return np.array([own[rows][:, rows].sum() for own, rows in zip(costs, chosen, strict=True)])

    exact = totals()
    monkeypatch.setattr(subsets, "EXACT_SUBSETS", 0)
    searched = totals()
    assert np.allclose(searched, exact, rtol=0.03)
    assert np.isclose(searched, exact).mean() >= 0.8


def test_one_template_is_the_medoid():
    gallery = scene("mdist", [at(0), at(180)], at(1, 14, 25, 30), cap=1)
    update(gallery, [2, 3, 4, 5])
    assert kept(gallery) == [3]


@pytest.mark.parametrize("seed", range(3))
def test_clustering_agrees_with_scikit_learn(seed):
    rng, person = np.random.default_rng(seed), np.repeat(np.arange(6), 20)
    vectors = unit((rng.normal(size=(6, 5))[person] + rng.normal(size=(120, 5))).astype("f4"))
    reference = KMeans(6, init=vectors.reshape(6, 20, 5).mean(1), n_init=1, tol=0).fit(vectors)
    centres, cluster = cluster_people(vectors, person)
    assert np.array_equal(cluster, reference.labels_)
    assert np.allclose(centres, reference.cluster_centers_, atol=1e-5)


@pytest.mark.parametrize("policy", ["kmeans", "cmeans"])
def test_clustering_keeps_the_faces_nearest_the_centre(policy):
    gallery = scene(policy, [at(0), at(180)], at(18, 22, 40))
    proposal = update(gallery, [2, 3, 4])
    assert (kept(gallery, 0), kept(gallery, 1)) == ([2, 3], [1])
    assert "centre" in proposal.learn[0].reason
    assert "centre" in proposal.drop[0].reason
    assert (len(proposal.admitted), proposal.clusterless) == (3, 0)


@pytest.mark.parametrize(
    ("policy", "loser", "clusterless"), [("kmeans", [2, 8], 2), ("cmeans", [2, 3], 1)]
)
def test_two_people_in_one_cluster(policy, loser, clusterless):
    # Person 1's outlier takes a cluster with person 0's, and the rest of both share the other.
    gallery = scene(policy + "+far=0.5", [at(0, 100), at(10, 120)], at(1, 2, 3, 101, 9))
    proposal = update(gallery, [4, 5, 6, 7, 8])
    assert kept(gallery, 1) == loser
    assert proposal.clusterless == clusterless


@pytest.mark.parametrize(("policy", "left"), [("fifo", [1, 2]), ("lfu", [0, 2]), ("lru", [0, 2])])
def test_replacement_evicts_by_its_rule(policy, left):
    gallery = scene(policy, [at(0, 20, 40), at(180)], at(1), cap=3)
    update(gallery, [4])
    assert kept(gallery) == [*left, 4]


@pytest.mark.parametrize(("policy", "survivor"), [("lfu", 0), ("lru", 3)])
def test_usage_is_remembered_between_updates(policy, survivor):
    gallery = scene(policy, [at(0), at(180)], at(1, 2, 3))
    update(gallery, [2, 3] if policy == "lfu" else [3])
    update(gallery, [4])
    assert kept(gallery) == [survivor, 4]


def test_random_replacement_can_evict_any_template():
    gallery = scene("random", [at(0, 20, 40), at(180)], at(*[1] * 20), cap=3)
    evicted = set()
    for face in range(4, 24):
        before = kept(gallery)
        update(gallery, [face])
        evicted |= {before.index(gone) for gone in set(before) - set(kept(gallery))}
    assert evicted == {0, 1, 2}


def test_the_running_mean_is_the_mean_of_everything_admitted():
    gallery = scene("mean", [at(0, 10), at(180)], at(30, 50, 20, -15))
    for faces in ([3, 4], [5], [6]):
        update(gallery, faces)
    (template,) = gallery.holdings.vectors[gallery.holdings.in_use & (gallery.holdings.person == 0)]
    assert np.allclose(template, unit(at(0, 10, 30, 50, 20, -15).mean(0)), atol=1e-6)
