"""The first run: from a camera, to naming a face that it saw, to a notification."""

from starlette.responses import Response

from stillme.server.console.doubts import enroll_sighting
from stillme.server.console.people import to_person
from stillme.server.console.routing import Routes
from stillme.server.console.visit import PageRequest

routes = Routes()

_LOOKED_AT, _SHOWN = 50, 4  # of the latest sightings


@routes.page("/start")
def start_page(visit: PageRequest) -> Response:
    gallery = visit.gallery
    latest = gallery.sightings(limit=_LOOKED_AT)
    unnamed = [seen for seen in latest if not (seen.accepted or seen.confirmed_as)]
    return visit.show(
        "start.html",
        sources=gallery.sources(),
        unnamed=unnamed[:_SHOWN],
        backup=gallery.backup_taken_at,
        people=gallery.count_people(),
        receivers=gallery.receivers(),
    )


@routes.page("/sightings/{sighting}")
def naming_page(visit: PageRequest) -> Response:
    return visit.show("naming.html", sighting=visit.gallery.sighting(visit.number("sighting")))


@routes.action("/sightings/{sighting}", naming_page)
def name_face(visit: PageRequest) -> Response:
    gallery, first = visit.gallery, not visit.gallery.count_people()
    enrolment = enroll_sighting(visit, visit.text("name"), visit.number("sighting"))
    name = enrolment.person
    notice = f"Enrolled {name}." if enrolment.created else f"Added the face to {name}."
    if first:
        return visit.go_to(visit.url("/start"), notice)
    return to_person(visit, gallery.person(name), notice)
