"""What somebody who runs a site asks of a gallery from day to day."""

from dataclasses import replace
from datetime import UTC, date, datetime
from zoneinfo import ZoneInfo

import pytest

from stillme import Gallery, errors


@pytest.fixture
def site(crowd):
    with Gallery(":memory:") as gallery:
        crowd.enroll(gallery, "Ada", "Bo")
        yield gallery


def test_attendance_goes_by_the_day_of_the_time_zone(gallery, crowd):
    crowd.enroll(gallery, "Ada", "Bo")
    times = [datetime(2026, 3, 29, hour, 30, tzinfo=UTC) for hour in (21, 7, 22)]
    for at in times:  # Berlin's day has 23 hours, and ends at 22:00 UTC
        gallery.identify(crowd.face("Ada"), at=at)
    gallery.verify("Bo", crowd.face("stranger"), at=times[0])
    found = gallery.attendance(date(2026, 3, 29), ZoneInfo("Europe/Berlin"))
    assert [(a.person, a.visits, a.first, a.last) for a in found] == [
        ("Ada", 2, times[1], times[0]),
        ("Bo", 0, None, None),
    ]


def test_search_and_order_ignore_accents_and_punctuation(gallery):
    names = ["Anne-Marie O’Brien", "Émile", "Eva", "José García", "Łukasz", "Zoe"]
    for name in reversed(names):
        gallery.add_person(name)
    assert [person.name for person in gallery.people()] == names
    gallery.rename("Zoe", "Zoë 100%")
    searches = {"garcia, JOSE": 3, "o'brien anne marie": 0, "obrien": 0, "lukasz": 4}
    for search, row in searches.items():
        assert [person.name for person in gallery.people(search)] == [names[row]]
    assert gallery.count_people("%") == gallery.count_people("zoe") == 1


def test_all_objections_come_together_and_only_those_waived_are(site, crowd):
    faces = replace(crowd.face("Ada"), flaw="too dark"), crowd.face("Bo")
    with pytest.raises(errors.PoorFaceError, match=r"too dark.*more like Bo") as refusal:
        site.enroll("Ada", *faces)
    assert [o[:2] for o in refusal.value.objections] == [(1, "poor"), (2, "somebody else")]
    with pytest.raises(errors.SomebodyElseError) as refusal:
        site.enroll("Ada", *faces, waive=["poor"])
    assert refusal.value.sample == 2 and refusal.value.reason.startswith("this face")
    assert "force" in refusal.value.advice and "force" not in refusal.value.problem
    assert site.enroll("Ada", faces[0], waive=["poor"]).added == 1


def test_a_member_under_a_new_name_and_a_merge_of_two_people_are_pointed_out(site, crowd):
    (seen,) = crowd.visit(site, "Ada")
    with pytest.raises(errors.SomebodyElseError, match="Ada"):
        site.enroll_sighting("Newcomer", seen.sighting)
    assert [site.lookalike(crowd.face(name)) for name in ("Bo", "Cy")] == ["Bo", None]
    with pytest.raises(errors.SomebodyElseError, match="looks like Bo"):
        site.enroll("Newcomer", crowd.face("Bo"), distinct=True)
    assert site.enroll("Cy", crowd.face("Cy"), distinct=True).resembles is None
    assert site.enroll("Ada L", crowd.face("Ada")).resembles == "Ada"
    assert site.seem_different("Ada", "Bo") and not site.seem_different("Ada", "Ada L")


def test_an_update_that_changes_nothing_is_not_in_the_history(site, crowd):
    crowd.visit(site, "courier")
    done = site.update()
    assert (done.id, done.sightings, site.pending, site.history()) == (None, 1, 0, [])
    assert site.status().last_update is not None


@pytest.mark.parametrize("ruling", ["confirm", "reject"])
def test_a_ruling_is_retracted_after_later_updates(gallery, crowd, ruling):
    crowd.enroll(gallery, "Ada", "Bo")
    face = crowd.face("stranger" if ruling == "confirm" else "Ada")
    seen = gallery.verify("Ada", face)
    made = gallery.confirm(1, "Ada", force=True) if ruling == "confirm" else gallery.reject(1)
    assert bool(gallery.verify("Ada", face, learn=False)) != bool(seen)
    crowd.visit(gallery, "Ada", "Bo", times=8)
    later = gallery.update()
    with pytest.raises(errors.ConflictError):
        gallery.retract(later.id)
    assert gallery.retract(made.id).undone
    assert bool(gallery.verify("Ada", face, learn=False)) == bool(seen)
    assert (gallery.sighting(1).confirmed_as, gallery.sighting(1).rejected) == (None, False)
    assert gallery.undo().id == later.id
    assert [template.origin for template in gallery.templates("Ada")] == ["enrolled"]


def test_a_ruling_that_was_overruled_is_not_retracted(site, crowd):
    crowd.visit(site, "Ada")
    first, second = site.confirm(1, "Ada"), site.reject(1)
    with pytest.raises(errors.ConflictError, match=f"change {second.id}"):
        site.retract(first.id)


def test_a_dismissed_face_is_not_learned_once_review_is_off(site, crowd):
    site.configure(review_only=True)
    crowd.visit(site, "Ada", times=6)
    site.update()
    site.dismiss(dismissed := [held.id for held in site.review()])
    site.configure(review_only=False)
    assert dismissed and not {change.sighting for change in site.update().learned} & {*dismissed}


def test_missed_identify_visits_are_a_concern_and_benefit_is_by_source(site, crowd):
    site.configure(threshold=0.95)
    crowd.visit(site, "Ada", "courier", times=6, source="door")
    crowd.visit(site, "Bo", source="garage")
    assert [(c.person, c.kind) for c in site.status().concerns] == [("Ada", "often missed")]
    assert site.benefit(source="garage").sightings == 1
