"""The stream of events, receivers, the audit log and suspensions."""

import json
from datetime import date

import pytest

from tests.support.receivers import Hook, Mosquitto
from tests.support.servers import wait_until

pytestmark = pytest.mark.usefixtures("ada_and_bob")


def messages(response):
    lines = response.iter_lines()
    return (json.loads(line[6:]) for line in lines if line.startswith("data: "))


def test_the_stream_is_live_resumes_and_ends_with_its_key(served, photo):
    gallery = served.gallery
    gallery.identify(photo(1))  # before anybody listens
    gallery.set_person("Bob", announced=False)
    with served.client(served.keyring.create("screen", "read")[1]) as client:
        with client.stream("GET", "/v1/events/stream") as response:
            for person in (2, 7, 1):
                gallery.identify(photo(person))
            first = next(messages(response))
        assert first["person"] is None
        resume = {"last-event-id": str(first["id"])}
        with client.stream("GET", "/v1/events/stream?after=0", headers=resume) as response:
            assert next(rest := messages(response))["id"] == gallery.last_event
            served.keyring.revoke("screen")
            gallery.identify(photo(1))
            assert [*rest] == []


def test_a_webhook_is_added_tested_narrowed_and_removed(served, admin, photo):
    with Hook() as hook:
        added = admin.post("/v1/webhooks", json={"name": "app", "url": f"{hook.url}/hunter2"})
        assert admin.post("/v1/webhooks/app/test").status_code == 204
        assert admin.patch("/v1/webhooks/app", json={"only": "unknown"}).json()["only"] == "unknown"
        for person in (1, 7):
            served.gallery.identify(photo(person))
        wait_until(lambda: not admin.get("/v1/webhooks").json()[0]["waiting"], "the delivery")
        assert [(e["kind"], e["person"]) for e in hook.events] == [
            ("test", None),
            ("identify", None),
        ]
        hook.status = 500
        assert admin.post("/v1/webhooks/app/test").json()["error"]["code"] == "undelivered"
    shown = admin.get("/v1/webhooks").text + admin.get("/v1/audit").text
    assert "hunter2" not in shown and added.json()["secret"] not in shown
    assert admin.delete("/v1/webhooks/app").status_code == 204
    assert admin.get("/v1/webhooks").json() == []


def test_the_broker_is_set_tested_and_removed(admin, tmp_path):
    assert admin.put("/v1/mqtt", json={}).status_code == 422
    with Mosquitto(tmp_path) as broker:
        admin.put("/v1/mqtt", json={"url": broker.url})
        assert admin.put("/v1/mqtt", json={"pictures": True}).json()["url"] == broker.url
        assert admin.post("/v1/mqtt/test").status_code == 204
        assert admin.delete("/v1/webhooks/MQTT broker").status_code == 404
        assert admin.delete("/v1/mqtt").status_code == 204
    assert admin.get("/v1/mqtt").status_code == 404


def test_the_audit_log_names_the_key_that_acted(served, admin, photo):
    start = served.gallery.audit(limit=1)[0].id
    secret = admin.post("/v1/keys", json={"name": "night shift", "scope": "admin"}).json()["secret"]
    with served.client(secret) as night:
        night.post("/v1/people/Ada/faces?force=true", content=photo(7))
        night.patch("/v1/settings", json={"false_accept_rate": 0.01})
        night.get("/v1/export")
    first = admin.get("/v1/audit?limit=3").json()
    assert [(e["actor"], e["by_key"]) for e in first["items"]] == [("night shift", True)] * 3
    assert first["items"][1]["before"] == {"false_accept_rate": 0.001}
    made = admin.get("/v1/audit", params={"before": first["next"]}).json()["items"][0]
    assert (made["id"], made["actor"]) == (start + 1, "STILLME_API_KEY")


@pytest.mark.parametrize(
    ("change", "undo", "refusal"),
    [
        ({"suspended": True}, {"suspended": False}, "suspended"),
        ({"ends_at": "2020-01-01T00:00:00Z"}, {"ends_at": None}, "ended"),
    ],
)
def test_a_person_is_refused_with_the_reason_and_not_erased(admin, photo, change, undo, refusal):
    for body, expected in ((change, refusal), (undo, None)):
        assert admin.patch("/v1/people/Ada/standing", json=body).is_success
        assert admin.post("/v1/verify?name=Ada", content=photo(1)).json()["refusal"] == expected
    assert len(admin.get("/v1/events?accepted=false").json()["items"]) == 1
    came = admin.get(f"/v1/attendance?day={date.today()}").json()
    assert [(each["person"], each["visits"]) for each in came] == [("Ada", 1), ("Bob", 0)]


@pytest.mark.parametrize("given", [5, "5", "2030-01-04"])
def test_an_end_date_needs_its_time_and_zone(admin, given):
    refused = admin.patch("/v1/people/Ada/standing", json={"ends_at": given})
    assert refused.is_client_error and "2030-01-31T18:00:00+01:00" in refused.text
