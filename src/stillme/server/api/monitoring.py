"""Health, readiness and metrics."""

from contextlib import suppress

from fastapi import APIRouter, Request
from fastapi.responses import PlainTextResponse
from prometheus_client import CONTENT_TYPE_LATEST, generate_latest

from stillme.errors import StorageError
from stillme.server.api.shapes import Answer
from stillme.server.guard import TheGallery, guarded
from stillme.server.service import service_of

public = APIRouter(tags=["monitoring"])
private = guarded("admin", tags=["monitoring"])


class Health(Answer):
    status: str = "ok"


@public.get("/healthz", openapi_extra={"security": []})
async def health() -> Health:
    """The process is alive."""
    return Health()


@public.get("/readyz", openapi_extra={"security": []})
def readiness(gallery: TheGallery) -> Health:
    """The database answers too, and no other server is blocking writes."""
    gallery.require_ready()
    return Health()


@private.get("/metrics", response_class=PlainTextResponse)
def metrics(request: Request) -> PlainTextResponse:
    service = service_of(request)
    service.metrics.jobs.set(service.pool.jobs)
    with suppress(StorageError):  # the other figures matter most when the database is in trouble
        service.metrics.people.set(service.gallery.count_people())
        service.metrics.pending.set(service.gallery.pending)
    text = generate_latest(service.metrics.registry)
    return PlainTextResponse(text, media_type=CONTENT_TYPE_LATEST)
