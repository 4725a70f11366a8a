"""Every call of the real compreface-sdk's recognition service."""

import sys
from types import ModuleType
from uuid import UUID, uuid4

import pytest

from tests.support.photos import backdrop, encoded, portrait, scene


def connect(served, key):
    # The SDK pins a requests-toolbelt that imports this, unused, and urllib3 2 has dropped it.
    sys.modules.setdefault("urllib3.contrib.appengine", ModuleType("appengine"))
    from compreface import CompreFace

    domain, _, port = served.url.rpartition(":")
    return CompreFace(domain, port).init_face_recognition(key)


@pytest.fixture
def service(served):
    return connect(served, served.keyring.create("sdk", "enrol")[1])


def test_subjects(service, photo):
    subjects, faces = service.get_subjects(), service.get_face_collection()
    for name in ("Ada", "Zoë Ng", "R/D"):
        assert subjects.add(name) == {"subject": name}
    assert subjects.add("ada")["code"] == 43
    assert subjects.list() == {"subjects": ["Ada", "R/D", "Zoë Ng"]}
    assert subjects.update("Ada", "Ada") == {"updated": False}
    assert subjects.update("Zoë Ng", "Zoe") == {"updated": True}
    assert subjects.update("Eve", "Eva")["code"] == 42
    faces.add(photo(1), "Zoe")
    assert subjects.update("Zoe", "Ada") == {"updated": True}
    assert [face["subject"] for face in faces.list()["faces"]] == ["Ada"]
    assert subjects.delete("r/d") == {"subject": "R/D"}
    assert subjects.delete("R/D")["code"] == 42
    assert subjects.delete_all() == {"deleted": 1}
    assert subjects.list() == {"subjects": []}


def test_faces(service, photo, orl):
    faces = service.get_face_collection()
    first = faces.add(str(orl(1, 1)), "Ada", {"det_prob_threshold": 0.8})
    second, bob = faces.add(encoded(portrait(1, 3), "PNG"), "ada"), faces.add(photo(2), "Bob")
    assert (UUID(first["image_id"]).version, second["subject"]) == (4, "Ada")
    pages = {"page_number": 0, "page_size": 20, "total_pages": 1, "total_elements": 3}
    assert faces.list() == {"faces": [first, second, bob], **pages}

    (same,) = faces.verify(photo(1, 4), first["image_id"], {"limit": 1, "status": True})["result"]
    (other,) = faces.verify(photo(2), first["image_id"])["result"]
    assert same["subject"] == other["subject"] == "Ada"
    assert same["similarity"] >= 0.6 > 0.4 > other["similarity"]

    assert faces.delete(second["image_id"]) == second
    assert faces.delete(second["image_id"])["code"] == faces.delete(str(uuid4()))["code"] == 44
    assert faces.delete_all("Bob") == {"deleted": 1}
    assert faces.delete_all("Bob") == {"deleted": 0}
    assert faces.list()["faces"] == [first]


def test_recognize(service, ada_and_bob):
    group = encoded(scene((640, 480), portrait(7, 1, 130), portrait(1, 3, 240)))
    options = {"prediction_count": 2, "face_plugins": "landmarks,calculator,age", "status": True}
    answer = service.recognize(group, options)
    ada, stranger = answer["result"]
    assert [subject["subject"] for subject in ada["subjects"]] == ["Ada", "Bob"]
    assert ada["subjects"][0]["similarity"] >= 0.6
    assert max(s["similarity"] for s in ada["subjects"][1:] + stranger["subjects"]) < 0.4
    assert 320 < ada["box"]["x_min"] < ada["landmarks"][0][0] < ada["box"]["x_max"]
    assert (len(ada["landmarks"]), len(ada["embedding"])) == (5, 128)
    assert "detector" in ada["execution_time"].keys() & answer["plugins_versions"].keys()
    (largest,) = service.recognize(group, {"limit": 1})["result"]
    assert largest.keys() == {"box", "subjects"}
    assert largest["subjects"] == ada["subjects"][:1]


def test_errors_are_json_with_comprefaces_codes(served, service, photo):
    faces = service.get_face_collection()
    assert service.recognize(encoded(backdrop((200, 200))))["code"] == 28
    assert service.recognize(photo(1), {"det_prob_threshold": 1.0})["code"] == 28
    assert service.recognize(photo(1)[:2000])["code"] == 21
    assert faces.add(encoded(scene((640, 480), portrait(1), portrait(2))), "Ada")["code"] == 31
    assert faces.add(photo(1), " ")["code"] == 26
    assert connect(served, str(uuid4())).recognize(photo(1))["code"] == 10
    assert connect(served, "").recognize(photo(1))["code"] == 20


@pytest.mark.parametrize("longer", ["Ada #2", "ada?"])
def test_a_name_whose_end_never_arrives_erases_nobody_else(served, service, ada_and_bob, longer):
    served.gallery.rename("Bob", longer)
    faces, subjects = service.get_face_collection(), service.get_subjects()
    assert "cut short" in subjects.delete(longer)["message"]
    assert "cut short" in faces.delete_all("Ada")["message"]
    assert served.gallery.names == ["Ada", longer]


def test_a_name_that_the_sdk_cuts_short_erases_nobody_else(served, service, ada_and_bob):
    faces, subjects = service.get_face_collection(), service.get_subjects()
    answers = [faces.delete_all("Ada&Bob"), faces.delete_all(""), subjects.delete("Ada?Bob")]
    answers += [subjects.delete("?"), subjects.delete(".")]
    assert all("code" in answer for answer in answers)
    assert served.gallery.names == ["Ada", "Bob"]
