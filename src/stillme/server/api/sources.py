"""Cameras, and the settings of any source."""

from datetime import datetime
from typing import Any

from fastapi import Request, Response
from pydantic import Field

from stillme.jobs.cameras import probe_camera
from stillme.records import CameraState, Region
from stillme.records.sources import Liveness
from stillme.server.api import shapes
from stillme.server.api.parameters import Name
from stillme.server.api.people import JPEG
from stillme.server.api.shapes import Answer, Asked
from stillme.server.guard import TheGallery, guarded
from stillme.server.service import service_of

router = guarded("admin", prefix="/v1", tags=["sources"])


class SourceChanges(Asked):
    """What is left out stays, and null goes back to the default."""

    url: str | None = Field(None, description="Of a stream, which the server then watches.")
    liveness: Liveness | None = None
    false_accept_rate: float | None = Field(None, description="It counts if it is the stricter.")
    region: tuple[float, float, float, float] | None = Field(
        None, description="Left, top, right and bottom, as fractions of the picture."
    )
    enabled: bool = True
    stranger_minutes: float = Field(0, description="For which a stranger's picture is kept.")
    certificate: str | None = Field(None, description="PEM: the camera's own, or its authority's.")


class NewSource(SourceChanges):
    name: str


class Camera(Asked):
    url: str
    certificate: str | None = None


class Source(Answer):
    name: str
    url: str | None = Field(description="Only its scheme and host.")
    liveness: Liveness
    false_accept_rate: float | None
    region: Region | None
    enabled: bool
    stranger_minutes: float
    stored: bool = Field(description="False if it is known only from a key or from calls.")
    device_key: bool
    threshold: shapes.Threshold = Field(description="For `identify`.")
    verify_threshold: shapes.Threshold
    last_seen: datetime | None
    last_sighting: int | None
    state: CameraState | None = Field(description="Null while no server watches it.")


@router.get("/sources", response_model=list[Source])
def list_sources(gallery: TheGallery) -> Any:
    return gallery.sources()


@router.post("/sources", status_code=201, response_model=Source)
def add_source(request: Request, body: NewSource) -> Any:
    return service_of(request).set_source(new=True, **body.model_dump(exclude_unset=True))


@router.get("/sources/{name}", response_model=Source)
def get_source(gallery: TheGallery, name: Name) -> Any:
    return gallery.source(name)


@router.patch("/sources/{name}", response_model=Source)
def change_source(request: Request, name: Name, body: SourceChanges) -> Any:
    service = service_of(request)
    known = service.gallery.source(name).name
    return service.set_source(known, **body.model_dump(exclude_unset=True))


@router.delete("/sources/{name}", status_code=204)
def remove_source(request: Request, name: Name) -> None:
    """Its sightings and events stay."""
    service_of(request).remove_source(name)


@router.post("/camera-test", **JPEG)
def try_camera(body: Camera) -> Response:
    """A frame from the stream, or an error that says what is wrong. Stores nothing."""
    return Response(probe_camera(body.url, trust=body.certificate).jpeg, media_type="image/jpeg")
