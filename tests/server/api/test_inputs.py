"""What users bring, over HTTP: photos, vectors, names, and the troubles of operation."""

from pathlib import Path
from urllib.parse import quote

import numpy as np
import pytest
from PIL import Image, ImageFilter

from stillme import Gallery
from tests.support.photos import FACE_SHARE, backdrop, encoded, portrait, scene
from tests.vision.test_photos import FORMATS, png_header, turned

RECOGNIZE = "/api/v1/recognition/recognize"


def ada(size=(360, 260), height=150):
    return scene(size, portrait(1, 3, height))


def two_faces():
    return encoded(scene((640, 480), portrait(3, 1, 200), portrait(4, 1, 150)))


def identified(client, content):
    files = {"photo": ("WRONG.TXT", content, "text/plain")}
    return client.post("/v1/identify", files=files).json()["matches"]


def error(response):
    body = response.json()["error"]
    return response.status_code, body["code"], body["message"]


def faces_of(name):
    return f"/v1/people/{quote(name, safe='').replace('.', '%2E')}/faces"


def test_every_orientation_gives_the_same_person_and_box(admin, ada_and_bob):
    matches = [identified(admin, turned(ada(), n, "JPEG"))[0] for n in range(1, 9)]
    assert {match["person"] for match in matches} == {"Ada"}
    assert np.ptp([match["box"] for match in matches], axis=0).max() < 8


def test_every_format_gives_the_same_person_whatever_its_name(admin, ada_and_bob):
    named = {
        kind: identified(admin, encode(ada()))[0]["person"] for kind, encode in FORMATS.items()
    }
    assert named == dict.fromkeys(FORMATS, "Ada")


@pytest.mark.parametrize(
    "picture",
    [
        pytest.param(lambda: ada((400, 300)).resize((4000, 3000), 0), id="12 MP"),
        pytest.param(lambda: ada((400, 300)).resize((8160, 6120), 0), id="50 MP"),
        pytest.param(lambda: portrait(1, 3, 900), id="filling the frame"),
        pytest.param(lambda: portrait(1, 3).crop((8, 22, 84, 108)), id="tight"),
        pytest.param(lambda: ada((1920, 1080), round(40 / FACE_SHARE)), id="40 px in 1080p"),
    ],
)
def test_every_size_gives_the_same_person(admin, ada_and_bob, picture):
    assert [match["person"] for match in identified(admin, encoded(picture()))] == ["Ada"]


def test_our_own_crop_is_a_photo(admin, ada_and_bob):
    (template,) = admin.get("/v1/people/Ada/templates").json()
    crop = admin.get(f"/v1/templates/{template['id']}/crop").content
    assert identified(admin, crop)[0]["person"] == "Ada"


@pytest.mark.parametrize(
    ("spoil", "flaw"),
    [
        (lambda picture: picture.reduce(4), "too small"),
        (lambda picture: picture.point(lambda level: level * 0.18), "too dark"),
        (lambda picture: picture.filter(ImageFilter.GaussianBlur(4)), "too blurred"),
    ],
)
def test_a_poor_face_is_refused_with_the_reason(admin, spoil, flaw):
    content = encoded(spoil(scene((200, 200), portrait(1))), "PNG")
    status, code, message = error(admin.post(faces_of("Ada"), content=content))
    assert (status, code, flaw in message) == (422, "poor_face", True)
    assert admin.post(faces_of("Ada"), content=content, params={"force": True}).status_code == 201


def test_two_faces_are_listed_and_one_can_be_chosen(admin):
    _, code, message = error(admin.post(faces_of("Di"), content=two_faces()))
    assert code == "several_faces"
    assert all(part in message for part in ("1 at (", "2 at (", "`face`"))
    assert admin.post(faces_of("Di"), content=two_faces(), params={"face": 2}).is_success
    assert [match["person"] for match in identified(admin, two_faces())] == [None, "Di"]


def test_a_name_goes_to_one_face_of_a_frame_and_neither_is_learned(admin, ada_and_bob):
    twins = encoded(scene((640, 480), portrait(1, 3, 200), portrait(1, 4, 200)))
    assert sorted(str(match["person"]) for match in identified(admin, twins)) == ["Ada", "None"]
    assert admin.post("/v1/update").json()["learned"] == []


def test_no_face(admin, ada_and_bob):
    empty = encoded(backdrop((320, 240)))
    assert identified(admin, empty) == []
    match = admin.post("/v1/verify?name=Ada", content=empty).json()
    assert (match["accepted"], match["reason"]) == (False, "no face was found")
    assert error(admin.post(faces_of("Ada"), content=empty))[:2] == (422, "no_face")


@pytest.mark.parametrize(
    ("content", "status", "cause"),
    [
        pytest.param(lambda: encoded(ada())[:3000], 422, "truncated", id="truncated"),
        pytest.param(lambda: b"", 422, "is empty", id="empty"),
        pytest.param(lambda: b"some notes", 422, "not an image", id="text"),
        pytest.param(lambda: png_header(30_000, 30_000), 413, "limit", id="too many pixels"),
    ],
)
def test_a_bad_photo_is_named_and_is_never_no_face(admin, photo, content, status, cause):
    got, _, message = error(admin.post("/v1/identify", files={"photo": ("bad.jpg", content())}))
    assert (got, message.startswith("bad.jpg: "), cause in message) == (status, True, True)
    assert admin.post(RECOGNIZE, files={"file": content()}).json()["code"] != 28
    files = [("photo", ("good.jpg", photo(1))), ("photo", ("bad.jpg", content()))]
    message = error(admin.post(faces_of("Ada"), files=files))[2]
    assert (message.startswith("bad.jpg: "), cause in message) == (True, True)
    assert admin.get("/v1/people").json()["total"] == 0


