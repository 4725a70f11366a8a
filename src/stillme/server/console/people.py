"""The list of people, and each person's page."""

from datetime import timedelta
from functools import partial
from typing import Any

from starlette.responses import Response

from stillme.errors import ConflictError
from stillme.records import Person
from stillme.server.console.chart import chart_of
from stillme.server.console.rendering import counted, render
from stillme.server.console.routing import Routes
from stillme.server.console.visit import PageRequest, download, start_of

routes = Routes()

_PEOPLE, _FACES, _SIGHTINGS, _CHARTED = 48, 24, 8, 300  # on a page


@routes.page("/people")
def people_page(visit: PageRequest) -> Response:
    gallery, search = visit.gallery, visit.text("q")
    people = visit.paged(partial(gallery.people, search), _PEOPLE)
    total = gallery.count_people(search)
    return visit.show("people.html", people=people, total=total, search=search)


@routes.page("/people/{person}")
def person_page(visit: PageRequest) -> Response:
    gallery, person = visit.gallery, visit.person()
    templates = gallery.templates(person.name)
    enrolled = [template for template in templates if not template.learned]
    learned = [template for template in templates if template.learned]
    taught = {template.sighting for template in learned if template.sighting}
    every_face = None
    if person.enrolled > len(enrolled):
        every_face = visit.paged(partial(gallery.enrolled_faces, person.name), _FACES)
    sightings = gallery.sightings(person.name, limit=_CHARTED)
    # Events are kept for longer than sightings, unless the gallery keeps none.
    events = gallery.events(name=person.name, limit=_CHARTED, newest_first=True)
    return visit.show(
        "person.html",
        person=person,
        enrolled=enrolled,
        learned=learned,
        every_face=every_face,
        sightings=sightings[:_SIGHTINGS],
        taught=taught,
        chart=chart_of(events or sightings, taught),
        **visit.form_for(_standing(person)),
    )


@routes.action("/people/{person}/reject", person_page)
def reject(visit: PageRequest) -> Response:
    person = visit.person()
    if visit.text("template"):
        update = visit.gallery.reject(template=visit.number("template"))
    else:
        update = visit.gallery.reject(visit.number("sighting"))
    withdrawn = counted(len(update.dropped), "face")
    return to_person(visit, person, f"Rejected: {withdrawn} withdrawn. History can undo it.")


@routes.action("/people/{person}/confirm", person_page)
def confirm(visit: PageRequest) -> Response:
    person = visit.person()
    visit.gallery.confirm(visit.number("sighting"), person.name)
    return to_person(visit, person, "Confirmed. History can undo it.")


@routes.action("/people/{person}/reset", person_page)
def reset(visit: PageRequest) -> Response:
    person = visit.person()
    visit.gallery.reset(person.name)
    return to_person(visit, person, "Back to the enrolled faces. History can undo it.")


@routes.action("/people/{person}/standing", person_page)
def set_standing(visit: PageRequest) -> Response:
    person, last_day = visit.person(), visit.day("last_day")
    given: dict[str, tuple[str, Any]] = {
        "suspended": ("suspended", bool(visit.text("suspended"))),
        "quiet": ("announced", not visit.text("quiet")),
        "last_day": ("ends_at", last_day and start_of(last_day + timedelta(days=1))),
    }
    changes = dict(given[field] for field in visit.edited(_standing(person)))
    visit.gallery.set_person(person.name, **changes)
    return to_person(visit, person, "Saved." if changes else "Nothing was changed.")


@routes.action("/people/{person}/rename", person_page)
def rename(visit: PageRequest) -> Response:
    person = visit.person()
    visit.gallery.rename(person.name, visit.text("name"))
    return to_person(visit, person, "Renamed.")


@routes.action("/people/{person}/merge", person_page)
def merge(visit: PageRequest) -> Response:
    """Shows both faces and asks first, as a merge cannot be undone."""
    person, into = visit.person(), visit.gallery.person(visit.text("into"))
    if person.id == into.id:
        raise ConflictError("that is this person; give the other name that they are enrolled under")
    if visit.number("agreed", 0) != into.id:
        unlike = visit.gallery.seem_different(person.name, into.name)
        return visit.show("merge.html", person=person, into=into, unlike=unlike)
    visit.gallery.merge(person.name, into.name)
    return to_person(visit, into, f"Merged {person.name} into this person.")


@routes.page("/people/{person}/data")
def download_data(visit: PageRequest) -> Response:
    """One page with its pictures in it, to hand to the person."""
    gallery, person = visit.gallery, visit.person()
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
    page = render("dossier.html", kept | {"person": person, "events": events})
    visit.gallery.record("export", person.id)
    return download(page.encode(), f"stillme-person-{person.id}.html", "text/html")


@routes.page("/people/{person}/delete")
def delete_page(visit: PageRequest) -> Response:
    person = visit.person()
    return visit.show("delete.html", person=person, found=visit.gallery.preview_forget(person.name))


@routes.action("/people/{person}/delete", delete_page)
def delete(visit: PageRequest) -> Response:
    visit.gallery.forget(visit.person().name)
    return visit.go_to(visit.url("/people"), "Deleted, with every trace.")


def _standing(person: Person) -> dict[str, str]:
    last_moment = person.ends_at and person.ends_at - timedelta(seconds=1)
    return {
        "suspended": "on" if person.suspended else "",
        "quiet": "" if person.announced else "on",
        "last_day": str(last_moment.astimezone().date()) if last_moment else "",
    }


def to_person(visit: PageRequest, person: Person, notice: str) -> Response:
    return visit.go_to(visit.url(f"/people/{person.id}"), notice)
