"""Each part of the default policy, shown by a site that goes wrong without it."""

import numpy as np
import pytest

from stillme.errors import PolicyError
from stillme.matching import anchored
from stillme.matching.vectors import unit
from stillme.policies import find_policy
from stillme.policies.anchored import Anchored, constants
from tests.support.sites import Door, World


def blend(world, people, shares, count=1, noise=0.6):
    face = np.array(shares) @ world.identities(people)
    return unit((face + noise * world.random.normal(size=(count, world.length))).astype("f4"))


def learned(door, person=0):
    faces = door.holdings
    return door.kept[(faces.person == person) & ~faces.supervised].tolist()


def test_a_face_as_like_one_member_as_another_is_not_learned():
    def lessons(policy):
        world = World()
        door = Door.of(world.faces([0, 1], noise=0.1), world.table(), policy=policy)
        return door.show(blend(world, [0, 1], [0.72, 0.7], noise=0.05)).update().learn

    assert not lessons(Anchored())
    assert lessons(Anchored(margin=0))


@pytest.mark.parametrize("part", ["groups", "probation"])
def test_a_strangers_lucky_face_goes_once_they_are_seen_whole(part):
    def kept(policy):
        world = World()
        door = Door.of(world.faces([0]), world.table(), policy=policy)
        door.show(blend(world, [0, 99], [0.6, 0.8], noise=0.3)).update()
        assert learned(door) == [1]
        door.show(world.faces([99] * 8)).update()
        return 1 in learned(door)

    assert not kept(Anchored())
    assert kept(Anchored(**{part: False}))


def test_a_look_alike_takes_no_place_from_a_member_who_keeps_coming(monkeypatch):
    def places():
        world = World()
        door = Door.of(world.faces([0]), world.table())
        for _ in range(2):
            door.show(blend(world, [0, 99], [0.6, 0.8], 5)).show(world.faces([0]))
        door.update()
        return set(learned(door))

    assert places() == {6, 12}
    monkeypatch.setattr(constants, "LOOK_ALIKE_GAP", np.inf)
    assert places() > {6, 12}


def test_a_new_look_is_learned_once_the_old_one_has_stopped_coming():
    world = World()
    door = Door.of(world.faces([0]), world.table())
    door.show(world.faces([0] * 5)).show(blend(world, [0, 99], [0.7, 0.7], 8)).update()
    assert max(learned(door)) > 5


def test_templates_follow_a_trend():
    def to_latest(policy):
        world = World()
        door = Door.of(world.faces([0]), world.table(), policy=policy)
        for share in np.linspace(0, 0.7, 40):
            door.show(blend(world, [0, 99], [(1 - share**2) ** 0.5, share]))
        door.update()
        mean = door.holdings.vectors[door.holdings.in_use].mean(0)
        return unit(mean) @ blend(world, [0, 99], [0.7, 0.7], noise=0)[0]

    assert to_latest(Anchored()) > to_latest(Anchored(trend=0)) + 0.02


def test_a_face_that_is_plainly_one_members_is_not_accepted_as_their_sibling():
    def as_sibling(policy):
        world = World()
        portraits = np.vstack([world.faces([0]), blend(world, [0, 1], [0.6, 0.8])])
        return Door.of(portraits, world.table(), policy=policy).accepts(world.faces([0] * 50), 1)

    assert as_sibling(Anchored()) == 0
    assert as_sibling(Anchored(rivalry=0)) > 0.5


def test_the_core_keeps_out_a_stranger_who_was_led_in(monkeypatch):
    def stranger_accepted(policy):
        world = World()
        door = Door.of(world.faces([0]), world.table(), policy=policy)
        for share in np.linspace(0, 1, 24):
            door.show((1 - share) * world.faces([0]) + share * world.faces([99])).update()
        return door.accepts(world.faces([99] * 50), 0)

    assert stranger_accepted(Anchored()) == 0
    monkeypatch.setattr(constants, "LOOK_ALIKE_GAP", np.inf)  # it helps too
    assert stranger_accepted(Anchored()) == 0
    monkeypatch.setattr(anchored, "CORE_GAP", np.inf)
    assert stranger_accepted(Anchored(allowance=99)) > 0.5


def test_a_model_that_matches_few_visits_learns_only_repeated_matches(monkeypatch):
    def lessons():
        world = World()
        door = Door.of(world.faces(range(10)), world.table())
        door.show(world.strangers(100)).show(blend(world, [0, 99], [0.8, 0.6]))
        return {step.person for step in door.show(world.faces([1] * 4, noise=1.2)).update().learn}

    assert 0 not in lessons()
    monkeypatch.setattr(constants, "RECOGNISED_SHARE", 0)
    assert 0 in lessons()


def test_the_bound_rises_with_the_strangers_about(monkeypatch):
    def wrong():
        world = World(shared=0)
        door = Door.of(world.faces(range(20)), world.table())
        door.show(world.strangers(1500)).show(world.faces(list(range(20)) * 2, noise=0.3))
        door.update()
        return sum(20 <= row < 1520 for row in door.kept)

    monkeypatch.setattr(constants, "RECOGNISED_SHARE", 0)
    assert wrong() == 0
    monkeypatch.setattr(constants, "FALSE_DISCOVERY_RATE", 20)
    assert wrong() > 0


def test_changed_parameters_are_part_of_the_name():
    policy = Anchored(margin=5, probation=False, trend=0.25)
    assert find_policy(policy.name) == policy


@pytest.mark.parametrize(
    ("name", "cause"),
    [
        ("anchored+margin=-1", "margin must be 0 or more"),
        ("anchored+margn=2", "no parameter 'margn'; it has margin, groups"),
        ("anchored+margin=two", "margin must be a number, not 'two'"),
        ("anchored+margin", "margin needs a value, as in margin=1"),
        ("anchored+margin=2+margin=3", "given twice"),
        ("anchored+margin=inf", "finite"),
        ("anchored+groups=0.5", "groups must be 0 or 1"),
        ("anchored+rivalry=60", "from 0 to 1"),
        ("frozen+far=0", "no parameter 'far'; it has none"),
    ],
)
def test_a_wrong_parameter_is_explained(name, cause):
    with pytest.raises(PolicyError, match=cause):
        find_policy(name)
