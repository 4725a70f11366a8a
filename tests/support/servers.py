"""Real servers on loopback, in a thread or in a process of their own."""

import json
import os
import socket
import subprocess
import sys
import threading
import time
from contextlib import contextmanager
from dataclasses import dataclass

import httpx
import uvicorn
from fastapi import FastAPI

from stillme import Gallery
from stillme.server import listening
from stillme.server.app import create_app

ADMIN_KEY = "5f0c7a52-93d1-4b7e-8c36-0d2e4f6a8b1c"


def client_for(url, key=None, **options):
    headers = {"x-api-key": key} if key else {}
    options = {"verify": False, "timeout": 180} | options  # plain HTTP: load no certificates
    return httpx.Client(base_url=url, headers=headers, trust_env=False, **options)


def wait_until(condition, what, seconds=90):
    """The condition's first true value."""
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        if time.monotonic() > deadline:
            raise TimeoutError(f"gave up waiting for {what}")
        time.sleep(0.02)
    return value


@dataclass(frozen=True)
class Server:
    url: str
    app: FastAPI
    gallery: Gallery
    key: str = ADMIN_KEY

    @property
    def keyring(self):
        return self.app.state.service.keyring

    def client(self, key=ADMIN_KEY):
        return client_for(self.url, key)


@contextmanager
def running(gallery, **options):
    """Serve an open gallery from a thread. It updates by itself only if given `update_every`."""
    app = create_app(gallery, **{"admin_key": ADMIN_KEY, "update_every": 0} | options)
    config = uvicorn.Config(app, log_config=None, access_log=False, timeout_graceful_shutdown=5)
    server = listening.Server(config)
    with socket.create_server(("127.0.0.1", 0)) as listener:
        thread = threading.Thread(target=server.run, args=([listener],), daemon=True)
        thread.start()
        try:
            wait_until(lambda: server.started or not thread.is_alive(), "the server")
            yield Server(f"http://127.0.0.1:{listener.getsockname()[1]}", app, gallery)
        finally:
            server.should_exit = True
            thread.join()


@dataclass(frozen=True)
class Spawned:
    process: subprocess.Popen
    url: str
    new_key: str | None  # made at this start

    def client(self, key=ADMIN_KEY, **options):
        return client_for(self.url, key, **options)


@contextmanager
def spawned(location, *arguments, log=None, **environment):
    """`stillme serve` on a free port. Its stderr goes to the open file `log`."""
    program = [sys.executable, "-c", "import sys, stillme.cli; sys.exit(stillme.cli.main())"]
    command = [*program, "serve", "--gallery", str(location), "--port", "0", "--json", *arguments]
    environment = os.environ | {"STILLME_API_KEY": ADMIN_KEY} | environment
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=log, env=environment) as process:
        try:
            announced = json.loads(process.stdout.readline())
            yield Spawned(process, announced["url"], announced["admin_key"])
        finally:
            process.terminate()
