import base64
import json

import pytest

from stillme import Gallery
from tests.support.servers import running

pytestmark = pytest.mark.usefixtures("ada_and_bob")


def test_every_way_of_sending_gets_the_librarys_answer(served, admin, photo):
    content = photo(1, 3)
    expected = served.gallery.verify("Ada", content, learn=False)
    (face,) = admin.post("/v1/faces", content=content).json()
    ways = [
        {"content": content, "params": {"name": "Ada"}},
        {"files": {"photo": content}, "data": {"name": "Ada"}},
        {"json": {"name": "Ada", "photo": base64.b64encode(content).decode()}},
        {"json": {"vector": face["vector"]}, "params": {"name": "Ada"}},
    ]
    for way in ways:
        match = admin.post("/v1/verify", **way).json()
        assert (match["accepted"], match["person"]) == (True, "Ada")
        assert (match["score"], match["threshold"]) == (expected.score, expected.threshold)
    assert face["box"] == list(expected.box)
    table = admin.post("/v1/scores", content=content).json()
    assert (table["names"], table["scores"][0][0]) == (["Ada", "Bob"], expected.score)


def test_options_reach_the_gallery(served, admin, photo):
    options = {"at": "2020-02-03T04:05:06+01:00", "source": "gate", "false_accept_rate": 1e-6}
    (strict,) = admin.post("/v1/identify", content=photo(1), params=options).json()["matches"]
    (tried,) = admin.post("/v1/identify?learn=false", content=photo(1)).json()["matches"]
    assert strict["threshold"] > tried["threshold"]
    (stored,) = admin.get("/v1/sightings").json()["items"]
    assert (stored["at"], stored["source"]) == ("2020-02-03T03:05:06Z", "gate")


@pytest.mark.parametrize(
    ("query", "status", "code"),
    [
        ("", 422, "invalid"),
        ("name=Eve", 404, "unknown_person"),
        ("name=Ada&lern=false", 422, "invalid"),
        ("name=Ada&at=2020-02-03T04:05:06", 422, "invalid"),
        ("name=Ada&false_accept_rate=0.5", 422, "invalid"),
        ("name=Ada&false_accept_rate=nan", 422, "invalid"),
        ("name=Ada&source=%00", 422, "invalid"),
    ],
)
def test_bad_options_store_nothing(served, admin, photo, query, status, code):
    response = admin.post(f"/v1/verify?{query}", content=photo(1))
    assert (response.status_code, response.json()["error"]["code"]) == (status, code)
    assert served.gallery.sightings() == []


def test_a_path_is_never_opened(admin, orl):
    path = str(orl(1, 1))
    ways = [
        {"content": path},
        {"json": {"photo": path}},
        {"json": {"vector": path}},
        {"files": {"photo": (None, path)}},
        {"params": {"photo": path}},
    ]
    assert [admin.post("/v1/identify", **way).status_code for way in ways] == [422] * 5


def test_a_retry_counts_once_but_not_for_another_face_or_key(served, photo):
    other = served.keyring.create("other", "enrol")[1]

    def verify(content, key=served.key):
        with served.client(key) as client:
            headers = {"idempotency-key": "1"}
            answer = client.post("/v1/verify?name=Ada", files={"photo": content}, headers=headers)
        return answer.json()["accepted"], answer.json()["sighting"]

    accepted, sighting = verify(photo(1, 3))
    assert accepted
    assert verify(photo(1, 3)) == (True, sighting)
    assert verify(photo(7)) == (False, sighting + 1)
    assert verify(photo(1, 3), other) == (True, sighting + 2)
    assert len(served.gallery.events()) == 3


def test_the_feed_pages_by_id_and_holds_no_face(admin, photo):
    for person in (1, 2, 7):
        admin.post("/v1/identify", content=photo(person))
    first = admin.get("/v1/events?limit=2").json()
    rest = admin.get("/v1/events", params={"after": first["next"]}).json()
    assert [event["person"] for event in first["items"] + rest["items"]] == ["Ada", "Bob", None]
    assert not {"vector", "crop"} & rest["items"][0].keys()
    assert admin.get("/v1/events", params={"after": rest["next"]}).json() == rest | {"items": []}


def test_an_infinite_threshold_is_null(crowd):
    with Gallery(":memory:", model="external:mine") as gallery, running(gallery) as server:
        crowd.enroll(gallery, "Ada")
        with server.client() as client:
            body = {"name": "Ada", "vector": crowd.vector("Ada").tolist()}
            answers = [client.post("/v1/verify", json=body)]
            answers += [client.get(f"/v1/{path}") for path in ("events", "sightings", "status")]
    match, events, sightings, status = (
        json.loads(a.text, parse_constant=pytest.fail) for a in answers
    )
    assert (match["accepted"], match["threshold"], status["verify"]["value"]) == (False, None, None)
    assert events["items"][0]["threshold"] is sightings["items"][0]["threshold"] is None


def test_metrics_count_decisions_and_name_nobody(admin, photo):
    admin.post("/v1/verify?name=Ada&source=gate", content=photo(1))
    for path in ("/v1/people/Ada", "/Ada"):
        admin.get(path)
    text = admin.get("/metrics").text
    assert 'stillme_decisions_total{kind="verify",outcome="accepted"}' in text
    assert 'route="/v1/people/{name}",status="200"' in text
    assert "stillme_people 2.0" in text
    assert "Ada" not in text
    assert "gate" not in text
