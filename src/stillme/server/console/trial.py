"""Trying a photo, which stores nothing."""

from typing import Any

from starlette.responses import Response

from stillme.server.console.enrolment import faces_of, photos_sent
from stillme.server.console.request import PageRequest
from stillme.server.console.routing import Routes

routes = Routes()


@routes.page("/try")
def try_page(request: PageRequest) -> Response:
    return request.show("try.html", results=None, sources=request.gallery.sources())


@routes.action("/try", try_page, photos=True)
def try_photo(request: PageRequest) -> Response:
    gallery, claimed, source = request.gallery, request.text("name").strip(), request.text("source")
    faces = faces_of(request, photos_sent(request)[0], limit=1 if claimed else None)
    options: dict[str, Any] = {"source": source, "from_camera": bool(request.text("webcam"))}
    if claimed:
        matches = [gallery.verify(claimed, faces, learn=False, **options)]
    else:
        matches = gallery.identify(faces, learn=False, **options)
    results = list(zip(faces, matches, strict=False))  # `verify` answers even without a face
    return request.show("try.html", results=results, claimed=claimed, sources=gallery.sources())
