"""Enrolling from uploads or the webcam."""

from dataclasses import dataclass
from functools import partial

from starlette.responses import Response

from stillme.errors import InputError
from stillme.gallery.enrolment import choose_face
from stillme.records import Face
from stillme.records.text import clean_name
from stillme.server.console.doubts import enroll_faces
from stillme.server.console.people import to_person
from stillme.server.console.rendering import counted
from stillme.server.console.routing import Routes
from stillme.server.console.visit import PageRequest
from stillme.server.failures import Refusal
from stillme.server.uploads import File

routes = Routes()


@dataclass(frozen=True)
class Upload:
    file: str
    field: str  # of the form, where the choice among several faces comes back
    faces: list[Face]


def photos_sent(visit: PageRequest) -> list[File]:
    """A file input that was left empty is sent too, with no name."""
    if photos := [file for file in visit.form.files if file.filename]:
        return photos
    raise InputError("choose a photo, or take one with the webcam")


def faces_of(visit: PageRequest, photo: File, limit: int | None = None) -> list[Face]:
    try:
        return visit.gallery.faces(photo.content, limit=limit)
    except InputError as error:
        raise type(error)(str(error).replace("the photo", photo.filename, 1)) from None


@routes.page("/enrol")
def enrol_page(visit: PageRequest) -> Response:
    person = visit.person() if visit.text("person") else None
    return visit.show("enrol.html", person=person, name=visit.text("name"))


@routes.action("/enrol", enrol_page, photos=True)
def enrol(visit: PageRequest) -> Response:
    """Photos for a `person` go to them by id, whatever they have been renamed to."""
    person = visit.person() if visit.text("person") else None
    name = person.name if person else clean_name(visit.text("name"))
    uploads = [
        Upload(photo.filename, f"face-{number}", faces_of(visit, photo))
        for number, photo in enumerate(photos_sent(visit), 1)
    ]
    choices = [upload for upload in uploads if len(upload.faces) > 1]
    ask = partial(visit.show, "enrol.html", person=person, name=name, choices=choices)
    if not all(visit.text(choice.field) for choice in choices):
        return ask()
    try:
        faces = [_chosen(visit, upload) for upload in uploads]
        enrolment = enroll_faces(visit, name, faces, [upload.file for upload in uploads])
    except (InputError, Refusal) as error:
        visit.fail(error)  # shown from here, so that the choice of face stays in view
        return ask()
    if enrolment.created:
        notice = f"Enrolled {enrolment.person} with {counted(enrolment.added, 'face')}."
    elif enrolment.added:
        notice = f"Added {counted(enrolment.added, 'face')} to {enrolment.person}."
    else:
        notice = "That face was already enrolled, so nothing changed."
    return to_person(visit, visit.gallery.person(enrolment.person), notice)


def _chosen(visit: PageRequest, upload: Upload) -> Face:
    try:
        return choose_face(upload.faces, visit.number(upload.field, 1), force=True)
    except InputError as error:
        raise type(error)(f"{upload.file}: {error}") from None
