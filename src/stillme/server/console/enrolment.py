"""Enrolling from uploads or the webcam."""

from dataclasses import dataclass
from functools import partial

from starlette.responses import Response

from stillme.errors import InputError, NoFaceError
from stillme.records import Face
from stillme.records.text import clean_name, search_words
from stillme.server.console.doubts import enroll_faces
from stillme.server.console.people import to_person
from stillme.server.console.rendering import counted
from stillme.server.console.request import PageRequest
from stillme.server.console.routing import Routes
from stillme.server.failures import Refusal
from stillme.server.uploads import File

routes = Routes()

_NAMESAKES = 100  # people looked at


@dataclass(frozen=True)
class Upload:
    file: str
    field: str  # of the form, where the choice among several faces comes back
    faces: list[Face]


def photos_sent(request: PageRequest) -> list[File]:
    """A file input that was left empty is sent too, with no name."""
    if photos := [file for file in request.form.files if file.filename]:
        return photos
    raise InputError("choose a photo, or take one with the webcam")


def faces_of(request: PageRequest, photo: File, limit: int | None = None) -> list[Face]:
    try:
        return request.gallery.faces(photo.content, limit=limit)
    except InputError as error:
        raise error.about(1, photo.filename) from None


@routes.page("/enrol")
def enrol_page(request: PageRequest) -> Response:
    person = request.person_if_given()
    return request.show("enrol.html", person=person, name=request.text("name"))


@routes.action("/enrol", enrol_page, photos=True)
def enrol(request: PageRequest) -> Response:
    """Photos for a `person` go to them by id, whatever they have been renamed to."""
    person = request.person_if_given()
    name = person.name if person else clean_name(request.text("name"))
    uploads = [
        Upload(photo.filename, f"face-{number}", faces_of(request, photo))
        for number, photo in enumerate(photos_sent(request), 1)
    ]
    choices = [upload for upload in uploads if len(upload.faces) > 1]
    ask = partial(request.show, "enrol.html", person=person, name=name, choices=choices)
    if not all(request.text(choice.field) for choice in choices):
        return ask()
    try:
        faces = [_chosen(request, upload) for upload in uploads]
        enrolment = enroll_faces(request, name, faces, [upload.file for upload in uploads])
    except (InputError, Refusal) as error:
        request.fail(error)  # shown from here, so that the choice of face stays in view
        return ask()
    if enrolment.created:
        notice = f"Enrolled {enrolment.person} with {counted(enrolment.added, 'face')}."
        if namesake := _namesake(request, enrolment.person):
            notice += f" {namesake} has almost the same name; if they are one person, merge them."
    elif enrolment.added:
        notice = f"Added {counted(enrolment.added, 'face')} to {enrolment.person}."
    else:
        notice = "That face was already enrolled, so nothing changed."
    return to_person(request, request.gallery.person(enrolment.person), notice)


def _namesake(request: PageRequest, name: str) -> str | None:
    """Another name with the same words, but for accents, order, or an id in brackets."""
    found = (person.name for person in request.gallery.people(name, limit=_NAMESAKES))
    return next((other for other in found if other != name and _words(other) == _words(name)), None)


def _words(name: str) -> set[str]:
    return set(search_words(name.partition(" (")[0])) - {""}


def _chosen(request: PageRequest, upload: Upload) -> Face:
    if not upload.faces:
        raise NoFaceError(f"{upload.file}: no face was found")
    if not 1 <= (number := request.number(upload.field, 1)) <= len(upload.faces):
        raise InputError(f"{upload.file}: choose one of its faces")
    return upload.faces[number - 1]
