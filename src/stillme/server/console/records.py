"""The history of learning, with undo, and the audit log."""

from functools import partial
from itertools import count

from starlette.responses import Response

from stillme.gallery import Gallery
from stillme.records import Change, Update
from stillme.server.console.request import PageRequest
from stillme.server.console.routing import Routes
from stillme.server.console.setting_fields import LABELS

routes = Routes()

_UPDATES, _ENTRIES = 10, 50  # on a page
# The audit log's fields, as the pages that set them name them.
_LABELS = LABELS | {
    "false_accept_rate": "Strangers let in, at most",
    "sighting": "Visit",
    "sightings": "Visits",
    "template": "Face",
    "sources": "Only these cameras",
    "id": "Person number",
    "forced": "Warnings overridden",
    "url": "Address",
    "stranger_minutes": "Minutes to keep strangers’ pictures",
    "liveness": "Printed photos and screens",
    "ends_at": "Access ends",
}


@routes.page("/history")
def history_page(request: PageRequest) -> Response:
    person = request.person_if_given()
    gallery, name = request.gallery, person.name if person else None
    return request.show(
        "history.html",
        person=person,
        updates=request.paged(
            partial(gallery.history, name), _UPDATES, gallery.count_history(name)
        ),
        # One person's page hides the rest of what an undo would take back.
        undoable=None if person else _newest_standing(gallery),
        changes=_changes,
    )


@routes.action("/history/undo", history_page)
def undo(request: PageRequest) -> Response:
    take_back = request.gallery.retract if request.text("retract") else request.gallery.undo
    undone = take_back(request.number("update"))
    back = request.url("/history", page=request.text("page"))
    return request.go_to(back, f"Undid {undone.kind} #{undone.id}.")


@routes.page("/audit")
def audit_page(request: PageRequest) -> Response:
    person = request.person_if_given()
    name, before = person.name if person else None, request.number("before", 0) or None
    found = request.gallery.audit(name=name, before=before, limit=_ENTRIES + 1)
    more = len(found) > _ENTRIES
    return request.show(
        "audit.html", person=person, entries=found[:_ENTRIES], more=more, labels=_LABELS
    )


def _newest_standing(gallery: Gallery) -> int | None:
    offsets = count()
    while updates := gallery.history(limit=1, offset=next(offsets)):
        if not updates[0].undone:
            return updates[0].id
    return None


def _changes(update: Update) -> list[tuple[str, Change]]:
    kinds = {"Learned": update.learned, "Dropped": update.dropped, "Held": update.held}
    kinds["In reserve"] = update.reserved
    return [(verb, change) for verb, changes in kinds.items() for change in changes]
