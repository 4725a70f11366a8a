"""Every route of the app, the console's included, is walked with each kind of key."""

import re
from uuid import uuid4

import pytest
from fastapi.routing import iter_route_contexts

PUBLIC = re.compile(r"/(healthz|readyz|openapi\.json|console/login|console/static.*|favicon\.ico)?")
DECIDING = {("POST", "/v1/verify"), ("POST", "/v1/identify")}
VOUCHING = {("POST", "/v1/vouch")}
READING = {("GET", f"/v1/{path}") for path in ("events", "events/stream", "attendance", "people")}
ENROLLING = {
    *((method, "/v1/people") for method in ("GET", "POST")),
    *((method, "/v1/people/{name}") for method in ("GET", "PATCH", "DELETE")),
    *((method, "/v1/people/{name}/faces") for method in ("GET", "POST")),
    ("GET", "/v1/people/{name}/erasure"),
    ("POST", "/v1/people/{name}/merge"),
    ("POST", "/v1/enrolments"),
}


def private_routes(server):
    return {
        (method, route.path)
        for route in iter_route_contexts(server.app.routes)
        for method in route.methods or ["GET"]
        if not PUBLIC.fullmatch(route.path)
    }


def admitted(server, key):
    """The routes that do not turn this key away."""
    with server.client(key) as client:
        return {
            (method, path)
            for method, path in private_routes(server)
            if not turned_away(head_of(client, method, re.sub(r"{.*?}", "999", path)))
        }


def head_of(client, method, path):
    with client.stream(method, path) as response:
        return response


def turned_away(response):
    to_login = response.is_redirect and response.headers["location"].startswith("/console/login")
    return to_login or response.status_code in (401, 403)


@pytest.mark.parametrize("kind", ["missing", "wrong", "revoked"])
def test_no_route_admits_a_bad_key(served, ada_and_bob, kind):
    revoked = served.keyring.create("old", "admin")[1]
    served.keyring.revoke("old")
    assert (
        admitted(served, {"missing": None, "wrong": str(uuid4()), "revoked": revoked}[kind])
        == set()
    )
    assert served.gallery.names == ["Ada", "Bob"]


def test_a_read_key_only_reads_events_and_names(served):
    served.gallery.add_person("Ada", {"salary": 1})
    secret = served.keyring.create("reports", "read")[1]
    assert admitted(served, secret) == READING
    with served.client(secret) as client:
        (ada,) = client.get("/v1/people").json()["items"]
    assert (ada["name"], ada["details"]) == ("Ada", {})


def test_a_device_key_only_verifies_identifies_and_vouches(served):
    assert admitted(served, served.keyring.create("door", "device")[1]) == DECIDING | VOUCHING


def test_an_enrol_key_also_manages_people_and_speaks_compreface(served):
    compreface = {route for route in private_routes(served) if route[1].startswith("/api/v1/")}
    key = served.keyring.create("double take", "enrol")[1]
    assert admitted(served, key) == DECIDING | ENROLLING | compreface


def test_an_admin_key_has_the_whole_api_and_the_console_needs_a_login(served):
    console = {route for route in private_routes(served) if route[1].startswith("/console")}
    assert console
    assert admitted(served, served.key) == private_routes(served) - console - VOUCHING


def test_a_key_goes_in_either_header_and_answers_are_not_cached(served):
    with served.client(None) as client:
        response = client.get("/v1/people", headers={"authorization": f"bearer {served.key}"})
        assert (response.status_code, response.headers["cache-control"]) == (200, "no-store")
        refused = client.get("/v1/people", params={"x-api-key": served.key})
    assert refused.json()["error"]["code"] == "missing_key"
    assert refused.headers["www-authenticate"] == "Bearer"
