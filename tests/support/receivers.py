"""Mosquitto and a webhook's receiver on loopback. Each can be killed, and keeps its port."""

import getpass
import json
import shutil
import socket
import subprocess
import threading
import uuid
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
from paho.mqtt.client import CallbackAPIVersion, Client

from tests.support.servers import wait_until

HOST = "127.0.0.1"
MOSQUITTO = shutil.which("mosquitto") or shutil.which("mosquitto", path="/usr/sbin")


class Mosquitto:
    """It saves every message at once, so what it has taken outlives a kill."""

    def __init__(self, folder, *settings):
        if not MOSQUITTO:
            pytest.skip("Mosquitto is not installed")
        with socket.create_server((HOST, 0)) as free:
            self.port = free.getsockname()[1]
        self.url, self._folder, self._clients = f"mqtt://{HOST}:{self.port}", folder, []
        lines = [
            *(f"user {getpass.getuser()}", f"listener {self.port} {HOST}", "set_tcp_nodelay true"),
            *("persistence true", f"persistence_location {folder}/"),
            *("autosave_on_changes true", "autosave_interval 1"),
            *(settings or ["allow_anonymous true"]),
        ]
        (folder / "mosquitto.conf").write_text("\n".join(lines) + "\n")

    def __enter__(self):
        self.start()
        return self

    def __exit__(self, *exception):
        for client in self._clients:
            client.disconnect()
            client.loop_stop()
        self.kill()

    def start(self):
        log = self._folder / "mosquitto.log"
        with log.open("w") as file:
            command = [MOSQUITTO, "-c", self._folder / "mosquitto.conf"]
            self._process = subprocess.Popen(command, stderr=file)
        wait_until(lambda: " running" in log.read_text(), "Mosquitto", 20)

    def kill(self):
        self._process.kill()
        self._process.wait()

    def listen(self, topic="#"):
        """A list that grows with each message. The broker keeps them while this client is away."""
        heard, ready = [], threading.Event()
        client = Client(CallbackAPIVersion.VERSION2, uuid.uuid4().hex, clean_session=False)
        client.on_connect = lambda *_: client.subscribe(topic, qos=1)
        client.on_subscribe = lambda *_: ready.set()
        client.on_message = lambda _client, _data, message: heard.append(message)
        client.connect(HOST, self.port)
        client.loop_start()
        self._clients.append(client)
        assert ready.wait(20)
        return heard

    def publish(self, topic, payload):
        self._clients[-1].publish(topic, payload, qos=1).wait_for_publish()

    def retained(self):
        """By topic. They all come before a message that is sent after subscribing."""
        heard, end = self.listen(), f"end/{uuid.uuid4()}"
        self.publish(end, "1")
        wait_until(lambda: any(message.topic == end for message in heard), "retained messages")
        self._clients.pop().disconnect()
        return {message.topic: message.payload for message in heard if message.retain}


def payloads(heard, topic):
    return [json.loads(message.payload) for message in [*heard] if message.topic == topic]


class Hook:
    """Answers with `status`. `taken` holds the path, headers and body of what it answered 200."""

    def __init__(self):
        self.status, self.taken, self.asked, self.port = 200, [], [], 0

    def __enter__(self):
        self.start()
        self.url = f"http://{HOST}:{self.port}/hook"
        return self

    def __exit__(self, *exception):
        self.kill()

    @property
    def events(self):
        return [json.loads(body) for _, _, body in [*self.taken]]

    def start(self):
        hook = self

        class Handler(BaseHTTPRequestHandler):
            def do_POST(self):
                body, status = self.rfile.read(int(self.headers["content-length"])), hook.status
                request = self.path, dict(self.headers), body
                hook.asked.append(request)
                if status == 200:
                    hook.taken.append(request)
                self.send_response(status)
                self.send_header("location", "/elsewhere")
                self.end_headers()

            def log_message(self, *_):
                pass

        self._server = ThreadingHTTPServer((HOST, self.port), Handler)
        self.port = self._server.server_port
        threading.Thread(target=self._server.serve_forever, args=(0.01,), daemon=True).start()

    def kill(self):
        self._server.shutdown()
        self._server.server_close()
