"""Each part of the calibration, shown by a site that goes wrong without it."""

from dataclasses import replace

import numpy as np
import pytest

from stillme.calibration import calibrate, scatter, stage, without
from stillme.matching.calibration import STAGES, Calibration, SourceEvidence
from stillme.matching.protocol import NOBODY
from stillme.matching.scorers import find_scorer
from stillme.matching.tails import Spread
from stillme.matching.vectors import unit
from stillme.policies import find_policy
from tests.support.sites import Door, World

MEMBERS = np.arange(30)
POOR = {"noise": 1.3, "camera": 1.0}


def busy_door(world, count=600, source="door", **options):
    door = Door.of(world.faces(MEMBERS), world.table(), **options)
    for _ in range(3):
        door.show(world.faces(world.random.integers(40, size=count // 3), **POOR), source).update()
    return door


def accepted(world, door, source="door"):
    people = np.tile(MEMBERS, 10)
    return door.accepts(world.faces(people, **POOR), people, source)


def test_whitening_separates_people_through_a_poor_camera():
    world = World()
    door = busy_door(world)
    evidence = door.calibration.sources["door"]
    assert evidence.spreads["whitened"].level < 0.75 * evidence.spreads["corrected"].level
    assert accepted(world, door) >= 0.95


@pytest.mark.parametrize("people", [1, 2, 4])
def test_a_households_own_faces_are_not_whitened_away(people):
    world = World()
    door = Door.of(world.faces(range(people)), world.table())
    for _ in range(4):
        door.show(world.faces(np.arange(120) % people, noise=1.5)).update()
    identities = unit(world.identities(range(people)).astype(np.float32))
    assert door.calibration.whitening.lengths(identities).min() > 0.85


def test_the_ways_in_which_one_persons_faces_differ_are_whitened(monkeypatch):
    def kept():
        world = World()
        door = Door.of(world.faces(MEMBERS), world.table())
        way = unit(world.identities([77]).astype(np.float32))
        faces = world.faces(np.tile(MEMBERS, 8)) + 0.4 * world.random.normal(size=(240, 1)) * way
        door.show(faces).update()
        return door.calibration.whitening.lengths(way)[0]

    assert kept() < 0.5
    monkeypatch.setattr(scatter, "WITHIN", 0)
    assert kept() > 0.7


def test_a_policy_with_a_plain_scorer_gets_a_threshold_for_each_source():
    world = World(shared=0.6)
    glare = 2 * world.strangers(500).mean(0)  # makes every face more like every other
    door = Door.of(world.faces(MEMBERS), world.table(), policy=find_policy("frozen"))
    for _ in range(3):
        door.show(world.faces(np.tile(MEMBERS, 3)), "desk")
        door.show(world.faces(np.tile(MEMBERS, 3)) + glare, "yard").update()
    desk, yard, new = (door.matcher().threshold(1e-3, at).value for at in ("desk", "yard", "new"))
    assert desk < yard <= new
    assert door.false_accepts(unit(world.strangers(1000) + glare), "yard") <= 0.002


def test_two_people_who_look_alike_do_not_set_the_threshold():
    world = World()
    twins = world.identities([0, 1]) + 0.7 * world.identities([2])
    door = Door.of(twins, world.table())
    before = door.matcher().threshold(1e-3).value
    door.show(np.tile(twins, (100, 1)) + 0.6 * world.random.normal(size=(200, 128))).update()
    assert before <= door.matcher().threshold(1e-3).value < 1.35 * before


@pytest.mark.parametrize("event", ["a replay", "one busy member", "a quiet month"])
def test_what_the_site_has_shown_is_not_undone(event):
    world = World()
    door = busy_door(world, max_sightings=600)
    before = accepted(world, door)
    if event == "a quiet month":
        door.sightings, door.seen = door.sightings.take(slice(0)), door.seen[:0]
    for _ in range(10):
        faces = {
            "a replay": np.tile(door.pool.vectors[0], (150, 1)),
            "one busy member": world.faces([0] * 150, **POOR),
            "a quiet month": world.faces([0, 1, 2] * 3, **POOR),
        }
        door.show(faces[event], "door").update()
    assert accepted(world, door) >= before - 0.04
    assert door.false_accepts(world.strangers(1000, **POOR), "door") <= 0.002


@pytest.mark.parametrize("members", [2, 10, 18])
def test_updating_after_every_visit_meets_no_cliff(members):
    world, options = World(members), {"noise": 1.5, "camera": 0.5}
    door, people = (
        Door.of(world.faces(range(members), noise=1.2), world.table()),
        np.arange(180) % members,
    )
    probes, shares = world.faces(people, **options), []
    for visit, who in enumerate(world.random.integers(members + members // 2, size=160)):
        door.show(world.faces([who], **options), "door").update()
        if visit % 8 == 0:
            shares.append(door.accepts(probes, people, "door"))
    assert (np.maximum.accumulate(shares) - shares).max() <= 0.08
    assert 1 - shares[-1] <= (1 - shares[0]) / 2


def test_a_source_at_which_templates_do_harm_is_reverted_and_recovers():
    world, people = World(), np.repeat(np.arange(4), 6)
    faces = world.faces(people)
    enrolled = np.arange(24) % 6 == 0
    faces[~enrolled] = world.strangers(20)
    door = Door.of(faces, world.table(), people, find_policy("frozen"), find_scorer("anchored"))
    door.holdings = replace(door.holdings, enrolled=enrolled, supervised=enrolled)
    visitors = np.arange(200) % 4
    probes = world.faces(visitors, noise=2)
    harmed = door.accepts(probes, visitors, "door")

    door.show(world.faces(visitors, noise=2), "door").apply(plan := door.plan())
    assert any(note.startswith("door: learning did harm") for note in plan.notes)
    assert door.accepts(probes, visitors, "door") >= harmed + 0.1
    assert door.false_accepts(world.strangers(1000, noise=2), "door") <= 0.002

    door.holdings.vectors[~enrolled] = world.faces(people[~enrolled], noise=1)
    door.show(world.faces(visitors, noise=2), "door").apply(plan := door.plan())
    assert any(note.startswith("door: learning helps again") for note in plan.notes)


def test_it_is_measured_again_only_when_enough_is_new():
    world = World()
    door = busy_door(world).show(world.faces([0, 1]), "door")
    assert calibrate(door.calibration, door.holdings, door.sightings, 1e-3) is door.calibration


def test_it_holds_nobodys_face_and_can_lose_a_persons_direction():
    world = World()
    door = busy_door(world)
    whitening, face = door.calibration.whitening, unit(world.identities([3]).astype(np.float32))
    assert np.abs(whitening.directions @ door.pool.vectors.T).max() < 0.8
    assert whitening.lengths(face)[0] < 0.95
    assert without(door.calibration, face).whitening.lengths(face)[0] == pytest.approx(1, abs=1e-3)


@pytest.mark.parametrize("seed", range(5))
def test_a_blend_is_never_much_looser_than_the_prior_nor_stricter_than_both(seed):
    random, prior = np.random.default_rng(seed), Spread(0.05, 0.1)
    for centre, width, *weights in random.uniform((-0.2, 0.01, 0, 0), (0.4, 0.3, 1, 50), (200, 4)):
        measured = Spread(centre, width)
        both = Spread(max(centre, prior.centre), max(width, prior.width))
        sources = {"door": SourceEvidence(dict.fromkeys(STAGES, measured), 50, *weights)}
        known = Calibration(sources=sources, through=NOBODY)
        known = known.with_arrays(known.as_arrays())
        door, other = (known.spread("plain", name, prior).level for name in ("door", "other"))
        assert 0.95 * prior.level <= door <= both.level + 1e-9
        assert other >= max(door, prior.level) - 1e-9


@pytest.mark.parametrize(("noise", "raised"), [(0.6, True), (1.8, False)])
def test_a_home_keeps_the_room_that_its_members_do_not_need(noise, raised):
    world = World()
    door = Door.of(world.faces([0]), world.table())
    before = door.matcher().threshold(1e-3).value
    door.show(world.faces([0] * 30, noise=noise)).update()
    assert (door.matcher().threshold(1e-3).value > 1.1 * before) == raised


@pytest.mark.parametrize("people", [4, 12])
def test_twins_do_not_raise_everybody_elses_threshold(people):
    def threshold(likeness):
        world = World()
        faces = world.identities(range(people))
        faces[1] = likeness * faces[0] + (1 - likeness**2) ** 0.5 * faces[1]
        door = Door.of(faces, world.table())
        visits = np.tile(faces, (20, 1))
        door.show(visits + 1.2 * world.random.normal(size=visits.shape)).update()
        return door.matcher().threshold(1e-3).value

    assert threshold(0.7) < 1.05 * threshold(0)


def test_a_home_learns_from_its_strangers_that_they_are_alike(monkeypatch):
    def strangers_accepted():
        world = World()
        studio = 0.3 * world.identities([77]) / world.length**0.5

        def filmed(faces):
            return unit((faces + studio).astype(np.float32))

        door = Door.of(filmed(world.faces([0, 1], noise=1.5)), world.table())
        door.show(filmed(world.faces([0, 1] * 15, noise=1.5)))
        door.show(filmed(world.strangers(20, noise=1.5))).update()
        return door.false_accepts(filmed(world.strangers(10_000, noise=1.5)))

    assert (with_strangers := strangers_accepted()) <= 0.003
    monkeypatch.setattr(stage, "pairs_in", lambda *_: 0)
    assert strangers_accepted() > 2 * with_strangers


def test_a_members_poor_frames_do_not_pass_for_strangers():
    world = World()
    door = Door.of(world.faces([0], noise=3.5), world.table())
    before = door.matcher().threshold(1e-3).value
    door.show(world.faces([0] * 60, noise=1.3)).update()
    assert door.calibration.sources[""].pairs < 3
    assert door.matcher().threshold(1e-3).value < 1.05 * before


def test_identify_is_stricter_while_a_large_site_has_few_visits_of_each():
    def raised_by(visits_each):
        world = World()
        door = Door.of(world.faces(MEMBERS), world.table())
        door.show(world.faces(np.tile(MEMBERS, visits_each))).update()
        threshold = door.matcher().threshold(1e-3, identify=True).value
        return threshold / door.matcher().threshold(1e-3 / len(MEMBERS)).value

    assert raised_by(3) > 1.1
    assert raised_by(20) < 1.01
