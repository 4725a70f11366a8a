"""Bodies that are small on the wire and huge once parsed, against a server with little memory."""

import re
import resource
from pathlib import Path

import pytest

from stillme import Gallery
from tests.support.servers import ADMIN_KEY, spawned

SPARE = 300_000_000  # bytes beyond what the idle server holds
JSON, FORM = "application/json", "application/x-www-form-urlencoded"
PART = '--x\r\nContent-Disposition: form-data; name="a"\r\n'
# Where the routes take a list. It stands for itself at the top of a body too.
PLACES = {
    "/v1/identify": ['{"vector": %s}', '{"vectors": [%s]}', '{"photos": %s}', '{"other": %s}'],
    "/v1/enrolments": ['{"entries": %s}', '{"entries": [{"name": "a", "vector": %s}]}'],
    "/v1/dismiss": ['{"sightings": %s}'],
    "/v1/people": ['{"name": "a", "details": {"a": %s}}'],
    "/api/v1/recognition/embeddings/recognize": ['{"embeddings": [%s]}'],
    "/api/v1/recognition/faces/delete": ["%s"],
}


def listed(item, count):
    return f"[{','.join([item] * count)}]"


@pytest.mark.skipif(not hasattr(resource, "prlimit"), reason="needs Linux, to cap a process")
def test_no_body_exhausts_the_servers_memory(tmp_path):
    with Gallery(tmp_path / "gallery.db", model="external:test") as gallery:
        door = gallery.keyring().create("door", "device", may_vouch=True)[1]
    with spawned(tmp_path / "gallery.db", "--workers=1") as server, server.client() as client:
        paths = client.get("/openapi.json").json()["paths"]
        status = Path(f"/proc/{server.process.pid}/status").read_text()
        cap = int(re.search(r"VmData:\s*(\d+)", status)[1]) * 1024 + SPARE
        resource.prlimit(server.process.pid, resource.RLIMIT_DATA, (cap, cap))

        def refused(method, path, kind, body):
            headers = {"content-type": kind, "x-api-key": door if "vouch" in path else ADMIN_KEY}
            url = re.sub(r"{.*?}", "1", path)
            return client.request(method, url, content=body, headers=headers).is_client_error

        for path, places in PLACES.items():
            for place in places:
                assert refused("POST", path, JSON, place % listed('""', 990_000)), (path, place)
        bodies = [
            (JSON, listed("{}", 5_000_000).encode()),
            (JSON, str(dict.fromkeys(map(str, range(400_000)), 0)).replace("'", '"').encode()),
            (JSON, b"[" * 15_000),
            (FORM, b"a=1&" * 3_000_000),
            ("multipart/form-data; boundary=x", f"{PART}\r\n1\r\n".encode() * 20_000),
            ("multipart/form-data; boundary=x", PART.encode() + b"a: b\r\n" * 500_000),
        ]
        for path, operations in paths.items():
            for method in (m for m, each in operations.items() if "requestBody" in each):
                for kind, body in bodies:
                    assert refused(method, path, kind, body), (path, body[:20])
        assert client.get("/healthz").is_success
