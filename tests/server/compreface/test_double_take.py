"""A replay of Double Take's three calls, read as it reads them."""

from datetime import timedelta
from uuid import uuid4

import pytest

from stillme.server.compreface import retraining, visits
from tests.support.photos import backdrop, encoded, portrait, scene

BASE = "/api/v1/recognition"


class DoubleTake:
    def __init__(self, client):
        self._client = client

    def recognize(self, content):
        """What it would show for each face."""
        url = f"{BASE}/recognize?face_plugins=undefined&det_prob_threshold=0.8"
        answer = self._client.post(url, files={"file": ("frame.jpg", content)}).json()
        if "result" not in answer:
            assert answer["code"] == 28, answer["message"]
        return [self._shown(face) for face in answer.get("result", [])]

    def _shown(self, face):
        box, best = face["box"], next(iter(face["subjects"]), {"similarity": 0})
        area = (box["x_max"] - box["x_min"]) * (box["y_max"] - box["y_min"])
        if best["similarity"] < 0.4:
            return "unknown"
        return best["subject"].lower() if best["similarity"] >= 0.6 and area >= 10_000 else "miss"

    def train(self, name, content):
        files = {"file": ("training.jpg", content)}
        return self._client.post(f"{BASE}/faces", params={"subject": name}, files=files)

    def remove(self, name):
        return self._client.delete(f"{BASE}/faces", params={"subject": name}).json()

    def listed(self):
        images = self._client.get(f"{BASE}/faces").json()["faces"]
        subjects = self._client.get(f"{BASE}/subjects").json()["subjects"]
        return subjects, [image["subject"] for image in images]


@pytest.fixture
def double_take(served):
    with served.client(served.keyring.create(f"double take {uuid4()}", "enrol")[1]) as client:
        yield DoubleTake(client)


def frame(*faces):
    return encoded(scene((640, 480), *(portrait(*face, height=240) for face in faces)))


def test_training_recognising_and_removing_one_photo(served, double_take, photo):
    assert double_take.recognize(frame((1, 3))) == ["unknown"]
    for name, person, number in (("ada", 1, 1), ("ada", 1, 2), ("bob", 2, 1)):
        assert double_take.train(name, photo(person, number)).status_code == 201
    assert "does not look like ada" in double_take.train("ada", photo(7)).json()["message"]
    assert sorted(double_take.recognize(frame((1, 3), (7, 1)))) == ["ada", "unknown"]
    assert double_take.recognize(encoded(backdrop((640, 480)))) == []

    assert double_take.remove("ada") == {"deleted": 2}
    assert double_take.listed() == (["bob"], ["bob"])
    assert double_take.recognize(frame((1, 3))) == ["unknown"]
    assert double_take.train("ada", photo(1, 1)).is_success
    assert double_take.recognize(frame((1, 3))) == ["ada"]


def teach(gallery, name, content):
    """The id of the face that is learned."""
    sighting = gallery.verify(name, content).sighting
    return gallery.confirm(sighting, name, force=True).learned[0].template


def learned(gallery, name):
    return [face.id for face in gallery.templates(name) if face.learned]


def test_removing_one_photo_keeps_what_the_others_taught(served, double_take, photo):
    gallery = served.gallery
    gallery.enroll("ada", photo(1, 1), photo(1, 2), photo(7, 1), force=True)
    right, _ = teach(gallery, "ada", photo(1, 3)), teach(gallery, "ada", photo(7, 2))
    assert double_take.remove("ada") == {"deleted": 3}
    assert not gallery.verify("ada", photo(1, 1), learn=False)
    assert all(double_take.train("ada", photo(1, number)).is_success for number in (1, 2))
    assert double_take.listed() == (["ada"], ["ada", "ada"])
    assert learned(gallery, "ada") == [right]
    assert gallery.person("ada").erase_at is None
    assert double_take.recognize(frame((1, 3), (7, 1))).count("ada") == 1


def test_a_subject_who_is_not_uploaded_again_is_erased(served, double_take, photo, monkeypatch):
    gallery = served.gallery
    for name, person in (("ada", 1), ("bob", 2)):
        gallery.enroll(name, photo(person))
        teach(gallery, name, photo(person, 3))
    double_take.remove("bob")
    assert double_take.train("bob", photo(7)).is_success  # the name passes to somebody else
    assert learned(gallery, "bob") == []
    monkeypatch.setattr(retraining, "GRACE", timedelta(0))
    double_take.remove("ada")
    gallery.sweep()
    assert [person.name for person in gallery.people()] == ["bob"]
    assert gallery.sightings() == []


def test_a_mislabelled_photo_moves_only_to_somebody_whom_it_could_show(served, double_take, photo):
    gallery = served.gallery
    gallery.enroll("ada", photo(1, 1), photo(2, 1), force=True)
    gallery.enroll("bob", photo(2, 2), force=True)
    gallery.enroll("cy", photo(7, 1))
    right, _ = teach(gallery, "ada", photo(1, 3)), teach(gallery, "ada", photo(2, 3))
    assert double_take.train("cy", photo(2, 1)).status_code == 400
    assert double_take.train("bob", photo(2, 1)).status_code == 201
    assert sorted(double_take.listed()[1]) == ["ada", "bob", "bob", "cy"]
    assert learned(gallery, "ada") == [right]


def test_parameters_may_be_form_fields_and_empty_ones_are_absent(admin, photo):
    files, empty = {"file": photo(1)}, {"det_prob_threshold": "", "limit": ""}
    added = admin.post(f"{BASE}/faces?subject=", data={"subject": "ada"} | empty, files=files)
    assert added.json()["subject"] == "ada"
    fields = {"face_plugins": "landmarks", "status": ""}
    answer = admin.post(f"{BASE}/recognize", params=empty, data=fields, files=files).json()
    assert len(answer["result"][0]["landmarks"]) == 5
    assert admin.get(f"{BASE}/faces?page=&size=&subject=").json()["total_elements"] == 1


def test_the_health_check_is_stored_once_however_long_it_goes_on(
    served, double_take, ada_and_bob, monkeypatch
):
    monkeypatch.setattr(visits, "VISIT", -1)
    assert [double_take.recognize(frame((9, 1))) for _ in range(6)] == [["unknown"]] * 6
    assert len(served.gallery.sightings()) == len(served.gallery.events()) == 1


@pytest.mark.parametrize(("visit", "stored"), [(3600, 2), (-1, 6)], ids=["one visit", "several"])
def test_the_frames_of_a_visit_are_all_answered_and_stored_once(
    served, double_take, ada_and_bob, monkeypatch, visit, stored
):
    monkeypatch.setattr(visits, "VISIT", visit)
    for number in (1, 3, 4):
        assert double_take.recognize(frame((1, number))) == ["ada"]
        assert double_take.recognize(frame((2, number))) == ["bob"]
    assert len(served.gallery.sightings()) == stored
    assert served.gallery.sightings()[0].source.startswith("double take")


def test_a_burst_teaches_no_more_than_its_best_frame(served, double_take, ada_and_bob, monkeypatch):
    """Even if every frame is stored, as happens to two when a burst spans the end of a minute."""
    monkeypatch.setattr(visits, "VISIT", -1)
    for number in (3, 4, 6, 7, 8):
        assert double_take.recognize(frame((1, number))) == ["ada"]
    assert len(served.gallery.sightings()) == 5
    update = served.gallery.update()
    assert [change.person for change in update.learned + update.reserved] == ["Ada"]
