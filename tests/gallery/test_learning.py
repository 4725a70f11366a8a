"""What a gallery's decisions do over time, and how an operator's rulings bear on them."""

from datetime import timedelta

import numpy as np
import pytest
from PIL import ImageFilter

from stillme import Face, Gallery, errors
from stillme.matching import cautions
from stillme.policies.anchored import Anchored
from tests.support.galleries import START, unit
from tests.support.photos import portrait
from tests.support.sites import World


def accepted(gallery, name, faces, **options):
    return np.mean([bool(gallery.verify(name, face, learn=False, **options)) for face in faces])


@pytest.fixture
def office():
    """Thirty members and a camera that takes a calibration."""
    world, gallery = World(), Gallery(":memory:")
    gallery.enroll_many((str(who), face) for who, face in enumerate(world.faces(range(30))))
    for day in range(3):
        for n, face in enumerate(world.faces(np.arange(160) % 40, noise=1.2, camera=1)):
            gallery.identify(face, source="door", at=START + timedelta(days=day, minutes=n))
        gallery.update()
    probes = world.faces(np.arange(150) % 29, noise=1.2, camera=1)

    def named():
        matches = [gallery.identify(face, source="door", learn=False)[0] for face in probes]
        return np.mean([match.person == str(n % 29) for n, match in enumerate(matches)])

    return gallery, named


def test_the_calibration_outlives_purge_forget_and_a_change_of_policy(office):
    gallery, named = office
    before = named()
    gallery.purge()
    gallery.forget("29")
    gallery.configure(policy="frozen")
    assert "visits here" in gallery.status().verify.evidence
    gallery.configure(policy="anchored")
    assert "visits here" in gallery.status().verify.evidence
    assert named() >= before - 0.05


def test_history_records_each_change_of_threshold_and_undo_takes_it_back(office):
    gallery, _ = office
    for update in gallery.history():
        now = gallery.status().sources["door"].value
        for note in update.notes:
            assert note.startswith("door: the threshold for") and note.endswith(f"{now:.3f}")
        gallery.undo()
    assert update.notes
    assert f"from {gallery.status().sources['door'].value:.3f}" in update.notes[0]


@pytest.mark.parametrize("policy", ["anchored", "frozen"])
def test_a_rejected_look_alike_is_not_named_again(crowd, policy):
    gallery = Gallery(":memory:", policy=policy)
    crowd.enroll(gallery, "Ada")
    sisters = [crowd.vector("Ada", 0.3) + 0.9 * crowd.vector("sister", 0.3) for _ in range(21)]
    assert accepted(gallery, "Ada", sisters) == 1
    gallery.reject(gallery.identify(sisters.pop())[0].sighting)
    assert accepted(gallery, "Ada", sisters) == 0
    assert accepted(gallery, "Ada", [crowd.vector("Ada") for _ in range(20)]) == 1
    gallery.undo()
    assert accepted(gallery, "Ada", sisters) == 1


@pytest.mark.parametrize(("visitor", "cause"), [("Bo", "more like Bo"), ("thief", "a stranger's")])
def test_confirm_refuses_somebody_else_unless_forced(crowd, visitor, cause):
    gallery = Gallery(":memory:")
    crowd.enroll(gallery, "Ada", "Bo")
    (seen,) = crowd.visit(gallery, visitor)
    with pytest.raises(errors.SomebodyElseError, match=cause):
        gallery.confirm(seen.sighting, "Ada")
    assert not gallery.history()
    assert gallery.confirm(seen.sighting, "Ada", force=True).learned


def test_confirm_takes_a_members_own_missed_face(crowd):
    gallery = Gallery(":memory:")
    crowd.enroll(gallery, "Ada")
    missed = gallery.verify("Ada", 0.3 * crowd.vector("Ada", 0) + crowd.vector("beard", 0))
    assert not missed
    assert gallery.confirm(missed.sighting, "Ada").learned


@pytest.mark.parametrize("way", ["reject", "remove_faces"])
def test_a_wrong_confirm_takes_half_the_places_at_most_and_its_lessons_go_with_it(crowd, way):
    gallery = Gallery(":memory:")
    crowd.enroll(gallery, "Ada")
    crowd.visit(gallery, "Ada", times=6)
    gallery.update()
    (change,) = gallery.confirm(
        crowd.visit(gallery, "thief")[0].sighting, "Ada", force=True
    ).learned
    thiefs = set()
    for _ in range(4):
        thiefs |= {match.sighting for match in crowd.visit(gallery, "thief", times=5)}
        gallery.update()
    lessons = [
        t for t in gallery.templates("Ada") + gallery.reserve_faces("Ada") if t.sighting in thiefs
    ]
    assert 1 <= len(lessons) <= 2
    assert all(t.leans_on == change.template and "leans on" in t.reason for t in lessons)
    assert accepted(gallery, "Ada", [crowd.vector("Ada") for _ in range(20)]) == 1

    gallery.reject(template=change.template) if way == "reject" else gallery.remove_faces(
        [change.template]
    )
    gallery.update()
    assert not thiefs & {template.sighting for template in gallery.templates("Ada")}
    assert accepted(gallery, "Ada", [crowd.vector("thief") for _ in range(20)]) == 0


