"""Sightings, updates, and the means of correcting them."""

from typing import Annotated, Any

from fastapi import Query, Response
from pydantic import Field

from stillme.records import Enrolment, Update
from stillme.server.api import shapes
from stillme.server.api.parameters import MAX_PAGE, Name, Paged, PagedByName
from stillme.server.api.people import JPEG, crop_response
from stillme.server.api.shapes import Answer, Asked, Page
from stillme.server.guard import TheGallery, guarded

router = guarded("admin", prefix="/v1", tags=["learning"])


class Naming(Asked):
    name: str
    force: bool = Field(False, description="Even if the face is clearly somebody else's.")


class Updating(Asked):
    dry_run: bool = False


class Dismissal(Asked):
    sightings: list[int] = Field(max_length=5000)


class Purged(Answer):
    sightings: int


@router.get("/sightings", response_model=Page[shapes.Sighting])
def list_sightings(gallery: TheGallery, query: PagedByName) -> Any:
    """The buffer, newest first."""
    return query.page(gallery.sightings, query.name)


@router.get("/review", response_model=Page[shapes.Sighting])
def review(gallery: TheGallery, paging: Paged) -> Any:
    """Sightings held for confirming or rejecting, the most useful first."""
    return paging.page(gallery.review)


@router.get("/unknowns", response_model=list[list[shapes.Sighting]])
def returning_unknowns(
    gallery: TheGallery,
    limit: Annotated[int, Query(ge=1, le=MAX_PAGE)] = 20,
    offset: Annotated[int, Query(ge=0, le=MAX_PAGE)] = 0,
) -> Any:
    """Sightings that matched nobody, grouped by face, the most frequent first."""
    return gallery.returning_unknowns(limit=limit, offset=offset)


@router.get("/sightings/{sighting}", response_model=shapes.Sighting)
def get_sighting(gallery: TheGallery, sighting: int) -> Any:
    return gallery.sighting(sighting)


@router.get("/sightings/{sighting}/crop", **JPEG)
def sighting_crop(gallery: TheGallery, sighting: int) -> Response:
    return crop_response(gallery.sighting_face(sighting).crop)


@router.post("/sightings/{sighting}/confirm")
def confirm(gallery: TheGallery, sighting: int, body: Naming) -> Update:
    """The sighting shows this person. It becomes a template at once."""
    return gallery.confirm(sighting, body.name, force=body.force)


@router.post("/sightings/{sighting}/enroll", status_code=201)
def enroll_sighting(gallery: TheGallery, sighting: int, body: Naming) -> Enrolment:
    """Enrol the sighting's face, under a new name or a known one."""
    return gallery.enroll_sighting(body.name, sighting, force=body.force)


@router.post("/sightings/{sighting}/reject")
def reject_sighting(gallery: TheGallery, sighting: int) -> Update:
    """Withdraw the sighting and what it taught. That face is not accepted as the person again."""
    return gallery.reject(sighting)


@router.post("/dismiss", status_code=204)
def dismiss(gallery: TheGallery, body: Dismissal) -> None:
    """Take sightings out of review and of the unknowns, teaching nothing."""
    gallery.dismiss(body.sightings)


@router.post("/templates/{template}/reject")
def reject_template(gallery: TheGallery, template: int) -> Update:
    return gallery.reject(template=template)


@router.post("/people/{name}/reset")
def reset(gallery: TheGallery, name: Name) -> Update:
    """Go back to the enrolled faces."""
    return gallery.reset(name)


@router.post("/update")
def update(gallery: TheGallery, query: Annotated[Updating, Query()]) -> Update:
    """Learn from the sightings now, without waiting for the server to."""
    return gallery.update(dry_run=query.dry_run)


@router.get("/history", response_model=Page[Update])
def history(gallery: TheGallery, query: PagedByName) -> Any:
    """Recorded changes, newest first."""
    return query.page(gallery.history, query.name)


@router.post("/history/{change}/undo")
def undo(gallery: TheGallery, change: int) -> Update:
    """Reverse the newest change that stands. It is named, so that a retry undoes no other."""
    return gallery.undo(change)


@router.post("/history/{change}/retract")
def retract(gallery: TheGallery, change: int) -> Update:
    """Reverse a confirmation or a rejection, whatever updates have run since."""
    return gallery.retract(change)


@router.post("/purge")
def purge(gallery: TheGallery) -> Purged:
    """Erase every sighting, and the history with them."""
    return Purged(sightings=gallery.purge())
