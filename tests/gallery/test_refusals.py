"""Refusals of a face that scores well enough."""

import io
from datetime import UTC, datetime, timedelta

import pytest

from stillme import Gallery, errors

NOW, DAY = datetime.now(UTC), timedelta(days=1)


def test_a_suspended_person_is_refused_everywhere_and_teaches_nothing(gallery, location, crowd):
    crowd.enroll(gallery, "Ada", "Bo")
    with Gallery(location) as serving:
        assert serving.verify("Ada", face := crowd.face("Ada"), request_id="first")
        gallery.update()
        gallery.set_person("Ada", suspended=True)
        assert serving.verify("Ada", face, request_id="first").refusal == "suspended"
        matches = crowd.visit(serving, "Ada", "Bo", times=4)
        assert {(m.person, m.refusal) for m in matches} == {(None, "suspended"), ("Bo", None)}
        assert {change.person for change in gallery.update().learned} == {"Bo"}
        assert gallery.events(name="Ada")[-1].reason == "this person is suspended"
        gallery.set_person("Ada", suspended=False)
        assert serving.verify("Ada", crowd.face("Ada"))


def test_an_end_date_cannot_be_backdated_or_shed(crowd):
    gallery, other = Gallery(":memory:"), Gallery(":memory:")
    crowd.enroll(gallery, "Ada", "Ada L")
    gallery.set_person("Ada", ends_at=NOW + DAY)
    assert gallery.verify("Ada", crowd.face("Ada"))
    gallery.set_person("Ada", ends_at=NOW - DAY)
    assert gallery.verify("Ada", crowd.face("Ada"), at=NOW - 2 * DAY).refusal == "ended"
    gallery.merge("Ada", "Ada L")
    gallery.export(export := io.BytesIO(), "Ada L")
    other.restore(export)
    both = crowd.vector("Ada", 0) + crowd.vector("Ada L", 0)
    assert other.verify("Ada L", both).refusal == "ended"
    with pytest.raises(errors.InputError, match="ends_at"):
        gallery.set_person("Ada L", ends_at="tomorrow")


def test_somebody_due_for_erasure_is_refused_and_then_forgotten(crowd):
    gallery = Gallery(":memory:")
    crowd.enroll(gallery, "Ada", "Bo")
    gallery.set_person("Ada", erase_at=NOW + DAY)
    gallery.set_person("Bo", erase_at=NOW - DAY)
    gallery.sweep()
    assert gallery.names == ["Ada"] and not gallery.verify("Ada", crowd.face("Ada"))
    assert (gallery.audit()[0].action, gallery.audit()[0].actor) == ("forget", "stillme")


def test_a_face_like_a_rejected_one_is_told_so(crowd):
    gallery = Gallery(":memory:")
    crowd.enroll(gallery, "Ada", "Bo")

    def twin():
        return crowd.vector("Ada", 0.2) + crowd.vector("twin", 0.2)

    first = gallery.verify("Ada", twin())
    assert first
    gallery.reject(first.sighting)
    for match in (gallery.verify("Ada", twin()), *gallery.identify(twin())):
        assert match.refusal == "rejected face" and "rejected" in match.reason
    assert gallery.verify("Ada", crowd.vector("twin")).refusal == "no match"
