"""The review queue, and unknown faces that keep coming back."""

from contextlib import suppress
from dataclasses import dataclass
from statistics import mode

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
from stillme.server.console.request import PageRequest, whole_number
from stillme.server.console.routing import Routes

routes = Routes()

_HELD, _GROUPS, _FACES_A_GROUP = 12, 20, 8  # on a page


@dataclass(frozen=True)
class Group:
    sightings: list[Sighting]
    lookalike: str | None  # the member whom they seem to show

    @property
    def nearest(self) -> str | None:
        return mode(seen.nearest for seen in self.sightings)

    @property
    def shown(self) -> list[Sighting]:
        """The best pictures first; without pictures, the newest visits."""
        pictured = sorted((s for s in self.sightings if s.has_crop), key=lambda s: -s.quality)
        return (pictured or self.sightings)[:_FACES_A_GROUP]


@routes.page("/review")
def review_page(request: PageRequest) -> Response:
    if request.text("unknown"):
        groups = request.page_of(_groups(request.gallery), _GROUPS)
        return request.show("unknown.html", groups=groups)
    return request.show("held.html", held=request.page_of(request.gallery.review(), _HELD))


@routes.action("/review/confirm", review_page)
def confirm(request: PageRequest) -> Response:
    """Only the chosen face is confirmed. The rest of its group just leaves the page."""
    gallery, group = request.gallery, _group(request)
    if request.text("member"):
        person = gallery.person(request.number("member"))
    elif request.text("person"):
        _require_held(request, request.number("sighting"), (person := request.person()).id)
    else:
        person = gallery.person(request.text("name"))
    gallery.confirm(request.number("sighting"), person.name, force=bool(request.text("force")))
    gallery.dismiss(group)
    return _back(request, f"Confirmed as {person.name}. History can undo it.")


@routes.action("/review/reject", review_page)
def reject(request: PageRequest) -> Response:
    _require_held(request, request.number("sighting"), request.number("person"))
    request.gallery.reject(request.number("sighting"))
    return _back(request, "Rejected. That face will not be accepted or learned as them.")


@routes.action("/review/dismiss", review_page)
def dismiss(request: PageRequest) -> Response:
    request.gallery.dismiss(_group(request))
    return _back(request, "Dismissed.")


@routes.action("/review/bulk", review_page)
def rule_on_chosen(request: PageRequest) -> Response:
    """A box is named for its sighting, and its value is the person whom the card showed."""
    gallery, fields = request.gallery, request.form.fields
    boxes = (name.removeprefix("chosen-") for name in fields if name.startswith("chosen-"))
    chosen = {whole_number(box, "sighting"): request.number(f"chosen-{box}") for box in boxes}
    if not chosen:
        raise InputError("tick the faces first")
    if request.text("ruling") != "confirm":
        gallery.dismiss([*chosen])
        return _back(request, f"Dismissed {counted(len(chosen), 'face')}.")
    confirmed = 0
    for sighting, person in chosen.items():
        with suppress(ConflictError, InputError, NotFoundError):
            _require_held(request, sighting, person)
            gallery.confirm(sighting, gallery.person(person).name)
            confirmed += 1
    left = " Look at the others one by one." if confirmed < len(chosen) else ""
    return _back(request, f"Confirmed {confirmed} of {counted(len(chosen), 'face')}.{left}")


@routes.action("/review/name", review_page)
def name_group(request: PageRequest) -> Response:
    gallery, group = request.gallery, _group(request)
    with suppress(UnknownPersonError):
        return confirm(request)
    name = enroll_sighting(request, request.text("name"), request.number("sighting")).person
    gallery.dismiss(group)
    return to_person(request, gallery.person(name), f"Enrolled {name}.")


def _groups(gallery: Gallery) -> list[Group]:
    """Strangers first, and then members whom a camera missed."""
    groups = []
    for seen in gallery.returning_unknowns(limit=None):
        faces = [gallery.sighting_face(each.id) for each in seen[:_FACES_A_GROUP]]
        groups.append(Group(seen, gallery.lookalike(*faces)))
    return sorted(groups, key=lambda group: group.lookalike is not None)


def _require_held(request: PageRequest, sighting: int, person: int) -> None:
    if request.gallery.sighting(sighting).held_for != request.gallery.person(person).name:
        raise ConflictError("that face no longer waits as that person; the page was out of date")


def _group(request: PageRequest) -> list[int]:
    return [whole_number(text, "sighting") for text in request.text("group").split()]


def _back(request: PageRequest, notice: str) -> Response:
    url = request.url("/review", page=request.text("page"), unknown=request.text("unknown"))
    return request.go_to(url, notice)
