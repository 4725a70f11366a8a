"""What pages load: the stylesheet, the script, faces and name suggestions."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from http import HTTPStatus
from importlib.resources import files
from zlib import crc32

from starlette.requests import Request
from starlette.responses import JSONResponse, Response

from stillme.errors import InputError, NotFoundError
from stillme.server.console.request import PageRequest
from stillme.server.console.routing import Routes

routes = Routes()

_STATIC = {
    "console.css": "text/css",
    "console.js": "text/javascript",
    "icon.svg": "image/svg+xml",
    "no-crop.svg": "image/svg+xml",
}
_SUGGESTIONS = 10


def to_console(http: Request) -> Response:
    request = PageRequest(http)
    return request.go_to(request.url("/"))


@routes.page("/static/{name}", public=True)
def static(request: PageRequest) -> Response:
    if (name := request.text("name")) not in _STATIC:
        return no_such_page(request)
    response = _static_file(name)
    headers = {"ETag": f'"{crc32(response.body):x}"', "Cache-Control": "no-cache"}
    if request.http.headers.get("if-none-match") == headers["ETag"]:
        response = Response(status_code=HTTPStatus.NOT_MODIFIED)
    response.headers.update(headers)
    return response


@routes.page("/crop")
def crop(request: PageRequest) -> Response:
    """The first picture that is still kept of a `template`, a `sighting` or a `person`."""
    for picture in filter(None, _pictures(request)):
        return Response(picture, media_type="image/jpeg")
    return _static_file("no-crop.svg")


@routes.page("/names")
def names(request: PageRequest) -> Response:
    try:
        found = request.gallery.people(request.text("q"), limit=_SUGGESTIONS)
    except InputError:  # the form says what is wrong when it is sent
        found = []
    return JSONResponse([person.name for person in found])


@routes.page("")
def without_slash(request: PageRequest) -> Response:
    return to_console(request.http)


@routes.page("/{anything:path}")
def no_such_page(request: PageRequest) -> Response:
    raise NotFoundError("there is no such page")


def _static_file(name: str) -> Response:
    content = files("stillme.server.console").joinpath("static", name).read_bytes()
    return Response(content, media_type=_STATIC[name])


def _pictures(request: PageRequest) -> Iterator[bytes | None]:
    gallery = request.gallery

    def portrait(person: int) -> bytes | None:
        faces = gallery.enrolled_faces(gallery.person(person).name, limit=1)
        return gallery.template_crop(faces[0].id) if faces else None

    finders: dict[str, Callable[[int], bytes | None]] = {
        "template": gallery.template_crop,
        "sighting": lambda sighting: gallery.sighting_face(sighting).crop,
        "person": portrait,
    }
    for name, find in finders.items():
        if request.text(name):
            with suppress(NotFoundError):
                yield find(request.number(name))
