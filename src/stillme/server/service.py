"""The parts of a running server, as its routes reach them."""

import threading
from dataclasses import dataclass, field
from typing import Any, cast

from starlette.requests import Request

from stillme.gallery import Gallery
from stillme.gallery.keyring import Keyring
from stillme.jobs.cameras import CameraRunner
from stillme.notify.notifier import Notifier
from stillme.records import Source
from stillme.server.failure_budget import OpenVisits
from stillme.server.metrics import Metrics
from stillme.server.pool import Pool


@dataclass(frozen=True)
class Service:
    gallery: Gallery
    keyring: Keyring
    pool: Pool
    metrics: Metrics
    cameras: CameraRunner
    notifier: Notifier
    open_visits: OpenVisits = field(default_factory=OpenVisits)
    closing: threading.Event = field(default_factory=threading.Event)  # ends the event streams

    def set_source(self, name: str, **settings: Any) -> Source:
        source = self.gallery.set_source(name, **settings)
        self.cameras.wake()
        return source

    def remove_source(self, name: str) -> None:
        self.gallery.remove_source(name)
        self.cameras.wake()


def service_of(request: Request) -> Service:
    return cast("Service", request.app.state.service)
