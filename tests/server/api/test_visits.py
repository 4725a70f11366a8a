"""Several frames in one request."""

import base64

import pytest

from stillme.records.visits import MAX_FRAMES
from tests.server.api.test_devices import device
from tests.support.photos import backdrop, encoded, portrait, scene

pytestmark = pytest.mark.usefixtures("ada_and_bob")
ROUTES = ["/v1/verify?name=Ada", "/v1/identify"]


def form(*photos):
    return [("photos", (f"{number}.jpg", photo)) for number, photo in enumerate(photos, 1)]


def only_match(response):
    (match,) = response.json().get("matches", [response.json()])
    return match


@pytest.fixture
def door(served):
    with device(served, "door") as client:
        yield client


@pytest.mark.parametrize("route", ROUTES)
def test_each_form_of_a_visit_is_one_match_sighting_and_event(served, admin, door, photo, route):
    photos = [encoded(backdrop((99, 99))), photo(1, 3), photo(1, 7)]
    vectors = [served.gallery.faces(each)[0].vector.tolist() for each in photos[1:]]
    answers = [
        admin.post(route, files=form(*photos)),
        admin.post(route, json={"photos": [base64.b64encode(each).decode() for each in photos]}),
        admin.post(route, json={"vectors": vectors}),
        door.post(route, files=form(*photos)),
    ]
    assert [only_match(answer)["person"] for answer in answers] == ["Ada"] * 4
    assert len(served.gallery.sightings()) == len(served.gallery.events()) == 4


@pytest.mark.parametrize("route", ROUTES)
def test_a_members_photo_among_a_strangers_opens_nothing(door, photo, route):
    frames = form(photo(1, 3), photo(7, 1), photo(7, 2))
    assert not only_match(door.post(route, files=frames))["accepted"]


def test_a_refused_visit_is_one_failure(served, door, photo):
    for route in ROUTES:
        door.post(route, files=form(photo(7, 1), photo(7, 2)))
    assert served.keyring.keys()[0].debt == pytest.approx(2, abs=0.1)


def test_a_refused_visit_does_not_tell_whether_the_name_exists(door, photo):
    small = encoded(scene((320, 240), portrait(7, 2, 60)))
    frames = form(small, photo(7, 1), photo(7, 3))
    told = {door.post(f"/v1/verify?name={name}", files=frames).text for name in ("Ada", "Nobody")}
    assert len(told) == 1


def test_a_device_slips_no_vector_into_a_visit(served, door, photo):
    vector = served.gallery.templates("Ada")[0].vector.tolist()
    body = {"photo": base64.b64encode(photo(1)).decode(), "vectors": [vector]}
    assert door.post("/v1/identify", json=body).status_code == 403


def test_a_retry_is_bound_to_every_frame(served, door, photo):
    def verify(*frames):
        sent = form(*(photo(*frame) for frame in frames))
        return door.post(ROUTES[0], files=sent, headers={"idempotency-key": "1"}).json()["accepted"]

    assert verify((1, 3), (1, 7))
    assert verify((1, 3), (1, 7))
    assert len(served.gallery.events()) == 1
    assert not verify((1, 3), (7, 1))
    assert not verify((7, 1), (1, 7))


@pytest.mark.parametrize("route", ROUTES)
def test_errors_name_the_limit_or_the_file(served, admin, door, photo, route):
    for client in (admin, door):
        many = client.post(route, files=form(*[b"not read"] * (MAX_FRAMES + 1)))
        assert many.status_code == 413
        assert f"more than {MAX_FRAMES} frames" in many.json()["error"]["message"]
        broken = client.post(route, files=form(photo(1), b"not a photo")).json()["error"]
        assert (broken["code"], broken["message"][:6]) == ("bad_photo", "2.jpg:")
    assert served.gallery.events() == []
    described = admin.get("/openapi.json").json()["paths"][route.partition("?")[0]]["post"]
    for kind in ("multipart/form-data", "application/json"):
        schema = described["requestBody"]["content"][kind]["schema"]
        assert schema["properties"]["photos"]["maxItems"] == MAX_FRAMES
