"""Subjects and their images, which are our people and their enrolled faces."""

from math import ceil
from typing import Annotated, Any
from uuid import UUID

from fastapi import Body, Query, Request, Response
from pydantic import BaseModel, Field

from stillme.errors import ConflictError, InputError, UnknownPersonError
from stillme.gallery import Gallery
from stillme.records import Enrolment, Template
from stillme.records.text import clean_name, name_key
from stillme.server.compreface import dialect, retraining
from stillme.server.compreface.recognition import confident_faces
from stillme.server.guard import TheGallery
from stillme.server.service import service_of

router = dialect.new_router()


class Subject(BaseModel):
    subject: str


class Image(BaseModel):
    image_id: str
    subject: str


class Deleted(BaseModel):
    deleted: int


class NewImage(dialect.Parameters):
    subject: str
    det_prob_threshold: float = Field(0, ge=0, le=1)
    force: bool = False


class Listing(dialect.Parameters):
    page: int = Field(0, ge=0, le=10**9)
    size: int = Field(20, ge=1, le=100_000)
    subject: str | None = None


@router.get("/subjects")
@router.get("/subjects/", include_in_schema=False)
def list_subjects(gallery: TheGallery) -> dict[str, list[str]]:
    return {"subjects": [person.name for person in gallery.people() if not person.erase_at]}


@router.post("/subjects", status_code=201)
def add_subject(gallery: TheGallery, body: Subject) -> Subject:
    retraining.free_name(gallery, body.subject)
    return Subject(subject=gallery.add_person(body.subject).name)


@router.delete("/subjects")
def delete_subjects(request: Request, gallery: TheGallery) -> Deleted:
    _require_parameters(request)
    if people := gallery.people():
        gallery.forget(*(person.name for person in people))
    return Deleted(deleted=sum(not person.erase_at for person in people))


@router.put("/subjects/{name:path}")
def rename_subject(
    request: Request, gallery: TheGallery, name: str, body: Subject
) -> dict[str, bool]:
    """If the new name is taken, the two are merged."""
    _require_whole_name(request, gallery, name)
    if retraining.find_subject(gallery, name).name == clean_name(body.subject):
        return {"updated": False}
    retraining.free_name(gallery, body.subject)
    try:
        gallery.rename(name, body.subject)
    except ConflictError:
        gallery.merge(name, body.subject)
    return {"updated": True}


@router.delete("/subjects/{name:path}")
def delete_subject(request: Request, gallery: TheGallery, name: str) -> Subject:
    _require_whole_name(request, gallery, name)
    stored = gallery.person(name).name
    gallery.forget(name)
    return Subject(subject=stored)


@router.post("/faces", status_code=201, openapi_extra=dialect.described(NewImage))
async def add_image(request: Request) -> Image:
    """`force` is our own: it enrols a face that is poor, or seems to be somebody else's."""
    service, (photo, asked) = service_of(request), await dialect.read_upload(request, NewImage)

    def enroll() -> Enrolment:
        faces = confident_faces(service.gallery, photo, asked.det_prob_threshold)
        return retraining.add_image(service.gallery, asked.subject, faces, asked.force)

    enrolment = await service.pool.run(enroll)
    return Image(image_id=dialect.image_id(enrolment.faces[0]), subject=enrolment.person)


@router.get("/faces")
def list_images(gallery: TheGallery, asked: Annotated[Listing, Query()]) -> dict[str, Any]:
    subject, page, size = asked.subject, asked.page, asked.size
    try:
        people = gallery.people() if subject is None else [gallery.person(subject)]
        if withdrawn := {person.name for person in people if person.erase_at}:
            listed = [f for f in gallery.enrolled_faces(subject) if f.person not in withdrawn]
            total, faces = len(listed), listed[page * size :][:size]
        else:
            total = gallery.count_enrolled_faces(subject)
            faces = gallery.enrolled_faces(subject, limit=size, offset=page * size)
    except UnknownPersonError:
        total, faces = 0, []
    return {
        "faces": [_image(face) for face in faces],
        "page_number": page,
        "page_size": size,
        "total_pages": ceil(total / size),
        "total_elements": total,
    }


@router.delete("/faces")
def delete_images_of(request: Request, gallery: TheGallery, subject: str) -> Deleted:
    """The person is refused at once, and erased unless an image of theirs follows soon."""
    _require_whole_name(request, gallery, subject, "subject")
    try:
        count = retraining.withdraw(gallery, clean_name(subject))
    except UnknownPersonError:
        count = 0
    return Deleted(deleted=count)


@router.delete("/faces/{image_id}")
def delete_image(gallery: TheGallery, image_id: UUID) -> Image:
    face = dialect.required_face(gallery, image_id)
    gallery.remove_faces([face.id])
    return _image(face)


@router.post("/faces/delete")
def delete_images(
    gallery: TheGallery, images: Annotated[list[UUID], Body(max_length=5000)]
) -> list[Image]:
    found = (dialect.enrolled_face(gallery, image) for image in dict.fromkeys(images))
    if faces := [face for face in found if face is not None]:
        gallery.remove_faces([face.id for face in faces])
    return [_image(face) for face in faces]


@router.get("/faces/{image_id}/img", response_class=Response)
def download_image(gallery: TheGallery, image_id: UUID) -> Response:
    """The small crop that is kept, not the photo that was sent; empty if there is none."""
    face = dialect.enrolled_face(gallery, image_id)
    crop = None if face is None else gallery.template_crop(face.id)
    return Response(crop, media_type="application/octet-stream")


def _image(face: Template) -> Image:
    return Image(image_id=dialect.image_id(face.id), subject=face.person)


def _require_whole_name(request: Request, gallery: Gallery, name: str, *expected: str) -> None:
    """The SDK does not escape names, and deleting `Ann&Bob` or `Ann#2` must not erase Ann."""
    _require_parameters(request, *expected)
    for other in gallery.people(name):
        arriving = other.name.partition("#")[0].removesuffix("?").strip()
        if arriving != other.name and name_key(arriving) == name_key(clean_name(name)):
            raise ConflictError(
                f"this may be {other.name}, cut short: percent-encode that name, or if {name} "
                "is meant, use the console or /v1/people"
            )


def _require_parameters(request: Request, *expected: str) -> None:
    if sorted(key for key, _ in request.query_params.multi_items()) != list(expected):
        raise InputError("the name is cut short at a `?` or `&`: percent-encode it")
