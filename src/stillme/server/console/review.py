"""The review queue, and unknown faces that keep coming back."""

from contextlib import suppress
from dataclasses import dataclass
from functools import partial

from starlette.responses import Response

from stillme.errors import (
    ConflictError,
    InputError,
    NotFoundError,
    UnknownPersonError,
)
from stillme.gallery import Gallery
from stillme.records import Sighting
from stillme.server.console.doubts import enroll_sighting
from stillme.server.console.people import to_person
from stillme.server.console.rendering import counted
from stillme.server.console.routing import Routes
from stillme.server.console.visit import PageRequest, whole_number

routes = Routes()

_HELD, _GROUPS, _FACES_A_GROUP = 12, 20, 8  # on a page


@dataclass(frozen=True)
class Group:
    sightings: list[Sighting]
    lookalike: str | None  # the member whom they seem to show

    @property
    def shown(self) -> list[Sighting]:
        """The fittest to become a template first."""
        best = sorted(self.sightings, key=lambda seen: (seen.has_crop, seen.quality), reverse=True)
        return best[:_FACES_A_GROUP]


@routes.page("/review")
def review_page(visit: PageRequest) -> Response:
    if visit.text("unknown"):
        groups = visit.paged(partial(_groups, visit.gallery), _GROUPS)
        return visit.show("unknown.html", groups=groups)
    return visit.show("held.html", held=visit.paged(visit.gallery.review, _HELD))


@routes.action("/review/confirm", review_page)
def confirm(visit: PageRequest) -> Response:
    """Only the chosen face is confirmed. The rest of its group just leaves the page."""
    gallery, group = visit.gallery, _group(visit)
    if visit.text("person"):
        _require_held(visit, visit.number("sighting"), (person := visit.person()).id)
    else:
        person = gallery.person(visit.text("name"))
    gallery.confirm(visit.number("sighting"), person.name, force=bool(visit.text("force")))
    gallery.dismiss(group)
    return _back(visit, f"Confirmed as {person.name}. History can undo it.")


@routes.action("/review/reject", review_page)
def reject(visit: PageRequest) -> Response:
    _require_held(visit, visit.number("sighting"), visit.number("person"))
    visit.gallery.reject(visit.number("sighting"))
    return _back(visit, "Rejected. That face will not be accepted or learned as them.")


@routes.action("/review/dismiss", review_page)
def dismiss(visit: PageRequest) -> Response:
    visit.gallery.dismiss(_group(visit))
    return _back(visit, "Dismissed.")


@routes.action("/review/bulk", review_page)
def rule_on_chosen(visit: PageRequest) -> Response:
    """A box is named for its sighting, and its value is the person whom the card showed."""
    gallery, fields = visit.gallery, visit.form.fields
    boxes = (name.removeprefix("chosen-") for name in fields if name.startswith("chosen-"))
    chosen = {whole_number(box, "sighting"): visit.number(f"chosen-{box}") for box in boxes}
    if not chosen:
        raise InputError("tick the faces first")
    if visit.text("ruling") != "confirm":
        gallery.dismiss([*chosen])
        return _back(visit, f"Dismissed {counted(len(chosen), 'face')}.")
    confirmed = 0
    for sighting, person in chosen.items():
        with suppress(ConflictError, InputError, NotFoundError):
            _require_held(visit, sighting, person)
            gallery.confirm(sighting, gallery.person(person).name)
            confirmed += 1
    left = " Look at the others one by one." if confirmed < len(chosen) else ""
    return _back(visit, f"Confirmed {confirmed} of {counted(len(chosen), 'face')}.{left}")


@routes.action("/review/name", review_page)
def name_group(visit: PageRequest) -> Response:
    gallery, group = visit.gallery, _group(visit)
    with suppress(UnknownPersonError):
        return confirm(visit)
    name = enroll_sighting(visit, visit.text("name"), visit.number("sighting")).person
    gallery.dismiss(group)
    return to_person(visit, gallery.person(name), f"Enrolled {name}.")


def _groups(gallery: Gallery, limit: int, offset: int) -> list[Group]:
    groups = []
    for seen in gallery.returning_unknowns(limit=limit, offset=offset):
        faces = [gallery.sighting_face(each.id) for each in seen[:_FACES_A_GROUP]]
        groups.append(Group(seen, gallery.lookalike(*faces)))
    return groups


def _require_held(visit: PageRequest, sighting: int, person: int) -> None:
    if visit.gallery.sighting(sighting).held_for != visit.gallery.person(person).name:
        raise ConflictError("that face no longer waits as that person; the page was out of date")


def _group(visit: PageRequest) -> list[int]:
    return [whole_number(text, "sighting") for text in visit.text("group").split()]


def _back(visit: PageRequest, notice: str) -> Response:
    url = visit.url("/review", page=visit.text("page"), unknown=visit.text("unknown"))
    return visit.go_to(url, notice)
