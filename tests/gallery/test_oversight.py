from datetime import timedelta

import numpy as np
import pytest

from stillme import Gallery, errors
from stillme.policies.fifo import Fifo
from stillme.store import faces
from tests.support.galleries import START, template_ids


def test_confirm_teaches_a_face_that_did_not_match(taught, crowd):
    missed = taught.verify("Ada", crowd.face("Ada, older"))
    assert not missed
    assert taught.confirm(missed.sighting, "Ada", force=True).learned[0].sighting == missed.sighting
    assert len(taught.templates("Ada")) <= 6
    assert taught.verify("Ada", crowd.vector("Ada, older"))
    assert taught.verify("Ada", crowd.vector("Ada"))


def test_confirming_as_somebody_else_moves_a_learned_face(taught):
    wrong = next(t for t in taught.templates("Ada") if t.learned)
    taught.confirm(wrong.sighting, "Bo", force=True)
    assert wrong.sighting not in [t.sighting for t in taught.templates("Ada")]
    assert wrong.sighting in [t.sighting for t in taught.templates("Bo")]


@pytest.mark.parametrize("policy", ["anchored", "fifo"])
def test_reject_withdraws_a_lookalike_for_good(crowd, policy):
    gallery = Gallery(":memory:", policy=policy)
    crowd.enroll(gallery, "Ada", "Bo")

    def sister_visits():
        for _ in range(4):
            sister = crowd.vector("Ada", 0.3) + 0.8 * crowd.vector("sister", 0.3)
            gallery.identify(sister, at=crowd.later())
        return gallery.update().learned

    learned = sister_visits()
    assert learned
    gallery.reject(learned[0].sighting)
    assert not any(template.learned for template in gallery.templates("Ada"))
    assert not sister_visits()
    crowd.visit(gallery, "Ada", times=4)
    assert gallery.update().learned


def test_a_template_can_be_rejected_after_its_sighting_has_gone(taught):
    by_id, by_object = [t for t in taught.templates("Ada") if t.learned][:2]
    taught.purge()
    taught.reject(by_id.sighting)
    taught.reject(by_object)
    assert not {by_id.id, by_object.id} & set(template_ids(taught)["Ada"])


def test_the_only_enrolled_face_cannot_be_rejected(taught):
    with pytest.raises(errors.ConflictError, match="only enrolled"):
        taught.reject(taught.enrolled_faces("Ada")[0])


def test_reset_goes_back_to_the_enrolled_faces_and_stays_there(taught):
    before = template_ids(taught)
    taught.reset("Ada")
    taught.update()
    assert [template.origin for template in taught.templates("Ada")] == ["enrolled"]
    while taught.undo().kind != "reset":
        continue
    assert template_ids(taught) == before


def test_what_was_undone_is_not_learned_again(taught, crowd):
    lessons = [t for t in taught.templates("Ada") if t.learned]
    assert taught.undo().undone
    for lesson in lessons:
        taught.identify(lesson.vector, at=crowd.later())
    taught.update()
    for template in taught.templates("Ada"):
        assert all(template.vector @ lesson.vector < 0.99 for lesson in lessons)


def test_undo_says_when_it_cannot(taught):
    with pytest.raises(errors.ConflictError, match="newest change is 1, not 7"):
        taught.undo(7)
    taught.undo(1)
    with pytest.raises(errors.ConflictError, match="nothing to undo"):
        taught.undo()


def test_history_explains_each_change(taught):
    (update,) = taught.history("Ada")
    assert (update.kind, update.sightings) == ("update", 12)
    assert {change.template for change in update.learned} == {
        template.id for template in taught.templates("Ada") if template.learned
    }
    assert all(change.reason and change.person == "Ada" for change in update.learned)


def test_a_dry_run_changes_nothing_and_foretells_the_update(gallery, crowd):
    crowd.enroll(gallery, "Ada")
    crowd.visit(gallery, "Ada", times=4)
    before, probes = gallery.status(), [crowd.vector("Ada")]
    scores, foretold = gallery.scores(probes), gallery.update(dry_run=True)
    assert (gallery.status(), gallery.history()) == (before, [])
    np.testing.assert_array_equal(gallery.scores(probes), scores)
    assert foretold.learned
    assert [c.sighting for c in gallery.update().learned] == [c.sighting for c in foretold.learned]
    assert gallery.update().id is None


def test_review_only_holds_every_change(gallery, crowd):
    gallery.configure(review_only=True)
    crowd.enroll(gallery, "Ada")
    crowd.visit(gallery, "Ada", times=4)
    update = gallery.update()
    assert (update.learned, update.dropped, len(gallery.templates("Ada"))) == ((), (), 1)
    first, second, *others = gallery.review()
    gallery.confirm(first.id, first.held_for)
    gallery.reject(second.id)
    assert len(gallery.templates("Ada")) == 2
    assert gallery.review() == others


