import pytest

from stillme.records.keys import FAILURES_AT_ONCE
from stillme.server.api import devices
from tests.support.liveness import live_photo, printed_photo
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


def stored(served):
    return next(key for key in served.keyring.keys() if key.name == "door")  # noqa: SIM118


def identify(client, content):
    return client.post("/v1/identify", content=content).json()["matches"][0]["person"]


def test_ten_frames_of_one_stranger_do_not_stop_the_next_member(served, door, photo):
    for shift in range(10):
        assert identify(door, encoded(portrait(7, 1, 224 + shift))) is None
    assert 1 < stored(served).debt < 5
    assert stored(served).share_of_rate == 1
    assert identify(door, photo(2, 2)) == "Bob"


def test_failures_tighten_the_rate_and_leave_the_door_open(served, admin, door, photo):
    assert [identify(door, photo(person)) for person in range(11, 31)] == [None] * 20
    assert identify(door, photo(2)) == "Bob"
    first, *_, last = events = served.gallery.events()
    assert len(events) == 21 and last.threshold > first.threshold + 0.03
    assert admin.get("/v1/keys").json()[0]["share_of_rate"] < 0.1
    assert stored(served).debt < FAILURES_AT_ONCE
    entries = served.gallery.audit(limit=2)
    assert [(entry.action, entry.subject) for entry in entries] == [
        ("tighten key", "door"),
        ("add key", "door"),
    ]


def test_a_visit_that_ends_well_costs_nothing_and_clears_no_other(served, door, photo):
    identify(door, photo(7))
    served.gallery.set_person("Bob", suspended=True)
    assert identify(door, photo(2, 2)) is None
    served.gallery.set_person("Bob", suspended=False)
    assert stored(served).debt == pytest.approx(2, abs=0.02)
    assert [identify(door, photo(2, 2)) for _ in range(2)] == ["Bob"] * 2
    assert stored(served).debt == pytest.approx(1, abs=0.02)


def test_a_flood_is_throttled_for_that_key_alone_until_its_limit_is_set(served, admin, door, photo):
    def verify(client, name, person):
        return client.post("/v1/verify", params={"name": name}, content=photo(person))

    served.keyring.count_failures(stored(served), FAILURES_AT_ONCE - 0.05)
    answers = [verify(door, "Ada" if n % 2 else "Nobody", 7) for n in range(8)]
    throttled = verify(door, "Bob", 2)
    assert (throttled.status_code, throttled.json()["error"]["code"]) == (429, "throttled")
    assert int(throttled.headers["retry-after"]) > 0
    assert served.gallery.audit(limit=1)[0].action == "throttle key"
    vouch = {"receipt": answers[1].json()["receipt"], "name": "Ada"}
    assert door.post("/v1/vouch", json=vouch).is_success
    with device(served, "gate") as gate:
        assert verify(gate, "Bob", 2).json()["accepted"]
    assert admin.patch("/v1/keys/door", json={"failures_per_hour": 0}).status_code == 422
    assert admin.patch("/v1/keys/door", json={"failures_per_hour": 600}).is_success
    assert verify(door, "Bob", 2).json()["accepted"]
    assert stored(served).failures_per_hour == 600


def test_a_retry_is_no_further_failure_and_an_empty_doorway_no_event(served, door, photo):
    for _ in range(3):
        retried = door.post("/v1/identify", content=photo(7), headers={"idempotency-key": "1"})
        empty = door.post("/v1/verify?name=Ada", content=encoded(backdrop((99, 99))))
        assert retried.status_code == empty.status_code == 200
    assert len(served.gallery.sightings()) == len(served.gallery.events()) == 1
    assert stored(served).debt <= 1


def test_each_face_of_a_collage_is_a_failure(served, door):
    served.gallery.set_source("door", liveness="off")
    collage = encoded(scene((640, 480), *(portrait(person) for person in range(20, 28))))
    assert len(door.post("/v1/identify", content=collage).json()["matches"]) == devices.MAX_FACES
    assert stored(served).debt == pytest.approx(devices.MAX_FACES, abs=0.2)


def test_a_devices_photos_are_checked_for_liveness_and_an_admins_are_not(
    served, admin, door, orl, liveness_model
):
    printed, live = (encoded(made(orl(1, 1))) for made in (printed_photo, live_photo))
    assert [identify(door, printed), identify(door, live)] == [None, "Ada"]
    assert [event.refusal for event in served.gallery.events()] == ["not live", None]
    assert identify(admin, printed) == "Ada"
    assert admin.patch("/v1/sources/door", json={"liveness": "off"}).is_success
    assert identify(door, printed) == "Ada"


@pytest.mark.parametrize("name", ["Ada", "Nobody"])
def test_without_the_liveness_model_no_photo_passes(door, orl, monkeypatch, tmp_path, name):
    monkeypatch.setenv("STILLME_LIVENESS_MODEL", str(tmp_path / "missing.onnx"))
    answer = door.post(f"/v1/verify?name={name}", content=encoded(live_photo(orl(1, 1))))
    assert (answer.status_code, answer.json()["error"]["code"]) == (409, "model")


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