@pytest.mark.parametrize(
    ("values", "cause"),
    [
        (["NaN"] * 128, "not one with NaN"),
        (["1e999"] * 128, "not one with NaN or infinity"),
        (["0"] * 128, "not all zeros"),
        (["1"] * 3, "128 values, not 3"),
        ([], "128 values, not 0"),
    ],
)
def test_a_bad_vector_gets_the_expected_and_the_actual(admin, ada_and_bob, values, cause):
    body = {"content": f'{{"vector": [{",".join(values)}]}}'}
    for path in ("/v1/identify", faces_of("Ada")):
        _, code, message = error(
            admin.post(path, headers={"content-type": "application/json"}, **body)
        )
        assert (code, cause in message) == ("bad_vector", True)


NAMES = ["李 小龍", "محمد", "who?", "R/D", "a/faces", "../keys", "..", "100%", "%2F", "a+b&c#d"]
NAMES += ['O\'Neil "Jo"', "<b>", "[red]", "=1+1", "back\\slash"]


def test_any_name_works_in_a_url(admin, crowd):
    for name in NAMES:
        body, person = {"vector": crowd.vector(name).tolist()}, faces_of(name)[: -len("/faces")]
        assert admin.post(faces_of(name), json=body).json()["person"] == name
        assert admin.get(person).json()["name"] == name
        assert admin.post("/v1/verify", params={"name": name}, json=body).json()["person"] == name
        assert admin.get("/v1/events", params={"name": name}).json()["items"][0]["person"] == name
    assert admin.delete("/v1/people/%252F").status_code == 204
    left = {person["name"] for person in admin.get("/v1/people").json()["items"]}
    assert left == set(NAMES) - {"%2F"}


def test_spellings_of_a_name_are_one_person_and_a_long_one_is_refused(admin, photo):
    spellings = ["Zo\u00eb", "Zo\u00eb ", "ZO\u00cb", "Zoe\u0308"]
    outcomes = [admin.post(faces_of(name), content=photo(1)).json() for name in spellings]
    assert [(each["person"], each["added"]) for each in outcomes] == [("Zoë", 1)] + [("Zoë", 0)] * 3
    assert error(admin.post(faces_of("x" * 201), content=photo(2)))[:2] == (413, "over_limit")


def test_200_photos_in_one_call(admin):
    picture, noise = np.asarray(portrait(1), np.int16), np.random.default_rng(0)
    pictures = (picture + noise.integers(-25, 25, picture.shape) for _ in range(200))
    files = [("photo", encoded(Image.fromarray(np.uint8(p.clip(0, 255))))) for p in pictures]
    assert admin.post(faces_of("Ada"), files=files).json()["added"] == 200
    assert admin.get("/v1/people/Ada").json()["templates"] <= 6


@pytest.mark.parametrize(
    ("name", "person", "cause"),
    [("Ada", 7, "does not look like Ada"), ("Eve", 1, "enrolled as Ada")],
)
def test_somebody_elses_face_needs_force(admin, ada_and_bob, photo, name, person, cause):
    status, code, message = error(admin.post(faces_of(name), content=photo(person)))
    assert (status, code, cause in message) == (409, "somebody_else", True)
    assert admin.post(
        faces_of(name), files={"photo": photo(person)}, data={"force": "1"}
    ).is_success


def test_couriers_are_unknown_at_a_home_of_two(admin, ada_and_bob, photo):
    named = {n for n in range(3, 41) if identified(admin, photo(n))[0]["accepted"]}
    assert not named


def test_a_repeated_frame_counts_once(admin, ada_and_bob, photo):
    for _ in range(12):
        identified(admin, photo(1, 3))
    assert len(admin.post("/v1/update").json()["learned"]) <= 1


def test_another_process_and_the_server_see_each_others_changes(served, admin, photo):
    with Gallery(served.gallery.location) as other:
        other.enroll("Ada", photo(1))
        assert identified(admin, photo(1, 3))[0]["person"] == "Ada"
        admin.patch("/v1/people/Ada", json={"name": "Eva"})
        assert other.names == ["Eva"]


def test_nothing_of_a_deleted_person_is_left_in_the_files(served, admin, photo):
    admin.post(faces_of("Ermintrude"), content=photo(1))
    admin.post("/v1/verify?name=Ermintrude", content=photo(1, 3), headers={"idempotency-key": "1"})
    admin.post(RECOGNIZE, files={"file": photo(1, 4)})
    (template,) = served.gallery.templates("Ermintrude")
    traces = [b"rmintrude", template.vector.tobytes()[:64]]
    traces += [served.gallery.sighting_face(s.id).crop[-64:] for s in served.gallery.sightings()]

    def found():
        stored = b"".join(f.read_bytes() for f in Path(served.gallery.location).parent.iterdir())
        return [trace in stored for trace in traces]

    assert found() == [True] * 4
    assert admin.delete("/v1/people/Ermintrude").status_code == 204
    assert found() == [False] * 4
