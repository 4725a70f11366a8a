"""The review queue, and unknown faces that keep coming back."""

from dataclasses import dataclass

from starlette.responses import Response

from stillme.errors import ConflictError, UnknownPersonError
from stillme.records import Sighting
from stillme.server.console.people import to_person
from stillme.server.console.routing import Routes
from stillme.server.console.visit import PageRequest, whole_number

routes = Routes()

_HELD, _GROUPS, _FACES_A_GROUP = 12, 20, 8  # on a page


@dataclass(frozen=True)
class Group:
    sightings: list[Sighting]

    @property
    def shown(self) -> list[Sighting]:
        """The fittest to become a template first."""
        best = sorted(self.sightings, key=lambda seen: (seen.has_crop, seen.quality), reverse=True)
        return best[:_FACES_A_GROUP]


@routes.page("/review")
def review_page(visit: PageRequest) -> Response:
    if visit.text("unknown"):
        groups = visit.gallery.returning_unknowns(limit=_GROUPS)
        return visit.show("unknown.html", groups=[Group(group) for group in groups])
    return visit.show("held.html", held=visit.paged(visit.gallery.review, _HELD))


@routes.action("/review/confirm", review_page)
def confirm(visit: PageRequest) -> Response:
    """Only the chosen face is confirmed. The rest of its group just leaves the page."""
    gallery, group = visit.gallery, _group(visit)
    person = visit.person() if visit.text("person") else gallery.person(visit.text("name"))
    gallery.confirm(visit.number("sighting"), person.name, force=bool(visit.text("force")))
    gallery.dismiss(group)
    return _back(visit, f"Confirmed as {person.name}. History can undo it.")


@routes.action("/review/reject", review_page)
def reject(visit: PageRequest) -> Response:
    visit.gallery.reject(visit.number("sighting"))
    return _back(visit, "Rejected. That face will not be accepted or learned as them.")


@routes.action("/review/dismiss", review_page)
def dismiss(visit: PageRequest) -> Response:
    visit.gallery.dismiss(_group(visit))
    return _back(visit, "Dismissed.")


@routes.action("/review/enrol", review_page)
def enrol(visit: PageRequest) -> Response:
    gallery, name, group = visit.gallery, visit.text("name"), _group(visit)
    try:
        taken = gallery.person(name).name
    except UnknownPersonError:
        force = bool(visit.text("force"))
        name = gallery.enroll_sighting(name, visit.number("sighting"), force=force).person
        gallery.dismiss(group)
        return to_person(visit, gallery.person(name), f"Enrolled {name}.")
    raise ConflictError(f"{taken} is already enrolled; confirm it as them, or give another name")


def _group(visit: PageRequest) -> list[int]:
    return [whole_number(text, "sighting") for text in visit.text("group").split()]


def _back(visit: PageRequest, notice: str) -> Response:
    url = visit.url("/review", page=visit.text("page"), unknown=visit.text("unknown"))
    return visit.go_to(url, notice)