@pytest.mark.parametrize(
    ("hours", "same_photo", "counts"),
    [((0, 24, 48), False, True), ((0, 1, 2, 3), False, False), ((0, 24, 48), True, False)],
)
def test_a_devices_word_needs_separate_days(gallery, crowd, hours, same_photo, counts):
    crowd.enroll(gallery, "Ada")
    photo = crowd.vector("new look", 0.4)
    for hour in hours:
        face = photo if same_photo else crowd.vector("new look", 0.4)
        gallery.vouch(gallery.verify("Ada", face, at=START + timedelta(hours=hour)).sighting, "Ada")
        gallery.update()
    assert bool(gallery.verify("Ada", crowd.vector("new look", 0.4))) == counts
    assert len(gallery.review()) == (0 if counts else len(hours))


@pytest.mark.parametrize("sighting", [99, -1, 2**70])
def test_an_unknown_sighting_is_named(taught, sighting):
    for call in (taught.reject, taught.sighting, lambda s: taught.confirm(s, "Ada")):
        with pytest.raises(errors.NotFoundError, match=str(sighting)):
            call(sighting)


def vouch_daily(gallery, crowd, face, name):
    for day in range(4):
        match = gallery.identify(crowd.vector(face, 0.4), at=START + timedelta(days=day))[0]
        gallery.vouch(match.sighting, name)
    return gallery.update()


def test_a_device_cannot_overrule_a_rejection(gallery, crowd):
    crowd.enroll(gallery, "Ada")
    gallery.reject(gallery.verify("Ada", crowd.vector("thief", 0.4)).sighting)
    assert not vouch_daily(gallery, crowd, "thief", "Ada").learned
    assert not gallery.verify("Ada", crowd.vector("thief"))


def test_vouching_for_somebody_without_a_face_stops_no_update(gallery, crowd):
    crowd.enroll(gallery, "Ada")
    gallery.add_person("Bo")
    crowd.visit(gallery, "Ada", times=3)
    assert {change.person for change in vouch_daily(gallery, crowd, "Bo", "Bo").learned} == {"Ada"}


@pytest.mark.parametrize("ruling", ["reset", "confirm"])
def test_a_ruling_made_while_the_policy_thinks_stands(location, crowd, ruling):
    class Interrupted(Fifo):
        def update(self, snapshot, state):
            operator.reset("Ada") if ruling == "reset" else operator.confirm(
                seen.sighting, "Bo", force=True
            )
            return super().update(snapshot, state)

    with Gallery(location, policy=Interrupted()) as gallery, Gallery(location) as operator:
        crowd.enroll(gallery, "Ada", "Bo")
        (seen,) = crowd.visit(gallery, "Ada")
        assert not gallery.update().learned
        assert len(gallery.templates("Ada")) == 1


def test_confirming_lifts_a_mistaken_rejection(gallery, crowd):
    crowd.enroll(gallery, "Ada")
    (seen,) = crowd.visit(gallery, "Ada")
    gallery.reject(seen.sighting)
    assert "after all" in gallery.confirm(seen.sighting, "Ada").dropped[0].reason


def test_any_rejection_can_be_undone_and_old_ones_give_way(crowd):
    gallery = Gallery(":memory:")
    first, _ = gallery.enroll("Ada", crowd.vector("Ada"), crowd.vector("Ada")).faces
    for n in range(55):
        gallery.reject(gallery.verify("Ada", crowd.vector(f"stranger {n}")).sighting)
    gallery.reject(template=first)
    gallery.undo()
    assert gallery.person("Ada").enrolled == 2
    gallery.purge()
    with gallery._db.store.read() as tx:
        assert len(faces.exclusions(tx).ids) == 50


def test_a_ruling_that_changes_nothing_is_not_recorded(gallery, crowd):
    crowd.enroll(gallery, "Ada")
    assert gallery.reset("Ada").id is None
    right, wrong = (match.sighting for match in crowd.visit(gallery, "Ada", times=2))
    for rule in (lambda: gallery.confirm(right, "Ada"), lambda: gallery.reject(wrong)):
        first, second = rule(), rule()
        assert first.id is not None and second.id is None
    assert [update.kind for update in gallery.history()] == ["reject", "confirm"]
    assert gallery.count_history() == gallery.count_history("Ada") == 2
    assert [entry.action for entry in gallery.audit()] == ["reject", "confirm", "enrol"]
