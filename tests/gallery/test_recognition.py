from concurrent.futures import ThreadPoolExecutor
from datetime import datetime

import numpy as np
import pytest
from PIL import Image

from stillme import Face, Gallery, errors


def test_real_photos_go_all_the_way(gallery, models, orl):
    for person in (1, 2, 3):
        gallery.enroll(f"s{person}", orl(person, 1))
    assert gallery.verify("s1", orl(1, 3))
    assert gallery.verify("s2", orl(2, 2).read_bytes())
    assert not gallery.verify("s1", orl(2, 3))
    assert [m.person for m in gallery.identify(Image.open(orl(3, 2)))] == ["s3"]
    assert [m.person for m in gallery.identify(orl(9, 1))] == [None]
    learned = gallery.update().learned
    assert learned
    assert all(gallery.template_crop(c.template).startswith(b"\xff\xd8") for c in learned)


def test_a_photo_without_a_face(models, crowd):
    gallery, blank = Gallery(":memory:"), np.full((200, 200, 3), 128, np.uint8)
    crowd.enroll(gallery, "Ada")
    assert gallery.identify(blank) == []
    match = gallery.verify("Ada", blank)
    assert (bool(match), match.reason) == (False, "no face was found")
    with pytest.raises(errors.NoFaceError):
        gallery.enroll("Bo", blank)


def test_scores_are_those_that_decisions_use(gallery, crowd):
    crowd.enroll(gallery, *"ABCDE")
    crowd.visit(gallery, *"ABCXY", times=5, source="door")
    gallery.update()
    probe = crowd.vector("B")
    (scores,) = gallery.scores([probe], source="door")
    (match,) = gallery.identify(probe, source="door", learn=False)
    assert (match.person, match.score) == ("B", pytest.approx(scores.max()))
    assert match.candidates[0].person == "B"
    assert gallery.verify("D", probe, source="door", learn=False).score == pytest.approx(scores[3])
    assert gallery.pending == 0
    assert len(gallery.events()) == 25


def test_an_empty_gallery_knows_nobody(gallery, crowd):
    assert [match.person for match in gallery.identify(crowd.vector("Ada"))] == [None]
    assert gallery.scores([crowd.vector("Ada")]).shape == (1, 0)
    assert gallery.update().id is None
    assert gallery.status().people == 0
    with pytest.raises(errors.UnknownPersonError, match="Ada"):
        gallery.verify("Ada", crowd.vector("Ada"))


def test_a_name_goes_to_one_face_and_neither_is_learned(crowd):
    gallery = Gallery(":memory:")
    crowd.enroll(gallery, "Ada", "Bo")
    matches = gallery.identify([crowd.face("Ada", noise=0.8), crowd.face("Ada", noise=0.3)])
    assert [match.person for match in matches] == [None, "Ada"]
    assert not gallery.update().learned


def test_a_false_claim_and_a_harmful_face_are_not_learned(crowd):
    gallery = Gallery(":memory:")
    crowd.enroll(gallery, "Ada", "Bo")
    for _ in range(5):
        gallery.verify("Bo", crowd.vector("Ada"), at=crowd.later())
        gallery.verify("Bo", Face(crowd.vector("Bo"), quality=0.05), at=crowd.later())
    assert not gallery.update().learned


def test_a_call_may_be_stricter_but_not_looser(crowd):
    gallery, probe = Gallery(":memory:"), crowd.vector("Ada")
    crowd.enroll(gallery, "Ada")
    usual = gallery.verify("Ada", probe).threshold
    assert gallery.verify("Ada", probe, false_accept_rate=1e-6).threshold > usual
    with pytest.raises(errors.InputError, match="at most"):
        gallery.verify("Ada", probe, false_accept_rate=0.1)
    with pytest.raises(errors.InputError, match="time zone"):
        gallery.verify("Ada", probe, at=datetime(2030, 1, 1))


def test_a_repeated_request_counts_once(gallery, crowd):
    crowd.enroll(gallery, "Ada", "Bo")
    probe = crowd.vector("Ada")
    first, again = (gallery.verify("Ada", probe, request_id="r1") for _ in range(2))
    assert (again.person, again.sighting, again.score) == ("Ada", first.sighting, first.score)
    assert (gallery.pending, len(gallery.events())) == (1, 1)
    assert not gallery.verify("Bo", probe, request_id="r1")


def test_a_plain_strangers_crop_is_kept_only_on_request(gallery, crowd):
    crowd.enroll(gallery, "Ada")
    member, stranger = crowd.visit(gallery, "Ada", "courier")
    gallery.configure(keep_stranger_crops=True)
    (watched,) = crowd.visit(gallery, "courier")

    def kept():
        return [gallery.sighting(m.sighting).has_crop for m in (member, stranger, watched)]

    assert kept() == [True, False, True]
    gallery.configure(keep_stranger_crops=False)
    assert kept() == [True, False, False]
    gallery.configure(keep_crops=False)
    assert kept() == [False, False, False]
    assert not gallery.templates("Ada")[0].has_crop


def test_two_openings_see_each_others_changes(gallery, location, crowd):
    probes = [crowd.vector(name) for name in "AB"]
    with Gallery(location) as other:
        changes = [
            lambda: gallery.add_person("late"),
            lambda: crowd.enroll(gallery, "A", "B"),
            lambda: (crowd.visit(gallery, "A", "B", times=3), gallery.update()),
            lambda: gallery.rename("A", "Ada"),
            lambda: crowd.enroll(gallery, "late"),
            gallery.undo,
            lambda: gallery.configure(policy="kmeans"),
            lambda: gallery.forget("B"),
        ]
        for change in changes:
            change()
            with Gallery(location) as fresh:
                assert other.names == gallery.names == fresh.names
                np.testing.assert_allclose(other.scores(probes), fresh.scores(probes), atol=1e-6)
        assert other.names == ["late", "Ada"]


def test_threads_share_a_gallery(gallery, crowd):
    visits = {f"p{n}": [crowd.vector(f"p{n}", 0.4) for _ in range(6)] for n in range(8)}

    def live(name):
        gallery.enroll(name, visits[name][0])
        accepted = [bool(gallery.verify(name, face)) for face in visits[name][1:]]
        gallery.update()
        return all(accepted)

    with ThreadPoolExecutor(8) as pool:
        assert all(pool.map(live, visits))
    assert [event.id for event in gallery.events()] == list(range(1, 41))
    assert sum(update.sightings for update in gallery.history()) == 40


@pytest.mark.parametrize("people", [3, 5, 8])
def test_a_closed_site_with_a_poor_camera_does_not_lock_its_members_out(crowd, people):
    gallery, names = Gallery(":memory:"), [f"m{n}" for n in range(people)]
    crowd.enroll(gallery, *names)
    for _ in range(60):
        for name in [*names, "courier"]:
            gallery.identify(crowd.vector(name, noise=1.3), at=crowd.later())
        gallery.update()
    accepted = [gallery.verify(name, crowd.vector(name, 1.3), learn=False) for name in names * 20]
    assert np.mean([bool(match) for match in accepted]) > 0.85
