import pytest

from stillme import errors


def test_rename_keeps_the_person(gallery, crowd):
    gallery.enroll("Ada", crowd.vector("Ada"), details={"badge": 7})
    crowd.enroll(gallery, "Bo")
    before = gallery.person("Ada")
    with pytest.raises(errors.ConflictError, match="merge"):
        gallery.rename("Ada", "bo")
    gallery.rename("Ada", "ADA")
    gallery.rename("ada", "Lovelace")
    assert (gallery.person(before.id).name, gallery.person("Lovelace").details) == (
        "Lovelace",
        {"badge": 7},
    )
    assert gallery.identify(crowd.vector("Ada"))[0].person == "Lovelace"


def test_merge_keeps_every_enrolled_face_and_event(gallery, crowd):
    for name in ("Ada", "A. Lovelace"):
        gallery.enroll(name, *(crowd.vector("Ada") for _ in range(5)), details={name: 1})
    gallery.verify("A. Lovelace", crowd.vector("Ada"))
    gallery.merge("A. Lovelace", "Ada")
    (ada,) = gallery.people()
    assert (ada.enrolled, ada.details) == (10, {"Ada": 1, "A. Lovelace": 1})
    assert ada.templates <= 6
    assert [event.person for event in gallery.events()] == ["Ada"]


def test_a_person_without_a_face_matches_nothing(gallery, crowd):
    crowd.enroll(gallery, "Bo")
    face = gallery.enroll("Ada", crowd.vector("Ada")).faces[0]
    crowd.visit(gallery, "Ada", times=4)
    gallery.update()
    gallery.remove_faces([face])
    assert (gallery.names, gallery.count_people(), gallery.templates("Ada")) == (["Bo"], 2, [])
    assert "no face is enrolled" in gallery.verify("Ada", crowd.vector("Ada")).reason
    gallery.undo()
    gallery.update()
    assert gallery.status().templates == 1


def test_lists_come_in_pages(gallery, crowd):
    crowd.enroll(gallery, "Cy", "ada", "Bo")
    assert [person.name for person in gallery.people(limit=2, offset=1)] == ["Bo", "Cy"]
    assert [face.person for face in gallery.enrolled_faces(limit=1, offset=1)] == ["ada"]
    with pytest.raises(errors.InputError, match="-1"):
        gallery.people(limit=-1)
