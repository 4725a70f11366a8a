import unicodedata

import numpy as np
import pytest
from PIL import ImageFilter

from stillme.vision import FaceReader
from tests.support.command import records, refusal, run
from tests.support.photos import backdrop, portrait, scene

UNFIT = {
    "no face": lambda: backdrop((320, 240)),
    "too small": lambda: scene((320, 240), portrait(height=34)),
    "too dark": lambda: portrait(height=224).point(lambda level: level // 7),
    "too blurred": lambda: portrait(height=224).filter(ImageFilter.GaussianBlur(9)),
    "--face": lambda: scene((640, 320), portrait(1, 1, 240), portrait(2, 1, 160)),
}


@pytest.mark.parametrize("reason", UNFIT)
def test_an_unfit_photo_is_refused_with_the_reason_and_leaves_no_gallery(reason, place):
    UNFIT[reason]().save("photo.png")
    message = refusal("enroll", "Ada", "photo.png")
    assert reason in message
    assert "photo.png" in message
    assert not place.exists()


def test_settings_can_change_after_a_failed_first_enrolment(orl):
    refusal("enroll", "Ada", orl(1, 1), orl(2, 1), "missing.jpg")
    options = ("--model", "bsif", "--cropped", "--policy", "kmeans", "--set", "max-templates=3")
    run("enroll", "Ada", orl(1, 1), *options)
    run("enroll", "Bob", orl(2, 1))
    expected = {"model": "bsif", "cropped": True, "policy": "kmeans", "max_templates": 3}
    assert expected.items() <= records("config")[0].items()


def test_a_face_is_chosen_by_its_number(orl):
    UNFIT["--face"]().save("pair.png")
    assert "from 1 to 2" in refusal("enroll", "Bob", "pair.png", "--face", 3)
    run("enroll", "Bob", "pair.png", "--face", 2)
    run("verify", "Bob", orl(2, 2))
    run("verify", "Bob", orl(1, 1), code=1)


@pytest.mark.parametrize(
    ("values", "cause"),
    [
        (np.full(128, np.nan), "NaN"),
        (np.zeros(128), "all zeros"),
        (np.ones(512), "128 values, not 512"),
        (np.ones((2, 128)), "shape (2, 128)"),
        (np.array([{}]), "not an .npy file of numbers"),
    ],
)
def test_a_bad_vector_is_explained(values, cause, vector):
    run("enroll", "Ada", vector("Ada"))
    np.save("bad.npy", values)
    for command in (("enroll", "Bob"), ("verify", "Ada"), ("identify",)):
        assert cause in refusal(*command, "bad.npy")


def test_spellings_of_a_name_are_one_person(vector):
    spellings = ("Zoë", "Zoë ", "ZOË", unicodedata.normalize("NFD", "zoë"))
    done = [records("enroll", name, vector("Zoë"))[0] for name in spellings]
    assert [(each["person"], each["created"]) for each in done] == [
        ("Zoë", True),
        *[("Zoë", False)] * 3,
    ]


def test_a_namesake_and_a_second_name_are_refused_unless_forced(office, orl):
    assert "--force" in refusal("enroll", "Ada", orl(6, 1))
    assert "already enrolled as Ada" in refusal("enroll", "Twin", orl(1, 1))
    assert [person["enrolled"] for person in records("people")] == [1, 1]
    run("enroll", "Ada", orl(6, 1), "--force")
    run("enroll", "Twin", orl(1, 1), "--force")
    assert [person["enrolled"] for person in records("people")] == [2, 1, 1]


def test_the_same_photo_again_adds_nothing(office, orl):
    assert "Nothing to add" in run("enroll", "Ada", orl(1, 1)).out


def test_two_hundred_faces_leave_room_to_learn(vector):
    run("enroll", "Ada", *(vector("Ada") for _ in range(200)))
    sighting = records("verify", "Ada", vector("Ada"))[0]["sighting"]
    run("confirm", sighting, "Ada")
    (ada,) = records("people")
    assert (ada["enrolled"], ada["learned"]) == (200, 1)
    assert ada["templates"] <= 6


def test_a_folder_of_photos_and_details(tree, orl):
    folder = tree({"a.pgm": (1, 1), "b.pgm": (1, 3), "Thumbs.db": b"x"})
    assert "with 2 faces" in run("enroll", "Ada", folder, "--detail", "team=a=b").out
    run("enroll", "Ada", orl(1, 1), "--detail", "desk=4")
    assert records("show", "Ada")[0]["details"] == {"team": "a=b", "desk": "4"}


def test_a_policy_of_your_own_must_be_named_again(vector, tmp_path, monkeypatch):
    source = "from stillme.policies.frozen import Frozen\nclass Mine(Frozen):\n    name = 'mine'\n"
    (tmp_path / "own_policy.py").write_text(source)
    monkeypatch.syspath_prepend(tmp_path)
    run("enroll", "Ada", vector("Ada"), "--policy", "own_policy:Mine")
    assert "STILLME_POLICY" in refusal("update")
    monkeypatch.setenv("STILLME_POLICY", "own_policy:Mine")
    assert run("config", "policy").out == "mine\n"


def test_a_first_enrolment_reads_its_photo_once(monkeypatch):
    read, photos = FaceReader.read, []

    def counted(reader, photo, **options):
        photos.append(photo)
        return read(reader, photo, **options)

    monkeypatch.setattr(FaceReader, "read", counted)
    portrait(height=224).save("photo.png")
    run("enroll", "Ada", "photo.png")
    assert photos == ["photo.png"]
    assert "Nothing to add" in run("enroll", "Ada", "photo.png").out
