"""The parts of a running server, as its routes reach them."""

from dataclasses import dataclass
from typing import cast

from starlette.requests import Request

from stillme.gallery import Gallery
from stillme.server.keyring import Keyring
from stillme.server.metrics import Metrics
from stillme.server.pool import Pool


@dataclass(frozen=True)
class Service:
    gallery: Gallery
    keyring: Keyring
    pool: Pool
    metrics: Metrics


def service_of(request: Request) -> Service:
    return cast("Service", request.app.state.service)
