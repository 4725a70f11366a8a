"""Importing, from a small server that answers as CompreFace's REST guide says."""

import json
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from urllib.parse import parse_qs, urlsplit
from uuid import UUID

import pytest

from stillme import Gallery
from stillme.errors import InputError
from stillme.jobs import compreface
from stillme.jobs.compreface import import_compreface
from tests.support.photos import backdrop, encoded, portrait, scene

KEY = "00000000-0000-0000-0000-000000000002"
SHORT_KEY = "00000000-0000-0000-0000-000000000003"  # its listing lacks an image


def collection():
    return [
        ("Ada", encoded(portrait(1, 1))),
        ("Ada", encoded(portrait(1, 3))),
        ("Ada", b"damaged"),
        ("Bob/2", encoded(scene((640, 480), portrait(2, 1, 300), portrait(9, 1, 70)))),
        ("Faceless", encoded(backdrop((200, 200)))),
        ("Unsaved", b""),
        ("Twin", encoded(portrait(3, 1))),
    ]


@pytest.fixture(scope="module")
def url():
    images = {str(UUID(int=number)): image for number, image in enumerate(collection())}

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            address = urlsplit(self.path)
            path = address.path.removeprefix("/api/v1/recognition/")
            status, body = 200, b"<html>"
            if self.headers["x-api-key"] not in (KEY, SHORT_KEY):
                status, body = 404, {"message": "not found", "code": 10}
            elif path == "subjects":
                body = {"subjects": [*{name: 0 for name, _ in images.values()}, "Empty"]}
            elif path == "faces":
                page, size = (int(parse_qs(address.query)[name][0]) for name in ("page", "size"))
                faces = [{"image_id": i, "subject": name} for i, (name, _) in images.items()]
                faces = faces[::-1] if page % 2 else faces  # as its pages have no stable order
                body = {"faces": faces[page * size :][:size], "total_pages": -(-len(faces) // size)}
                body["total_elements"] = len(faces) + (self.headers["x-api-key"] == SHORT_KEY)
            elif path.endswith("/img"):
                body = images[path.split("/")[1]][1]
            self.send_response(status)
            self.end_headers()
            self.wfile.write(body if isinstance(body, bytes) else json.dumps(body).encode())

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}"
        server.shutdown()


@pytest.fixture
def office(models):
    with Gallery(":memory:") as gallery:
        gallery.enroll("Cy", encoded(portrait(3, 1)))
        yield gallery


def test_a_dry_run_foretells_the_import_and_a_second_adds_nothing(office, url, monkeypatch):
    monkeypatch.setattr(compreface, "_PAGE", 3)
    steps = []
    rehearsed = import_compreface(
        office, url, KEY, dry_run=True, progress=lambda *s: steps.append(s)
    )
    assert (office.names, steps[-1]) == (["Cy"], (7, 7))
    assert (rehearsed.people, rehearsed.photos, rehearsed.added) == (6, 7, 3)
    assert rehearsed.without_photo == ("Faceless", "Unsaved", "Twin", "Empty")
    causes = ("not an image", "no face", "kept no photo", "already enrolled as Cy")
    for refused, cause in zip(rehearsed.refused, causes, strict=True):
        assert cause in refused.reason

    assert import_compreface(office, f"{url}/", KEY) == rehearsed
    assert office.verify("Bob/2", portrait(2, 2))
    again = import_compreface(office, f"{url}/api/v1/recognition", KEY)
    assert (again.added, again.without_photo) == (0, rehearsed.without_photo)


@pytest.mark.parametrize(
    ("address", "key", "cause"),
    [
        ("{}", "wrong", "answered 404"),
        ("{}", SHORT_KEY, "holds 8 images but listed only 7"),
        ("{}", "clé", "key is a UUID"),
        ("{}/elsewhere", KEY, "does not answer as CompreFace"),
        ("compreface:8000", KEY, "starts with http"),
        ("http://127.0.0.1:port", KEY, "not well formed"),
    ],
)
def test_a_wrong_address_or_key_is_named(office, url, address, key, cause):
    with pytest.raises(InputError, match=cause) as raised:
        import_compreface(office, address.format(url), key)
    assert key not in str(raised.value)
    assert office.names == ["Cy"]
