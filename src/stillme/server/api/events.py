"""The feed of decisions, and the audit log."""

from datetime import date
from typing import Annotated, Any

from fastapi import Header, Query, Request
from fastapi.responses import StreamingResponse
from pydantic import AwareDatetime, Field

from stillme.records import Attendance, AuditEntry
from stillme.server.api import shapes
from stillme.server.api.parameters import MAX_PAGE
from stillme.server.api.shapes import Answer, Asked
from stillme.server.guard import TheGallery, guarded, key_of
from stillme.server.service import service_of
from stillme.server.streaming import event_stream

reading = guarded("admin", "read", prefix="/v1", tags=["events"])
auditing = guarded("admin", prefix="/v1", tags=["events"])

_MAX_ID = 10**15
_STREAM: dict[str, Any] = {
    "response_class": StreamingResponse,
    "responses": {200: {"content": {"text/event-stream": {}}}},
}


class Feed(Asked):
    after: int = Field(0, description="The `next` of the call before.")
    limit: int = Field(100, ge=1, le=MAX_PAGE)
    name: str | None = None
    source: str | None = None
    accepted: bool | None = None
    since: AwareDatetime | None = Field(None, description="Visits from this time on.")
    until: AwareDatetime | None = Field(None, description="Visits before this time.")


class Auditing(Asked):
    before: int | None = Field(None, ge=0, le=_MAX_ID, description="The `next` of the call before.")
    limit: int = Field(100, ge=1, le=MAX_PAGE)
    name: str | None = Field(None, description="Only what was done to this person.")


class Audit(Answer):
    items: list[AuditEntry]
    next: int | None = Field(description="The `before` of the next page, if there is one.")


@reading.get("/events", response_model=shapes.Events)
def events(gallery: TheGallery, feed: Annotated[Feed, Query()]) -> Any:
    """Decisions without faces or vectors, oldest first."""
    items = gallery.events(**feed.model_dump())
    return {"items": items, "next": items[-1].id if items else feed.after}


@reading.get("/events/stream", **_STREAM)
def stream_events(
    request: Request,
    after: Annotated[int | None, Query(ge=0, le=_MAX_ID)] = None,
    last_event_id: Annotated[int | None, Header(ge=0, le=_MAX_ID)] = None,
) -> StreamingResponse:
    """Each announced decision as it is made, or from `after` on, as server-sent events."""
    service, key = service_of(request), key_of(request)
    start = next(n for n in (last_event_id, after, service.gallery.last_event) if n is not None)
    return event_stream(
        service, start, lambda event: event.announced, lambda: bool(service.keyring.refreshed(key))
    )


@reading.get("/attendance")
def attendance(gallery: TheGallery, day: date, source: str | None = None) -> list[Attendance]:
    """Everybody's first and last accepted visit on a day of the server's time zone."""
    return gallery.attendance(day, source=source)


@auditing.get("/audit", response_model=Audit)
def audit(gallery: TheGallery, query: Annotated[Auditing, Query()]) -> Any:
    """Who changed or exported what, newest first."""
    found = gallery.audit(name=query.name, before=query.before, limit=query.limit + 1)
    items = found[: query.limit]
    return {"items": items, "next": items[-1].id if len(found) > len(items) else None}
