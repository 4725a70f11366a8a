"""Fetching, from a stand-in for the hub on loopback."""

import os
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from stillme.errors import ModelError
from stillme.vision import FaceReader, fetch_model, find_model, model_state
from stillme.vision.weights import DETECTOR

FETCH = """
from stillme.errors import ModelError
from stillme.vision import fetch_model, find_model
try:
    print(*fetch_model(find_model("sface")))
except ModelError as error:
    print("ModelError:", error)
"""


@pytest.fixture
def hub(models):
    class Handler(BaseHTTPRequestHandler):
        def do_HEAD(self):
            server.requests.append((self.path, self.headers["User-Agent"]))
            file = models / self.path.rpartition("/")[2]
            body = server.spoil(file.read_bytes()) if file.is_file() else b""
            self.send_response(server.status if body else 404)
            self.send_header("X-Repo-Commit", "a" * 40)
            self.send_header("ETag", f'"{len(body)}"')
            self.send_header("Content-Length", str(len(body)))
            self.end_headers()
            return body

        def do_GET(self):
            self.wfile.write(self.do_HEAD())

        def log_message(self, *arguments):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.requests, server.status, server.spoil = [], 200, bytes
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        yield server
        server.shutdown()


@pytest.fixture
def fetch(hub, tmp_path):
    """In a new process with an empty home, because the hub's client reads its address once."""
    environment = {"HOME": str(tmp_path), "HF_ENDPOINT": f"http://127.0.0.1:{hub.server_port}"}
    environment["PATH"] = os.environ["PATH"]
    command = [sys.executable, "-c", FETCH]
    return lambda: subprocess.check_output(command, env=environment, text=True)


def test_files_are_fetched_once(hub, fetch, tmp_path):
    paths = fetch().split()
    assert sorted(map(str, tmp_path.rglob("*.onnx"))) == paths
    assert {path for path, _ in hub.requests} == {
        f"/{each.repository}/resolve/main/{each.file}"
        for each in (DETECTOR, find_model("sface").weights)
    }
    hub.requests.clear()
    assert fetch().split() == paths
    assert hub.requests == []


def test_a_download_that_fails_its_checksum_is_not_kept(hub, fetch, tmp_path):
    hub.spoil = lambda body: body[::-1]
    assert f"expected {DETECTOR.sha256}" in fetch()
    assert not list(tmp_path.rglob("*.onnx"))


def test_a_refusal_says_what_to_do(hub, fetch):
    hub.status = 403
    message = fetch()
    assert message.startswith("ModelError: cannot fetch")
    assert f"https://huggingface.co/{DETECTOR.repository}/resolve/main/{DETECTOR.file}" in message
    assert "STILLME_MODELS" in message


def test_a_named_folder_is_checked_and_never_filled(models, orl, tmp_path, monkeypatch):
    sface = find_model("sface")
    assert [file.state for file in model_state(sface)] == ["ready", "ready"]
    monkeypatch.setenv("STILLME_MODELS", str(tmp_path))
    with pytest.raises(ModelError, match=f"not in the folder.*Download https.* into {tmp_path}"):
        fetch_model(sface)
    (tmp_path / DETECTOR.file).write_text("half a download")
    with pytest.raises(ModelError, match=f"expected {DETECTOR.sha256}"):
        FaceReader(sface).read(orl(1, 1))
    assert [file.state for file in model_state(sface)] == ["damaged", "not fetched"]
    assert model_state(find_model("facenet"), cropped=True)[0].state == "not supplied"
