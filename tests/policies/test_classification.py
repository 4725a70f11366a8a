import numpy as np
import pytest
from sklearn.metrics import roc_curve

from stillme.policies.classification import update_threshold
from tests.policies.scenes import TABLE, at, kept, scene, update


@pytest.mark.parametrize("far", [0, 0.001, 0.013, 0.5])
def test_the_update_threshold_agrees_with_scikit_learn(far):
    scores = np.random.default_rng(0).normal(size=5000).round(3)
    rates, _, cuts = roc_curve([0] * 5000 + [1], [*scores, 9], drop_intermediate=False)
    assert update_threshold(scores, far) == cuts[rates > far][0]


def test_a_sighting_goes_to_the_nearest_person_if_nearer_than_other_people_are():
    gallery = scene("self-update", [at(0), at(40)], at(10, 35, -39, -41, 180))
    update(gallery, [2, 3, 4, 5, 6])
    assert (kept(gallery, 0), kept(gallery, 1)) == ([0, 2, 4], [1, 3])


def test_the_gallery_is_frozen_during_a_batch_and_old_sightings_are_not_tried_again():
    gallery = scene("self-update", [at(0), at(40)], at(-30, -60, -61))
    update(gallery, [2, 3])
    assert kept(gallery) == [0, 2]
    update(gallery, [4])
    assert kept(gallery) == [0, 2, 4]


@pytest.mark.parametrize(("guarded", "learned"), [(False, [0, 2, 3]), (True, [0, 3])])
def test_a_false_claim_is_learned_as_published_but_never_live(guarded, learned):
    gallery = scene(
        "self-update+claimed", [at(0), at(40)], at(30, 5, 6), guarded=guarded, table=TABLE
    )
    update(gallery, [2, 3, 4], claimed=[0, 0, -1])
    assert (kept(gallery, 0), kept(gallery, 1)) == (learned, [1])


def test_a_live_threshold_is_never_looser_than_the_table():
    people, seen = [at(0), at(170)], at(-30, -63, -85)  # cosines 0.87, 0.45 and 0.09
    published = scene("kmeans", people, seen, cap=6)
    live = scene("kmeans", people, seen, cap=6, guarded=True, table=TABLE)
    update(published, [2, 3, 4])
    (held,) = update(live, [2, 3, 4]).hold
    assert (kept(published), kept(live)) == ([0, 2, 3, 4], [0, 2])
    assert (held.sighting, held.person) == (1, 0)
    assert "just under the update threshold" in held.reason


@pytest.mark.parametrize(
    ("people", "options", "learns"),
    [
        (1, {"table": TABLE}, True),
        (1, {"threshold": 0.9}, True),
        (1, {"threshold": 0.999, "table": TABLE}, False),
        (1, {}, False),
        (2, {}, False),
    ],
)
def test_a_tiny_live_gallery_learns_only_with_a_table_or_a_threshold(people, options, learns):
    gallery = scene("mdist", [at(0), at(170)][:people], at(10, -80), guarded=True, **options)
    proposal = update(gallery, [people, people + 1])
    assert kept(gallery) == [0, people][: 1 + learns]
    if not options:
        assert "too few templates" in proposal.hold[0].reason


def test_without_a_table_enough_templates_are_evidence():
    rng = np.random.default_rng(0)
    people = rng.normal(size=(50, 1, 64))
    gallery = scene("mdist", people, people[0] + rng.normal(size=64) / 3, guarded=True)
    update(gallery, [50])
    assert kept(gallery) == [0, 50]
