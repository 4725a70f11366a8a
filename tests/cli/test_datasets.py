import numpy as np
import pytest

from tests.support.command import records, refusal, run
from tests.support.photos import encoded, portrait, scene


def enrolled():
    return {person["name"]: person["enrolled"] for person in records("people")}


@pytest.fixture
def untidy(tree):
    folder = tree(
        {
            **{"Ada/1.pgm": (1, 1), "Ada/2019/B.JPG": (1, 3), "李 雷/照片.png": (2, 1)},
            **{"Ada/._1.pgm": b"\0\5", "Ada/Thumbs.db": b"x", ".DS_Store": b"x", "notes.txt": b"x"},
            **{"Cy/cut.jpg": encoded(portrait(3))[:900], "train/unknown-0.9.webp": (4, 1)},
        }
    )
    (folder / "Empty").mkdir()
    return folder


@pytest.mark.parametrize("command", [("enroll", "--from"), ("import",)])
def test_an_untidy_folder_imports_once(command, untidy):
    first = run(*command, untidy)
    assert "Enrolled 3 faces and 2 new people; 0 already enrolled, 1 refused" in first.out
    assert "Passed over 4 files and 2 folders" in first.out
    assert "No sample was taken for: Cy" in first.out
    assert "cut.jpg" in first.err
    refused, summary = records(*command, untidy, "--strict", code=2)
    assert (refused["kind"], refused["person"]) == ("refusal", "Cy")
    assert (summary["added"], summary["already_held"], summary["refused"]) == (0, 3, 1)
    assert enrolled() == {"Ada": 2, "李 雷": 1}


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("1.jxl", b"\xff\x0a" + bytes(99), "is a JPEG XL picture"),
        ("badge", b"\0\0\0\x0cJXL \r\n\x87\n" + bytes(99), "is a JPEG XL picture"),
        ("1.TGA", bytes(99), "is not an image"),
        ("cut.dat", b"\xff\xd8\xff\xe0", "cut.dat"),
    ],
)
def test_a_picture_that_cannot_be_read_fails_a_strict_import(tree, orl, name, content, cause):
    folder = tree({"Ada/1.pgm": orl(1, 1).read_bytes(), f"Bob/{name}": content})
    refused, summary = records("enroll", "--from", folder, "--strict", code=2)
    assert (refused["person"], summary["without_a_face"]) == ("Bob", ["Bob"])
    assert cause in refused["reason"]


def test_a_list_from_a_spreadsheet(untidy):
    rows = "Staff;;\n;;\nPerson;PATH;Date\nAda ;Ada\\1.pgm;01/02/2024\n\nada;Ada\\2019\\B.JPG;\n"
    (untidy / "staff.csv").write_text(rows + "Bob;gone.jpg;", "utf-8-sig", newline="\r\n")
    assert "gone.jpg" in run("enroll", "--from", untidy / "staff.csv").err
    assert enrolled() == {"Ada": 2}


def test_group_photos_need_a_choice_and_a_failed_import_leaves_no_gallery(tree, place, orl):
    pair = scene((640, 320), portrait(1, 1, 160), portrait(2, 1, 240))
    folder = tree({"Bob/pair.jpg": encoded(pair)})
    assert "--face" in refusal("enroll", "--from", folder)
    assert not place.exists()
    run("enroll", "--from", folder, "--face", 1)
    run("verify", "Bob", orl(2, 2))


def test_one_photo_under_two_names_is_refused_naming_the_first(tree):
    folder = tree({"Ada/1.pgm": (1, 1), "Bob/1.pgm": (1, 1)})
    assert "already enrolled as Ada" in run("enroll", "--from", folder).err
    assert enrolled() == {"Ada": 1}


def test_vectors_of_another_length_make_an_external_gallery():
    vectors = np.random.default_rng(0).normal(size=(3, 512))
    vectors[1] = np.nan
    np.savez("staff.npz", vectors=vectors, person=["Ada", "Bob", "Cy"])
    ran = run("enroll", "--from", "staff.npz")
    assert "external:staff" in ran.err
    assert "vector 2" in ran.err
    assert enrolled() == {"Ada": 1, "Cy": 1}


def test_another_models_vectors_are_not_taken_for_the_default_models(place):
    # Like dlib's: 128 values, and far more alike between people than SFace's.
    vectors = 2 + np.random.default_rng(0).normal(size=(20, 128))
    np.savez("dlib.npz", vectors=vectors, names=np.arange(20))
    assert "external:NAME" in refusal("enroll", "--from", "dlib.npz")
    assert not place.exists()
    run("enroll", "--from", "dlib.npz", "--model", "external:dlib")
    assert len(enrolled()) == 20


def test_the_summary_states_the_lighter_check_of_a_large_gallery(crowd, monkeypatch):
    names = ["Ada", "Bob", "Cy"]
    np.savez("three.npz", vectors=[crowd.vector(name) for name in names], person=names)
    assert "exact copies" not in run("enroll", "--from", "three.npz").out
    monkeypatch.setattr("stillme.jobs.importing.FULLY_COMPARED", 2)
    assert "exact copies" in run("enroll", "--from", "three.npz").out


def test_a_lists_other_columns_are_details_and_an_id_tells_namesakes_apart(tree):
    listed = "path,name,ID,team,note\n1.pgm,Jo,17,Ops,a\n2.pgm,Jo,42,,\n3.pgm,Jo,17,,b\n"
    folder = tree({"1.pgm": (1, 1), "2.pgm": (2, 1), "3.pgm": (1, 3), "list.csv": listed.encode()})
    run("enroll", "--from", folder / "list.csv")
    assert [(p["name"], p["enrolled"], p["details"]) for p in records("people")] == [
        ("Jo (17)", 2, {"ID": "17", "team": "Ops"}),
        ("Jo (42)", 1, {"ID": "42"}),
    ]