def test_benefit_is_nothing_until_something_is_learned_whatever_is_enrolled_meanwhile(crowd):
    gallery = Gallery(":memory:")
    gallery.enroll("Ada", crowd.vector("Ada", 2))
    for day in range(6):
        for _ in range(10):
            gallery.verify("Ada", crowd.vector("Ada", 1.5), at=START + timedelta(days=day))
        gallery.enroll("Ada", crowd.vector("Ada"), force=True)
    benefit = gallery.benefit()
    assert [day.sightings for day in benefit.days] == [10] * 6
    assert all(day.accepted == day.accepted_without_learning for day in benefit.days)
    assert benefit.days[0].accepted < benefit.days[-1].accepted


def test_benefit_shows_the_days_on_which_learning_helped(crowd):
    gallery = Gallery(":memory:")
    gallery.enroll("Ada", crowd.vector("Ada", 1.2))
    for day in range(3):
        for _ in range(30):
            face = Face(crowd.vector("Ada", 1.6), quality=0.5)
            gallery.verify("Ada", face, at=START + timedelta(days=day))
        gallery.update()
    first, *later = (d.accepted - d.accepted_without_learning for d in gallery.benefit().days)
    assert first == 0 < min(later)


def test_a_policy_is_stored_with_its_parameters(location, crowd):
    with Gallery(location, policy=Anchored(margin=50)) as gallery:
        crowd.enroll(gallery, "Ada", "Bo")
    with Gallery(location) as gallery:
        assert gallery.settings.policy == "anchored+margin=50"
        crowd.visit(gallery, "Ada", times=3)
        assert not gallery.update().learned


def strangers_accepted(faces, **settings):
    """Each face is enrolled alone, and all the others try."""
    passed = []
    for n, face in enumerate(faces):
        with Gallery(":memory:", **settings) as gallery:
            gallery.enroll("owner", face, force=True)
            threshold = gallery.verify("owner", face, learn=False).threshold
            passed += (gallery.scores(faces[:n] + faces[n + 1 :]) > threshold).ravel().tolist()
    return np.mean(passed)


@pytest.mark.parametrize("look", ["inverted", "blurred"])
def test_faces_that_the_model_cannot_read_do_not_pass_for_each_other(models, look):
    photos = [portrait(person) for person in range(1, 41)]
    change = {
        "inverted": lambda p: p.rotate(180),
        "blurred": lambda p: p.filter(ImageFilter.BoxBlur((8, 0))),
    }
    reader = Gallery(":memory:", cropped=True)  # so that nothing turns them upright
    faces = [Face(reader.faces(change[look](photo))[0].vector) for photo in photos]
    vectors = np.stack([face.vector / np.linalg.norm(face.vector) for face in faces])
    assert (np.triu(vectors @ vectors.T, 1) > 0.41).sum() > 20  # a strict plain threshold
    assert strangers_accepted(faces, cropped=True) <= 0.005


def test_good_photos_of_strangers_are_held_to_a_stricter_score(models, monkeypatch):
    reader = Gallery(":memory:")
    faces = [reader.faces(portrait(person, 1, 224))[0] for person in range(1, 41)]
    assert (cautious := strangers_accepted(faces)) <= 0.003
    monkeypatch.setattr(cautions, "CLEAR_FACE_CAUTION", 0)
    assert strangers_accepted(faces) > 2 * cautious


def test_a_visitor_whom_the_door_always_refuses_is_not_learned():
    world, gallery = World(shared=0), Gallery(":memory:")
    member, other = 12 * unit(world.identities([0, 1]).astype(np.float32))
    gallery.enroll("Ada", member)
    candidates = 0.45 * member + 0.9 * other + 0.4 * world.random.normal(size=(400, 128))
    threshold = gallery.verify("Ada", member, learn=False).threshold
    scores = gallery.scores(candidates)[:, 0] / threshold
    for face in candidates[(scores > 0.9) & (scores < 1)][:12]:
        assert not gallery.identify(face)[0]
    assert gallery.pending == 12
    assert not gallery.update().learned
    assert accepted(gallery, "Ada", candidates[scores < 1]) == 0


def test_a_new_gallery_of_many_takes_less_from_good_photos(models):
    reader = Gallery(":memory:")
    faces = [[reader.faces(portrait(p, shot, 224))[0] for shot in (1, 2)] for p in range(1, 41)]
    kept = {}
    for size in (1, 12):
        gallery = Gallery(":memory:")
        gallery.enroll_many([(str(n), pair[0]) for n, pair in enumerate(faces[:size])], force=True)
        kept[size] = gallery.verify("0", faces[0][1], learn=False).score
    assert kept[12] > 1.1 * kept[1]
    assert not any(gallery.identify(face)[0] for pair in faces[12:] for face in pair)
