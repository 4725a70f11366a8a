"""The list of people, and each person's page."""

from datetime import timedelta
from functools import partial
from typing import Any

from starlette.responses import Response

from stillme.errors import ConflictError
from stillme.records import Person
from stillme.server.console.chart import chart_of
from stillme.server.console.rendering import counted, render
from stillme.server.console.request import PageRequest, download, start_of
from stillme.server.console.routing import Routes

routes = Routes()

_PEOPLE, _FACES, _SIGHTINGS, _CHARTED = 48, 24, 64, 300  # on a page


@routes.page("/people")
def people_page(request: PageRequest) -> Response:
    gallery, search = request.gallery, request.text("q")
    people = request.paged(partial(gallery.people, search), _PEOPLE, gallery.count_people(search))
    return request.show("people.html", people=people, search=search)


@routes.page("/people/{person}")
def person_page(request: PageRequest) -> Response:
    gallery, person = request.gallery, request.person()
    templates = gallery.templates(person.name)
    enrolled = [template for template in templates if not template.learned]
    learned = [template for template in templates if template.learned]
    taught = {template.sighting for template in learned if template.sighting}
    every_face = None
    if person.enrolled > len(enrolled):
        every_face = request.paged(
            partial(gallery.enrolled_faces, person.name), _FACES, person.enrolled
        )
    missed = gallery.missed_sightings(person.name)[:_CHARTED]
    sightings = gallery.sightings(person.name, limit=_CHARTED)
    # Events are kept for longer than sightings, unless the gallery keeps none.
    events = gallery.events(name=person.name, limit=_CHARTED, newest_first=True)
    return request.show(
        "person.html",
        person=person,
        enrolled=enrolled,
        learned=learned,
        reserve=[face for face in gallery.reserve_faces(person.name) if face.learned],
        every_face=every_face,
        sightings=sorted(sightings + missed, key=lambda seen: seen.at, reverse=True)[:_SIGHTINGS],
        taught=taught,
        chart=chart_of([*(events or sightings), *missed], taught),
        **request.form_for(_standing(person)),
    )


@routes.action("/people/{person}/reject", person_page)
def reject(request: PageRequest) -> Response:
    person = request.person()
    if request.text("template"):
        update = request.gallery.reject(template=request.number("template"))
    else:
        seen = request.gallery.sighting(request.number("sighting"))
        if (seen.held_for or seen.confirmed_as or seen.claimed or seen.nearest) != person.name:
            raise ConflictError("that face now counts as somebody else's; the page was out of date")
        update = request.gallery.reject(seen.id)
    withdrawn = counted(len(update.dropped), "face")
    return to_person(request, person, f"Rejected: {withdrawn} withdrawn. History can undo it.")


@routes.action("/people/{person}/confirm", person_page)
def confirm(request: PageRequest) -> Response:
    person = request.person()
    request.gallery.confirm(request.number("sighting"), person.name)
    return to_person(request, person, "Confirmed. History can undo it.")


@routes.action("/people/{person}/reset", person_page)
def reset(request: PageRequest) -> Response:
    person = request.person()
    request.gallery.reset(person.name)
    return to_person(request, person, "Back to the enrolled faces. History can undo it.")


@routes.action("/people/{person}/standing", person_page)
def set_standing(request: PageRequest) -> Response:
    person, last_day = request.person(), request.day("last_day")
    given: dict[str, tuple[str, Any]] = {
        "suspended": ("suspended", bool(request.text("suspended"))),
        "quiet": ("announced", not request.text("quiet")),
        "last_day": ("ends_at", last_day and start_of(last_day + timedelta(days=1))),
    }
    changes = dict(given[field] for field in request.edited(_standing(person)))
    request.gallery.set_person(person.name, **changes)
    return to_person(request, person, "Saved." if changes else "Nothing was changed.")


@routes.action("/people/{person}/rename", person_page)
def rename(request: PageRequest) -> Response:
    person = request.person()
    request.gallery.rename(person.name, request.text("name"))
    return to_person(request, person, "Renamed.")


@routes.action("/people/{person}/merge", person_page)
def merge(request: PageRequest) -> Response:
    """Shows both faces and asks first, as a merge cannot be undone."""
    person, into = request.person(), request.gallery.person(request.text("into"))
    if person.id == into.id:
        raise ConflictError("that is this person; give the other name that they are enrolled under")
    if request.number("agreed", 0) != into.id:
        unlike = request.gallery.seem_different(person.name, into.name)
        return request.show("merge.html", person=person, into=into, unlike=unlike)
    request.gallery.merge(person.name, into.name)
    return to_person(request, into, f"Merged {person.name} into this person.")


@routes.page("/people/{person}/data")
def download_data(request: PageRequest) -> Response:
    """One page with its pictures in it, to hand to the person."""
    gallery, person = request.gallery, request.person()
    faces = [
        (gallery.template_crop(face.id), face.origin.capitalize(), face.at, face.source)
        for face in gallery.templates(person.name) + gallery.reserve_faces(person.name)
    ]
    # A refused claim of their name may show somebody else.
    sightings = [
        (gallery.sighting_face(seen.id).crop, "Seen", seen.at, seen.source)
        for seen in gallery.sightings(person.name)
        if seen.confirmed_as == person.name
        or (seen.accepted and not seen.rejected and not seen.confirmed_as)
    ]
    kept = {"faces": faces, "sightings": sightings, "settings": gallery.settings}
    events = gallery.events(name=person.name, by_time=True)
    visits = [event for event in events if event.accepted and not event.rejected]
    attempts = [event for event in events if not event.accepted or event.rejected]
    page = render("dossier.html", kept | {"person": person, "visits": visits, "attempts": attempts})
    request.gallery.record("export", person.id)
    return download(page.encode(), f"stillme-person-{person.id}.html", "text/html")


@routes.page("/people/{person}/delete")
def delete_page(request: PageRequest) -> Response:
    person = request.person()
    return request.show(
        "delete.html", person=person, found=request.gallery.preview_forget(person.name)
    )


@routes.action("/people/{person}/delete", delete_page)
def delete(request: PageRequest) -> Response:
    person = request.person()
    if request.number("enrolled", person.enrolled) != person.enrolled:  # by a merge, say
        raise ConflictError("their faces have changed since the page was shown; look again")
    request.gallery.forget(person.name)
    return request.go_to(request.url("/people"), "Deleted, with every trace.")


def _standing(person: Person) -> dict[str, str]:
    last_moment = person.ends_at and person.ends_at - timedelta(seconds=1)
    return {
        "suspended": "on" if person.suspended else "",
        "quiet": "" if person.announced else "on",
        "last_day": str(last_moment.astimezone().date()) if last_moment else "",
    }


def to_person(request: PageRequest, person: Person, notice: str) -> Response:
    return request.go_to(request.url(f"/people/{person.id}"), notice)
