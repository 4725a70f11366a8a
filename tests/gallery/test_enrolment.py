import numpy as np
import pytest

from stillme import Face, Gallery, errors
from stillme.gallery import enrolment


def test_a_name_is_one_person_however_it_is_typed(gallery, crowd):
    for spelling in ["Zoë Ng", "Zoe\u0308 Ng ", "ZOË  NG", "\ufeffzoë ng"]:
        assert gallery.enroll(spelling, crowd.vector("zoe")).person == "Zoë Ng"
    assert [(person.name, person.enrolled) for person in gallery.people()] == [("Zoë Ng", 4)]


def test_names_stay_text(gallery, crowd):
    names = ["李 明", "a/b?", "O'Neil\"; DROP TABLE people", "<b>", "[red]", "=1+1", "100%_"]
    crowd.enroll(gallery, *names)
    assert [gallery.verify(name, crowd.vector(name)).person for name in names] == names
    assert [person.name for person in gallery.people("%")] == ["100%_"]


@pytest.mark.parametrize(
    ("name", "cause"),
    [(" ", "empty"), ("a\0b", "control"), ("\ud800", "Unicode"), ("x" * 201, "200"), (7, "text")],
    ids=["blank", "control", "surrogate", "long", "number"],
)
def test_a_bad_name_is_refused(crowd, name, cause):
    with pytest.raises(errors.InputError, match=cause):
        Gallery(":memory:").enroll(name, crowd.vector("a"))


@pytest.mark.parametrize(
    ("vector", "cause"),
    [
        (np.full(128, np.nan), "NaN"),
        (np.full(128, np.inf), "infinity"),
        (np.zeros(128), "zeros"),
        (np.ones(64), "128 values, not 64"),
        (["a"] * 128, "numbers"),
    ],
)
def test_a_bad_vector_is_refused_and_nothing_is_stored(crowd, vector, cause):
    gallery = Gallery(":memory:")
    crowd.enroll(gallery, "Bo")
    with pytest.raises(errors.VectorError, match=cause):
        gallery.enroll("Ada", crowd.vector("Ada"), vector)
    with pytest.raises(errors.VectorError, match=cause):
        gallery.identify(vector)
    assert gallery.names == ["Bo"]
    assert gallery.pending == 0


def test_a_namesake_is_refused_unless_forced(gallery, crowd):
    gallery.enroll("John Smith", crowd.vector("first"))
    with pytest.raises(errors.SomebodyElseError, match="does not look like John Smith"):
        gallery.enroll("John Smith", crowd.vector("first"), crowd.vector("second"))
    assert gallery.person("John Smith").enrolled == 1
    assert gallery.enroll("John Smith", crowd.vector("second"), force=True).added == 1


@pytest.mark.parametrize("jitter", [0, 0.1])
def test_a_photo_under_a_second_name_is_refused_unless_forced(gallery, crowd, jitter):
    photos = [crowd.vector("Ada", noise=0.9) for _ in range(8)]
    gallery.enroll("Ada", *photos)
    again = photos[3] + jitter * crowd.vector("noise")
    with pytest.raises(errors.SomebodyElseError, match="already enrolled as Ada"):
        gallery.enroll("Eve", again)
    assert gallery.enroll("Eve", again, force=True).created


@pytest.mark.parametrize("at_once", [True, False])
def test_200_photos_leave_room_to_learn(crowd, at_once):
    gallery, photos = Gallery(":memory:"), [crowd.vector("Ada") for _ in range(200)]
    for samples in [photos] if at_once else [[photo] for photo in photos]:
        gallery.enroll("Ada", *samples)
    assert gallery.person("Ada").enrolled == 200
    beard = 0.7 * crowd.vector("beard")
    for _ in range(10):
        gallery.verify("Ada", crowd.vector("Ada") + beard, at=crowd.later())
    gallery.update()
    assert len(gallery.templates("Ada")) <= 6
    assert any(template.learned for template in gallery.templates("Ada"))


def test_enrolled_faces_have_a_limit(crowd):
    gallery = Gallery(":memory:")
    gallery.enroll("Ada", *(crowd.vector("Ada") for _ in range(500)))
    with pytest.raises(errors.LimitError, match="500"):
        gallery.enroll("Ada", crowd.vector("Ada"))


def test_bulk_enrolment_goes_on_after_a_refusal_and_repeats_nothing(gallery, crowd):
    ada = crowd.vector("Ada")
    entries = [
        *[("Ada", ada), ("Bo", np.zeros(128)), ("ada", ada), ("Eve", ada)],
        *[("Cy", crowd.vector("Cy")), ("Ada", crowd.vector("Ada")), ("Ada", crowd.vector("Di"))],
    ]
    first, second = gallery.enroll_many(entries), gallery.enroll_many(entries)
    assert [outcome.added for outcome in first] == [1, 0, 0, 0, 1, 1, 0]
    assert [bool(outcome.error) for outcome in first] == [0, 1, 0, 1, 0, 0, 1]
    assert [outcome.faces for outcome in second] == [outcome.faces for outcome in first]
    assert not any(outcome.added for outcome in second)
    assert gallery.names == ["Ada", "Cy"]


def test_a_huge_import_still_refuses_exact_copies(crowd, monkeypatch):
    monkeypatch.setattr(enrolment, "FULLY_COMPARED", 1)
    gallery, ada = Gallery(":memory:"), crowd.vector("Ada")
    gallery.enroll("Ada", ada)
    assert "already enrolled as Ada" in gallery.enroll_many([("Eve", ada)])[0].error


def test_one_of_several_faces_must_be_chosen(crowd):
    gallery, photo = Gallery(":memory:"), [crowd.face("Ada"), crowd.face("Bo")]
    with pytest.raises(errors.SeveralFacesError, match="2 faces"):
        gallery.enroll("Bo", photo)
    gallery.enroll("Bo", photo, face=2)
    assert gallery.verify("Bo", crowd.vector("Bo"))


def test_a_poor_face_is_refused_with_the_reason(crowd):
    with pytest.raises(errors.PoorFaceError, match="too dark"):
        Gallery(":memory:").enroll("Ada", Face(crowd.vector("Ada"), flaw="too dark"))


def test_an_external_model_takes_its_length_from_the_first_vector(location):
    with Gallery(location, model="external:mine") as gallery:
        gallery.enroll("Ada", [1.0, 0.0, 0.0])
        with pytest.raises(errors.VectorError, match="3 values, not 2"):
            gallery.enroll("Bo", [0.0, 1.0])
        refused = gallery.verify("Ada", [1.0, 0.0, 0.0])
        assert not refused
        assert "too little evidence" in refused.reason
        gallery.configure(threshold=0.5)
        assert gallery.verify("Ada", [1.0, 0.1, 0.0])
