from datetime import timedelta

import numpy as np
import pytest

from stillme import Face, Gallery, Visit, errors
from stillme.policies.frozen import Frozen
from tests.support.galleries import START, Crowd
from tests.support.photos import backdrop, portrait


@pytest.fixture
def home(crowd):
    with Gallery(":memory:") as gallery:
        crowd.enroll(gallery, "Ada", "Bo")
        yield gallery


def frames(crowd, name, count, noise=1.5):
    return [Face(crowd.vector(name, noise), quality=0.5) for _ in range(count)]


def test_a_visit_is_one_match_one_sighting_and_one_event_with_its_best_crop(gallery, crowd):
    crowd.enroll(gallery, "Ada")
    seen = [Face(crowd.vector("Ada"), quality=q, crop=b"%.1f" % q) for q in (0.3, 0.9, 0.5)]
    (match,) = gallery.identify(Visit(seen))
    assert match.person == "Ada"
    assert (len(gallery.sightings()), len(gallery.events())) == (1, 1)
    assert gallery.sighting_face(match.sighting).crop == b"0.9"
    assert gallery.scores([Visit(seen)])[0, 0] == pytest.approx(match.score)


def test_a_visit_is_missed_far_less_often_than_one_of_its_frames(crowd):
    home = Gallery(":memory:")
    home.enroll("Ada", crowd.vector("Ada", 1.2))
    visits = [frames(crowd, "Ada", 4) for _ in range(100)]
    single = sum(not home.verify("Ada", visit[0], learn=False) for visit in visits)
    assert sum(not home.verify("Ada", Visit(visit), learn=False) for visit in visits) < single / 2


@pytest.mark.parametrize("count", [2, 8, 32])
@pytest.mark.parametrize("copies", [False, True])
def test_the_rate_holds_whatever_the_frames(crowd, count, copies):
    gallery = Gallery(":memory:", false_accept_rate=0.05)
    crowd.enroll(gallery, "Ada")
    visits = (frames(crowd, f"stranger {n}", 1 if copies else count, 1.2) for n in range(300))
    visits = (Visit(each * count if copies else each) for each in visits)
    assert sum(bool(gallery.verify("Ada", visit, learn=False)) for visit in visits) <= 0.05 * 300


@pytest.mark.parametrize("own", [1, 2, 5])
def test_a_members_photo_among_a_strangers_frames_lets_nobody_in(home, crowd, own):
    for n in range(60):
        # The later strangers are a little like Ada, so her photo does not stand out at once.
        face = crowd.vector(f"stranger {n}", 0) + n / 250 * crowd.vector("Ada", 0)
        theirs = [
            Face(face + crowd.vector("", 0.6) - crowd.vector("", 0), quality=0.3)
            for _ in range(own)
        ]
        visit = Visit([*theirs, Face(crowd.vector("Ada", 0.2))])
        alone = home.verify("Ada", Visit(theirs), learn=False)
        assert bool(home.verify("Ada", visit, learn=False)) <= bool(alone)
        assert home.identify(visit, learn=False)[0].score <= max(alone.score, alone.threshold)


def test_a_strangers_frame_in_a_members_visit_is_not_learned(home, crowd):
    stranger = crowd.vector("stranger")
    assert home.verify("Ada", Visit([*frames(crowd, "Ada", 3, 0.6), Face(stranger, crop=b"x")]))
    (change,) = home.update().learned
    assert abs(home.template(change.template).vector @ stranger) < 0.25 * np.linalg.norm(stranger)
    assert home.template_crop(change.template) is None


def test_frames_with_no_majority_are_not_learned(home, crowd):
    match = home.verify("Ada", Visit([crowd.vector("Ada"), crowd.vector("stranger")]))
    assert (bool(match), match.reason) == (False, "the frames show different people")
    assert not home.update().learned


def test_frames_of_two_members_with_no_majority_name_neither():
    gallery, crowd = Gallery(":memory:"), Crowd()
    for name in ("Ada", "Bob"):
        crowd.enroll(gallery, name)
    (match,) = gallery.identify(Visit([crowd.vector("Ada"), crowd.vector("Bob")]))
    assert (bool(match), match.reason) == (False, "the frames show different people")


def test_snapshots_of_one_visit_are_learned_once():
    def lessons(gap):
        gallery, crowd = Gallery(":memory:"), Crowd()
        crowd.enroll(gallery, "Ada")
        for n in range(12):
            gallery.identify(crowd.vector("Ada"), at=START + n * gap, source="door")
            gallery.update()
        return gallery.person("Ada").learned

    assert lessons(timedelta(seconds=5)) == 1
    assert lessons(timedelta(hours=5)) == 5


def test_a_visit_of_photos_skips_empty_frames_and_survives_reembedding(models):
    with Gallery(":memory:") as gallery:
        gallery.enroll("Ada", portrait(1, 1, 224))
        empty = backdrop((320, 240))
        assert gallery.identify(Visit([empty])) == []
        assert gallery.verify("Ada", Visit([empty])).reason == "no face was found"
        assert gallery.verify("Ada", Visit([empty, portrait(1, 3, 224), portrait(1, 3, 180)]))
        assert gallery.update().learned
        assert gallery.reembed("bsif").lost == 0
        assert gallery.person("Ada").learned == 1


@pytest.mark.parametrize(
    ("make", "error", "cause"),
    [
        (lambda: Visit([]), errors.InputError, "at least one frame"),
        (lambda: Visit("door.jpg"), errors.InputError, "a list of frames"),
        (lambda: Visit(iter(lambda: [1.0], None)), errors.LimitError, "more than 32"),
        (lambda: Visit([np.ones(128), b"words"]), errors.PhotoError, "sample 2"),
        (lambda: Visit([np.ones(128), np.ones(5)]), errors.VectorError, "128 values, not 5"),
        (lambda: Visit([Visit([np.ones(128)])]), errors.InputError, "give its frames"),
    ],
)
def test_a_bad_visit_is_explained_and_stores_nothing(models, home, make, error, cause):
    with pytest.raises(error, match=cause):
        home.identify(make())
    assert not home.sightings()


def test_an_update_sees_a_visit_as_the_decision_did(crowd):
    class Watching(Frozen):
        def update(self, snapshot, state):
            matcher = self.scorer.matcher(
                self.scorer.summarise(snapshot.holdings), snapshot.calibration
            )
            self.scores = matcher.scores(snapshot.sightings.probes)
            return super().update(snapshot, state)

    with Gallery(":memory:", policy=(policy := Watching())) as gallery:
        crowd.enroll(gallery, "Ada")
        match = gallery.verify("Ada", Visit(frames(crowd, "Ada", 4, noise=0.8)))
        gallery.update()
    assert policy.scores.item() == pytest.approx(match.score, abs=1e-4)


@pytest.mark.parametrize("own", [2, 3, 5])
def test_a_member_passes_in_spite_of_one_frame_of_somebody_else(models, own):
    with Gallery(":memory:") as gallery:
        gallery.enroll("Ada", portrait(1))
        hers = [portrait(1, photo) for photo in range(2, 2 + own)]
        assert gallery.verify("Ada", Visit([*hers, portrait(5, 2)]))


def test_copies_of_a_frame_have_one_vote(home, crowd):
    hers, others = frames(crowd, "Ada", 3, noise=0.6), frames(crowd, "Eve", 3, noise=0.6)
    assert not home.verify("Ada", Visit(hers[:1] * 5 + others))
    assert home.verify("Ada", Visit(hers + others[:1] * 5))
