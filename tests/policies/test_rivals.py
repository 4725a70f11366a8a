import numpy as np
import pytest
from numpy.lib.stride_tricks import sliding_window_view
from sklearn.decomposition import PCA
from sklearn.metrics import pairwise_distances

from stillme.errors import PolicyError
from stillme.matching.vectors import unit
from stillme.policies.context import glq, window_means
from stillme.policies.risk import graph, least_risk
from tests.policies.scenes import at, kept, scene, update


def test_glq_follows_its_definition():
    pictures = np.random.default_rng(0).integers(1, 256, (2, 20, 23), np.uint8)
    a, b = sliding_window_view(pictures, (8, 8), (1, 2)).mean((3, 4))
    light = window_means(pictures)
    assert glq(light[0], light) == pytest.approx([1, (2 * a * b / (a**2 + b**2)).mean()], abs=1e-5)


@pytest.mark.parametrize(("shades", "quality"), [((200, 100), 0.8), ((0, 0), 1), ((0, 90), 0)])
def test_glq_of_plain_pictures(shades, quality):
    light = window_means(np.array([np.full((9, 9), shade, np.uint8) for shade in shades]))
    assert glq(light[0], light[1:]) == pytest.approx([quality], abs=1e-5)


def test_context_keeps_only_new_lighting_unless_there_is_one_template():
    shades = [100, 120, 100, 110, 30, 100]
    gallery = scene(
        "context",
        [at(0, 5), at(180)],
        at(2, 3, 175),
        picture=lambda face: np.full((9, 9), shades[face], np.uint8),
    )
    update(gallery, [3, 4, 5])
    assert (kept(gallery, 0), kept(gallery, 1)) == ([0, 1, 4], [2, 5])


def test_context_refuses_bare_vectors():
    with pytest.raises(PolicyError, match="needs photos"):
        update(scene("context", [at(0), at(180)], at(2)), [2])


@pytest.mark.parametrize("length", [8, 60])
def test_the_eigenspace_agrees_with_scikit_learn(length):
    rng = np.random.default_rng(0)
    people = [unit(rng.normal(size=(count, length))) for count in (3, 7, 1, 5)]
    probes = unit(rng.normal(size=(6, length))).astype(np.float32)
    space = PCA(0.95).fit(np.vstack(people))
    means = [space.transform(own).mean(0) for own in people]
    expected = 1 - pairwise_distances(space.transform(probes), means) ** 2 / 2
    assert np.allclose(scene("pca", people, probes).matcher().scores(probes), expected, atol=1e-4)


@pytest.mark.parametrize("seed", range(3))
def test_least_risk_agrees_with_solving_the_graph_again_for_each_choice(seed):
    rng = np.random.default_rng(seed)
    weights = graph(unit(rng.normal(size=(24, 4)))).astype(float)
    laplacian = np.diag(weights.sum(1)) - weights

    def solve(fixed):
        free, labels = [node for node in range(24) if node not in fixed], np.zeros(24)
        labels[list(fixed)] = list(fixed.values())
        labels[free] = np.linalg.solve(laplacian[free][:, free], weights[free] @ labels)
        return labels

    def risk(fixed):
        return np.minimum(solve(fixed), 1 - solve(fixed)).sum()

    fixed, expected = {18: 1, 19: 1, 20: 1, 21: 1, 22: 0, 23: 0}, []
    labels = solve(fixed)[:18]
    nodes = np.flatnonzero(labels > 0.5)
    while left := [node for node in nodes if node not in fixed]:
        f = solve(fixed)
        after = {n: f[n] * risk(fixed | {n: 1}) + (1 - f[n]) * risk(fixed | {n: 0}) for n in left}
        if min(after.values()) >= risk(fixed) - 1e-9:
            break
        expected.append(min(after, key=after.get))
        fixed[expected[-1]] = 1
    assert expected
    assert list(nodes[least_risk(labels, np.linalg.inv(laplacian[:18, :18]), nodes)]) == expected


@pytest.mark.parametrize("policy", ["pca", "risk"])
def test_the_rivals_learn_the_right_people(policy):
    rng = np.random.default_rng(0)
    faces = rng.normal(size=(5, 1, 32)) + rng.normal(size=(5, 8, 32)) * 0.6
    gallery = scene(policy, faces[:, :5], faces[:, 5:].reshape(15, 32))
    learned = update(gallery, range(25, 40)).learn
    assert learned
    assert all(step.person == step.sighting // 3 for step in learned)
