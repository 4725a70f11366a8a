"""Running the app on a port."""

import gc
import ipaddress
import logging
import socket
import sys
from typing import Self, cast

import numpy as np
import uvicorn
from fastapi import FastAPI

from stillme.errors import InputError, ModelError
from stillme.gallery import Gallery
from stillme.server.failures import log
from stillme.server.tls import Certificate
from stillme.vision import find_model, load_liveness

# A request gives up the interpreter's lock at every query, and at Python's default it would then
# wait 5 ms each time for an update's thread to hand it back.
_SWITCH_EVERY = 0.0002  # seconds
_FINISH_WITHIN = 5  # seconds that open connections get at a stop; Docker kills after 10


class Server(uvicorn.Server):
    async def shutdown(self, sockets: list[socket.socket] | None = None) -> None:
        """Event streams would otherwise hold the stop up, as they never finish."""
        cast("FastAPI", self.config.app).state.service.closing.set()
        await super().shutdown(sockets)


class Listener:
    """Whatever can be wrong with the address or the certificate is known once this is made."""

    def __init__(self, app: FastAPI, host: str, port: int, tls: Certificate | None) -> None:
        self._config = uvicorn.Config(
            app,
            ssl_certfile=tls and tls.path,
            ssl_keyfile=tls and tls.key,
            access_log=False,  # paths hold names
            log_config=None,
            server_header=False,
            ws="none",
            timeout_graceful_shutdown=_FINISH_WITHIN,
        )
        try:
            self._config.load()
        except OSError as error:
            raise InputError(f"cannot use the certificate and its key: {error}") from None
        try:
            family = socket.AF_INET6 if ":" in host else socket.AF_INET
            self._socket = socket.create_server((host, port), family=family)
        except (OSError, TypeError) as error:
            raise InputError(f"cannot listen on {host} port {port}: {error}") from None
        address, port = self._socket.getsockname()[:2]
        self.is_private = tls is not None or ipaddress.ip_address(address).is_loopback
        self.url = f"{'https' if tls else 'http'}://{f'[{host}]' if ':' in host else host}:{port}"

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self._socket.close()

    def run(self) -> None:
        """Until SIGINT or SIGTERM. It tunes the whole process for serving."""
        logging.basicConfig(format="%(asctime)s %(levelname)s %(message)s")
        logging.getLogger("stillme").setLevel(logging.INFO)
        sys.setswitchinterval(_SWITCH_EVERY)
        gc.freeze()  # or each full collection would pause requests to walk every module
        Server(self._config).run([self._socket])


def warm_up(gallery: Gallery) -> None:
    """Load the model and the index now: a missing model stops the start, not the first visitor."""
    if find_model(gallery.settings.model).weights is not None:
        gallery.faces(np.zeros((480, 640, 3), np.uint8))
    gallery.preload()
    if any(source.enabled and source.liveness != "off" for source in gallery.sources()):
        try:
            load_liveness()
        except ModelError as error:  # the console must still start, to turn the check off
            log.warning("%s", error)
