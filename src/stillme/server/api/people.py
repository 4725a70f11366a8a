"""People and their faces."""

from dataclasses import replace
from typing import Annotated, Any

import numpy as np
from fastapi import Query, Request, Response
from pydantic import AwareDatetime, Base64Bytes, Field, JsonValue, field_validator

from stillme.errors import InputError, NotFoundError, ObjectionKind
from stillme.records import Enrolment, Forgetting, Person
from stillme.server.api import shapes
from stillme.server.api.parameters import Name, Paged, Paging
from stillme.server.api.shapes import Asked, Page, Vector
from stillme.server.api.submissions import Sent, described, read_submission
from stillme.server.guard import TheGallery, guarded, key_of
from stillme.server.service import service_of

naming = guarded("admin", "enrol", "read", prefix="/v1", tags=["people"])
enrolling = guarded("admin", "enrol", prefix="/v1", tags=["people"])
inspecting = guarded("admin", prefix="/v1", tags=["people"])

JPEG: dict[str, Any] = {
    "response_class": Response,
    "responses": {200: {"content": {"image/jpeg": {}}}},
}


class Search(Paging):
    search: str = Field("", description="Part of a name.")


class People(Page[Person]):
    total: int


class NewPerson(Asked):
    name: str
    details: dict[str, JsonValue] = Field({})


class PersonChanges(Asked):
    name: str | None = None
    details: dict[str, JsonValue] | None = None


class Standing(Asked):
    """What is left out stays."""

    announced: bool = Field(True, description="False keeps their visits from every receiver.")
    suspended: bool = False
    ends_at: AwareDatetime | None = Field(None, description="From when they are refused.")

    @field_validator("ends_at", mode="before")
    @classmethod
    def _with_time_zone(cls, given: object) -> object:
        """Pydantic would read a number as seconds since 1970, which locks the person out."""
        if given is None or (isinstance(given, str) and "T" in given.upper()):
            return given
        raise ValueError("give a time with its zone, such as 2030-01-31T18:00:00+01:00")


class Merge(Asked):
    into: str


class Enrolling(Asked):
    face: int | None = Field(None, description="Which of several, from 1 for the largest.")
    force: bool = Field(False, description="Even if it is poor, or seems to be somebody else's.")
    waive: list[ObjectionKind] = Field([], description="Only these kinds of objection.")
    distinct: bool = Field(False, description="Object to a new name for a member's face.")

    @field_validator("waive", mode="before")
    @classmethod
    def _split(cls, given: object) -> object:
        """A query or a form has them in one value, with commas between."""
        return [kind for kind in given.split(",") if kind] if isinstance(given, str) else given


class Entry(Asked):
    name: str
    photo: Base64Bytes | None = None
    vector: Vector | None = None

    def sample(self) -> Sent:
        if (self.photo is None) == (self.vector is None):
            raise InputError(f"give {self.name} either a photo or a vector")
        return np.array(self.vector) if self.photo is None else self.photo


class Entries(Asked):
    entries: list[Entry] = Field(max_length=1000)
    force: bool = False


@naming.get("/people", response_model=People)
def list_people(request: Request, gallery: TheGallery, query: Annotated[Search, Query()]) -> Any:
    """A key of scope `read` gets no details."""
    page = query.page(gallery.people, query.search)
    if key_of(request).scope == "read":
        page["items"] = [replace(person, details={}) for person in page["items"]]
    return page | {"total": gallery.count_people(query.search)}


@enrolling.post("/people", status_code=201)
def add_person(gallery: TheGallery, body: NewPerson) -> Person:
    """Reserve a name. Enrolling a face adds the person too."""
    return gallery.add_person(body.name, body.details)


@enrolling.get("/people/{name}")
def get_person(gallery: TheGallery, name: Name) -> Person:
    return gallery.person(name)


@enrolling.patch("/people/{name}")
def change_person(gallery: TheGallery, name: Name, body: PersonChanges) -> Person:
    """Rename, or replace the details."""
    if body.name is not None:
        gallery.rename(name, name := body.name, details=body.details)
    elif body.details is not None:
        gallery.set_details(name, body.details)
    return gallery.person(name)


@inspecting.patch("/people/{name}/standing")
def set_standing(gallery: TheGallery, name: Name, body: Standing) -> Person:
    """Suspend, set an end date, or stop announcing. Nothing is erased."""
    return gallery.set_person(name, **body.model_dump(exclude_unset=True))


@enrolling.delete("/people/{name}", status_code=204)
def forget(gallery: TheGallery, name: Name) -> None:
    """Erase a person, with every sighting that names or resembles them. It cannot be undone."""
    gallery.forget(name)


@enrolling.get("/people/{name}/erasure")
def preview_forget(gallery: TheGallery, name: Name) -> Forgetting:
    """What deleting the person would erase, and who seems to be the same person."""
    return gallery.preview_forget(name)


@enrolling.post("/people/{name}/merge")
def merge(gallery: TheGallery, name: Name, body: Merge) -> Person:
    gallery.merge(name, body.into)
    return gallery.person(body.into)


@enrolling.post("/people/{name}/faces", status_code=201, openapi_extra=described(Enrolling))
async def enroll(request: Request, name: Name) -> Enrolment:
    """Enrol one or more faces, all or nothing. A face that is already held adds nothing."""
    service, sent = service_of(request), await read_submission(request, Enrolling)
    options = sent.options.model_dump()
    with sent.naming_files():
        return await service.pool.run(service.gallery.enroll, name, *sent.samples, **options)


@enrolling.post("/enrolments")
async def enroll_many(request: Request, body: Entries) -> list[Enrolment]:
    """An outcome for each entry; a refusal stops no other."""
    service, entries = service_of(request), [(e.name, e.sample()) for e in body.entries]
    return await service.pool.run(service.gallery.enroll_many, entries, force=body.force)


@enrolling.get("/people/{name}/faces", response_model=Page[shapes.Template])
def enrolled_faces(gallery: TheGallery, name: Name, paging: Paged) -> Any:
    return paging.page(gallery.enrolled_faces, name)


@inspecting.get("/people/{name}/templates", response_model=list[shapes.Template])
def templates(gallery: TheGallery, name: Name) -> Any:
    """The faces that the person is matched by."""
    return gallery.templates(name)


@inspecting.get("/templates/{template}", response_model=shapes.TemplateWithVector)
def get_template(gallery: TheGallery, template: int) -> Any:
    return gallery.template(template)


@inspecting.get("/templates/{template}/crop", **JPEG)
def template_crop(gallery: TheGallery, template: int) -> Response:
    return crop_response(gallery.template_crop(template))


@inspecting.delete("/templates/{template}", status_code=204)
def remove_face(gallery: TheGallery, template: int) -> None:
    """Erase a face. With a person's last enrolled face goes all that they learned."""
    gallery.remove_faces([template])


def crop_response(crop: bytes | None) -> Response:
    if crop is None:
        raise NotFoundError("no crop of that face is kept")
    return Response(crop, media_type="image/jpeg")
