import pytest

from stillme.server.api import devices
from stillme.server.keyring import FAILURES_AT_ONCE
from tests.support.photos import backdrop, encoded, portrait, scene

pytestmark = pytest.mark.usefixtures("ada_and_bob")


def device(served, name, **rights):
    return served.client(served.keyring.create(name, "device", failures_per_hour=1, **rights)[1])


@pytest.fixture
def door(served):
    with device(served, "door", may_vouch=True) as client:
        yield client


def test_a_device_is_its_own_source_and_gets_coarse_scores(served, door, photo):
    match = door.post("/v1/verify?name=ada", content=photo(1, 3)).json()
    (stranger,) = door.post("/v1/identify", content=photo(7)).json()["matches"]
    first, second = served.gallery.events()
    assert first.source == second.source == "door"
    assert (match["person"], match["score"]) == ("Ada", round(first.score, 1))
    assert (stranger["person"], stranger["score"]) == (None, None)
    assert {*match, *stranger} == {"accepted", "person", "score", "box", "reason", "receipt"}


@pytest.mark.parametrize(
    "option", ["at=2020-01-01T00:00:00Z", "source=gate", "learn=false", "false_accept_rate=1e-6"]
)
def test_a_device_sets_no_option(served, door, photo, option):
    assert door.post(f"/v1/identify?{option}", content=photo(1)).status_code == 403
    assert served.gallery.sightings() == []


def test_a_device_sends_no_vector(served, door):
    vector = served.gallery.templates("Ada")[0].vector.tolist()
    assert door.post("/v1/identify", json={"vector": vector}).status_code == 403


@pytest.mark.parametrize("kind", ["a stranger", "no face", "no photo"])
def test_an_unknown_name_looks_like_any_refusal(served, door, photo, kind):
    served.gallery.add_person("Faceless")
    content = {"a stranger": photo(7), "no face": encoded(backdrop((99, 99))), "no photo": b"x"}[
        kind
    ]
    answers = set()
    for name in ("Ada", "Faceless", "Nobody"):
        response = door.post("/v1/verify", params={"name": name}, content=content)
        receipt = response.json().get("receipt", "none given")
        vouched = door.post("/v1/vouch", json={"receipt": receipt, "name": name})
        told = response.text.replace(receipt, str(len(receipt)))
        answers.add((response.status_code, told, vouched.status_code, vouched.text))
    assert len(answers) == 1


def test_failures_are_throttled_for_that_key_alone(served, door, photo):
    def verify(client, name, person):
        return client.post("/v1/verify", params={"name": name}, content=photo(person))

    for attempt in range(FAILURES_AT_ONCE):
        assert verify(door, "Bob", 2).json()["accepted"]  # and buys no further tries
        refusal = verify(door, "Ada" if attempt % 2 else "Nobody", 7).json()
    throttled = verify(door, "Bob", 2)
    assert (throttled.status_code, throttled.json()["error"]["code"]) == (429, "throttled")
    assert int(throttled.headers["retry-after"]) > 0
    assert door.post("/v1/vouch", json={"receipt": refusal["receipt"], "name": "Ada"}).is_success
    with device(served, "gate") as gate:
        assert verify(gate, "Bob", 2).json()["accepted"]


def test_a_retry_or_an_empty_doorway_is_no_further_failure(served, door, photo):
    for _ in range(FAILURES_AT_ONCE + 1):
        retried = door.post("/v1/identify", content=photo(7), headers={"idempotency-key": "1"})
        empty = door.post("/v1/verify?name=Ada", content=encoded(backdrop((99, 99))))
        assert retried.status_code == empty.status_code == 200
    assert len(served.gallery.sightings()) == 1


def test_each_face_of_a_collage_is_a_failure(door):
    collage = encoded(scene((640, 480), *(portrait(person) for person in range(20, 28))))
    answers = [door.post("/v1/identify", content=collage) for _ in range(3)]
    assert [answer.status_code for answer in answers] == [200, 200, 429]
    assert len(answers[0].json()["matches"]) == devices.MAX_FACES


def test_vouching_only_asks_for_review(served, door, photo):
    receipt = door.post("/v1/verify?name=Ada", content=photo(7)).json()["receipt"]
    for name in ("Ada", "Bob"):  # it was claimed for Ada
        assert door.post("/v1/vouch", json={"receipt": receipt, "name": name}).status_code == 204
    served.gallery.update()
    assert [held.held_for for held in served.gallery.review()] == ["Ada"]
    assert not served.gallery.verify("Ada", photo(7))


def test_a_device_vouches_only_if_allowed_for_its_own_recent_sighting(
    served, door, photo, monkeypatch
):
    receipt = door.post("/v1/verify?name=Ada", content=photo(7)).json()["receipt"]
    body = {"receipt": receipt, "name": "Ada"}
    with device(served, "gate", may_vouch=True) as gate, device(served, "kiosk") as kiosk:
        assert gate.post("/v1/vouch", json=body).status_code == 403
        assert kiosk.post("/v1/vouch", json=body).status_code == 403
        assert kiosk.post("/v1/verify?name=Ada", content=photo(7)).json()["receipt"] is None
    assert door.post("/v1/vouch", json=body | {"receipt": "é"}).status_code == 403
    monkeypatch.setattr(devices, "VOUCH_WITHIN", -1)
    assert door.post("/v1/vouch", json=body).status_code == 403
    assert served.gallery.review() == []
