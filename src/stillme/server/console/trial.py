"""Trying a photo, which stores nothing."""

from typing import Any

from starlette.responses import Response

from stillme.server.console.enrolment import faces_of, photos_sent
from stillme.server.console.routing import Routes
from stillme.server.console.visit import PageRequest

routes = Routes()


@routes.page("/try")
def try_page(visit: PageRequest) -> Response:
    return visit.show("try.html", results=None)


@routes.action("/try", try_page, photos=True)
def try_photo(visit: PageRequest) -> Response:
    gallery, claimed, source = visit.gallery, visit.text("name").strip(), visit.text("source")
    faces = faces_of(visit, photos_sent(visit)[0], limit=1 if claimed else None)
    options: dict[str, Any] = {"source": source, "from_camera": bool(visit.text("webcam"))}
    if claimed:
        matches = [gallery.verify(claimed, faces, learn=False, **options)]
    else:
        matches = gallery.identify(faces, learn=False, **options)
    results = list(zip(faces, matches, strict=False))  # `verify` answers even without a face
    return visit.show("try.html", results=results, claimed=claimed)
