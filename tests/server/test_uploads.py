import http.client
import tempfile
from contextlib import closing

import pytest

from stillme.server import uploads
from stillme.server.uploads import MAX_JSON, MAX_UPLOAD


def status_without_sending(server, path, key, length, kind="image/jpeg"):
    """Announces a body and sends none of it, so an answer shows that none was needed."""
    address = server.url.removeprefix("http://")
    with closing(http.client.HTTPConnection(address, timeout=20)) as connection:
        headers = {"x-api-key": key, "content-type": kind, "content-length": length}
        connection.request("POST", path, headers=headers)
        return connection.getresponse().status


@pytest.mark.parametrize("path", ["/v1/identify", "/v1/people", "/api/v1/recognition/recognize"])
def test_the_key_is_checked_before_the_body_is_read(served, path):
    assert status_without_sending(served, path, "wrong", 1000) == 401


@pytest.mark.parametrize(
    ("path", "kind", "length"),
    [
        ("/v1/identify", "image/jpeg", MAX_UPLOAD + 1),
        ("/v1/identify", "application/json", MAX_JSON + 1),
        ("/v1/people", "application/json", MAX_JSON + 1),
        ("/v1/import", "application/zip", MAX_UPLOAD + 1),
        ("/api/v1/recognition/recognize", "multipart/form-data; boundary=x", MAX_UPLOAD + 1),
    ],
)
def test_a_body_over_the_limit_is_refused_unread(served, path, kind, length):
    assert status_without_sending(served, path, served.key, length, kind) == 413


def test_a_body_of_no_declared_length_is_refused_once_it_runs_over(admin):
    chunks = (b" " * 1_000_000 for _ in range(17))
    response = admin.post(
        "/v1/people", content=chunks, headers={"content-type": "application/json"}
    )
    assert (response.status_code, response.json()["error"]["code"]) == (413, "over_limit")


def test_a_body_that_stops_is_given_up(served, monkeypatch):
    monkeypatch.setattr(uploads, "_PATIENCE", 0.05)
    assert status_without_sending(served, "/v1/identify", served.key, 1000) == 408


def test_bodies_together_are_bounded_and_their_room_comes_back(admin, photo, monkeypatch):
    monkeypatch.setattr(uploads, "_MAX_HELD", 300_000)
    sizes = (400_000, 200_000, 200_000)
    answers = [admin.post("/v1/identify", content=photo(1).ljust(size)) for size in sizes]
    assert [answer.status_code for answer in answers] == [503, 200, 200]


def test_a_large_photo_reaches_no_temporary_file(admin, photo, monkeypatch):
    monkeypatch.delattr(tempfile, "TemporaryFile")
    response = admin.post("/v1/identify", files={"photo": photo(1).ljust(3_000_000)})
    assert len(response.json()["matches"]) == 1


@pytest.mark.parametrize("kind", ["multipart/form-data", "multipart/form-data; boundary=x"])
def test_a_broken_form_is_the_clients_error(admin, kind):
    response = admin.post("/v1/identify", content=b"nonsense", headers={"content-type": kind})
    assert (response.status_code, response.json()["error"]["code"]) == (422, "invalid")
