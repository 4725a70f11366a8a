"""Putting the service together."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from importlib.metadata import version

from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from pydantic import ValidationError
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect

from stillme.errors import StillmeError
from stillme.gallery import Gallery
from stillme.jobs.cameras import CameraRunner
from stillme.notify.notifier import Notifier
from stillme.server import api, compreface, console
from stillme.server.compreface import dialect
from stillme.server.failures import failure_of
from stillme.server.metrics import Measured, Metrics
from stillme.server.pool import Pool
from stillme.server.service import Service
from stillme.server.uploads import BodyLimits
from stillme.server.workers import measured_updater, running
from stillme.vision.cpu import cores

_QUEUE_A_WORKER = 32


def create_app(
    gallery: Gallery,
    *,
    admin_key: str | None = None,
    workers: int | None = None,
    queue: int | None = None,
    update_every: float = 60,
    mqtt_url: str | None = None,
) -> FastAPI:
    """An ASGI app for an open gallery.

    `workers` read photos, one a core by default, and `queue` requests may wait for one.
    `update_every` is in seconds; 0 leaves updates to the caller. `mqtt_url` names a broker in
    place of the stored one.
    """
    workers = workers or cores()
    pool = Pool(workers, workers * _QUEUE_A_WORKER if queue is None else queue)
    metrics, cameras, notifier = Metrics(), CameraRunner(gallery), Notifier(gallery, mqtt_url)
    service = Service(gallery, gallery.keyring(admin_key), pool, metrics, cameras, notifier)

    @asynccontextmanager
    async def lifespan(app: FastAPI) -> AsyncIterator[None]:
        with running([measured_updater(gallery, update_every, metrics), notifier, cameras]):
            yield
        pool.close()

    app = FastAPI(
        title="stillme",
        version=version("stillme"),
        summary="Face verification that keeps up with the people it knows.",
        docs_url=None,  # both pages load scripts from a CDN
        redoc_url=None,
        lifespan=lifespan,
        # Paths hold names, which must not reach an OpenTelemetry provider of the host process.
        telemetry={"tracing": False, "metrics": False, "logs": False, "auto_configure": False},
    )
    app.state.service = service
    for kind in (
        StillmeError,
        HTTPException,
        RequestValidationError,
        ValidationError,
        ClientDisconnect,
        Exception,
    ):
        app.add_exception_handler(kind, _answer_failure)
    api.install(app)
    compreface.install(app)
    console.install(app)
    app.add_middleware(BodyLimits)
    app.add_middleware(Measured, service.metrics)
    return app


async def _answer_failure(request: Request, error: Exception) -> Response:
    failure = failure_of(error)
    if request.scope["path"].startswith(dialect.PREFIX):
        return dialect.response(failure)
    return failure.response()
