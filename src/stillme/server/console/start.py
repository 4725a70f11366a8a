"""The first run: from a camera, to naming a face that it saw, to a notification."""

from starlette.responses import Response

from stillme.server.console.doubts import enroll_sighting
from stillme.server.console.people import to_person
from stillme.server.console.request import PageRequest
from stillme.server.console.routing import Routes

routes = Routes()

_LOOKED_AT, _SHOWN = 50, 4  # of the latest sightings


@routes.page("/start")
def start_page(request: PageRequest) -> Response:
    gallery = request.gallery
    latest = gallery.sightings(limit=_LOOKED_AT)
    unnamed = [seen for seen in latest if not (seen.accepted or seen.confirmed_as)]
    return request.show(
        "start.html",
        sources=gallery.sources(),
        unnamed=unnamed[:_SHOWN],
        backup=gallery.backup_taken_at,
        people=gallery.count_people(),
        receivers=gallery.receivers(),
    )


@routes.page("/sightings/{sighting}")
def naming_page(request: PageRequest) -> Response:
    return request.show(
        "naming.html", sighting=request.gallery.sighting(request.number("sighting"))
    )


@routes.action("/sightings/{sighting}", naming_page)
def name_face(request: PageRequest) -> Response:
    gallery, first = request.gallery, not request.gallery.count_people()
    enrolment = enroll_sighting(request, request.text("name"), request.number("sighting"))
    name = enrolment.person
    notice = f"Enrolled {name}." if enrolment.created else f"Added the face to {name}."
    if first:
        return request.go_to(request.url("/start"), notice)
    return to_person(request, gallery.person(name), notice)
